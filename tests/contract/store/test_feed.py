"""A reader of the feed gets each item once, whatever happens to the two stores."""

import json
import random
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from math import ceil
from threading import Event

import pytest

from ops.admin import recovery
from ops.audit.exports import export_store
from service.api.app import create_app
from service.domain.markets import Selection
from service.log.envelope import leaf_hash
from service.reports.feed.cursor import read_cursor
from service.reports.feed.reading import read_feed
from tests.contract.store.stores import (
    busy_world,
    deposit,
    in_redis,
)
from tests.saved import database_backup, lose_redis, redis_backup
from tests.world import Api, ok, refusal

CARRIED = {"HandSettled", "Deposited", "Withdrawn"}


@pytest.fixture
def world(copy_of):
    return copy_of(busy_world)


class Reader:
    """Does as docs/analysts.md says. `undone` are the items that a restore has taken back."""

    def __init__(self, world):
        self.world, self.after, self.items, self.restores, self.undone = world, "", [], [], []

    def ask(self, limit=3, api=None):
        return (api or self.world.operator).get("/v1/feed", after=self.after, limit=limit)

    def read_page(self, limit=3, api=None):
        page = ok(self.ask(limit, api))
        assert len(page["items"]) <= limit
        for item in page["items"]:
            if item["type"] == "log.restored":
                self.restores.append(item["epoch"])
                self.undone += [i for i in self.items if i["position"] > item["kept"][i["shard"]]]
                self.items = [each for each in self.items if each not in self.undone]
            else:
                self.items.append(item)
        self.after = page["next"]
        return page["more"]

    def read_all(self, limit=3, api=None):
        while self.read_page(limit, api):
            pass
        return self

    def check(self):
        """It has what the log has: nothing else, nothing twice, and each player's in order."""
        logged, read = defaultdict(list), defaultdict(list)
        for raw in self.world.whole_log():
            if (event := json.loads(raw))["type"] in CARRIED:
                logged[event["history"]].append(leaf_hash(raw).hex())
        for item in self.items:
            read[f"player:{item['player']}"].append(item["id"])
        assert read == logged


@pytest.mark.on_both_databases
def test_each_item_comes_once_while_players_and_workers_race(world):
    players, done = [world.open(f"p{n}").id for n in range(4)], Event()

    def pay(player):
        for number in range(15):
            deposit(world.casino, f"race-{number}", player)

    def work(casino):
        while not done.is_set():
            casino.runner.catch_up(["histories"], [random.randrange(2)])

    reader = Reader(world)
    with ThreadPoolExecutor(7) as pool:
        workers = [pool.submit(work, world.another_process()) for _ in range(2)]
        payers = [pool.submit(pay, player) for player in players]
        payers.append(pool.submit(lambda: [world.accounts["cy"].play() for _ in range(3)]))
        try:
            while not all(each.done() for each in payers):
                reader.read_page(random.randint(1, 9))
        finally:
            done.set()
    assert not any(each.exception() for each in workers + payers)
    world.casino.runner.catch_up()
    reader.read_all(50).check()


def test_a_cursor_outlasts_a_trim_a_rebuild_and_a_new_database(world, start, tmp_path):
    reader, whole = Reader(world), Reader(world).read_all()
    reader.read_page()
    export_store(world.casino, tmp_path / "export")
    world.casino.trimmer.trim()
    assert in_redis(world) == [5, 5]
    assert reader.read_page()
    assert world.casino.rebuilder.rebuild() == []
    assert ok(reader.ask()) == {"items": [], "next": reader.after, "more": False}
    world.casino.runner.catch_up(shards=[1])
    reader.read_page()
    world.casino.runner.catch_up()
    assert reader.read_page()

    moved = start(database_url=f"sqlite:///{tmp_path / 'new.sqlite'}")
    moved.refiller.refill(tmp_path / "export")
    moved.runner.catch_up()
    reader.read_all(api=Api(create_app(moved), world.credentials["auditor"]))
    assert sorted(reader.items, key=str) == sorted(whole.items, key=str)


def test_a_page_that_has_read_its_budget_of_events_ends_early_and_loses_nothing(world):
    log, house, pages = world.casino.log, world.casino.house, []
    while not pages or pages[-1]["more"]:
        after = read_cursor(pages[-1]["next"]) if pages else None
        pages.append(read_feed(log, house, Selection(), after, limit=1000, budget=11))
    assert len(pages) == ceil(sum(log.sizes()) / 11) > 1
    read = sorted(item["id"] for page in pages for item in page["items"])
    assert read == sorted(item["id"] for item in Reader(world).read_all().items)


def test_a_restore_that_loses_nothing_repeats_nothing(world):
    reader = Reader(world).read_all()
    deposit(world.casino, "archived, and not yet read")
    world.casino.runner.catch_up()
    lose_redis(world.connection)
    recovery.restore(world.another_process(), "a fire")
    world.sign_in_again()
    reader.read_all().check()
    assert (reader.restores, reader.undone) == ([2], [])
    assert Reader(world).read_all(100).restores == []


@pytest.mark.parametrize(
    ("database_kind", "restores"), [("sqlite", 1), ("sqlite", 2), ("postgresql", 2)]
)
def test_a_restore_takes_back_what_it_lost_even_where_the_log_had_forked(world, restores):
    go_back, unaware = redis_backup(world.connection), world.another_process()
    deposit(unaware, "forked"), deposit(unaware, "forked too")
    forked, _ = redis_backup(world.connection), go_back()
    deposit(world.casino, "read"), deposit(world.casino, "read too", "cy")
    world.casino.runner.catch_up()
    reader = Reader(world).read_all(100)
    forked()
    for _ in range(restores):
        recovery.restore(world.another_process(), "a failover", ignore_database=True)
    world.sign_in_again()
    reader.read_all().check()
    assert reader.restores == [restores + 1]
    assert {each["reference"] for each in reader.undone} == {"read", "read too"}
    assert [each["reference"] for each in reader.items[-2:]] == ["forked", "forked too"]


@pytest.mark.on_both_databases
def test_a_cursor_beyond_every_copy_of_the_log_is_told_to_start_again(world):
    early = Reader(world).read_all(100)
    old_redis, old_database = redis_backup(world.connection), database_backup(world.casino.database)
    deposit(world.casino, "lost with both stores")
    world.casino.runner.catch_up()
    late = Reader(world).read_all(100)
    old_redis(), old_database()
    assert refusal(late.ask()) == (503, "log_behind")
    recovery.restore(world.another_process(), "a fire")
    world.sign_in_again()
    assert refusal(late.ask()) == (409, "cursor_lost")
    assert "Start again without `after`" in late.ask().json["detail"]
    early.read_all().check()
