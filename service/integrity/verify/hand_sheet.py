"""Write the hands of an export's signed events as CSV. This verifies nothing but the chains."""

from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path

from msgspec import Struct, convert
from msgspec.structs import replace

from service.domain.audit.faults import NONSENSE
from service.domain.audit.reports.hand_list import COLUMNS, HandRow, list_hands
from service.domain.events.records import Entry, read_entry
from service.domain.events.redaction import as_readable
from service.domain.markets import (
    UNKNOWN_HOME,
    Market,
    Selection,
    home_market,
)
from service.integrity import export_files as files
from service.integrity.verify.export_check import claimed_size
from service.integrity.verify.history_check import read_proof
from service.integrity.verify.house_lines import house_lines, piece_together
from service.log.envelope import CorruptLog
from service.refusals import InvalidValue
from service.store.files.sheets import save_csv


class Written(Struct, frozen=True):
    """`unsigned` events lie past the last checkpoint, and were left out."""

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
    rows = (row for row in _rows(signed, home) if selection.admits(convert(row, Market)))
    hands = save_csv(out, COLUMNS, rows)
    sizes = {path: sum(map(len, files.read_lines(path))) for path in signed}
    return Written(hands, sum(max(sizes[path] - signed[path], 0) for path in signed))


def _rows(signed: Mapping[Path, int], home: Market) -> Iterator[HandRow]:
    for path, size in signed.items():
        lines = islice(chain.from_iterable(files.read_lines(path)), size)
        read = _read_own_entry if path.name == files.HISTORY_FILE else read_entry
        try:
            yield from list_hands((read(*each) for each in enumerate(lines, 1)), home)
        except (CorruptLog, *NONSENSE) as error:
            raise CorruptLog(f"{path} is damaged, and `verify` will say where. {error}") from None


def _read_own_entry(position: int, line: bytes) -> Entry:
    raw, leaf = as_readable(line)
    return replace(read_entry(position, raw), hash=leaf.hex())
