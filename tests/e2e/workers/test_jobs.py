import os
import pickle
import signal
import threading
import zlib
from types import SimpleNamespace

import pytest
import redis
from msgspec.structs import replace
from structlog.testing import capture_logs

from service.domain.house.decide import Enact
from service.recovery.keys import next_seed_key
from service.store.database.connection import DatabaseUnavailable
from tests.world import ok
from workers import jobs
from workers.jobs import JOBS, Recurring, when
from workers.payouts import cash_out_idle_hands
from workers.schedule import Schedule
from workers.worker import InProcessWorker, job_queue


@pytest.fixture
def queue_redis(redis_url):
    with redis.Redis.from_url(redis_url) as client:
        client.flushall()
        yield client


def test_a_hand_left_for_a_day_is_cashed_out_at_its_standing_row(world, clock):
    ada = world.seat()
    ok(ada.bet(client_seed=ada.lucky_seed()))
    clock.advance(hours=23)
    standing = ok(ada.deal())["hand"]
    assert standing["expires_at"] == "2026-03-06T11:00:00.000Z"
    clock.advance(hours=24, milliseconds=-1)
    cash_out_idle_hands(world.casino)
    assert ada.now["hand"] == standing

    clock.advance(milliseconds=1)
    cash_out_idle_hands(world.casino)
    cash_out_idle_hands(world.another_process())
    hand = ok(world.operator.get(f"{ada.path}/hands/1"))
    assert (hand["outcome"], hand["ended_by"]) == ("cashed_out", "system:idle-hands")
    assert ada.now["stack"] == 1985 + standing["rows"][-1]["payout"]


def test_idle_hands_whose_key_is_missing_hold_up_no_other(world, clock):
    stuck, vault = [world.seat(f"stuck-{number}") for number in range(3)], world.casino.vault
    for player in stuck:
        ok(player.bet())
    added = next_seed_key(vault, world.casino.house.current())
    world.casino.house.execute(Enact((added,)), "system:keys")
    clock.advance(minutes=1)
    ada = world.seat()
    ok(ada.bet())
    vault.change(lambda ring: replace(ring, seed_keys=ring.seed_keys[1:]))
    clock.advance(days=2)
    cash_out_idle_hands(world.another_process())
    assert [each.state.open_hand is None for each in (*stuck, ada)] == [False, False, False, True]


@pytest.mark.parametrize("move", ["cash_out", "deal"])
def test_a_player_who_moves_as_the_idle_job_decides_wins_the_race(world, clock, monkeypatch, move):
    ada, job = world.seat(), world.another_process()
    ok(ada.bet(client_seed=ada.lucky_seed()))
    clock.advance(days=2)
    ada.renew_token()
    execute, moved = job.players.execute, []

    def too_late(*command):
        moved.append(ok(getattr(ada, move)())["player"]["seq"])
        return execute(*command)

    monkeypatch.setattr(job.players, "execute", too_late)
    cash_out_idle_hands(job)
    assert moved == [ada.now["seq"]]


def drain(casino, queue):
    """RQ takes over the process's signals, so they are put back."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    jobs.CASINO.set(casino)
    InProcessWorker(queue, threading.Event()).work(burst=True, logging_level="CRITICAL")
    for number, handler in handlers.items():
        signal.signal(number, handler)


def test_rq_jobs_verify_a_hand_even_if_the_queue_is_wiped_first(queue_redis, world):
    ada, queue = world.seat(), job_queue(queue_redis)
    ada.play()
    schedule = Schedule(world.casino, queue)
    schedule.tick(0)
    queue.empty()
    schedule.tick(10)
    assert ok(ada.get("/hands/1"))["verification"] == "pending"
    drain(world.casino, queue)
    assert ok(ada.get("/hands/1"))["verification"] == "verified"
    assert queue.failed_job_registry.count == 0


def test_a_job_that_meets_an_outage_logs_one_line(queue_redis):
    def away(_):
        raise DatabaseUnavailable("It is away.")

    (queue := job_queue(queue_redis)).enqueue(jobs.scrub_log)
    with capture_logs() as lines:
        drain(SimpleNamespace(scrubber=SimpleNamespace(scrub=away)), queue)
    assert [(line["event"], line["detail"]) for line in lines] == [("job failed", "It is away.")]


def test_each_worker_gets_a_job_that_names_its_projections_and_shards(queue_redis, world):
    world.run_workers()
    shards, queue = (
        [world.open(name).shard for name in ("ada", "ivy", "eve")],
        job_queue(queue_redis),
    )
    world.casino.runner.catch_up(["histories", "tree", "verifier"])
    for _ in range(2):
        InProcessWorker(queue, threading.Event()).register_birth()
    Schedule(world.casino, queue, [JOBS["workers.jobs.project"]]).tick(0)
    assert (shards, [job.description for job in queue.jobs]) == (
        [0, 1, 2],
        [
            "workers.jobs.project(projections=['ledger'], shards=[0, 2])",
            "workers.jobs.project(projections=['ledger'], shards=[1])",
        ],
    )


def test_only_a_job_that_is_due_and_not_waiting_is_enqueued(queue_redis):
    entries = [
        Recurring(jobs.reconcile, 1, when(lambda _: 1 / 0)),
        Recurring(jobs.close_days, 1, when(lambda _: False)),
        Recurring(jobs.scrub_log, 1, when(lambda _: True)),
    ]
    queue = job_queue(queue_redis)
    for schedule in (Schedule(None, queue, entries), Schedule(None, queue, entries)):
        schedule.tick(0)
        schedule.tick(5)
    assert [job.func_name for job in queue.jobs] == ["workers.jobs.scrub_log"]


def test_after_a_job_the_schedule_waits_for_a_fuller_round(queue_redis):
    due, queue, enqueued = iter([False, True, True]), job_queue(queue_redis), []
    entry = Recurring(jobs.scrub_log, 10, when(lambda _: next(due)), after_a_job=20)
    schedule = Schedule(None, queue, [entry])
    for now in (0, 50, 69, 70):
        schedule.tick(now)
        enqueued.append(queue.empty())
    assert enqueued == [0, 1, 0, 1]


def test_a_killed_worker_s_job_holds_up_no_other(queue_redis, world):
    ada, queue = world.seat(), job_queue(queue_redis)
    ada.play()
    schedule = Schedule(world.casino, queue, [JOBS["workers.jobs.project"]])
    schedule.tick(0)
    killed = InProcessWorker(queue, threading.Event())
    job, _ = killed.dequeue_job_and_maintain_ttl(None)
    killed.prepare_execution(job)
    killed.prepare_job_execution(job)

    schedule.tick(jobs.JOB_SECONDS)
    drain(world.casino, queue)
    assert (job.get_status(), ok(ada.get("/hands/1"))["verification"]) == ("started", "verified")


def test_no_other_function_callback_or_pickle_in_the_queue_is_run(queue_redis, world, tmp_path):
    class Planted:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    queue = job_queue(queue_redis)
    foreign = queue.enqueue("os.mkdir", str(tmp_path / "ran"))
    hooked, pickled = queue.enqueue(jobs.scrub_log), queue.enqueue(jobs.scrub_log)
    queue_redis.hset(hooked.key, "success_callback_name", "no_such_module.run")
    queue_redis.hset(pickled.key, "data", zlib.compress(pickle.dumps(Planted())))
    drain(world.casino, queue)
    assert (hooked.get_status(), (tmp_path / "ran").exists()) == ("finished", False)
    assert {*queue.failed_job_registry.get_job_ids()} == {foreign.id, pickled.id}
