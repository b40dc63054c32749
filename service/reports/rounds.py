"""The debits of seamless wallets, newest first, for an operator to match with their own records."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypedDict
from uuid import UUID

from schemas.report_queries import RoundsQuery
from service.clock import Instant
from service.domain.events.player import AccountOpened, BetRequested
from service.domain.events.records import legible
from service.domain.ledger.rounds import Round, fold_rounds
from service.domain.markets import Market, Selection
from service.http.auth import STAFF
from service.http.calls import replay_url
from service.http.routing import Call, File
from service.log.envelope import player_of
from service.projections.histories import rounds
from service.projections.histories.reading import read_hand
from service.projections.lag import PATIENCE_SECONDS, lag_at
from service.refusals import NotFound
from service.reports.lists import Reports, page_as_csv, wants_csv
from service.reports.queries import window_of
from service.store.database import cursors, displaced, positions, transfers
from service.store.database.timeline import Window, newest_of
from service.store.log import Log
from service.store.refusals import IndexIncomplete
from service.views.shapes import Page, fields_of, page, shaped

routes = Reports("Reports", STAFF)

MarketOf = Callable[[str], Market]  # given a player's id


class RoundNotFound(NotFound):
    """No round has a debit, credit or rollback with this id."""


class RoundView(Round, frozen=True, kw_only=True):
    brand: str
    currency: str
    decimals: int


class RoundWithLink(RoundView, frozen=True, kw_only=True):
    replay_url: str | None


class RoundPage(TypedDict):
    items: list[RoundView]
    next: str | None
    as_of: Instant


@routes.add("GET /v1/reports/rounds", query=RoundsQuery)
def list_rounds(call: Call) -> RoundPage | File:
    """Each debit asked of the seamless wallet, with how it closed. Newest first.

    `id` is a debit's. `from` and `to` go by when it was requested. With `lost`, the list is instead
    of the rounds that a restore took out of the log, as far as the database had them.
    """
    log, query = call.casino.log, call.query
    as_of = counted_until(log, call.casino.clock())
    asked = (call.selection, query.get("id"), window_of(call), query["limit"])
    if query["lost"]:
        listed = lost_rounds(log, call.casino.players.market_of, *asked)
    else:
        logged, cursor = rounds.latest(log.database, *asked)
        listed = page((shaped(RoundView, *each) for each in logged), cursor)
    found = shaped(RoundPage, listed, as_of=as_of)
    return page_as_csv(call, "rounds", fields_of(Round), found) if wants_csv(call) else found


@routes.add("GET /v1/rounds/{round_id}")
def get_round(call: Call, round_id: str) -> RoundWithLink:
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
        for row in transfers.with_references(log.database, [round_id]):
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
    return shaped(RoundWithLink, round_, market, replay_url=url)


def counted_until(log: Log, now: Instant) -> Instant:
    """The time before which the list of rounds is complete. This raises if that is long ago.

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
) -> Page[RoundView]:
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
    for back in rounds.with_ids(log.database, Selection(), list(places)):
        places.pop(back.id, None)  # a later restore has brought it back
    lost = [
        (place, shaped(RoundView, folded[each], market))
        for each, place in places.items()
        if selection.admits(
            market := opened.get(folded[each].player) or market_of(folded[each].player)
        )
    ]
    return page(*newest_of(lost, window, limit))
