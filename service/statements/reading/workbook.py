"""A workbook's visible sheets as tab-separated text. A formula gives its saved result.

A few kilobytes of zip can unpack to gigabytes, and calamine holds a whole sheet in memory. So it
runs in a process of its own, which is ended if it takes too much memory or time.
"""

import csv
import io
import sys
import time
from contextlib import suppress
from functools import lru_cache
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from tempfile import TemporaryFile

import msgspec
import psutil

from service.statements.reading.cells import MAX_BYTES, UnreadableStatement, too_large

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls
MAX_MEMORY = 400 * 2**20
MAX_SECONDS = 60
_MAX_TEXT = 2 * MAX_BYTES
_TOO_LARGE = 3  # an exit status


def sheets(file: bytes) -> dict[str, bytes]:
    with TemporaryFile() as source:
        source.write(file)
        source.seek(0)
        command = [sys.executable, "-P", "-m", __name__]
        with Popen(command, stdin=source, stdout=PIPE, stderr=DEVNULL) as child:
            output = _watched(child)
    if child.returncode == 0:
        return msgspec.msgpack.decode(output, type=dict[str, bytes])
    if child.returncode < 0 or child.returncode == _TOO_LARGE:
        raise too_large(f"what opens in {MAX_MEMORY >> 20} MB of memory and {MAX_SECONDS} seconds")
    raise UnreadableStatement(
        "The file is not a readable workbook: it is damaged, has a password, or has a stray cell "
        "far from the others. Save it as CSV."
    )


def _watched(child: Popen[bytes]) -> bytes:
    deadline, process = time.monotonic() + MAX_SECONDS, psutil.Process(child.pid)
    while True:
        with suppress(TimeoutExpired):
            return child.communicate(timeout=0.02)[0]
        with suppress(psutil.NoSuchProcess):
            if process.memory_info().rss > MAX_MEMORY or time.monotonic() > deadline:
                child.kill()


def _convert(file: bytes) -> dict[str, bytes]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(file))
    texts, size = {}, 0
    for sheet in book.sheets_metadata:
        if sheet.visible == SheetVisibleEnum.Visible:
            writer = csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\r")
            for row in book.get_sheet_by_name(sheet.name, load_merged_cells=False).iter_rows():
                cells = msgspec.to_builtins(row)
                size += writer.writerow([_number(c) if isinstance(c, float) else c for c in cells])
                if size > _MAX_TEXT:
                    sys.exit(_TOO_LARGE)
            texts[sheet.name] = text.getvalue().replace("\n", " ").encode()  # a row is one line
    return texts


@lru_cache(maxsize=2**16)
def _number(cell: float) -> str:
    number = f"{cell:.15g}"  # as a spreadsheet shows it: 0.1 + 0.2 = 0.3
    return number + "0" * (number[-4:-3] == ".")  # 1.125 could be taken for 1,125


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.msgpack.encode(_convert(sys.stdin.buffer.read())))
