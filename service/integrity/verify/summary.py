"""Put the files' results together: what only the whole log shows, and the report."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from service.domain.audit.conduct.assessment import concerns_in, count_tests, faults_in, left_open
from service.domain.audit.conduct.concerns import listed
from service.domain.audit.conduct.incidents import Conduct, overdue_from
from service.domain.audit.conduct.returns import above_claims, false_claims
from service.domain.audit.reports.audit_report import UNVOUCHED, AuditReport, Results, Unvouched
from service.domain.audit.reports.takings import Takings
from service.domain.audit.rules.witnessing import Witnessing
from service.domain.house.timeline import Timeline
from service.domain.markets import Market
from service.domain.odds.alarms import FALSE_ALARM_CHANCE
from service.domain.odds.randomness import Sample
from service.domain.odds.samples import merged
from service.integrity.verify.file_check import FileResult, Method
from service.log.checkpoints import Checkpoint

_SIDES_OF_LUCK = 2


class Examination(Struct, frozen=True):
    """The report, with the figures that a page for a regulator shows beside it."""

    report: AuditReport
    house: Timeline
    takings: dict[Market, Takings]
    samples: list[Sample]
    period: tuple[str, str] | None
    checkpoints: Sequence[Checkpoint]


def summarize(
    store: str,
    house: Timeline,
    files: Sequence[FileResult],
    others: Results,
    method: Method,
    witnessing: Witnessing | None = None,
    checkpoints: Sequence[Checkpoint] = (),
) -> Examination:
    """Merge the results of the `files`, and the `others` found outside them, into one report."""
    results, conduct, takings = Results(), Conduct(), defaultdict[Market, Takings](Takings)
    for part in files:
        results.merge(part.results)
        conduct.merge(part.conduct)
        for market, own in part.takings.items():
            takings[market].merge(own)

    overdue = overdue_from(max((part.reached for part in files), default=0))
    waiting = (each for part in files for each in part.waiting)
    others.concerns += left_open(each for each in waiting if each[1] <= overdue)
    others.concerns += concerns_in(conduct)
    for fault in faults_in(conduct):
        others.note(fault)
    volumes = [own.played_by_table() for own in takings.values()]
    for by_table in volumes:
        others.concerns += above_claims(house.latest.tables.values(), by_table)
    claims, others.counts["claimed_returns"] = false_claims(house, method.par_sheets)
    others.concerns += claims
    results.merge(others)

    counts = results.counts
    tests = _SIDES_OF_LUCK * counts["players"] + count_tests(conduct) + sum(map(len, volumes))
    report = AuditReport(
        ok=not results.fault_counts,
        store=store,
        events=counts["events"],
        players=counts["players"],
        hands=counts["hands"],
        receipts=counts["receipts"],
        checkpoints=counts["checkpoints"],
        unsigned=counts["unsigned_events"],
        fault_count=results.fault_counts.total(),
        fault_counts=dict(sorted(results.fault_counts.items())),
        faults=results.faults,
        concern_count=len(results.concerns),
        concerns=listed(results.concerns),
        unvouched=[Unvouched(k, counts[k], text) for k, text in UNVOUCHED.items() if counts[k]],
        witnessing=witnessing,
        clock_allowance=method.clocks.allowance,
        false_alarm_chance=min(round(tests * FALSE_ALARM_CHANCE, 6), 1),
    )
    dates = [at for part in files for at in part.dates]
    period = (min(dates), max(dates)) if dates else None
    samples = merged(sample for part in files for sample in part.samples)
    return Examination(report, house, takings, samples, period, checkpoints)
