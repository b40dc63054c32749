import threading

import pytest
import redis

from service.app.idle_hands import cash_out_idle_hands
from tests.world import ok
from workers.schedule import Schedule, all_tasks
from workers.tasks import Task
from workers.worker import TaskWorker, task_queue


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


@pytest.mark.on_real
def test_rq_jobs_verify_a_hand_even_if_the_queue_is_wiped_first(queue_redis, world):
    ada, tasks = world.seat(), all_tasks(world.casino)
    ada.play()
    queue = task_queue(queue_redis, tasks)
    schedule = Schedule(queue, tasks)
    schedule.tick(0)
    queue.empty()
    schedule.tick(1)
    assert ok(ada.get("/hands/1"))["verification"] == "pending"
    TaskWorker(queue, threading.Event()).work(burst=True)
    assert ok(ada.get("/hands/1"))["verification"] == "verified"
    assert queue.failed_job_registry.count == 0


def test_only_a_task_that_is_due_and_not_waiting_is_enqueued(queue_redis):
    tasks = [
        Task("broken", print, every=1, due=lambda: 1 / 0),
        Task("idle", print, every=1, due=lambda: False),
        Task("due", print, every=1),
    ]
    queue = task_queue(queue_redis, tasks)
    for schedule in (Schedule(queue, tasks), Schedule(queue, tasks)):
        schedule.tick(0)
        schedule.tick(5)
    assert [job.func_name for job in queue.jobs] == ["due"]


def test_a_job_can_run_nothing_but_a_task(queue_redis, tmp_path):
    queue = task_queue(queue_redis, [])
    queue.enqueue("os.mkdir", str(tmp_path / "made"))
    TaskWorker(queue, threading.Event()).work(burst=True)
    assert (queue.failed_job_registry.count, (tmp_path / "made").exists()) == (1, False)
