"""What the luck monitor reports."""

from enum import StrEnum

from msgspec import Struct

# The chance that fair cards ever give one player an alarm of good luck, or one of bad luck. It is
# also the chance that they give one table an alarm in one period.
FALSE_ALARM_CHANCE = 1e-6


class AlarmKind(StrEnum):
    FALLS = "falls"
    CARDS = "cards"
    SETS = "sets"
    TABLE_RETURN = "table_return"
    UNLUCKY_FALLS = "unlucky_falls"
    UNLUCKY_CARDS = "unlucky_cards"
    UNLUCKY_SETS = "unlucky_sets"

    @property
    def is_bad_luck(self) -> bool:
        return self.startswith("unlucky_")


class Alarm(Struct, frozen=True, kw_only=True):
    """An alarm about a player as of one hand, or about a table on one day or over all time."""

    kind: AlarmKind
    player: str | None = None
    table: str
    hand: int | None = None
    day: str | None = None
    at: str
    detail: str
