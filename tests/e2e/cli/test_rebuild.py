"""`rebuild` can start on the damage that it is there to mend, in the house's own shard too."""

import re
from contextlib import closing
from datetime import timedelta

import pytest

from service.clock import later, now
from service.store.redis.keys import OWNER, keys_of
from tests.contract.store.stores import busy_world, redis_contents
from tests.e2e.cli.command import run
from tests.forgery import wipe_derived
from tests.world import StoppedClock

YESTERDAY = later(now(), timedelta(days=-1))


def stop_a_rebuild(connection):
    connection.call("HSET", keys_of(0).heads, "length", -1)


def add_a_foreign_entry(connection):
    connection.call("XADD", keys_of(0).stream, "*", "note", "hello")


@pytest.mark.parametrize("damage", [wipe_derived, stop_a_rebuild, add_a_foreign_entry])
def test_a_trimmed_store_is_mended(connection, redis_url, tmp_path, damage):
    with closing(busy_world(connection, tmp_path, StoppedClock(YESTERDAY), None)) as world:
        world.casino.trimmer.trim()
    before = redis_contents(connection)
    damage(connection)
    done = run("rebuild", "--discard-foreign", "--data-dir", tmp_path, "--redis-url", redis_url)
    assert (done.exit_code, done.stdout.endswith("Findings: 0.\n")) == (0, True), done.output
    assert lasting(redis_contents(connection)) == lasting(before)


def test_a_postgresql_without_tables_is_explained_and_rebuild_makes_them(
    connection, redis_url, tmp_path, postgres
):
    busy_world(connection, tmp_path, StoppedClock(YESTERDAY), None).close()
    connection.call("DEL", OWNER)  # as in a store that is being upgraded
    database = postgres.url(postgres.new_database())
    store = ["--data-dir", tmp_path, "--redis-url", redis_url, "--database-url", database]
    assert "The first `serve` or `work` makes the tables" in run("doctor", *store).output
    done = run("rebuild", *store)
    assert (done.exit_code, done.stdout.endswith("Findings: 0.\n")) == (0, True), done.output


def lasting(contents):
    """Less the idempotency keys, which expire by the real clock, and the key that reads it."""
    return {key: value for key, value in contents.items() if not re.search(":c:|:clock:", key)}
