"""The back office's lists at a million players, whose rows are written straight into the tables."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import msgspec

from service.domain.events.declaration import Scope
from service.domain.ledger.postings import Book
from service.domain.ledger.totals import Totals
from service.domain.markets import Selection
from service.projections.histories import actions
from service.store.database.timeline import Window
from tests.bench.bench import Bench
from tests.bench.figures import Figure, median_seconds
from tests.bench.site import DATABASES, Site, new_site, side_by_side

_ROUNDS = 5
_REQUESTS = {
    "players, far in": "players?after=0~brand:1900000",
    "players, a search that finds nobody": "players?search=nobody",
    "players, suspended": "players?standing=suspended",
    "players, permanently excluded: none": "players?standing=excluded_permanently",
    "players, largest balances": "players?min_balance=1",
    "players, closed with a balance: none": "players?standing=closed&min_balance=1",
    "players, balance and search: none": "players?min_balance=0&search=nobody",
    "open hands": "reports/open-hands",
    "transfers, far in": "reports/transfers?to=2026-01-11",
    "transfers, adjustments": "reports/transfers?type=adjustment",
    "transfers, by reference": "reports/transfers?reference=T-5",
    "transfers, by player": "reports/transfers?player=player-007",
    "transfers, a provider with none": "reports/transfers?provider=none",
    "balances, far in": "reports/balances?date=2026-01-25&after=brand:1900000",
    "balances, a day with none": "reports/balances?date=2026-01-01",
    "players, CSV of 10,000": "players?format=csv&limit=10000",
    "transfers, CSV of 10,000": "reports/transfers?format=csv&limit=10000",
    "balances, CSV of 10,000": "reports/balances?date=2026-01-25&format=csv&limit=10000",
}
_TRAILS = {
    "controls": ({}, Scope.CONTROLS),
    "accounts": ({}, Scope.ACCOUNTS),
    "by player": ({"player": "brand:1000005"}, Scope.ACCOUNTS),
    "by a rare actor": ({"actor": "staff:ops"}, Scope.ACCOUNTS),
    "type and actor: none": ({"type": "Deposited", "actor": "staff:ops"}, Scope.ACCOUNTS),
}


def measure(bench: Bench) -> Iterator[Figure]:
    with ExitStack() as parts:
        sites = [parts.enter_context(new_site(bench.folder / db, 10, db)) for db in DATABASES]
        fill = partial(_fill, bench.size(1_000_000, quick=2000))
        side_by_side(*((fill, site) for site in sites))
        for database, site in zip(DATABASES, sites, strict=True):
            for name, work in _works(site):
                (taken,) = median_seconds([work], _ROUNDS)
                target = 1000 if "CSV" in name else 500
                yield Figure(name, taken * 1000, "at most", target, "ms").about(database)


def _fill(players: int, site: Site) -> None:
    site.catch_up()
    database = site.casino.database
    book = msgspec.json.encode(Book(totals=Totals(deposits=1250))).decode()
    literal = f"CAST('{book}' AS {'BLOB' if database.file else 'BYTEA'})"
    template = Path(__file__).with_name("million_players.sql").read_text()
    script = template.format(book=literal, players=players)
    with database.connection() as connection:
        for statement in script.split(";\n"):
            connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
        if not database.file:
            connection.exec_driver_sql("VACUUM ANALYZE")  # as autovacuum would have by now


def _works(site: Site) -> Iterator[tuple[str, Callable[[], object]]]:
    auditor = site.client(site.start_api(), "auditor")
    for name, path in _REQUESTS.items():
        yield name, partial(auditor.send, "GET", f"/v1/{path}")
    for name, (wanted, scope) in _TRAILS.items():  # its rows lead to no events, so the index alone
        search = partial(
            actions.latest, site.casino.database, Selection(), wanted, scope, Window(), 50
        )
        yield f"the trail's index, {name}", search
