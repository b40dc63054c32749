"""What routes do for a caller: run a command and shape its result, or read a player."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TypedDict

from flask import request

from service.domain.events.records import Record
from service.domain.events.redaction import redact, without_staff_text
from service.domain.player.commands import PlayerCommand
from service.domain.player.refusals import PlayerNotFound
from service.domain.player.state import Hand, Player
from service.http.auth import STAFF
from service.http.routing import REPLAYED, Call
from service.log.receipts import Receipt
from service.play.players import Executed
from service.play.replay_links import issue_link
from service.projections.histories.reading import read_hand
from service.refusals import Conflict
from service.views.hands import HandView
from service.views.players import PlayerView


class Result(TypedDict):
    """A command's answer. `hand` is the one that it settled, or else the open one."""

    player: PlayerView
    hand: HandView | None
    receipt: Receipt


def read_player(call: Call, player_id: str) -> Player:
    """Load a player for the caller. Every read starts here, so a revoked token reads nothing."""
    player, _ = call.casino.players.get(player_id)
    call.caller.admit(player)
    return player


def public_origin(call: Call) -> str:
    """Where players reach this server."""
    return call.casino.settings.public_url or request.host_url.rstrip("/")


def replay_url(call: Call, player_id: str, hand: Hand) -> str:
    link = issue_link(call.casino.vault, player_id, hand, call.casino.clock())
    return f"{public_origin(call)}/replay#link={link}"


def shown_line(call: Call, raw: bytes) -> str:
    """A stored event as text. Only staff see what staff wrote."""
    if call.caller.role not in STAFF:
        raw = redact(raw, call.casino.vault.signer(call.casino.house.last_known()))
    return raw.decode(errors="replace")  # damage shows as text that no longer gives the hash


def shown_record(call: Call, record: Record) -> Record:
    return record if call.caller.role in STAFF else without_staff_text(record)


def execute(call: Call, player_id: str, command: PlayerCommand) -> Result:
    return answer(call, run(call, player_id, command))


def run(call: Call, player_id: str, command: PlayerCommand) -> Executed:
    caller = call.caller
    with showing_player(call, player_id):
        return call.casino.players.execute(player_id, command, caller.actor, call.key, caller.admit)


def answer(call: Call, executed: Executed) -> Result:
    casino, player = call.casino, executed.player
    if executed.replayed:
        call.headers |= REPLAYED
    shown = casino.views.player(player)
    touched = shown["hand"]
    if executed.hand and (hand := read_hand(casino.log, player, executed.hand)).settled:
        if executed.replayed:
            (touched,) = casino.views.verified(player, hand)
        else:
            touched = casino.views.just_settled(player, hand)
    return {"player": shown, "hand": touched, "receipt": casino.receipt(executed.mark)}


@contextmanager
def showing_player(call: Call, player_id: str) -> Iterator[None]:
    """Add the player's current state to any Conflict (409) that the block raises."""
    try:
        yield
    except Conflict as conflict:
        with suppress(PlayerNotFound):
            player = call.casino.views.player(read_player(call, player_id))
            conflict.context = {**conflict.context, "player": player}
        raise
