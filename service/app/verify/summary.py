"""Put the files' results together: what only the whole log shows, and the report."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from service.adapters.files.export_files import events_file
from service.app.verify.file_check import FileResult
from service.domain.audit.conduct import Conduct, is_overdue
from service.domain.audit.conduct_report import concerns_in, count_tests, left_open
from service.domain.audit.report import AuditReport, Results, report_on
from service.domain.audit.returns import ParSheets, above_claims, false_claims
from service.domain.audit.takings import Takings, days_cut_short, wrong_totals
from service.domain.audit.timing import Clocks
from service.domain.house.timeline import Timeline
from service.domain.odds.alarms import FALSE_ALARM_CHANCE
from service.domain.odds.randomness import Sample
from service.domain.odds.samples import merged
from service.log.checkpoints import Checkpoint

_SIDES_OF_LUCK = 2


class Method(Struct, frozen=True):
    """How to check. Counting the cards, for the tests of randomness, takes as long as the rest."""

    clocks: Clocks
    par_sheets: ParSheets
    count_cards: bool = False


class Examination(Struct, frozen=True):
    """The report, with the figures that a page for a regulator shows beside it."""

    report: AuditReport
    house: Timeline
    takings: Takings
    samples: list[Sample]
    period: tuple[str, str] | None
    checkpoints: list[Checkpoint] = []


def summarize(
    store: str, house: Timeline, files: Sequence[FileResult], results: Results, method: Method
) -> Examination:
    """`results` are what was found outside the `files`."""
    conduct, takings, parts = Conduct(), Takings(), [*(file.results for file in files), results]
    for file in files:
        conduct.merge(file.conduct)
        takings.merge(file.takings)
    # Where an event is at fault, the sums would only repeat that.
    if report_on(store, parts).is_restorable:
        for fault in wrong_totals(house, takings):
            results.note(fault, events_file(0), fault.position)
    results.counts["days_cut_short"] = days_cut_short(house)

    latest = max((file.reached for file in files), default=0)
    waiting = (each for file in files for each in file.waiting)
    results.concerns += left_open(each for each in waiting if is_overdue(each[1], latest))
    results.concerns += concerns_in(conduct)
    results.concerns += above_claims(house.latest.tables.values(), takings.by_table())
    claims, results.counts["claimed_returns"] = false_claims(house, method.par_sheets)
    results.concerns += claims

    report = report_on(store, parts)
    tests = _SIDES_OF_LUCK * report.players + count_tests(conduct) + len(takings.by_table())
    report = replace(
        report,
        clock_allowance=method.clocks.allowance,
        false_alarm_chance=min(round(tests * FALSE_ALARM_CHANCE, 6), 1),
    )
    dates = [at for file in files for at in file.dates]
    samples = merged(sample for file in files for sample in file.samples)
    return Examination(report, house, takings, samples, (min(dates), max(dates)) if dates else None)
