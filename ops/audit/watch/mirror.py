"""A mirror is an export that `watch` extends, with an index beside it."""

from contextlib import suppress
from pathlib import Path

from ops.audit.watch.mirror_index import MirrorIndex
from ops.audit.watch.mirror_shard import MirrorShard
from service.domain.house.timeline import Timeline
from service.integrity import export_files as files
from service.integrity.verify.house_lines import may_be_house, piece_together
from service.log.checkpoints import Checkpoint, read_checkpoint
from service.log.notes import InvalidNote

_HOUSE_CURSOR = "house cursor"  # the name of a state; no history's name has a space


class Mirror:
    def __init__(self, folder: Path, index: MirrorIndex) -> None:
        self.folder, self.index = folder, index
        self.shards: list[MirrorShard] = []
        self.widen(max(files.shards_in(folder), default=-1) + 1)
        self._house_lines: list[tuple[int, bytes]] = []
        self._house = Timeline()

    def widen(self, shards: int) -> None:
        new = range(len(self.shards), shards)
        self.shards += [MirrorShard(self.folder, number, self.index) for number in new]

    def house(self) -> Timeline:
        """The house's history, as far as shard 0 has been copied."""
        scanned = int(self.index.states(0, [_HOUSE_CURSOR]).get(_HOUSE_CURSOR, 0))
        if self.shards and scanned < self.shards[0].size:
            lines = enumerate(self.shards[0].lines(scanned), scanned + 1)
            self.index.add_house_lines((n, line) for n, line in lines if may_be_house(line))
            self.index.save_states(0, {_HOUSE_CURSOR: b"%d" % self.shards[0].size})
        if new := self.index.house_lines(self._house_lines[-1][0] if self._house_lines else 0):
            self._house_lines += new
            self._house = piece_together(self._house_lines) or Timeline()
        return self._house

    def note(self, shard: int) -> str:
        """The shard's latest checkpoint as it was served, or "" if there is none."""
        path = self.folder / files.checkpoint_file(shard)
        return files.read_note(path) if path.exists() else ""

    def checkpoint(self, shard: int) -> Checkpoint | None:
        with suppress(InvalidNote):
            return read_checkpoint(self.note(shard))
        return None

    def signed(self, shard: int) -> int:
        return checkpoint.size if (checkpoint := self.checkpoint(shard)) else 0
