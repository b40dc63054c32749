"""What routes do for a caller: run a command and shape its result, or read a player."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from flask import request

from service.casino import Casino
from service.domain.brands import BrandCurrency
from service.domain.events.records import Record
from service.domain.events.redaction import redact, without_staff_text
from service.domain.house.decide import HouseCommand
from service.domain.house.offers import Offer
from service.domain.player.commands import PlayerCommand
from service.domain.player.refusals import PlayerNotFound
from service.domain.player.state import Hand, Player
from service.http.auth import STAFF
from service.http.errors import REPLAYED
from service.http.routing import Call
from service.http.views import View, hand_view, hand_views, house_view, player_view, table_view
from service.play.players import Executed
from service.play.replay_links import issue_link
from service.projections.histories.reading import read_hand
from service.projections.verifier.projection import Verification
from service.refusals import Conflict


def read_player(call: Call, player_id: str) -> Player:
    """Every read of a player's data starts here, so that a revoked token reads nothing."""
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


def execute(call: Call, player_id: str, command: PlayerCommand) -> View:
    return answer(call, run(call, player_id, command))


def run(call: Call, player_id: str, command: PlayerCommand) -> Executed:
    caller = call.caller
    with showing_player(call, player_id):
        return call.casino.players.execute(player_id, command, caller.actor, call.key, caller.admit)


def answer(call: Call, executed: Executed) -> View:
    if executed.replayed:
        call.headers |= REPLAYED
    return result_view(call.casino, executed)


@contextmanager
def showing_player(call: Call, player_id: str) -> Iterator[None]:
    """Add the player's current state to any Conflict (409) that the block raises."""
    try:
        yield
    except Conflict as conflict:
        with suppress(PlayerNotFound):
            player = player_view(call.casino, read_player(call, player_id))
            conflict.context = {**conflict.context, "player": player}
        raise


def result_view(casino: Casino, executed: Executed) -> View:
    player = player_view(casino, executed.player)
    return {
        "player": player,
        "hand": _hand_touched(casino, executed, player),
        "receipt": casino.receipt(executed.mark),
    }


def execute_for_house(call: Call, command: HouseCommand, table_id: str | None = None) -> View:
    """Run a house command, and answer only once every process must have seen the change."""
    casino = call.casino
    mark, replayed = casino.house.execute(command, call.caller.actor, call.key)
    if replayed:
        call.headers |= REPLAYED
    casino.house.wait_until_known()
    house, brand = casino.house.current(), call.body.get("brand")
    own_stakes = BrandCurrency(house.decimals)
    return {
        "house": house_view(house, brand),
        "table": table_id and table_view(house, Offer(house.table(table_id), own_stakes), brand),
        "receipt": casino.receipt(mark),
    }


def _hand_touched(casino: Casino, executed: Executed, shown: View) -> object:
    player = executed.player
    if executed.hand is None:
        return shown["hand"]
    hand = read_hand(casino.log, player, executed.hand)
    if hand.settled is None:
        return shown["hand"]
    if executed.replayed:
        return hand_views(casino, player, [hand])[0]
    return hand_view(casino, player, hand, Verification.PENDING)
