"""Write the log as files, from the store or over HTTP, or add to an export made before.

An earlier export is evidence. It is only ever extended, and only by a log that continues it.
"""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

import click
import msgspec

from ops.admin.upgrade import open_database
from ops.audit.cosignatures import CosignedFrom, copy_cosignatures
from ops.audit.served_log import ServedLog
from ops.client.api import Client
from ops.errors import CouldNotRun
from schemas.paging import MAX_PAGE
from service.adapters.database.cosignatures import notes_from
from service.adapters.files import export_files as files
from service.adapters.files.durable import locked, write_durably
from service.app.casino import Casino
from service.app.export import ExportBounds, export_bounds
from service.log.checkpoints import Checkpoint, read_checkpoint
from service.log.envelope import leaf_hash
from service.log.merkle import Milestones
from service.log.notes import InvalidNote
from service.refusals import Unavailable

Fetch = Callable[[int, int], bytes]  # so many lines after a position, each with its newline

_LINES_AT_ONCE = 2000
_CHECKPOINT_SECONDS = 6


class Diverged(click.ClickException):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"The log does not continue {path}: it is another store's, or one of the two was cut or"
            " changed. Keep that folder. Export to a new one, and `verify` it with --checkpoint."
        )


class Exported(msgspec.Struct, frozen=True):
    """`unsigned` events lie past the last checkpoint."""

    events: int
    added: int
    unsigned: int


def export_store(casino: Casino, out: Path) -> Exported:
    """In the store's own data folder, sign first, so that no event waits for a worker."""
    with suppress(Unavailable, OSError, CouldNotRun):  # a damaged log is the most worth exporting
        if casino.vault.path.exists() or casino.log.watermarks.saved.items:
            open_database(casino)
            casino.checkpoints.sign()
    return _export(
        export_bounds(casino), casino.log.export, partial(notes_from, casino.database), out
    )


def export_served(client: Client, out: Path) -> Exported:
    served = ServedLog(client)
    return _export(served.bounds(), served.lines, served.cosigned, out)


def export_history(client: Client, player_id: str, out: Path) -> Exported:
    """One player's events, and the proof that the last of them is in the signed log."""
    path, deadline = f"/v1/players/{player_id}", time.monotonic() + _CHECKPOINT_SECONDS
    while not (proof := client.get(f"{path}/proof"))["inclusion"] and time.monotonic() < deadline:
        time.sleep(0.3)

    def fetch(after: int, count: int) -> bytes:
        events = client.get(f"{path}/events", after=after, limit=min(count, MAX_PAGE))["items"]
        return "".join(event["raw"] + "\n" for event in events).encode()

    if files.shards_in(out):
        raise CouldNotRun(f"{out} holds an export of a whole store. Choose another --out.")
    with locked(out / files.HISTORY_FILE):
        size = proof["receipt"]["seq"]
        added = _extend(out / files.HISTORY_FILE, fetch, size, [])
        write_durably(out / files.PROOF_FILE, msgspec.json.encode(proof) + b"\n")
    return Exported(size, added, 0 if proof["inclusion"] else size)


def _export(
    bounds: ExportBounds, fetch: Callable[[int, int, int], bytes], cosigned: CosignedFrom, out: Path
) -> Exported:
    if (out / files.HISTORY_FILE).exists():
        raise CouldNotRun(f"{out} holds one player's history. Choose another --out.")
    notes, added = {each.shard: each.note for each in bounds.checkpoints}, 0
    with locked(out / files.events_file(0)):
        for shard, size in enumerate(bounds.sizes):
            note_file = out / files.checkpoint_file(shard)
            old, new = _checkpoint_in(note_file), _read(notes.get(shard, ""))
            signed = [each for each in (old, new) if each]
            added += _extend(out / files.events_file(shard), partial(fetch, shard), size, signed)
            if new and (old is None or old.size <= new.size):
                write_durably(note_file, notes[shard].encode())
        if problem := copy_cosignatures(cosigned, bounds, out):
            click.echo(f"Any cosignatures by witnesses are left out. {problem}", err=True)
    events = sum(bounds.sizes)
    return Exported(events, added, max(events - sum(each.size for each in bounds.checkpoints), 0))


def _extend(path: Path, fetch: Fetch, size: int, signed: Sequence[Checkpoint]) -> int:
    """Bring a file up to `size` events, and give how many that added."""
    path.touch(mode=0o600)
    tree = Milestones({each.size for each in signed})
    last = _hash_all_but_last(path, tree)
    had = tree.size + bool(last)
    if had > size or (last and not fetch(had - 1, 1).startswith(last)):
        raise Diverged(path)
    # The last line may be torn, so it is written again.
    with _rewriting_from(path, last) as file:
        for page in _pages(fetch, tree.size, size):
            file.write(page)
            if had:
                tree.extend(list(map(leaf_hash, page.split(b"\n")[:-1])))
        if had and any(tree.roots.get(each.size) != each.root for each in signed):
            raise Diverged(path)
    return size - had


def _hash_all_but_last(path: Path, tree: Milestones) -> bytes:
    held: list[bytes] = []
    for lines in files.read_lines(path):
        tree.extend(list(map(leaf_hash, held + lines[:-1])))
        held = lines[-1:]
    return b"".join(held)


@contextmanager
def _rewriting_from(path: Path, last_line: bytes) -> Iterator[BinaryIO]:
    """The file, cut before its last line. Should the log diverge, it is put back as it was."""
    with path.open("r+b") as file:
        start = file.seek(max(path.stat().st_size - files.MAX_LINE_BYTES, 0))
        tail = file.read()
        file.truncate(file.seek(start + tail.rindex(last_line) if last_line else 0))
        try:
            yield file
        except Diverged:
            file.truncate(file.seek(start))
            file.write(tail)
            raise
        finally:
            file.flush()
            os.fsync(file.fileno())


def _pages(fetch: Fetch, after: int, size: int) -> Iterator[bytes]:
    while after < size:
        count = min(_LINES_AT_ONCE, size - after)
        page = fetch(after, count)
        if not (page.strip() and page.endswith(b"\n")):
            raise CouldNotRun(f"The log lacks {count} events after its event {after}.")
        yield page
        after += page.count(b"\n")


def _checkpoint_in(path: Path) -> Checkpoint | None:
    return _read(files.read_note(path)) if path.exists() else None


def _read(note: str) -> Checkpoint | None:
    try:
        return read_checkpoint(note)
    except InvalidNote:
        return None
