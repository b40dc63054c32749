"""Lists by time, newest first: settled hands, and the audit trail."""

from collections.abc import Iterator, Mapping, Sequence

from service.domain.audit.trail import SCOPES
from service.domain.events.declaration import Scope
from service.domain.events.records import Record, decode
from service.domain.ledger.postings import SettledHand
from service.domain.player.state import Player
from service.log.envelope import CorruptLog, history_of
from service.projections.histories import actions, staff_play
from service.projections.histories.hands import HandFilter
from service.projections.histories.reading import read_hands
from service.projections.ledger.reading import book_before
from service.store.database.timeline import Page, Window, merged
from service.store.log import Log

_MOST_HANDS_READ = 2000
_HANDS_AT_ONCE = 100


def read_actions(
    log: Log, wanted: Mapping[str, str], scope: Scope, window: Window, limit: int
) -> Page[Record]:
    """`wanted` may name a type, an actor and a player."""
    database, kind = log.database, wanted.get("type")
    shard = log.keys(history_of(wanted["player"])).shard if "player" in wanted else None
    with database.snapshot():
        pages = [actions.latest(database, wanted, scope, window, limit)]
        if scope is Scope.ALL and (kind is None or SCOPES.get(kind) is Scope.ALL):
            pages.append(staff_play.latest(database, wanted, shard, window, limit))
    places, cursor = merged(pages, limit)
    return records_at(log, [place[1:] for place in places]), cursor


def records_at(log: Log, places: Sequence[tuple[int, int]]) -> list[Record]:
    found = log.at(places)
    if None in found:
        raise CorruptLog("An index lists an event that the log lacks. Run `rebuild`.")
    return [decode(raw) for raw in found if raw]


def player_hands(
    log: Log, player: Player, wanted: HandFilter, window: Window, limit: int
) -> Page[SettledHand]:
    """One player's hands come from their own history. The cursor is a hand's number."""
    first = _settled_before(log, player, window.start) + 1 if window.start else 1
    last = player.hands_played - bool(player.open_hand)
    if window.after:
        last = min(last, int(window.after, 16) - 1)
    if window.end:
        last = min(last, _settled_before(log, player, window.end))
    found = []
    for read, hand in enumerate(_backwards(log, player, first, last), 1):
        if wanted.admits(hand):
            found.append(hand)
        if hand.number > first and (len(found) == limit or read == _MOST_HANDS_READ):
            return found, f"{hand.number:030x}"
    return found, None


def _settled_before(log: Log, player: Player, at: str) -> int:
    return book_before(log, history_of(player.id), at, player.head.seq).totals.hands


def _backwards(log: Log, player: Player, first: int, last: int) -> Iterator[SettledHand]:
    for high in range(last, first - 1, -_HANDS_AT_ONCE):
        for hand in reversed(read_hands(log, player, max(high - _HANDS_AT_ONCE + 1, first), high)):
            if end := hand.settled:
                bet = hand.bet
                yield SettledHand(
                    player.id, bet.hand, bet.table, bet.stake, end.payout, end.outcome, hand.at
                )
