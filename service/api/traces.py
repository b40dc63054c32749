"""Replay by seed: find a recorded hand, and show it step by step."""

from contextlib import suppress

from schemas.audit import SeedQuery
from service.domain.audit.reports.trace import Mismatch, Step, compare, steps
from service.domain.game.shuffle import commitment_to
from service.domain.game.tower import Row
from service.domain.house.offers import offer_at
from service.domain.house.state import House
from service.domain.player.state import Hand, Player
from service.http.auth import READS_PLAYER, STAFF
from service.http.calls import read_player
from service.http.routing import Call, Routes, Scoping
from service.log.envelope import history_of
from service.projections.histories.reading import hands_committed_to, read_hand
from service.refusals import InvalidValue
from service.store.database.findings import findings_at
from service.views.hands import HandView
from service.views.house import TableLimits, table_view
from service.views.shapes import Page, page, shaped

routes = Routes("Audit")


class CommitmentAsSeed(InvalidValue):
    """A hand's commitment was given where its server seed belongs."""


class SeedAsCommitment(InvalidValue):
    """A hand's server seed was given where its commitment belongs."""


class Trace(HandView):
    steps: list[Step]
    limits: TableLimits | None
    unplayed: tuple[Row, ...]
    mismatch: Mismatch | None


@routes.add("GET /v1/audit/hands", scoping=Scoping.BRAND, allow=STAFF, query=SeedQuery)
def find_hands(call: Call) -> Page[Trace]:
    """The hand that was played under a server seed or a commitment, step by step.

    An honest log has one at most.
    """
    seed = call.query.get("server_seed")
    pasted = seed or call.query["commitment"]
    meant, mistaken = (commitment_to(pasted), pasted) if seed else (pasted, commitment_to(pasted))
    found = _hands_under(call, meant)
    if not found and _hands_under(call, mistaken):
        if seed:
            raise CommitmentAsSeed("This is a hand's commitment. Give it as `commitment`.")
        raise SeedAsCommitment("This is a hand's server seed. Give it as `server_seed`.")
    first = call.query.get("after", 0)
    last = first + call.query["limit"]
    traces = [_trace(call, *hand) for hand in found[first:last]]
    return page(traces, last if last < len(found) else None)


@routes.add("GET /v1/players/{id}/hands/{n}/trace", allow=READS_PLAYER)
def trace_hand(call: Call, player_id: str, number: int) -> Trace:
    """One hand step by step, with the rows that would have followed."""
    player = read_player(call, player_id)
    return _trace(call, player, read_hand(call.casino.log, player, number))


def _hands_under(call: Call, commitment: str) -> list[tuple[Player, Hand]]:
    casino = call.casino
    hands = [
        (player := casino.players.get(player_id)[0], read_hand(casino.log, player, number))
        for player_id, number in hands_committed_to(casino.log, commitment)
        if call.selection.admits(casino.players.market_of(player_id))
    ]
    return [(player, hand) for player, hand in hands if hand.commitment == commitment]


def _limits(house: House, player: Player, table_id: str) -> TableLimits | None:
    """The table's limits in the player's brand. None only if the bet broke the log's rules."""
    with suppress(KeyError):
        currency = house.money_of(player).currency
        offer = offer_at(house.tables[table_id], house.brands[player.brand], currency)
        return shaped(TableLimits, table_view(house, offer, player.brand))
    return None


def _trace(call: Call, player: Player, hand: Hand) -> Trace:
    casino, history, bet = call.casino, history_of(player.id), hand.bet
    entries = casino.log.read(history, hand.seqs)
    mismatch, unplayed = compare(hand, casino.house.last_known().money_of(player))
    found = findings_at(
        casino.database, casino.log.keys(history).shard, [entry.position for entry in entries]
    )
    faults = (Mismatch(f.kind, f.detail) for f in found if f.hand == hand.number)
    house = casino.house.refresh().at(bet.house_seq)
    return {
        **casino.views.verified(player, hand)[0],
        "steps": list(steps(hand, entries)),
        "limits": _limits(house, player, bet.table) if house else None,
        "unplayed": unplayed,
        "mismatch": mismatch or next(faults, None),
    }
