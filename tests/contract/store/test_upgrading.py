"""An upgrade derives the read models again, and keeps the rows by which play finds old events."""

import pytest
from msgspec.structs import replace

from service.domain.events.batch import Batch
from service.projections.histories import hands
from service.store.database import positions, transfers
from service.store.database.identity import read_identity, save_identity
from service.store.redis.keys import keys_of
from tests.contract.store.stores import new_world, read_models
from tests.world import ALONE, ok


@pytest.fixture
def world(copy_of):
    return copy_of(new_world, **ALONE)


@pytest.mark.on_both_databases
def test_the_indexes_that_play_needs_stay_whole_while_the_log_is_read_again(world):
    casino, ada = world.casino, world.seat("ada")
    ada.play()
    casino.runner.catch_up()
    before = read_models(casino)
    casino.database.write(casino.runner.upgrading(range(casino.log.shards), ["histories"]))
    first = Batch(ada.shard, 0, casino.log.scan(ada.shard, 0, 2))
    casino.database.write(casino.runner.projections["histories"].digest(first))
    during = read_models(casino)
    assert (len(before[hands.TABLE.name]), during[hands.TABLE.name]) == (1, [])
    for kept in (positions.TABLE.name, transfers.TABLE.name):
        assert during[kept] == before[kept] != []


def test_indexes_that_another_version_wrote_in_redis_are_made_again(world):
    casino, ada = world.casino, world.seat("ada")
    ada.play(), ada.play()
    before = ok(ada.get("/hands")), ok(ada.get("/transfers"))
    keys, identity = keys_of(ada.shard), read_identity(casino.database)
    for key in (keys.hands("player:ada"), keys.transfers("player:ada")):
        world.connection.call("LSET", key, 0, "in another format")
    versions = {name: each for name, each in identity.versions.items() if name != "redis"}
    casino.database.write([save_identity(replace(identity, versions=versions))])
    world.another_process().attachment.attach()
    again = world.operator.post(f"{ada.path}/deposits", amount=5000, reference="first-ada")
    assert (again.status_code, again.headers.get("Idempotent-Replayed")) == (201, "true")
    assert (ok(ada.get("/hands")), ok(ada.get("/transfers"))) == before
