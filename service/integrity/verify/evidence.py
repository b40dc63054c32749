"""Receipts and checkpoints kept from before, in the forms in which people keep them.

A file holds bare notes, or JSON values with a `note` at any depth: receipts, whole answers of the
API, a list of checkpoints. Only what is signed counts.
"""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from service.domain.audit.faults import Fault, FaultKind
from service.domain.audit.reports.audit_report import Results
from service.integrity.export_files import checkpoint_file, read_note, shards_in
from service.log.checkpoints import Checkpoint, read_checkpoint
from service.log.notes import InvalidNote, VerifierKey, open_note, split_notes
from service.log.receipts import Promise, is_receipt, read_receipt
from service.refusals import InvalidValue

_SPACE = re.compile(r"[\s\ufeff]*")


class Kept(Struct, frozen=True):
    note: str
    file: str
    line: int


class Evidence(Struct, frozen=True):
    promises: list[Promise] = []
    checkpoints: list[Checkpoint] = []


def read_kept(path: Path) -> list[Kept]:
    """The notes in a file, or the checkpoints of an export."""
    if path.is_dir():
        files = [path / checkpoint_file(shard) for shard in sorted(shards_in(path))]
        kept = [Kept(read_note(file), str(file), 1) for file in files if file.exists()]
    else:
        text = read_note(path)
        notes = _in_json(text, path) if text.startswith(("{", "[")) else split_notes(text)
        kept = [Kept(note, str(path), line) for line, note in notes]
    if not kept:
        raise InvalidValue(f"{path} holds no receipt or checkpoint in UTF-8.")
    return kept


def authenticate(kept: Iterable[Kept], keys: list[VerifierKey], results: Results) -> Evidence:
    """What the house really signed. Any other note is a fault."""
    evidence = Evidence()
    for each in kept:
        try:
            origin = each.note.partition("\n")[0]  # a witness knows the key by this name
            open_note(each.note, [*keys, *(VerifierKey(origin, key.public) for key in keys)])
            if is_receipt(each.note):
                evidence.promises.append(read_receipt(each.note))
            else:
                evidence.checkpoints.append(read_checkpoint(each.note))
        except InvalidNote as error:
            results.note(Fault(FaultKind.BAD_SIGNATURE, str(error)), each.file, each.line)
    return evidence


def _in_json(text: str, path: Path) -> Iterator[tuple[int, str]]:
    notes: list[object] = []
    decoder = json.JSONDecoder(object_hook=lambda value: notes.append(value.get("note")))
    start, line = 0, 1
    while start < len(text):
        try:
            end = decoder.raw_decode(text, start)[1]
        except (ValueError, RecursionError):
            raise InvalidValue(f"{path} is not whole JSON, from line {line} on.") from None
        yield from ((line, note) for note in notes if isinstance(note, str))
        notes.clear()
        end = space.end() if (space := _SPACE.match(text, end)) else end
        start, line = end, line + text.count("\n", start, end)
