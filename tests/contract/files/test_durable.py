import pytest

from service.adapters.files.durable import write_durably
from tests.disks import full_disk


def test_a_write_that_fails_leaves_the_old_file_and_no_other(tmp_path):
    write_durably(tmp_path / "kept", b"old")
    with full_disk(), pytest.raises(OSError, match="too large"):
        write_durably(tmp_path / "kept", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"kept": b"old"}
