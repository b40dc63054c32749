"""A file of events gives the right lines and roots, whatever became of its bookmarks."""

from codecs import BOM_UTF8

import pytest

from ops.audit.event_file import EventFile
from service.log.envelope import leaf_hashes
from service.log.merkle import root_of

LOG = [b'{"n":%d}' % number if number % 128 else b"" for number in range(1, 1501)]
SIZES = (0, 1, 255, 256, 257, 512, 769, 1024, 1280, 1499, 1500)


def fetch(after, count):
    return b"".join(line + b"\n" for line in LOG[after : after + count])


def edit(path, change):
    path.write_bytes(change(path.read_bytes()))


@pytest.fixture
def path(tmp_path):
    file = EventFile(tmp_path / "events.jsonl")
    assert file.extend(fetch, 1100, page_size=128) is None
    file.save()
    return file.path


@pytest.mark.parametrize(
    ("suffix", "change"),
    [
        (".jsonl", lambda data: data),
        (".jsonl", lambda data: data[:-3]),
        (".jsonl", lambda data: data[:4000]),
        (".jsonl", lambda data: data + b"\r\n\n"),
        (".jsonl", lambda data: BOM_UTF8 + data.replace(b"\n", b"\r\n")),
        (".bookmarks", lambda data: data[:-3]),
        (".bookmarks", lambda data: bytes(len(data))),
        (".bookmarks", lambda data: b"\xff" * len(data)),
        (".bookmarks", lambda data: b""),
    ],
)
def test_a_file_is_continued_however_it_or_its_bookmarks_were_left(path, suffix, change):
    edit(path.with_suffix(suffix), change)
    extended = EventFile(path)
    assert extended.extend(fetch, len(LOG)) is None
    extended.save()
    for file in (extended, EventFile(path)):
        assert [list(file.lines(after)) for after in SIZES] == [LOG[after:] for after in SIZES]
        assert [*map(file.root_at, SIZES)] == [root_of(leaf_hashes(LOG[:size])) for size in SIZES]


def test_only_the_end_of_a_file_is_read_again(path):
    edit(path, lambda data: data.replace(b"{", b"[", 1))
    assert EventFile(path).root_at(1100) == root_of(leaf_hashes(LOG[:1100]))


def test_a_failure_puts_back_even_a_torn_line(path):
    edit(path, lambda data: data[:-3])
    before, file = path.read_bytes(), EventFile(path)
    with pytest.raises(KeyboardInterrupt), file.undone_on(BaseException):
        file.extend(fetch, len(LOG))
        raise KeyboardInterrupt
    assert path.read_bytes() == before
