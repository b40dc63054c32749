"""Whether the books balance, and as of when. Every report of money says so."""

from service.casino import Casino
from service.domain.ledger.period import Period
from service.domain.markets import (
    Selection,
)
from service.http.views import View
from service.projections.lag import lags, slowest
from service.projections.ledger.projection import Ledger
from service.projections.verifier.projection import Verifier
from service.reconciliation.sweep import is_overdue
from service.store.database.findings import count_findings, read_findings


class Standing:
    """Whether the books balance, and as of when: those of one `brand`, or all.

    Create it before reading the totals, so that they are at least as fresh as it says. Every live
    balance and total has been compared since `reconciled_at`.
    """

    def __init__(self, casino: Casino, brand: str | None = None) -> None:
        now, sight = casino.clock(), Selection(brand)
        self.lags = lags(casino.log, casino.runner.projections, now)
        self.counted = slowest(self.lags[name] for name in (Ledger.name, Verifier.name))
        sweeps = casino.sweeper.last_sweeps().values()
        self.reconciled_at = min(sweep.at for sweep in sweeps) or None
        self.uncompared = any(is_overdue(sweep, now) for sweep in sweeps)
        breaks = casino.breaks.open()
        self.breaks = [each for each in breaks if each.is_in(sight)]
        # A brand is not shown the breaks of the whole store, and must not be told "balanced".
        self._in_doubt = bool(brand) and any(each.market is None for each in breaks)
        self._zones = sight.time_zones(casino.house.last_known())
        if brand:
            players = filter(None, (each.player for each in read_findings(casino.database)))
            self.findings = sum(casino.players.market_of(each).brand == brand for each in players)
        else:
            self.findings = count_findings(casino.database)

    def view(self, period: Period) -> View:
        uncounted = any(self.counted.is_behind(period.in_zone(zone)) for zone in self._zones)
        behind, as_of = uncounted or self.uncompared or self._in_doubt, self.counted.as_of
        return {
            # A break is known for sure, so being behind does not hide it.
            "status": "breaks" if self.breaks else "behind" if behind else "balanced",
            "behind": behind,
            "as_of": min(as_of, self.reconciled_at or as_of) if self.uncompared else as_of,
            "reconciled_at": self.reconciled_at,
            "lag": self.counted.events,
            "from": period.first,
            "to": period.last,
        }
