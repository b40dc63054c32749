import os

import pytest

from service.store.files.durable import create_private, locked, write_durably
from tests.disks import full_disk


def test_a_write_that_fails_leaves_the_old_file_and_no_other(tmp_path):
    write_durably(tmp_path / "kept", b"old")
    with full_disk(), pytest.raises(OSError, match="too large"):
        write_durably(tmp_path / "kept", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"kept": b"old"}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a file for another user")
def test_what_root_makes_in_a_folder_belongs_to_the_folders_owner(tmp_path):
    os.chown(tmp_path, 1234, 5678)
    write_durably(tmp_path / "new" / "written", b"")
    create_private(tmp_path / "created")
    with locked(tmp_path / "lock"):
        pass
    owners = {path.name: (path.stat().st_uid, path.stat().st_gid) for path in tmp_path.rglob("*")}
    assert owners == dict.fromkeys(["new", "written", "created", "lock"], (1234, 5678))
