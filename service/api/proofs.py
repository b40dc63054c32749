"""Checkpoints, and proofs against them. Hashes give nothing away, so anyone may ask for those."""

from typing import TypedDict

from schemas.audit import ConsistencyQuery, CosignaturesQuery, InclusionQuery
from schemas.paging import PageQuery
from schemas.requests import LinkRequest
from service.domain.audit.reports.proofs import EventsProof, HandProof, HistoryProof
from service.domain.player.refusals import HandOpen
from service.domain.player.state import Hand, commitment_prefix
from service.http.auth import ANYONE, READS_PLAYER
from service.http.calls import read_player, replay_url, shown_line
from service.http.routing import Call, Routes
from service.integrity.proofs import NotYetCheckpointed
from service.integrity.witnesses.cosignatures import CosignedCheckpoint, cosigned_from
from service.log.checkpoints import SignedCheckpoint
from service.log.envelope import CorruptLog, history_of, leaf_hash
from service.play.replay_links import LinkNotFound, read_link
from service.projections.histories.reading import read_hand
from service.refusals import InvalidValue
from service.views.hands import HandView
from service.views.shapes import Page, page

routes = Routes("Proofs")


class Inclusion(TypedDict):
    shard: int
    position: int
    size: int
    hash: str
    proof: list[str]


Consistency = TypedDict("Consistency", {"shard": int, "from": int, "to": int, "proof": list[str]})


class Link(TypedDict):
    replay_url: str


class LinkedHand(TypedDict):
    hand: HandView
    proof: HandProof | None


@routes.add("GET /v1/checkpoints", allow=ANYONE, query=PageQuery)
def list_checkpoints(call: Call) -> Page[SignedCheckpoint]:
    """Each shard's latest signed checkpoint. Keep them: they bind the house to its past."""
    items, first = call.casino.log.watermarks.saved.items, call.query.get("after", -1) + 1
    end = first + call.query["limit"]
    return page(items[first:end], end - 1 if end < len(items) else None)


@routes.add("GET /v1/checkpoints/{shard}/cosignatures", allow=ANYONE, query=CosignaturesQuery)
def list_cosignatures(call: Call, shard: int) -> Page[CosignedCheckpoint]:
    """The checkpoints that outside witnesses have cosigned, oldest first.

    `after` is `{epoch}-{size}`: the list starts at that size, or the next that is cosigned.
    """
    call.casino.prover.check_shard(shard)
    (epoch, size), limit = map(int, call.query["after"].split("-")), call.query["limit"]
    keys = call.casino.house.last_known().verifier_keys
    found = cosigned_from(call.casino.database, keys, shard, (epoch, size), limit + 1)
    following = f"{found[limit].epoch}-{found[limit].size}" if len(found) > limit else None
    return page(found[:limit], following)


@routes.add("GET /v1/checkpoints/{shard}/inclusion", allow=ANYONE, query=InclusionQuery)
def prove_inclusion(call: Call, shard: int) -> Inclusion:
    """That the event at `position` is in the tree of `size`, by default the latest signed."""
    position = call.query["position"]
    size = _signed_size(call, shard, position, call.query.get("size"))
    (raw,) = call.casino.log.at([(shard, position)])
    if raw is None:
        raise CorruptLog(f"Event {position} is missing from shard {shard}.")
    proof = [node.hex() for node in call.casino.tree.inclusion(shard, position, size)]
    leaf = leaf_hash(raw).hex()
    return {"shard": shard, "position": position, "size": size, "hash": leaf, "proof": proof}


@routes.add("GET /v1/checkpoints/{shard}/consistency", allow=ANYONE, query=ConsistencyQuery)
def prove_consistency(call: Call, shard: int) -> Consistency:
    """That the tree of size `to`, by default the latest signed, extends that of size `from`."""
    old = call.query["old"]
    new = _signed_size(call, shard, old, call.query.get("new"))
    proof = [node.hex() for node in call.casino.tree.consistency(shard, old, new)]
    return {"shard": shard, "from": old, "to": new, "proof": proof}


@routes.add("GET /v1/players/{id}/hands/{n}/proof", allow=READS_PLAYER)
def prove_hand(call: Call, player_id: str, number: int) -> HandProof:
    """A hand's events from its commitment on, each with its path to a signed checkpoint.

    `rotations` lead from the first log key to the present one. `store` and `account` prove the
    currency.
    """
    hand = read_hand(call.casino.log, read_player(call, player_id), number)
    return _prove_hand(call, player_id, hand)


@routes.add("POST /v1/players/{id}/hands/{n}/link", allow=READS_PLAYER)
def link_to_hand(call: Call, player_id: str, number: int) -> Link:
    """A URL that for 90 days opens this one hand on the replay page, with no key."""
    hand = read_hand(call.casino.log, read_player(call, player_id), number)
    if hand.settled is None:
        raise HandOpen(f"Hand {number} is open, so its seed is still secret.")
    return {"replay_url": replay_url(call, player_id, hand)}


@routes.add("POST /v1/replay/link", allow=ANYONE, body=LinkRequest)
def open_replay_link(call: Call) -> LinkedHand:
    """The one hand that a `replay_url` names, for the replay page.

    `link` is from that URL's fragment. `proof` is null until a checkpoint covers the hand.
    """
    casino = call.casino
    link = read_link(casino.vault, call.body["link"], casino.clock())
    player, _ = casino.players.get(link.player)
    hand = read_hand(casino.log, player, link.hand)
    if commitment_prefix(hand.commitment) != link.commitment:
        raise LinkNotFound("The log was restored, and no longer holds this hand.")
    try:
        proof = _prove_hand(call, link.player, hand)
    except NotYetCheckpointed:
        proof = None
    return {"hand": casino.views.verified(player, hand)[0], "proof": proof}


@routes.add("GET /v1/players/{id}/proof", allow=READS_PLAYER)
def prove_history(call: Call, player_id: str) -> HistoryProof:
    """All that a player needs, beside their events, to check their history offline."""
    casino = call.casino
    player, mark = casino.players.get(player_id)
    call.caller.admit(player)
    try:
        inclusion = _prove(call, mark.history, (mark.seq,))
    except NotYetCheckpointed:
        inclusion = None
    receipt = casino.receipt(mark)
    rotations = list(casino.house.refresh().latest.rotations)
    return HistoryProof(receipt, rotations, inclusion)


def _prove_hand(call: Call, player_id: str, hand: Hand) -> HandProof:
    history = history_of(player_id)
    events = _prove(call, history, hand.seqs)
    account = _prove(call, history, (1,)) if hand.bet.debit else None
    return call.casino.prover.with_store_and_keys(events, account)


def _prove(call: Call, history: str, seqs: tuple[int, ...]) -> EventsProof:
    log = call.casino.log
    lines = log.lines(history, [(seq, seq) for seq in seqs])
    shown = [(position, shown_line(call, raw)) for position, raw in lines]
    return call.casino.prover.prove_events(log.keys(history).shard, shown)


def _signed_size(call: Call, shard: int, least: int, asked: int | None) -> int:
    if asked is not None and asked < least:
        raise InvalidValue(f"A tree of {asked} events does not reach {least}.")
    checkpoint = call.casino.prover.checkpoint_reaching(shard, asked or least)
    return checkpoint.size if asked is None else asked
