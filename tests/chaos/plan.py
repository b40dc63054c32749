"""What one run does."""

from msgspec import Struct


class Plan(Struct, frozen=True, kw_only=True):
    """The seed fixes the faults and each client's choices; timing and cards differ from run to run.

    `hold` scales how long each fault lasts. `patience` is the most seconds that an answer may take.
    `restore` ends the run with a restore that loses the last seconds. `forked` runs the checkout's
    own code from the tests' fork server, which is quicker, but can switch off no safeguard in it.
    """

    seed: int = 1
    commands: int = 300_000
    faults: int = 300
    layout: str = "local"
    database: str = "sqlite"
    keep_events: int = 500
    tls: bool = False
    only: tuple[str, ...] = ()
    without: str | None = None
    clients: int = 32
    shards: int = 16
    hold: float = 1
    patience: float = 10
    restore: bool = False
    forked: bool = False
