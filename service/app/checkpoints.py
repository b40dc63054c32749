"""Sign checkpoints: never one that contradicts an earlier one, and saved before it is shown.

The tree in Redis is not trusted. A new root is signed only with a proof that it extends the last
one signed, which is read from the checkpoint folder.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

import msgspec

from service.adapters.files.checkpoint_folder import CheckpointsUnusable
from service.adapters.files.durable import locked
from service.adapters.files.vault import Vault
from service.adapters.log import Log
from service.adapters.redis.keys import keys_of
from service.app.house import HouseStore
from service.domain.house.state import House
from service.log.checkpoints import Checkpoint, CheckpointSet, open_checkpoint, read_checkpoint
from service.log.envelope import CorruptLog
from service.log.merkle import EMPTY_ROOT, is_consistent
from service.log.notes import InvalidNote, VerifierKey
from service.projections.runner import catch_up, cursors
from service.projections.tree import Tree

_PUBLISHED = keys_of(0).view("checkpoints", "checkpoints")


class CheckpointSigner:
    def __init__(self, log: Log, house: HouseStore, tree: Tree, vault: Vault) -> None:
        self._log, self._house, self._tree, self._vault = log, house, tree, vault
        self._folder = log.watermarks.folder

    def latest(self) -> CheckpointSet:
        """The newest checkpoints, whether it is Redis or this machine's folder that has them."""
        known = (self._log.watermarks.saved, self._published())
        return max(known, key=lambda each: (each.epoch, sum(each.sizes)))

    def is_due(self) -> bool:
        published = self._published()
        return published.sizes != self._log.sizes() or published != self._log.watermarks.saved

    def sign(self, seconds: float = math.inf) -> dict[int, CorruptLog]:
        """Sign the log as it stands, where the tree catches up with it in about `seconds`.

        A damaged shard keeps its last checkpoint. Gives each such shard's fault. With a time limit
        it does not wait for another signer, and raises BlockingIOError.
        """
        sizes = self._log.sizes()  # a shard only ever ends between commands, and so does each size
        catch_up(self._log, self._tree, seconds)
        hashed = cursors(self._log, self._tree.name)
        with locked(self._folder.lock, wait=seconds == math.inf):
            saved, house = self._folder.read(), self._house.refresh().latest
            self._log.check_not_behind()
            earlier, signer = list(self._earlier(saved, house)), self._vault.signer(house)
            items, damaged = [], {}
            for shard, olds in enumerate(zip(*earlier, strict=True)):
                latest = max(olds, key=lambda old: old.size)
                try:
                    if latest.size < sizes[shard] <= hashed[shard]:
                        latest = self._extending(olds, sizes[shard])
                except CorruptLog as error:
                    damaged[shard] = error
                items.append(latest.sign(signer))
            self._publish(CheckpointSet(house.store, house.epoch, tuple(items)), saved)
        return damaged

    def _publish(self, signed: CheckpointSet, saved: CheckpointSet) -> None:
        if signed != saved:
            self._folder.save(signed)
        self._log.connection.call("SET", _PUBLISHED, msgspec.json.encode(signed))
        self._forget_missing(signed)

    def _extending(self, olds: Sequence[Checkpoint], size: int) -> Checkpoint:
        root = self._tree.root(olds[0].shard, size)
        for old in olds:
            proof = self._tree.consistency(old.shard, old.size, size)
            if old.size and not is_consistent(old.size, old.root, size, root, proof):
                raise CorruptLog(f"Its first {old.size} events are not those that were signed.")
        return msgspec.structs.replace(olds[0], size=size, root=root)

    def _earlier(self, saved: CheckpointSet, house: House) -> Iterator[list[Checkpoint]]:
        """All that is known to have been signed. Redis's copy stands in for a folder lost."""
        if saved.store and (saved.store, saved.epoch) != (house.store, house.epoch):
            raise CheckpointsUnusable(
                f"The checkpoint folder is of store {saved.store} in epoch {saved.epoch}, and the"
                f" log of store {house.store} in epoch {house.epoch}. Check the --data-dir."
            )
        origins = [(house.store, house.epoch, shard) for shard in range(house.shards)]
        yield [read_checkpoint(item.note) for item in saved.items] or [
            Checkpoint(*origin, 0, EMPTY_ROOT) for origin in origins
        ]
        if (published := self._published()) != saved:
            keys = [VerifierKey.parse(key) for key in house.log_keys]
            with suppress(InvalidNote):
                opened = [open_checkpoint(item.note, keys) for item in published.items]
                if [(each.store, each.epoch, each.shard) for each in opened] == origins:
                    yield opened

    def _published(self) -> CheckpointSet:
        stored = self._log.connection.call("GET", _PUBLISHED)
        try:
            return msgspec.json.decode(stored or b"{}", type=CheckpointSet)
        except ValueError:
            return CheckpointSet()

    def _forget_missing(self, signed: CheckpointSet) -> None:
        """Events that came back need no watching once a checkpoint covers them."""
        missing = self._folder.missing(signed.epoch)
        if missing and not self._log.lacking():
            for watermark in missing:
                if watermark.position <= signed.sizes[watermark.shard]:
                    self._folder.note_found(signed.epoch, watermark)
        self._log.watermarks.read()
