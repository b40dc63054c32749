"""Whether the books balance, and as of when. Every report of money says so."""

from collections import Counter
from datetime import date
from typing import Literal, TypedDict

from service.clock import Instant
from service.domain.house.state import House
from service.domain.ledger.breaks import BreakKind
from service.domain.ledger.period import Period
from service.domain.markets import Selection
from service.play.players import Players
from service.projections.lag import Lag, slowest
from service.projections.ledger.projection import Ledger
from service.projections.verifier.projection import Verifier
from service.reconciliation.breaks import Breaks
from service.reconciliation.sweep import Sweeper, is_overdue
from service.store.database.connection import Database
from service.store.database.findings import count_findings, read_findings

BREAKS_SHOWN = 100
BookStatus = Literal["balanced", "breaks", "behind"]
Days = TypedDict("Days", {"from": date, "to": date})


class StandingView(Days):
    status: BookStatus
    as_of: Instant
    lag: int
    behind: bool
    reconciled_at: Instant | None


class Standing:
    """Whether the books balance, and as of when: those of one `brand`, or all.

    Create it before reading the totals, so that they are at least as fresh as it says. Every live
    balance and total has been compared since `reconciled_at`. `breaks` may lack overdue calls that
    are not among the newest BREAKS_SHOWN, and `open_by_kind` counts them all.
    """

    def __init__(
        self,
        database: Database,
        house: House,
        players: Players,
        sweeper: Sweeper,
        breaks: Breaks,
        lags: dict[str, Lag],
        now: Instant,
        brand: str | None,
    ) -> None:
        self.lags, sight = lags, Selection(brand)
        self.counted = slowest(lags[name] for name in (Ledger.name, Verifier.name))
        sweeps = sweeper.last_sweeps().values()
        self.reconciled_at = min(sweep.at for sweep in sweeps) or None
        self.uncompared = any(is_overdue(sweep, now) for sweep in sweeps)
        owed, left_out = breaks.wallet.find(sight, BREAKS_SHOWN)
        still_open = breaks.open(owed)
        self.breaks = [each for each in still_open if each.is_in(sight)]
        self.open_by_kind = Counter(each.found.kind for each in self.breaks)
        self.open_by_kind[BreakKind.WALLET_OVERDUE] += left_out
        # A brand is not shown the breaks of the whole store, and must not be told "balanced".
        self._in_doubt = bool(brand) and any(each.market is None for each in still_open)
        self._zones = sight.time_zones(house)
        if brand:
            faulty = filter(None, (each.player for each in read_findings(database)))
            self.findings = sum(players.market_of(each).brand == brand for each in faulty)
        else:
            self.findings = count_findings(database)

    def view(self, period: Period) -> StandingView:
        uncounted = any(self.counted.is_behind(period.in_zone(zone)) for zone in self._zones)
        behind, as_of = uncounted or self.uncompared or self._in_doubt, self.counted.as_of
        has_breaks = self.open_by_kind.total() > 0
        return {
            # A break is known for sure, so being behind does not hide it.
            "status": "breaks" if has_breaks else "behind" if behind else "balanced",
            "behind": behind,
            "as_of": min(as_of, self.reconciled_at or as_of) if self.uncompared else as_of,
            "reconciled_at": self.reconciled_at,
            "lag": self.counted.events,
            "from": period.first,
            "to": period.last,
        }
