"""Every hand in some events, as a row of a table for other people's statistics."""

from collections.abc import Iterable, Iterator

from msgspec.structs import asdict

from service.domain.events.player import HandSettled
from service.domain.events.records import Entry
from service.domain.game.tower import spent_gate
from service.domain.markets import (
    Market,
    account_market,
)
from service.domain.player.evolve import replay
from service.domain.player.state import Hand, Player, cards_of
from service.log.envelope import player_of

COLUMNS = (
    *("player", "hand", "table", "rules", "copies", "heroes", "par", "started_at", "settled_at"),
    *("commitment", "server_seed", "client_seed", "client_seed_hex", "tower", "dealt", "gate"),
    *("last_row", "points", "outcome", "stake", "payout", "free", "brand"),
)

HandRow = dict[str, object]


def list_hands(entries: Iterable[Entry], home: Market) -> Iterator[HandRow]:
    """The hands in order of settlement, and then the open ones.

    A broken chain raises CorruptLog.
    """
    players: dict[str, Player] = {}
    for entry in entries:
        if (name := player_of(entry.record.history)) is not None:
            player = players[name] = replay(players.get(name) or Player(name), [entry])
            if isinstance(entry.record.data, HandSettled) and player.hand:
                yield _row(name, player.hand) | asdict(account_market(home, player))
    for name, player in players.items():
        if player.open_hand:
            yield _row(name, player.open_hand) | asdict(account_market(home, player))


def _row(player: str, hand: Hand) -> HandRow:
    bet, settled = hand.bet, hand.settled
    row: HandRow = asdict(bet) | {
        "player": player,
        "started_at": hand.started_at,
        "commitment": hand.commitment,
        "client_seed_hex": "0x" + bet.client_seed.encode().hex(),
        "dealt": _spaced(card for row in hand.rows for card in row.dealt),
        "gate": spent_gate(hand.rows),
        "last_row": hand.rows[-1].row,
        "points": hand.rows[-1].points,
    }
    if settled:
        row |= asdict(settled) | {"settled_at": hand.at}
    if settled and settled.server_seed:
        row["tower"] = _spaced(cards_of(bet, settled.server_seed))
    return row


def _spaced(cards: Iterable[int]) -> str:
    return " ".join(map(str, cards))
