"""Replay by seed: find a recorded hand, and show it step by step."""

from contextlib import suppress

from schemas import audit
from schemas.paging import page_of
from service.casino import Casino
from service.domain.audit.reports.trace import Mismatch, compare, steps
from service.domain.game.shuffle import commitment_to
from service.domain.house.offers import offer_at
from service.domain.house.state import House
from service.domain.markets import Selection
from service.domain.player.state import Hand, Player
from service.http.auth import READS_PLAYER, STAFF
from service.http.calls import read_player
from service.http.routing import Call, Routes, Scoping, page
from service.http.views import View, hand_views, table_view
from service.log.envelope import history_of
from service.projections.histories.reading import hands_committed_to, read_hand
from service.refusals import InvalidValue
from service.store.database.findings import findings_at

routes = Routes("Audit")


class CommitmentAsSeed(InvalidValue):
    """A hand's commitment was given where its server seed belongs."""


class SeedAsCommitment(InvalidValue):
    """A hand's server seed was given where its commitment belongs."""


@routes.add(
    "GET /v1/audit/hands",
    scoping=Scoping.BRAND,
    allow=STAFF,
    query=audit.SeedQuery,
    answer=page_of(audit.Trace),
)
def find_hands(call: Call) -> View:
    """The hand that was played under a server seed or a commitment, step by step.

    An honest log has one at most.
    """
    casino, seed = call.casino, call.query.get("server_seed")
    pasted = seed or call.query["commitment"]
    meant, mistaken = (commitment_to(pasted), pasted) if seed else (pasted, commitment_to(pasted))
    found = _hands_under(casino, call.selection, meant)
    if not found and _hands_under(casino, call.selection, mistaken):
        if seed:
            raise CommitmentAsSeed("This is a hand's commitment. Give it as `commitment`.")
        raise SeedAsCommitment("This is a hand's server seed. Give it as `server_seed`.")
    first = call.query.get("after", 0)
    last = first + call.query["limit"]
    traces = [_trace(casino, *hand) for hand in found[first:last]]
    return page(traces, last if last < len(found) else None)


@routes.add("GET /v1/players/{id}/hands/{n}/trace", allow=READS_PLAYER, answer=audit.Trace)
def trace_hand(call: Call, player_id: str, number: int) -> View:
    """One hand step by step, with the rows that would have followed."""
    player = read_player(call, player_id)
    return _trace(call.casino, player, read_hand(call.casino.log, player, number))


def _hands_under(
    casino: Casino, selection: Selection, commitment: str
) -> list[tuple[Player, Hand]]:
    hands = [
        (player := casino.players.get(player_id)[0], read_hand(casino.log, player, number))
        for player_id, number in hands_committed_to(casino.log, commitment)
        if selection.admits(casino.players.market_of(player_id))
    ]
    return [(player, hand) for player, hand in hands if hand.commitment == commitment]


def _limits(house: House, player: Player, table_id: str) -> View | None:
    """The table's limits in the player's brand. Only a bet that is at fault can have none."""
    with suppress(KeyError):
        currency = house.money_of(player).currency
        offer = offer_at(house.tables[table_id], house.brands[player.brand], currency)
        table = table_view(house, offer, player.brand)
        return {name: table[name] for name in audit.TableLimits().fields}
    return None


def _trace(casino: Casino, player: Player, hand: Hand) -> View:
    history, bet = history_of(player.id), hand.bet
    entries = casino.log.read(history, hand.seqs)
    mismatch, unplayed = compare(hand, casino.house.last_known().money_of(player))
    found = findings_at(
        casino.database, casino.log.keys(history).shard, [entry.position for entry in entries]
    )
    faults = (Mismatch(f.kind, f.detail) for f in found if f.hand == hand.number)
    house = casino.house.refresh().at(bet.house_seq)
    return hand_views(casino, player, [hand])[0] | {
        "steps": list(steps(hand, entries)),
        "limits": house and _limits(house, player, bet.table),
        "unplayed": unplayed,
        "mismatch": mismatch or next(faults, None),
    }
