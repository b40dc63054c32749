"""Send the latest checkpoints to the witnesses, and keep their cosignatures.

Each witness is called from a thread of its own, which a job does not wait for. So one that hangs
delays no other witness and no other job. All are sent the same checkpoints, once in each period.
"""

import threading
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import structlog
from msgspec.structs import replace

from service.clock import Clock, unix_time
from service.domain.house.state import House
from service.integrity.export_files import cosignatures_file
from service.integrity.witnesses import cosignatures
from service.integrity.witnesses.client import WitnessClient, WitnessDown, witnesses_to_ask
from service.integrity.witnesses.cosignature_file import notes_after
from service.integrity.witnesses.cosignatures import WitnessStatus
from service.log.checkpoints import CheckpointSet, SignedCheckpoint, open_checkpoint
from service.log.cosignatures import signed_as_origin
from service.log.notes import InvalidNote
from service.log.policy import Witness
from service.projections.tree import Tree
from service.refusals import Unavailable
from service.store.database.connection import Database
from service.store.house import HouseStore
from service.store.log import Log
from service.store.shared_settings import SharedSettingsStore


class Cosigning:
    def __init__(
        self, log: Log, house: HouseStore, tree: Tree, shared: SharedSettingsStore, clock: Clock
    ) -> None:
        self._log, self._database, self._house = log, log.database, house
        self._tree, self._shared, self._clock = tree, shared, clock
        self._threads: dict[str, threading.Thread] = {}

    def _witnesses(self) -> dict[str, Witness]:
        """The witnesses to ask, by their keys."""
        policy = self._shared.current().witness_policy
        return {str(each.key): each for each in witnesses_to_ask(policy)} if policy else {}

    def is_due(self) -> bool:
        known, witnesses = cosignatures.statuses(self._database), self._witnesses()
        return bool(self._to_ask(witnesses, known) or known.keys() - witnesses.keys())

    def run(self, seconds: float = 0) -> None:
        """Ask each witness that no worker has asked in this period, and wait up to `seconds`."""
        if not (signed := self._log.watermarks.saved).items:
            return
        witnesses = self._witnesses()
        for key, status in self._claim(witnesses).items():
            if status.epoch != signed.epoch:
                status = replace(status, epoch=signed.epoch, sizes={})
            ask = partial(self._ask, witnesses[key], status, signed)
            thread = threading.Thread(target=ask, daemon=True)
            self._threads[key] = thread
            thread.start()
        deadline = time.monotonic() + seconds
        for thread in self._threads.values():
            thread.join(max(deadline - time.monotonic(), 0))

    def _claim(self, witnesses: dict[str, Witness]) -> dict[str, WitnessStatus]:
        """Note whom this worker will ask, and forget any witness that has left the policy."""
        with self._database.transaction(exclusive=True):
            known, claimed, now = cosignatures.statuses(self._database), {}, self._now()
            for key in self._to_ask(witnesses, known):
                name = witnesses[key].name
                claimed[key] = replace(known.get(key, WitnessStatus(name)), name=name, asked_at=now)
                cosignatures.save_status(self._database, key, claimed[key])
            cosignatures.forget_statuses(self._database, list(known.keys() - witnesses.keys()))
        return claimed

    def _to_ask(self, witnesses: dict[str, Witness], known: dict[str, WitnessStatus]) -> list[str]:
        now, period = self._now(), self._shared.current().witness_seconds
        asked = {key for key, each in known.items() if each.asked_at // period == now // period}
        busy = {key for key, thread in list(self._threads.items()) if thread.is_alive()}
        return [key for key in witnesses if key not in asked | busy]

    def _ask(self, witness: Witness, status: WitnessStatus, signed: CheckpointSet) -> None:
        failures: list[Exception] = []
        grown = [each for each in signed.items if status.sizes.get(each.shard, -1) < each.size]
        with closing(WitnessClient(witness)) as client:
            for checkpoint in grown:
                try:
                    status = self._send(client, status, checkpoint)
                except Exception as error:  # noqa: BLE001 - or the witness would go on showing as up
                    failures.append(error)
                    if isinstance(error, WitnessDown):
                        break
        failure = (str(failures[0]) or repr(failures[0])) if failures else None
        if failure:
            structlog.get_logger().warning("not cosigned", witness=status.name, detail=failure)
        with suppress(Unavailable):  # in the next period the witness tells us its sizes
            cosignatures.save_status(
                self._database, str(witness.key), replace(status, failure=failure)
            )

    def _send(
        self, client: WitnessClient, status: WitnessStatus, checkpoint: SignedCheckpoint
    ) -> WitnessStatus:
        shard, size = checkpoint.shard, checkpoint.size
        keys = self._house.current().verifier_keys
        prove = partial(self._tree.consistency, shard, new=size)
        note = signed_as_origin(checkpoint.note, keys)
        cosignature = client.add_checkpoint(note, status.sizes.get(shard, 0), prove)
        cosignatures.keep(self._database, checkpoint.note + cosignature.line)
        return replace(status, sizes=status.sizes | {shard: size}, cosigned_at=self._now())

    def _now(self) -> float:
        return unix_time(self._clock())


def load_cosignatures(database: Database, house: House, export: Path) -> None:
    """Store an export's cosignatures. Asking the witnesses again would give later times."""
    keys = house.verifier_keys
    for path in (export / cosignatures_file(shard) for shard in range(house.shards)):
        with database.transaction():
            for note, _ in notes_after(path, 0) if path.exists() else ():
                with suppress(InvalidNote):  # `verify --policy` reports it
                    open_checkpoint(note, keys)
                    cosignatures.keep(database, note)
