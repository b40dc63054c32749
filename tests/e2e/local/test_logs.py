"""What the servers print: it is kept to a size, and failing to print it fails nothing."""

from contextlib import closing
from pathlib import Path

import pytest
from prometheus_client import values
from structlog.testing import ReturnLogger

from ops.client.api import Client, is_up
from ops.local import log_rotation
from ops.local.processes import free_port
from service.api.app import ROUTES
from service.api.monitoring.request_metrics import FOLDER_VARIABLE, RequestMetrics
from tests.disks import full_disk
from tests.stack import eventually, start_command


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
def test_a_server_starts_and_answers_although_it_can_print_nothing(stack):
    port = free_port()
    options = ["--data-dir", stack.data_dir, "--port", str(port), "--processes", "1"]
    server = start_command(Path("/dev/full"), "serve", *options)
    try:
        assert eventually(lambda: is_up(f"http://127.0.0.1:{port}") or not server.alive)
        with closing(Client(f"http://127.0.0.1:{port}", stack.credentials["operator"], 0)) as api:
            assert api.post("/v1/players", id="unlogged")["player"]["id"] == "unlogged"
    finally:
        server.stop()


def test_requests_are_counted_although_the_counts_have_no_room_on_disk(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setattr(values, "ValueClass", values.ValueClass)
    monkeypatch.setattr("structlog.get_logger", ReturnLogger)
    with full_disk():
        metrics = RequestMetrics()
        metrics.observe(ROUTES[0], 200, None, 0.1)
    assert b'status="200"} 1.0' in metrics.exposition()
    assert list(tmp_path.iterdir()) == []


def test_up_rotates_a_log_that_has_grown_and_its_writer_goes_on(stack):
    log = stack.data_dir / "logs" / "api.log"
    with log.open("ab") as file:
        file.truncate(log_rotation.MAX_BYTES)
    eventually(lambda: log.stat().st_size < log_rotation.MAX_BYTES)
    assert log.with_name("api.log.1").stat().st_size >= log_rotation.MAX_BYTES
    stack.client().get("/v1/tables")
    assert b'"path":"/v1/tables"' in log.read_bytes()
    assert b"\0" not in log.read_bytes()


def test_three_older_logs_are_kept_and_a_full_disk_gets_its_room_back(tmp_path):
    log = tmp_path / "log"
    for text in ("aa", "bb", "cc", "dd", "e"):
        log.write_text(text)
        log_rotation.rotate_if_large(log, max_bytes=2)
    kept = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert kept == {"log": "e", "log.1": "dd", "log.2": "cc", "log.3": "bb"}
    log.write_text("ff")
    with full_disk():
        log_rotation.rotate_if_large(log, max_bytes=2)
    assert log.read_text() == ""
