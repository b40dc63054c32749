"""Sign checkpoints: never one that contradicts an earlier one, and saved before it is shown.

The stored tree is not trusted. A new root is signed only with a proof that it extends the last one
signed.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import msgspec

from service.domain.house.state import House
from service.log.checkpoints import Checkpoint, CheckpointSet, open_checkpoint, read_checkpoint
from service.log.envelope import CorruptLog
from service.log.merkle import EMPTY_ROOT, is_consistent
from service.log.notes import InvalidNote
from service.projections.runner import Runner
from service.projections.tree import Tree
from service.store.database import cursors
from service.store.files.checkpoint_folder import CheckpointsUnusable
from service.store.house import HouseStore
from service.store.log import Log
from service.store.redis.bookmarks import publish_checkpoints, published_checkpoints
from service.store.vault import Vault


class CheckpointSigner:
    def __init__(
        self, log: Log, house: HouseStore, vault: Vault, tree: Tree, runner: Runner
    ) -> None:
        self._log, self._house, self._vault = log, house, vault
        self._tree, self._runner, self._storage = tree, runner, log.watermarks.storage

    def is_due(self) -> bool:
        published = published_checkpoints(self._log.connection)
        hashed = cursors.positions(self._log.database, Tree.name)
        short = any(size < end for size, end in zip(published.sizes, hashed, strict=False))
        return short or not published.items or published != self._log.watermarks.saved

    def sign(self) -> dict[int, CorruptLog]:
        """Archive and hash the log to its end, and sign it. Gives each damaged shard's error."""
        with suppress(CorruptLog):  # the other shards are still signed
            self._runner.catch_up([Tree.name])
        return self.sign_hashed(wait=True)

    def sign_hashed(self, wait: bool) -> dict[int, CorruptLog]:
        """Sign as far as the tree has come. A damaged shard keeps its last checkpoint.

        Unless it is to `wait` for another signer, this raises BlockingIOError.
        """
        self._log.check_not_behind()
        with self._storage.locked(wait):
            saved, house = self._storage.read(), self._house.refresh().latest
            earlier, signer = list(self._earlier(saved, house)), self._vault.signer(house)
            hashed = cursors.positions(self._log.database, Tree.name)
            items, damaged = [], {}
            for shard, olds in enumerate(zip(*earlier, strict=True)):
                latest = max(olds, key=lambda old: old.size)
                try:
                    if latest.size < hashed[shard]:
                        latest = self._extending(olds, hashed[shard])
                except CorruptLog as error:
                    damaged[shard] = error
                items.append(latest.sign(signer))
            if (signed := CheckpointSet(house.store, house.epoch, tuple(items))) != saved:
                self._storage.save(signed)
        publish_checkpoints(self._log.connection, signed)
        self._forget_missing(signed)
        return damaged

    def _extending(self, olds: Sequence[Checkpoint], size: int) -> Checkpoint:
        root = self._tree.root(olds[0].shard, size)
        for old in {old for old in olds if old.size}:
            proof = self._tree.consistency(old.shard, old.size, size)
            if not is_consistent(old.size, old.root, size, root, proof):
                raise CorruptLog(f"Its first {old.size} events are not those that were signed.")
        return msgspec.structs.replace(olds[0], size=size, root=root)

    def _earlier(self, saved: CheckpointSet, house: House) -> Iterator[list[Checkpoint]]:
        """The earlier checkpoints: the saved ones, and Redis's copy in case those were lost."""
        if saved.store and (saved.store, saved.epoch) != (house.store, house.epoch):
            raise CheckpointsUnusable(
                f"The saved checkpoints are of store {saved.store} in epoch {saved.epoch}, and the"
                f" log of store {house.store} in epoch {house.epoch}. Check the --data-dir."
            )
        origins = [(house.store, house.epoch, shard) for shard in range(house.shards)]
        yield [read_checkpoint(item.note) for item in saved.items] or [
            Checkpoint(*origin, 0, EMPTY_ROOT) for origin in origins
        ]
        if (published := published_checkpoints(self._log.connection)) != saved:
            keys = house.verifier_keys
            with suppress(InvalidNote):
                opened = [open_checkpoint(item.note, keys) for item in published.items]
                if [(each.store, each.epoch, each.shard) for each in opened] == origins:
                    yield opened

    def _forget_missing(self, signed: CheckpointSet) -> None:
        """Forget events that were reported missing, once they are back and signed for."""
        watermarks = self._log.watermarks
        watermarks.read()
        if watermarks.missing and not self._log.lacking():
            for missing in watermarks.missing:
                if missing.position <= signed.sizes[missing.shard]:
                    self._storage.note_found(signed.epoch, missing)
            watermarks.read()
