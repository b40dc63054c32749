"""A worker that dies between any two steps of archiving, signing and trimming loses nothing."""

from contextlib import suppress

import pytest
from sqlalchemy import event

from service.store.database.cursors import read_cursors
from tests.contract.store.stores import busy_world, in_redis, read_models

pytestmark = pytest.mark.on_both_databases


class Killed(BaseException):
    pass


def test_a_worker_killed_before_each_step_in_turn(copy_of, connection, monkeypatch):
    """A step is a round trip to Redis that writes, or a statement that changes the database."""
    world = copy_of(busy_world)
    casino, ada, steps_left = world.casino, world.accounts["ada"], [None]
    send = connection.topology.send

    def step():
        if steps_left[0] is not None:
            steps_left[0] -= 1
            if steps_left[0] == -1:
                raise Killed

    def before_statement(_connection, _cursor, statement, *_):
        if not statement.startswith(("SELECT", "ROLLBACK")):
            step()

    def before_round_trip(commands):
        if commands[0][0] in ("EVALSHA", "SET"):
            step()
        return send(commands)

    with casino.database.connection() as sql:
        event.listen(sql.engine, "before_cursor_execute", before_statement)
    monkeypatch.setattr(connection.topology, "send", before_round_trip)
    ada.play(), ada.play()
    log = world.whole_log()

    def progress():
        return read_cursors(casino.database), casino.log.watermarks.saved, in_redis(world)

    allowed = kills = 0
    while True:  # each try gets one step further, and counts afresh once a step has lasted
        before, steps_left[0] = progress(), allowed
        with suppress(Killed):
            casino.runner.catch_up()
            if casino.checkpoints.is_due():
                casino.checkpoints.sign_hashed(wait=True)
            casino.trimmer.trim()
            break
        steps_left[0], kills = None, kills + 1
        allowed = allowed + 1 if progress() == before else 0
        assert world.whole_log() == log
    steps_left[0] = None

    assert (kills > 20, in_redis(world), world.whole_log()) == (True, [5, 5], log)
    derived = read_models(casino)
    casino.database.write(casino.runner.starting_over([0, 1]))
    casino.runner.catch_up()
    assert read_models(casino) == derived
