"""Files of the data folder that are deleted or replaced under a running server."""

import shutil

import pytest

from service.domain.house.decide import Enact
from service.recovery.keys import next_log_key
from service.store.database.connection import DatabaseUnavailable
from tests.world import ok, refusal


@pytest.fixture
def secrets(world):
    world.casino.vault.max_age = 0
    return world.casino.vault.path


@pytest.mark.parametrize("name", ["database.sqlite", "database.sqlite-wal", "database.sqlite-shm"])
@pytest.mark.parametrize("replaced", [False, True])
def test_nothing_is_archived_or_trimmed_once_an_sqlite_file_is_gone(world, name, replaced):
    ada = world.seat()
    ada.play()
    world.run_workers()
    world.restart(keep_events=2)
    assert world.casino.trimmer.trimmable()
    file = world.settings.data_dir / name
    aside = file.rename(file.with_name("aside"))
    if replaced:
        file.touch()
    for job in (world.casino.runner.catch_up, lambda: world.casino.trimmer.trim()):
        with pytest.raises(DatabaseUnavailable, match="deleted or replaced"):
            job()
    assert world.casino.log.streams.first_position(ada.shard) == 1
    aside.rename(file)
    world.casino.trimmer.trim()
    assert world.casino.log.streams.first_position(ada.shard) > 1


def test_a_wal_file_that_sqlite_itself_makes_anew_is_no_loss(world):
    world.seat()
    # While the old file is open, the new one cannot get its inode.
    with (world.settings.data_dir / "database.sqlite-wal").open():
        with world.casino.database.connection() as only:
            only.invalidate()  # as an interrupt within a statement does
        world.run_workers()
    assert world.casino.runner.behind() == {}


def test_a_server_takes_no_command_while_its_secrets_are_gone(world, secrets):
    ada = world.seat()
    ada.play()
    log, aside = world.whole_log(), secrets.rename(secrets.with_name("aside"))
    answers = [ada.bet(), world.anyone.get("/readyz")]
    assert ([*map(refusal, answers)], world.whole_log()) == ([(503, "key_missing")] * 2, log)
    aside.rename(secrets)
    ada.play()


def test_a_server_notices_secrets_from_before_a_rotation(world, secrets):
    casino, backup = world.casino, shutil.copy(secrets, secrets.with_name("backup"))
    rotated = next_log_key(casino.vault, casino.house.current())
    casino.house.execute(Enact((rotated,)), "system:keys")
    ok(world.anyone.get("/readyz"))
    shutil.copy(backup, secrets)
    assert refusal(world.anyone.get("/readyz")) == (503, "key_missing")
