"""A mirror is an export that `watch` extends, with an index beside it."""

from pathlib import Path

from ops.audit.shard_files import ShardFiles
from ops.audit.watch.mirror_index import MirrorIndex
from service.domain.audit.rules.trust import keys_in_force
from service.domain.house.timeline import Timeline
from service.integrity import export_files as files
from service.integrity.verify.house_lines import may_be_house, piece_together
from service.log.envelope import Line
from service.log.notes import VerifierKey

_HOUSE_LINES, _HOUSE_CURSOR = "house lines", "house cursor"


class Mirror:
    def __init__(self, folder: Path, index: MirrorIndex) -> None:
        self.folder, self.index = folder, index
        self.shards: list[ShardFiles] = []
        self.widen(max(files.shards_in(folder), default=-1) + 1)
        self._house_lines = index.get(0, list[Line], _HOUSE_LINES)
        self._house = piece_together(self._house_lines) or Timeline()

    def widen(self, shards: int) -> None:
        self.shards += [ShardFiles(self.folder, n) for n in range(len(self.shards), shards)]

    def house(self) -> Timeline:
        """The house's history, as far as shard 0 has been copied."""
        scanned = self.index.get(0, int, _HOUSE_CURSOR)
        if self.shards and scanned < self.shards[0].size:
            lines = enumerate(self.shards[0].lines(scanned), scanned + 1)
            if new := [(position, line) for position, line in lines if may_be_house(line)]:
                self._house_lines += new
                self._house = piece_together(self._house_lines) or Timeline()
                self.index.save(0, {_HOUSE_LINES: self._house_lines})
            self.index.save(0, {_HOUSE_CURSOR: self.shards[0].size})
        return self._house

    def keys_in_force(self, key: VerifierKey) -> list[VerifierKey]:
        return keys_in_force(key, self.house(), self.shards[0].signed if self.shards else 0)
