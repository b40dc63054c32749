"""What each table took and paid, for the returns that an audit report shows."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec import Struct

from service.domain.game.tower import Outcome
from service.domain.odds.control_limit import Volume
from service.domain.player.state import Hand

_NOTHING = Volume()


class Takings(Struct):
    """Sums over one market's settled hands."""

    played: dict[tuple[str, str], Volume] = {}  # by table and local day
    voided: dict[str, Volume] = {}  # by table, and kept apart, since luck has no part in a refund
    free: Volume = _NOTHING  # free rounds, whose stakes nobody paid

    def add(self, hand: Hand, day: str) -> None:
        if end := hand.settled:
            table, volume = hand.bet.table, Volume.of_hand(hand.bet.stake, end.payout, "")
            if hand.bet.free is not None:
                self.free += volume
            elif end.outcome is Outcome.VOID:
                self.voided[table] = self.voided.get(table, _NOTHING) + volume
            else:
                self.played[table, day] = self.played.get((table, day), _NOTHING) + volume

    def merge(self, other: "Takings") -> None:
        self.free += other.free
        for key, volume in other.played.items():
            self.played[key] = self.played.get(key, _NOTHING) + volume
        for table, volume in other.voided.items():
            self.voided[table] = self.voided.get(table, _NOTHING) + volume

    def played_by_table(self) -> Mapping[str, Volume]:
        totals: dict[str, Volume] = defaultdict(Volume)
        for (table, _), volume in self.played.items():
            totals[table] += volume
        return totals
