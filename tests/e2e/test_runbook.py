"""The runbook of docs/runbook.md, with no more rights than the user `tower` has."""

import json
import shutil

import pytest
from click.testing import CliRunner

from ops.cli import main
from service.api.app import create_app
from service.clock import now
from tests.chaos.layouts import Single
from tests.servers import running, world_on
from tests.world import Api, ok, refusal


@pytest.fixture
def servers(tmp_path):
    with running(Single, tmp_path) as started:
        yield started


def tower(servers, *args):
    store = {"DATA_DIR": str(servers.site.folder / "data"), "REDIS_URL": servers.url}
    store["REPLICAS"] = str(servers.replicas)
    variables = {f"FORTUNES_TOWER_{name}": value for name, value in store.items()}
    result = CliRunner().invoke(main, [*map(str, args), "--json"], env=variables)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def lose_every_disk(servers):
    for node in servers.primaries():
        node.ask("FLUSHALL")


def test_keys_are_rotated_and_a_backup_is_restored(servers, tmp_path):
    world, backup = world_on(servers, clock=now), tmp_path / "backup"
    ada = world.seat()
    ada.play()
    for kind in ("seed", "log"):
        tower(servers, "keys", "rotate", kind)
    ada.play()
    tower(servers, "rebuild")
    tower(servers, "export", "--out", backup / "log")
    tower(servers, "verify", backup / "log", "--log-key", world.credentials["log_key"])
    shutil.copy(world.settings.data_dir / "secrets.json", backup)
    saved = ada.now["stack"]
    ada.play()

    lose_every_disk(servers)
    assert refusal(ada.get()) == (503, "log_behind")
    shutil.rmtree(world.settings.data_dir)
    world.settings.data_dir.mkdir()
    shutil.copy(backup / "secrets.json", world.settings.data_dir)
    restored = tower(servers, "restore", backup / "log", "--reason", "disk lost")

    keys = json.loads((world.settings.data_dir / "credentials.json").read_text())
    ops = Api(create_app(world.another_process()), keys["ops"])
    ok(ops.post("/v1/house/resume", reason="reconciled"))
    player = ok(ops.get(ada.path))
    assert (restored["epoch"], player["hands_played"], player["stack"]) == (2, 2, saved)
    assert tower(servers, "doctor", "--queue-url", servers.queue_url)["safe"]
