"""Write the hands of an export's signed events as CSV. This verifies nothing but the chains."""

from collections.abc import Iterable, Iterator
from itertools import islice, starmap
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from service.domain.audit.faults import NONSENSE
from service.domain.events.player import HandSettled
from service.domain.events.records import Entry, read_entry
from service.domain.events.redaction import as_readable
from service.domain.game.tower import spent_gate
from service.domain.markets import UNKNOWN_HOME, Market, Selection, account_market, home_market
from service.domain.player.evolve import replay
from service.domain.player.state import Hand, Player, cards_of
from service.integrity import export_files as files
from service.integrity.verify.export_check import claimed_size
from service.integrity.verify.history_check import read_proof
from service.integrity.verify.house_lines import house_lines, piece_together
from service.log.envelope import CorruptLog, player_of
from service.refusals import InvalidValue
from service.store.files.sheets import save_csv

COLUMNS = (
    *("player", "hand", "table", "rules", "copies", "heroes", "par", "started_at", "settled_at"),
    *("commitment", "server_seed", "client_seed", "client_seed_hex", "tower", "dealt", "gate"),
    *("last_row", "points", "outcome", "stake", "payout", "free", "brand"),
)


class Written(Struct, frozen=True):
    """How many hands were written, and how many `unsigned` events were left out."""

    hands: int
    unsigned: int


def write_hands(export: Path, out: Path, selection: Selection) -> Written:
    if house := piece_together(house_lines(export)):
        selection = selection.typed_for(house.latest)
        shards, home = range(house.latest.shards), home_market(house.latest)
        signed = {export / files.events_file(n): claimed_size(export, n) for n in shards}
    elif (history := export / files.HISTORY_FILE).exists():
        proof = read_proof(export / files.PROOF_FILE)
        signed = {history: proof.receipt.seq if proof.inclusion else 0}
        home = UNKNOWN_HOME
    else:
        raise InvalidValue(
            f"{export} is no export: it has no {files.HISTORY_FILE}, and no {files.events_file(0)}"
            " that creates a store."
        )
    rows = (row for path, size in signed.items() for row in _rows(path, size, home, selection))
    hands = save_csv(out, COLUMNS, rows)
    sizes = {path: sum(1 for _ in files.read_lines(path)) for path in signed}
    return Written(hands, sum(max(sizes[path] - signed[path], 0) for path in signed))


def _rows(path: Path, size: int, home: Market, selection: Selection) -> Iterator[dict[str, object]]:
    lines = enumerate(islice(files.read_lines(path), size), 1)
    read = _read_own_entry if path.name == files.HISTORY_FILE else read_entry
    try:
        for player, hand in _hands(starmap(read, lines)):
            if selection.admits(market := account_market(home, player)):
                yield _row(player.id, hand) | asdict(market)
    except (CorruptLog, *NONSENSE) as error:
        raise CorruptLog(f"{path} is damaged, and `verify` will say where. {error}") from None


def _hands(entries: Iterable[Entry]) -> Iterator[tuple[Player, Hand]]:
    """The hands in order of settlement, and then the open ones."""
    players: dict[str, Player] = {}
    for entry in entries:
        if (name := player_of(entry.record.history)) is not None:
            player = players[name] = replay(players.get(name) or Player(name), [entry])
            if isinstance(entry.record.data, HandSettled) and player.hand:
                yield player, player.hand
    yield from ((player, hand) for player in players.values() if (hand := player.open_hand))


def _row(player: str, hand: Hand) -> dict[str, object]:
    bet, settled = hand.bet, hand.settled
    row: dict[str, object] = asdict(bet) | {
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


def _read_own_entry(position: int, line: bytes) -> Entry:
    raw, leaf = as_readable(line)
    return replace(read_entry(position, raw), hash=leaf.hex())
