"""Write the log as files, from the store or over HTTP, or add to an export made before.

An earlier export is evidence. It is only ever extended, and only by a log that continues it. An
export that fails leaves it as it was. Only its end is read, so damage before that is for `verify`
to find.
"""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import click
import msgspec

from ops.audit.cosignatures import CosignedFrom, copy_cosignatures
from ops.audit.export_bookmarks import Bookmark, read_bookmarks, write_bookmarks
from ops.audit.served_log import ServedLog
from ops.client.api import Client
from ops.errors import CouldNotRun
from schemas.paging import MAX_PAGE
from service.casino import Casino
from service.domain.events.redaction import as_readable
from service.integrity import export_files as files
from service.integrity.export import ReadLines, export_bounds, signed_bounds
from service.integrity.witnesses.cosignatures import notes_from
from service.log.checkpoints import Checkpoint, ExportBounds, read_checkpoint
from service.log.envelope import leaf_hash, leaf_hashes
from service.log.merkle import Milestones
from service.log.notes import InvalidNote
from service.refusals import Unavailable
from service.store.files.durable import create_private, locked, write_durably

Fetch = Callable[[int, int], bytes]  # so many lines after a position, each with its newline

_LINES_AT_ONCE = 2000
_HASHED_BYTES = 1 << 20
_ENDING_BYTES = 4096  # more than the line endings that may follow a file's last event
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


def export_store(
    casino: Casino, out: Path, seconds: float = _CHECKPOINT_SECONDS, page: int = _LINES_AT_ONCE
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
    return _export(bounds, served.lines, served.cosigned, out, _LINES_AT_ONCE)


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
    with locked(history := out / files.HISTORY_FILE):
        # The last event held may now be redacted otherwise, as under a new log key.
        size, last = proof["receipt"]["seq"], _hash_all_but_last(history, Milestones(set()))
        held = {as_readable(last)[1].hex(): last}
        with _undone_on_failure([history]):
            added, _ = _extend(history, fetch, size, [], MAX_PAGE, None)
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
    notes, added = {each.shard: each.note for each in bounds.checkpoints}, 0
    paths = [out / files.events_file(shard) for shard in range(len(bounds.sizes))]
    with locked(paths[0]):
        olds = [
            files.checkpoint_in(out / files.checkpoint_file(shard)) for shard in range(len(paths))
        ]
        news = [_read(notes.get(shard, "")) for shard in range(len(paths))]
        bookmarks = read_bookmarks(out)
        # A first export keeps what it has fetched, so that the next try goes on from there.
        with _undone_on_failure(paths if any(olds) else []):
            for shard, size in enumerate(bounds.sizes):
                signed = [each for each in (olds[shard], news[shard]) if each]
                count, end = _extend(
                    paths[shard], partial(fetch, shard), size, signed, page, bookmarks.get(shard)
                )
                added += count
                if size == bounds.signed[shard]:  # or the next export could not check from there
                    bookmarks[shard] = end
        for old, new in zip(olds, news, strict=True):
            if new and (old is None or old.size <= new.size):
                write_durably(out / files.checkpoint_file(new.shard), notes[new.shard].encode())
        write_bookmarks(out, bookmarks)
        if problem := copy_cosignatures(cosigned, bounds, out):
            click.echo(f"Any cosignatures by witnesses are left out. {problem}", err=True)
    events = sum(bounds.sizes)
    return Exported(events, added, max(events - sum(bounds.signed), 0))


def _extend(
    path: Path,
    fetch: Fetch,
    size: int,
    signed: Sequence[Checkpoint],
    page: int,
    start: Bookmark | None,
) -> tuple[int, Bookmark]:
    """Bring a file up to `size` events, a `page` at a time.

    Gives how many that added, and the bookmark of its last line.
    """
    create_private(path)
    if not (start and start.fits(path) and all(start.size < each.size for each in signed)):
        start = Bookmark()
    tree = Milestones({each.size for each in signed}, start.size, start.peaks)
    last = _hash_all_but_last(path, tree, start.offset)
    had = tree.size + bool(last)
    if had > size or not (whole := fetch(had - 1, 1) if last else b"").startswith(last):
        raise Diverged(path)
    offset = _offset_of(last, path)
    with path.open("r+b") as file:
        file.truncate(file.seek(offset + len(last)))
        file.write(whole[len(last) :])  # the line's ending, and what a kill tore off it
        file.writelines(_pages(fetch, had, size, page))
        file.flush()
        os.fsync(file.fileno())
    last = _hash_all_but_last(path, tree, offset)
    end = Bookmark(_offset_of(last, path), leaf_hash(last), tree.size, tree.peaks)
    tree.extend([end.leaf])
    if had and any(tree.roots.get(each.size) != each.root for each in signed):
        raise Diverged(path)
    return size - had, end


def _hash_all_but_last(path: Path, tree: Milestones, offset: int = 0) -> bytes:
    """Add the lines from `offset` on to the tree, but for the last, which is given back."""
    held: list[bytes] = []
    for lines in files.read_lines(path, _HASHED_BYTES, offset):
        tree.extend(leaf_hashes(held + lines[:-1]))
        held = lines[-1:]
    return b"".join(held)


def _offset_of(last_line: bytes, path: Path) -> int:
    with path.open("rb") as file:
        start = file.seek(max(path.stat().st_size - len(last_line) - _ENDING_BYTES, 0))
        return start + file.read().rindex(last_line) if last_line else 0


@contextmanager
def _undone_on_failure(paths: Iterable[Path]) -> Iterator[None]:
    """Put the files' ends back if the block fails. Half an update would not verify."""
    ends = {}
    for path in filter(Path.exists, paths):
        with path.open("rb") as file:
            ends[path] = file.seek(max(path.stat().st_size - _ENDING_BYTES, 0)), file.read()
    try:
        yield
    except BaseException:
        for path, (start, ending) in ends.items():
            with path.open("r+b") as file:
                file.seek(start)
                file.write(ending)
                file.truncate()
        raise


def _pages(fetch: Fetch, after: int, size: int, most: int) -> Iterator[bytes]:
    while after < size:
        count = min(most, size - after)
        page = fetch(after, count)
        if not (page.strip() and page.endswith(b"\n")):
            raise CouldNotRun(f"The log lacks {count} events after its event {after}.")
        yield page
        after += page.count(b"\n")


def _read(note: str) -> Checkpoint | None:
    try:
        return read_checkpoint(note)
    except InvalidNote:
        return None
