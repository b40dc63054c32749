"""The feed of settled hands, newest first.

Every hand is in its table's list. A rare outcome or a large payout is in a short list of its own
too, so that asking for those does not mean reading past all the rest.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from service.adapters.histories import read_hands
from service.adapters.log import Log
from service.domain.events.player import HandSettled
from service.domain.game.tower import Outcome
from service.domain.ledger.postings import SettledHand
from service.domain.player.state import Player
from service.log.envelope import PLAYER, history_of
from service.projections.ledger.books import book_before
from service.projections.ledger.time_index import (
    Additions,
    Page,
    Window,
    filtered_page,
    newest_first,
    note_of,
    records_of,
)

_RARE = {Outcome.TOP, Outcome.JACKPOT, Outcome.VOID}
_PAYOUT_FLOORS = (1_000_000, 100_000, 10_000, 1000)
_PLAYER_HANDS_READ = 2000  # whole hands cost about fifty times as much as a list's members
_PLAYER_STEP = 100

_Note = tuple[str, Outcome, int, int]  # table, outcome, payout, stake
_read_note = msgspec.json.Decoder(_Note).decode


@dataclass(frozen=True)
class HandFilter:
    table: str | None = None
    outcome: Outcome | None = None
    min_payout: int = 0

    def admits(self, table: str, outcome: Outcome, payout: int) -> bool:
        return (
            self.table in (None, table)
            and self.outcome in (None, outcome)
            and payout >= self.min_payout
        )


def enter(lists: Additions, position: int, hand: SettledHand) -> None:
    names = [f"hands:table:{hand.table}"]
    if hand.outcome in _RARE:
        names.append(f"hands:outcome:{hand.outcome}")
    if hand.payout >= _PAYOUT_FLOORS[-1]:
        names.append(f"hands:payout:{next(f for f in _PAYOUT_FLOORS if hand.payout >= f)}")
    note = msgspec.json.encode((hand.table, hand.outcome, hand.payout, hand.stake))
    lists.add(names, hand.settled_at, position, note)


def all_hands(
    log: Log, tables: list[str], wanted: HandFilter, window: Window, limit: int
) -> Page[SettledHand]:
    members = newest_first(log, _shortest_lists(tables, wanted), window, limit)
    found, cursor = filtered_page(members, lambda note: wanted.admits(*_read_note(note)[:3]), limit)
    hands = []
    for member, record in zip(found, records_of(log, found), strict=True):
        table, outcome, payout, stake = _read_note(note_of(member))
        number = record.data.hand if isinstance(record.data, HandSettled) else 0
        player = record.history.removeprefix(PLAYER)
        hands.append(SettledHand(player, number, table, stake, payout, outcome, record.at))
    return hands, cursor


def player_hands(
    log: Log, player: Player, wanted: HandFilter, window: Window, limit: int
) -> Page[SettledHand]:
    """One player's hands come from their own history. The cursor is a hand's number."""
    first = _settled_before(log, player, window.start) + 1 if window.start else 1
    last = player.hands_played - bool(player.open_hand)
    if window.after:
        last = min(last, int.from_bytes(window.after) - 1)
    if window.end:
        last = min(last, _settled_before(log, player, window.end))
    found = []
    for read, hand in enumerate(_backwards(log, player, first, last), 1):
        if wanted.admits(hand.table, hand.outcome, hand.payout):
            found.append(hand)
        if hand.number > first and (len(found) == limit or read == _PLAYER_HANDS_READ):
            return found, f"{hand.number:030x}"
    return found, None


def _shortest_lists(tables: list[str], wanted: HandFilter) -> list[str]:
    if wanted.outcome in _RARE:
        return [f"hands:outcome:{wanted.outcome}"]
    if lowest := next((floor for floor in _PAYOUT_FLOORS if wanted.min_payout >= floor), None):
        return [f"hands:payout:{floor}" for floor in _PAYOUT_FLOORS if floor >= lowest]
    return [f"hands:table:{table}" for table in ([wanted.table] if wanted.table else tables)]


def _settled_before(log: Log, player: Player, at: str) -> int:
    return book_before(log, history_of(player.id), at, player.head.seq).totals.hands


def _backwards(log: Log, player: Player, first: int, last: int) -> Iterator[SettledHand]:
    for high in range(last, first - 1, -_PLAYER_STEP):
        for hand in reversed(read_hands(log, player, max(high - _PLAYER_STEP + 1, first), high)):
            if end := hand.settled:
                bet = hand.bet
                yield SettledHand(
                    player.id, bet.hand, bet.table, bet.stake, end.payout, end.outcome, hand.at
                )
