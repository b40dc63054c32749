"""Write the log as files, from the store or over HTTP, or add to an export made before.

An earlier export is evidence. It is only ever extended, and only by a log that continues it. An
export that fails leaves it as it was. Only its end is read, so damage before that is for `verify`
to find.
"""

import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import click
import msgspec

from ops.audit.event_file import LINES_AT_ONCE, EventFile, Fetch
from ops.audit.served_log import ServedLog
from ops.audit.shard_files import CosignedFrom, ShardFiles, copy_cosignatures
from ops.client.api import Client
from ops.errors import CouldNotRun
from schemas.paging import MAX_PAGE
from service.casino import Casino
from service.domain.audit.faults import FaultKind
from service.domain.events.redaction import as_readable
from service.integrity import export_files as files
from service.integrity.export import ReadLines, export_bounds, signed_bounds
from service.integrity.witnesses.cosignatures import notes_from
from service.log.checkpoints import Checkpoint, ExportBounds, read_checkpoint
from service.log.notes import InvalidNote
from service.refusals import Unavailable
from service.store.files.durable import locked, write_durably

_CHECKPOINT_SECONDS = 6


class Diverged(click.ClickException):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"The log does not continue {path}: it is another store's, or one of the two was cut or"
            " changed. Keep that folder. Export to a new one, and `verify` it with --checkpoint."
        )


class Exported(msgspec.Struct, frozen=True):
    """An export's counts of events. The `unsigned` ones lie past the last checkpoint."""

    events: int
    added: int
    unsigned: int


def export_store(
    casino: Casino, out: Path, seconds: float = _CHECKPOINT_SECONDS, page: int = LINES_AT_ONCE
) -> Exported:
    """Wait up to `seconds` for a checkpoint that signs the last event."""
    bounds = signed_bounds(partial(_bounds_after_signing, casino), casino.log.export, seconds)

    def cosigned(shard: int, epoch: int, size: int) -> Iterator[str]:
        keys = casino.house.last_known().verifier_keys
        return notes_from(casino.database, keys, shard, epoch, size)

    exported = _export(bounds, casino.log.export, cosigned, out, page)
    casino.shared.back_up(out / files.SETTINGS_FILE)
    return exported


def export_served(client: Client, out: Path, seconds: float = _CHECKPOINT_SECONDS) -> Exported:
    served = ServedLog(client)
    bounds = signed_bounds(served.bounds, served.lines, seconds)
    return _export(bounds, served.lines, served.cosigned, out, LINES_AT_ONCE)


def export_history(client: Client, player_id: str, out: Path) -> Exported:
    """One player's events, and the proof that the last of them is in the signed log."""
    path, deadline = f"/v1/players/{player_id}", time.monotonic() + _CHECKPOINT_SECONDS
    while not (proof := client.get(f"{path}/proof"))["inclusion"] and time.monotonic() < deadline:
        time.sleep(0.3)

    def fetch(after: int, count: int) -> bytes:
        events = client.get(f"{path}/events", after=after, limit=count)["items"]
        return b"".join(held.get(each["hash"], each["raw"].encode()) + b"\n" for each in events)

    if files.shards_in(out):
        raise CouldNotRun(f"{out} holds an export of a whole store. Choose another --out.")
    with locked(out / files.HISTORY_FILE):
        history, size = EventFile(out / files.HISTORY_FILE), proof["receipt"]["seq"]
        # The last event held may now be redacted otherwise, as under a new log key.
        held = {as_readable(line)[1].hex(): line for line in history.ending().splitlines()}
        with history.undone_on(BaseException):
            added = _extend(history, fetch, size, MAX_PAGE)
        history.save()
        write_durably(out / files.PROOF_FILE, msgspec.json.encode(proof) + b"\n")
    return Exported(size, added, 0 if proof["inclusion"] else size)


def _bounds_after_signing(casino: Casino) -> ExportBounds:
    """In the store's own data folder, sign first, so that no event waits for a worker."""
    with suppress(Unavailable, OSError):  # a damaged log is the most worth exporting
        if casino.vault.path.exists() or casino.log.watermarks.saved.items:
            casino.checkpoints.sign()
    return export_bounds(casino.log)


def _export(
    bounds: ExportBounds, fetch: ReadLines, cosigned: CosignedFrom, out: Path, page: int
) -> Exported:
    if (out / files.HISTORY_FILE).exists():
        raise CouldNotRun(f"{out} holds one player's history. Choose another --out.")
    notes, shards, added = {each.shard: each.note for each in bounds.checkpoints}, [], 0
    new = {shard: checkpoint for shard, note in notes.items() if (checkpoint := _read(note))}
    # A first export keeps what it has fetched, so that the next try goes on from there.
    earlier = (out / files.checkpoint_file(shard) for shard in range(len(bounds.sizes)))
    failures = [BaseException] if any(map(Path.exists, earlier)) else []
    with locked(out / files.events_file(0)):
        with ExitStack() as all_or_none:  # half an update would not verify
            for number, size in enumerate(bounds.sizes):
                shards.append(shard := ShardFiles(out, number))
                all_or_none.enter_context(shard.undone_on(*failures))
                signed = [shard.checkpoint, new.get(number)] if shard.ending() else []
                added += _extend(shard, partial(fetch, number), size, page)
                if any(each and shard.root_at(each.size) != each.root for each in signed):
                    raise Diverged(shard.path)
        for shard in shards:
            shard.save()
            if shard.number in new:
                shard.keep_checkpoint(notes[shard.number])
        if problem := copy_cosignatures(cosigned, bounds, out):
            click.echo(f"Any cosignatures by witnesses are left out. {problem}", err=True)
    events = sum(bounds.sizes)
    return Exported(events, added, max(events - sum(bounds.signed), 0))


def _extend(file: EventFile, fetch: Fetch, size: int, page: int) -> int:
    """Bring a file up to `size` events, and give how many that added."""
    had, ending = file.size, file.ending()
    after = max(had - 1, 0)
    if had > size or (ending and not fetch(after, min(size - after, 2)).startswith(ending)):
        raise Diverged(file.path)
    if fault := file.extend(fetch, size, page):
        raise CouldNotRun(fault.detail) if fault.kind is FaultKind.LOG_CUT else Diverged(file.path)
    return size - had


def _read(note: str) -> Checkpoint | None:
    try:
        return read_checkpoint(note)
    except InvalidNote:
        return None
