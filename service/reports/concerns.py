"""The concerns about the live log, as far as the verifier has read it."""

from collections.abc import Iterator

from msgspec import Struct

from service.clock import Instant, unix_time
from service.domain.audit.conduct.assessment import concerns_in, left_open
from service.domain.audit.conduct.concerns import MOST_CONCERNS_OF_A_KIND, Concern, listed
from service.domain.audit.conduct.epochs import epoch_concerns
from service.domain.audit.conduct.incidents import overdue_from, waiting_players
from service.domain.audit.conduct.returns import above_claims, false_claims
from service.domain.audit.reports.audit_report import UNVOUCHED, Unvouched
from service.http.routing import Call
from service.play.idle_hands import untouched_since
from service.play.players import Players
from service.projections.lag import lag_of
from service.projections.verifier import incidents, luck
from service.reports.lists import Reports
from service.store.files.shipped_tables import shipped_return
from service.store.log import Log

routes = Reports("Audit")


class ConcernReport(Struct, frozen=True):
    """The live log's concerns. `lag` counts the events that the verifier has yet to read."""

    concern_count: int
    concerns: list[Concern]
    unvouched: list[Unvouched]
    lag: int


@routes.add("GET /v1/audit/concerns")
def list_concerns(call: Call) -> ConcernReport:
    """Conduct in the live log that is lawful event by event, and suspect in sum."""
    casino = call.casino
    house, database = casino.house.refresh(), casino.database
    lag = lag_of(casino.log, casino.verifier.name, casino.clock()).events
    with database.snapshot():
        conduct, left_out = incidents.read_conduct(database)
        volumes = luck.volumes(database, call.selection, [luck.ALL_TIME])
    claims, unchecked = false_claims(house, shipped_return)
    found = [
        *epoch_concerns(house),
        *concerns_in(conduct),
        *claims,
        *left_open(_overdue(casino.log, casino.players, casino.clock())),
    ]
    if brand := call.caller.brand:  # the others are drawn from every brand's play
        own = (
            each
            for each in found
            if each.player and casino.players.market_of(each.player).brand == brand
        )
        found, left_out = [*claims, *own], 0
    for in_one_currency in volumes.values():
        by_table = {table: volume for (table, _), volume in in_one_currency.items()}
        found += above_claims(house.latest.tables.values(), by_table)
    unvouched = [Unvouched("claimed_returns", unchecked, UNVOUCHED["claimed_returns"])]
    return ConcernReport(len(found) + left_out, listed(found), unvouched if unchecked else [], lag)


def _overdue(log: Log, players: Players, now: Instant) -> Iterator[tuple[str, Instant]]:
    cutoff = overdue_from(unix_time(now))
    idle = untouched_since(log, cutoff, MOST_CONCERNS_OF_A_KIND)
    return waiting_players(players.get(player)[0] for player in idle)
