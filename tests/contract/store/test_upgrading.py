"""An upgrade derives the read models again, and keeps the rows by which play finds old events."""

import pytest

from service.domain.events.batch import Batch
from service.projections.histories import hands
from service.store.database import positions, transfers
from tests.contract.store.stores import read_models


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
