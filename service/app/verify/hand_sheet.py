"""Write every hand of an export as CSV. This verifies nothing but the chains."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from service.adapters.files import export_files as files
from service.adapters.files.sheets import save_csv
from service.app.verify.house_lines import house_lines, piece_together
from service.domain.audit.faults import NONSENSE
from service.domain.audit.hand_list import COLUMNS, HandRow, list_hands
from service.domain.events.records import read_entry
from service.domain.money import UNKNOWN_MONEY
from service.log.envelope import CorruptLog
from service.refusals import InvalidValue


def write_hands(export: Path, out: Path) -> int:
    """Gives how many there were. One player's history does not name its currency."""
    if house := piece_together(house_lines(export)):
        paths = [export / files.events_file(shard) for shard in range(house.latest.shards)]
        return save_csv(out, COLUMNS, _rows(paths), house.latest.money)
    if (history := export / files.HISTORY_FILE).exists():
        return save_csv(out, COLUMNS, _rows([history]), UNKNOWN_MONEY)
    raise InvalidValue(
        f"{export} is no export: it has no {files.HISTORY_FILE}, and no {files.events_file(0)}"
        " that creates a store."
    )


def _rows(paths: Sequence[Path]) -> Iterator[HandRow]:
    for path in paths:
        lines = (line for some in files.read_lines(path) for line in some)
        try:
            yield from list_hands(read_entry(*each) for each in enumerate(lines, 1))
        except (CorruptLog, *NONSENSE) as error:
            raise CorruptLog(f"{path} is damaged, and `verify` will say where. {error}") from None
