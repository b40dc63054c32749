"""A report's list, a page at a time, as JSON or as CSV."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from typing import Any, Generic, TypedDict, get_args

from msgspec import Struct
from msgspec.structs import asdict

from service.clock import Instant
from service.http.auth import OVERSEERS, Role
from service.http.routing import CSV, Call, File, Routes, Scoping
from service.projections.lag import PATIENCE_SECONDS, lag_of
from service.store.database import positions
from service.store.files.sheets import write_csv
from service.views.shapes import InMarket, Item, Page, fields_of

Reader = Callable[[Call], Page[Any]]


class Freshness(TypedDict):
    """A list has every event before `as_of`. `lag` counts those that workers have yet to add."""

    as_of: Instant
    lag: int
    behind: bool


class DatedPage(Page[Item], Freshness, Generic[Item]):
    pass


class Reports(Routes):
    """Routes that show no more than their `call.selection`, and so take a brand's key."""

    def __init__(self, tag: str, allow: frozenset[Role] = OVERSEERS) -> None:
        super().__init__(tag, allow=allow, scoping=Scoping.BRAND)

    def add_list(self, line: str, *columns: str, **declared: Any) -> Callable[[Reader], Reader]:
        """Declare a list that the `histories` projection fills. Its reader gives one page.

        The answer also says how fresh it is. As CSV it has `columns`, or else its item's fields.
        """

        def register(read: Reader) -> Reader:
            (item,) = get_args(read.__annotations__["return"])

            @wraps(read)
            def answer(call: Call) -> object:
                fresh = _freshness(call)  # read first, so that the rows are at least as fresh
                found = {**read(call), **fresh}
                if wants_csv(call):
                    return page_as_csv(call, line.split("/")[-1], columns or fields_of(item), found)
                return found

            self.add(line, answer=DatedPage[item], **declared)(answer)  # type: ignore[valid-type]
            return read

        return register


def wants_csv(call: Call) -> bool:
    return call.query.get("format") == "csv"


def page_as_csv(call: Call, name: str, columns: Sequence[str], found: Mapping[str, Any]) -> File:
    """A page as CSV. Each row repeats `as_of`, so that a saved file still says how fresh it was."""
    if found["next"]:
        call.headers["Next-Cursor"] = found["next"]
    rows = (asdict(each) if isinstance(each, Struct) else each for each in found["items"])
    return rows_as_csv(call, name, (*columns, "as_of"), ({**found, **row} for row in rows))


def rows_as_csv(
    call: Call, name: str, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]
) -> File:
    """Rows as a CSV download. Each must name its market, whose columns go last."""
    own = (each for each in columns if each not in fields_of(InMarket))
    return download(call, name, write_csv((*own, "brand"), rows))


def download(call: Call, name: str, file: bytes) -> File:
    call.headers["Content-Disposition"] = f'attachment; filename="{name}.csv"'
    return File(f"{CSV}; charset=utf-8", file)


def _freshness(call: Call) -> Freshness:
    lag = lag_of(call.casino.log, positions.NAME, call.casino.clock())
    return {"as_of": lag.as_of, "lag": lag.events, "behind": lag.seconds > PATIENCE_SECONDS}
