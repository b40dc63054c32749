"""`verify --report`: one page that stands alone, with no script and nothing to fetch."""

from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from msgspec import Struct

from ops.report import plots
from ops.terminal.audit_text import printable
from ops.terminal.brand_text import brands_text
from service.domain.audit.conduct.returns import usable_claim
from service.domain.audit.reports.takings import Takings
from service.domain.events import house as events
from service.domain.game.tables import BestReturn, Table
from service.domain.house.timeline import Timeline
from service.domain.markets import Market, Selection
from service.domain.odds.control_limit import Volume
from service.domain.odds.luck_report import Reading, read
from service.domain.odds.randomness import judge
from service.integrity.verify.file_check import Method
from service.integrity.verify.summary import Examination

_ALL = Selection()


class TableLine(Struct, frozen=True):
    """One table's line of the report. `table` is None for one player's history, which lacks it.

    `settled` includes the `voided` hands, as the books do. `paid` leaves them out.
    """

    id: str
    table: Table | None
    par_sheet: BestReturn | None
    settled: Volume
    voided: Volume
    paid: Reading
    plot: plots.ReturnPlot | None


class Section(Struct, frozen=True):
    """One market's returns. No figure is summed across sections."""

    market: Market
    tables: list[TableLine]
    settled: Volume
    voided: Volume
    free: Volume


class KeyLine(Struct):
    kind: str
    name: str
    since: str
    ended: str = ""


def render_report(
    examined: Examination, method: Method, log_key: str, selection: Selection = _ALL
) -> str:
    pages = Environment(
        loader=PackageLoader("ops.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"printable": printable, "count": "{:,}".format, "percent": "{:.2%}".format}
    house = examined.house.latest if examined.house.entries else None
    known = Selection().markets(house) if house else []
    markets = [
        each for each in dict.fromkeys([*known, *examined.takings]) if selection.admits(each)
    ]
    brands = [brand for brand in house.brands if selection.brand in (None, brand)] if house else []
    has_brands = any(
        isinstance(e.record.data, events.BrandConfigured) for e in examined.house.entries
    )
    return pages.get_template("report.html").render(
        report=examined.report,
        period=examined.period,
        roots=examined.checkpoints,
        house=house,
        log_key=log_key.strip(),
        keys=_keys(examined.house),
        sections=[_section(examined, method, market) for market in markets],
        rules=brands_text(house, brands) if house and has_brands and examined.report.ok else None,
        named=len(known) > 1,
        randomness=judge(examined.samples),
        made_at=method.clocks.now,
        version=version("fortunes-tower"),
        plots=plots,
    )


def _section(examined: Examination, method: Method, market: Market) -> Section:
    tables, takings = examined.house.latest.tables, examined.takings.get(market, Takings())
    totals, lines = takings.played_by_table(), []
    for table_id in dict.fromkeys([*tables, *sorted({*totals, *takings.voided})]):
        table = tables.get(table_id)
        claim = usable_claim(table) if table else None
        by_day = {day: volume for (at, day), volume in takings.played.items() if at == table_id}
        played, voided = totals.get(table_id, Volume()), takings.voided.get(table_id, Volume())
        paid = read(played, claim.high if claim else None)
        par_sheet = method.par_sheets(table.terms) if table else None
        plot = plots.plot_return(by_day, claim) if by_day else None
        lines.append(TableLine(table_id, table, par_sheet, played + voided, voided, paid, plot))
    settled = sum((line.settled for line in lines), Volume())
    return Section(market, lines, settled, sum(takings.voided.values(), Volume()), takings.free)


def _keys(house: Timeline) -> list[KeyLine]:
    logs: list[KeyLine] = []
    seeds: dict[str, KeyLine] = {}
    staff: dict[str, KeyLine] = {}
    for entry in house.entries:
        event, at = entry.record.data, entry.record.at
        if isinstance(event, events.StoreCreated | events.LogKeyRotated):
            lost = isinstance(event, events.LogKeyRotated) and event.lost
            for last in logs[-1:]:
                last.ended = (
                    f"lost {at}: the chain of keys breaks here" if lost else f"replaced {at}"
                )
            logs.append(KeyLine("log", event.log_key, at))
        elif isinstance(event, events.SeedKeyAdded):
            for last in list(seeds.values())[-1:]:
                last.ended = f"replaced {at}"
            seeds[event.key] = KeyLine("seed", event.key, at)
        elif isinstance(event, events.SeedKeyRetired) and event.key in seeds:
            seeds[event.key].ended = f"{'lost' if event.lost else 'retired'} {at}: {event.reason}"
        elif isinstance(event, events.StaffKeyIssued):
            kind = ", ".join(filter(None, ["staff", event.role, event.brand]))
            staff[event.name] = KeyLine(
                kind, event.name, at, f"expires {event.expires}" if event.expires else ""
            )
        elif isinstance(event, events.StaffKeyRevoked) and event.name in staff:
            staff[event.name].ended = f"revoked {at}: {event.reason}"
    return [*logs, *seeds.values(), *staff.values()]
