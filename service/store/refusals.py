"""Why the store cannot serve. Each is a 503, and says how to put it right."""

from service.refusals import Unavailable


class NoStore(Unavailable):
    """This Redis holds no store."""

    def __init__(self) -> None:
        super().__init__("This Redis holds no store. Run `init`, or `restore` a backup.")


class IndexIncomplete(Unavailable):
    """A shard's indexes do not cover its log."""

    def __init__(self, shard: int, advice: str = "Run `rebuild`.") -> None:
        super().__init__(f"The indexes of shard {shard} are incomplete. {advice}")


class LogBehind(Unavailable):
    """The log has lost events that were signed for or answered, whose seeds may be known."""

    def __init__(self, lost: str) -> None:
        super().__init__(
            f"The log is behind its checkpoints, database or answers: {lost}. Bring back the Redis"
            " that has it all, or start a new epoch with `restore`."
        )


class Tampered(Unavailable):
    """Someone has written to Redis, and an account or a shard is on hold until ops acts."""


class DatabaseBehind(Unavailable):
    """The database lacks events that have left Redis, as an old backup of it would."""

    def __init__(self, shard: int, position: int) -> None:
        super().__init__(
            f"Event {position} of shard {shard} has left Redis, and the database lacks it. Bring"
            " back the database that has it, or run `refill DIR` with an export that does."
        )


class Contended(Unavailable):
    """Other commands kept changing the same history."""
