"""The writes of many shards go to the database together."""

import pytest
from sqlalchemy import bindparam, delete

from service.store.database import cursors
from service.store.database.connection import Change

pytestmark = pytest.mark.on_both_databases
_DELETE = delete(cursors.TABLE).filter_by(projection="test", shard=bindparam("of"))


def test_each_group_of_writes_keeps_its_own_order(world):
    def group(shard):
        first, second = (cursors.placed("test", {shard: position}) for position in (1, 2))
        deleted = Change(_DELETE, [{"of": shard}])
        return [[first, deleted], [deleted, first], [first, deleted, second]][shard]

    world.casino.database.write_independent(map(group, range(3)))
    assert cursors.positions(world.casino.database, "test") == [1, 2]


def test_only_the_cursors_that_stand_as_they_were_read_are_held(world):
    database = world.casino.database
    kept, moved, started_over = cursors.read_cursors(database, [0])[:3]
    cursors.move(database, moved, moved.position + 1)
    database.write([cursors.placed(started_over.projection, {0: started_over.position})])
    with database.transaction():
        assert cursors.hold_all(database, [kept, moved, started_over], "archive") == {kept}
