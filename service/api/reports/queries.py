"""What every report's query has in common: its period, and the choice of CSV."""

from collections.abc import Iterable, Mapping, Sequence

from flask import Response

from service.adapters.files.sheets import write_csv
from service.api.routing import Call
from service.domain.ledger.period import Period, date_of

CSV = "text/csv"


def period_of(call: Call) -> Period:
    today = date_of(call.casino.clock())
    return Period.asked(call.query.get("first"), call.query.get("last"), today)


def wants_csv(call: Call) -> bool:
    return call.query.get("format") == "csv"


def csv_answer(
    call: Call, name: str, columns: Sequence[str], rows: Iterable[Mapping[str, object]]
) -> Response:
    return download(name, write_csv(columns, rows, call.casino.house.current().money))


def download(name: str, file: bytes) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(file, headers=headers, mimetype=CSV)
