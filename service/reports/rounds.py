"""The debits of seamless wallets, newest first, for an operator to match with their own records."""

from collections.abc import Callable
from contextlib import suppress
from uuid import UUID

from flask import Response
from msgspec.structs import asdict

from schemas.rounds import RoundPage, RoundsQuery, RoundWithLink
from service.clock import Instant
from service.domain.events.player import AccountOpened, BetRequested
from service.domain.events.records import legible
from service.domain.ledger.rounds import Round, fold_rounds
from service.domain.markets import (
    Market,
    Selection,
)
from service.http.auth import STAFF
from service.http.calls import replay_url
from service.http.routing import Call, Routes, Scoping
from service.http.views import View
from service.log.envelope import player_of
from service.projections.histories import rounds
from service.projections.histories.reading import read_hand
from service.projections.lag import PATIENCE_SECONDS, lag_at
from service.refusals import NotFound
from service.reports.queries import (
    CSV,
    list_answer,
    window_of,
)
from service.store.database import cursors, displaced, positions, transfers
from service.store.database.timeline import Page, Window, newest_of
from service.store.log import Log
from service.store.refusals import IndexIncomplete

routes = Routes("Reports")
_COLUMNS = [name for name in Round.__struct_fields__ if name != "free"]

MarketOf = Callable[[str], Market]  # given a player's id


class RoundNotFound(NotFound):
    """No round has a debit, credit or rollback with this id."""


@routes.add(
    "GET /v1/reports/rounds",
    scoping=Scoping.BRAND,
    allow=STAFF,
    query=RoundsQuery,
    answer=RoundPage,
    also=(CSV,),
)
def list_rounds(call: Call) -> View | Response:
    """Each debit asked of the seamless wallet, with how it closed. Newest first.

    `id` is a debit's. `from` and `to` go by when it was requested. With `lost`, the list is instead
    of the rounds that a restore took out of the log, as far as the database had them.
    """
    log, query = call.casino.log, call.query
    as_of = counted_until(log, call.casino.clock())
    asked = (call.selection, query.get("id"), window_of(call), query["limit"])
    if query["lost"]:
        listed, cursor = lost_rounds(log, call.casino.players.market_of, *asked)
    else:
        listed, cursor = rounds.latest(log.database, *asked)
    found = ([asdict(each) | asdict(market) for each, market in listed], cursor)
    return list_answer(call, "rounds", _COLUMNS, found, {"as_of": as_of}, ["free"])


@routes.add("GET /v1/rounds/{round_id}", scoping=Scoping.BRAND, allow=STAFF, answer=RoundWithLink)
def get_round(call: Call, round_id: str) -> View:
    """One round, by the id of its debit, credit or rollback.

    Once its hand is settled, `replay_url` opens that one hand for 90 days, with no key.
    """
    log, players = call.casino.log, call.casino.players
    as_of = counted_until(log, call.casino.clock())
    with suppress(ValueError):  # a wallet's database may print an id in capitals, or undashed
        round_id = str(UUID(round_id))
    debit = rounds.debit_closed_by(log.database, round_id) or round_id
    found, _ = rounds.latest(log.database, call.selection, debit, Window(), 1)
    if not found:
        for row in transfers.under(log.database, [round_id]):
            if call.selection.admits(players.market_of(row.player)):
                raise RoundNotFound(
                    f"No round has this id. It is booked as the reference of {row.player}'s"
                    f" {row.type}, made at {row.at}."
                )
        raise RoundNotFound(
            f"Up to {as_of}, no debit, credit or rollback has this id."
            " If the wallet has it, compare the wallet's file."
        )
    ((round_, market),), url = found, None
    if round_.outcome:
        hand = read_hand(log, players.get(round_.player)[0], round_.hand)
        url = replay_url(call, round_.player, hand)
    return asdict(round_) | asdict(market) | {"replay_url": url}


def counted_until(log: Log, now: Instant) -> Instant:
    """The list has every event before this time. It is refused while workers are far behind.

    An operator takes a debit that is not listed for lost, and refunds it.
    """
    done = cursors.positions(log.database, positions.NAME)
    sizes = log.sizes()
    lag = lag_at(log, done, sizes, now)
    if lag.seconds > PATIENCE_SECONDS:
        waiting = (shard for shard, size in enumerate(sizes) if done[shard] < size)
        raise IndexIncomplete(next(waiting), f"They end at {lag.as_of}. See that a worker runs.")
    return lag.as_of


def lost_rounds(
    log: Log,
    market_of: MarketOf,
    selection: Selection,
    debit: str | None,
    window: Window,
    limit: int,
) -> Page[tuple[Round, Market]]:
    """Rounds whose request a restore took out of the log, as they last stood in the database."""
    folded: dict[str, Round] = {}
    places, opened = {}, {}
    for shard, position, raw in displaced.all_events(log.database):
        if (b'"debit"' in raw or b'"currency"' in raw) and (record := legible(raw)):
            if isinstance(event := record.data, AccountOpened) and event.currency:  # lost as well
                opened[player_of(record.history)] = Market(
                    event.brand, event.currency, event.decimals
                )
            fold_rounds(folded, record)
            if isinstance(record.data, BetRequested) and debit in (None, record.data.debit):
                places[record.data.debit] = (record.at, shard, position)
    for back in rounds.under(log.database, Selection(), list(places)):
        places.pop(back.id, None)  # a later restore has brought it back
    lost = [
        (place, (folded[each], market))
        for each, place in places.items()
        if selection.admits(
            market := opened.get(folded[each].player) or market_of(folded[each].player)
        )
    ]
    return newest_of(lost, window, limit)
