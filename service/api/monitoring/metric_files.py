"""The files through which the API's processes share their counts.

prometheus-client maps sparse files into memory. On a full disk, the first count to touch a new page
of one would kill the process with SIGBUS, so the files are written out in full beforehand.
"""

import os
from pathlib import Path

import structlog
from prometheus_client import values

from service.store.files.durable import write_durably

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_BYTES = 2**20  # several times what every route, status and refusal takes


def share_counts() -> bool:
    """Have this process count into files, if `serve` named a folder and there is room in it."""
    shared = FOLDER_VARIABLE in os.environ and _reserve(Path(os.environ[FOLDER_VARIABLE]))
    # The library chose between files and memory when it was imported, before `serve` had run.
    pid = os.getpid()
    values.ValueClass = values.MultiProcessValue(lambda: pid) if shared else values.MutexValue  # type: ignore[no-untyped-call]
    return shared


def _reserve(folder: Path) -> bool:
    """The library opens a file of these names if there is one, and takes zeros as no counts."""
    try:
        for kind in ("counter", "histogram"):
            if not (file := folder / f"{kind}_{os.getpid()}.db").exists():
                write_durably(file, bytes(_BYTES))
    except OSError as error:
        structlog.get_logger().error("request metrics are not shared", detail=str(error))
        return False
    return True
