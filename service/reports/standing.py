"""Whether the books balance, and as of when. Every report of money says so."""

from service.casino import Casino
from service.domain.ledger.period import Period
from service.http.views import View
from service.projections.lag import lags, slowest
from service.projections.ledger.projection import Ledger
from service.projections.verifier.projection import Verifier
from service.reconciliation.sweep import is_overdue
from service.store.database.findings import count_findings


class Standing:
    """Whether the books balance, and as of when.

    Create it before reading the totals, so that they are at least as fresh as it says. Every live
    balance and total has been compared since `reconciled_at`.
    """

    def __init__(self, casino: Casino) -> None:
        self.lags, sweeps = (
            lags(casino.log, casino.runner.projections, casino.clock()),
            casino.sweeper.last_sweeps().values(),
        )
        self.counted = slowest(self.lags[name] for name in (Ledger.name, Verifier.name))
        self.reconciled_at = min(sweep.at for sweep in sweeps) or None
        self.uncompared = any(is_overdue(sweep, casino.clock()) for sweep in sweeps)
        self.breaks, self.findings = casino.breaks.open(), count_findings(casino.database)

    def view(self, period: Period) -> View:
        behind, as_of = self.counted.is_behind(period) or self.uncompared, self.counted.as_of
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
