"""No rule that rests on times stops a restore."""

from click.testing import CliRunner

from ops.cli import main
from service.adapters.files.vault import Vault
from service.clock import now
from service.domain.events.house import Paused
from service.domain.events.player import Adjusted
from service.settings import Settings
from tests.keyholder import KeyHolder


def restore(house, folder):
    export, data = house.export(folder / "export"), folder / "data"
    Vault(Settings(data_dir=data, redis_url="")).save(house.keyring)
    return CliRunner().invoke(main, ["restore", str(export), "--data-dir", str(data)])


def test_wrong_times_are_restored_with_a_warning_and_other_faults_are_not(tmp_path):
    house = KeyHolder()
    house.seat("cy")
    stale = house.house
    house.enact(Paused(None, "why"))
    house.now = now()
    house.bet("cy", house=stale)
    restored = restore(house, tmp_path)
    assert (restored.exit_code, "starts epoch 2" in restored.stdout) == (0, True)
    assert "Events with wrong times, which `verify` lists: 1." in restored.stderr

    house.record("cy", Adjusted(5, "a", "why"), actor="staff:nobody")
    assert "nothing was restored" in restore(house, tmp_path).stderr
