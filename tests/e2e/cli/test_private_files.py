"""Whatever the caller's umask, only the owner can read what a command writes."""

import os

from tests.e2e.cli.command import run
from tests.stack import ROOT


def open_to_others(folder):
    return [path for path in folder.rglob("*") if path.lstat().st_mode & 0o077]


def test_a_sheet_of_hands_and_its_folder_are_private(tmp_path):
    callers_mask = os.umask(0)
    try:
        ran = run("hands", ROOT / "tests/frozen/export", "--out", tmp_path / "new" / "hands.csv")
    finally:
        os.umask(callers_mask)
    assert (ran.exit_code, open_to_others(tmp_path)) == (0, [])


def test_all_that_a_server_and_its_redis_write_is_private(stack):
    assert list(stack.data_dir.rglob("*.aof"))
    assert open_to_others(stack.data_dir) == []
