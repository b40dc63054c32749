"""Events leave Redis only when it is safe, and every answer stays as it was."""

import pytest

from ops.admin.recovery import catch_up
from ops.audit.exports import export_store
from ops.audit.verification import verify_export
from service.log.envelope import CorruptLog
from service.store.database import archive, cursors
from service.store.redis.keys import keys_of
from tests import plant
from tests.contract.store.stores import answers, busy_world, deposit, in_redis, redis_contents
from tests.forgery import wipe_derived
from tests.world import ok, refusal

DEPOSITS = "/v1/players/ada/deposits"


@pytest.fixture
def world(copy_of):
    return copy_of(busy_world)


@pytest.mark.on_both_databases
def test_every_answer_export_and_rebuild_is_the_same_after_trimming(world, tmp_path):
    before, log = answers(world), world.whole_log()
    world.casino.trimmer.trim()
    assert in_redis(world) == [5, 5]
    assert (answers(world), world.whole_log()) == (before, log)
    assert export_store(world.casino, tmp_path / "out").events == len(log)
    assert verify_export(tmp_path / "out", world.credentials["log_key"]).ok

    trimmed = redis_contents(world.connection)
    world.connection.run([("DEL", keys_of(shard).snapshots) for shard in (0, 1)])
    assert answers(world) == before  # each player is folded again from both stores

    wipe_derived(world.connection)
    assert world.another_process().rebuilder.rebuild() == []
    catch_up(world.casino)
    assert (answers(world), redis_contents(world.connection)) == (before, trimmed)


def test_what_redis_keeps_does_not_grow_with_play(world):
    def items():
        world.run_workers()
        kept = redis_contents(world.connection).items()
        return sum(
            len(value) for key, value in kept if ":c:" not in key and type(value) is not bytes
        )

    first, ada = items(), world.accounts["ada"]
    for number in range(12):
        ada.play(stop_at=2)
        deposit(world.casino, f"more-{number}")
    assert items() <= first + 10  # the last five events may be of any kind


@pytest.mark.on_both_databases
def test_a_reference_or_key_that_has_left_redis_still_counts_once(world):
    world.casino.trimmer.trim()
    log, again = world.whole_log(), {"amount": 5000, "reference": "first-ada"}
    assert world.operator.post(DEPOSITS, **again).headers["Idempotent-Replayed"] == "true"
    other = world.operator.post(DEPOSITS, **again | {"amount": 1})
    assert refusal(other) == (422, "reference_reused")
    repeated = ok(world.accounts["ada"].post("/hands", "first-bet", **world.first_bet))
    assert (repeated["hand"]["number"], world.whole_log()) == (1, log)


@pytest.mark.parametrize("how", ["rebuilding", "its index lost"])
@pytest.mark.on_both_databases
def test_a_transfer_waits_until_the_database_has_indexed_those_that_left_redis(world, how):
    world.casino.trimmer.trim()
    if how == "rebuilding":
        world.casino.rebuilder.rebuild()
    else:
        plant.run_sql(world.casino, "DELETE FROM player_transfers")
    answer = world.operator.post(DEPOSITS, amount=5000, reference="first-ada")
    assert refusal(answer) == (503, "index_incomplete")
    world.accounts["ada"].play()


def test_a_reference_counts_once_wherever_its_transfer_lies_among_many(world):
    def replayed(*numbers):
        return [deposit(world.casino, f"r{number}").replayed for number in numbers]

    assert not any(replayed(*range(60)))
    only_in_redis = replayed(0, 9, 10, 59)
    world.casino.runner.catch_up()
    in_both = replayed(0, 9, 10, 59)
    world.run_workers()
    assert only_in_redis == in_both == replayed(0, 9, 10, 59) == [True] * 4


@pytest.mark.parametrize("name", ["archive", "histories", "ledger", "tree", "verifier"])
def test_no_event_leaves_before_every_projection_has_passed_it(world, name):
    sizes = world.casino.log.sizes()
    world.casino.database.write([cursors.placed(name, {0: 3, 1: 0})])
    world.casino.trimmer.trim()
    assert in_redis(world) == [sizes[0] - 3, sizes[1]]


def test_no_event_leaves_before_a_checkpoint_signs_it(world):
    signed = world.casino.log.sizes()
    for account in [*world.accounts.values()] * 2:
        account.play()
    world.casino.runner.catch_up()
    world.casino.trimmer.trim()
    assert in_redis(world) == [
        n - old for n, old in zip(world.casino.log.sizes(), signed, strict=True)
    ]


@pytest.mark.parametrize("in_redis_too", [False, True])
def test_an_event_that_differs_from_the_signed_one_stays_in_redis(world, in_redis_too):
    lines, sizes = world.lines(1), world.casino.log.sizes()
    lines[2] = lines[2].replace(b"5000", b"9000")
    world.casino.database.write([archive.saved(1, list(enumerate(lines, 1)))])
    if in_redis_too:
        world.overwrite(1, lines)
    with pytest.raises(CorruptLog, match="of shard 1 stay in Redis"):
        world.casino.trimmer.trim()
    assert in_redis(world) == [5, sizes[1]]


def test_a_trim_that_a_rebuild_or_restore_overtakes_does_nothing(world, monkeypatch):
    streams = world.casino.log.streams
    sizes, trim = world.casino.log.sizes(), streams.trim

    def overtaken(shard, *rest):
        world.another_process().rebuilder.rebuild([shard])
        return trim(shard, *rest)

    monkeypatch.setattr(streams, "trim", overtaken)
    world.casino.trimmer.trim()
    assert in_redis(world) == sizes


def test_a_trim_that_is_sent_twice_is_done_once(world, monkeypatch):
    before, script = answers(world), world.connection.script
    with monkeypatch.context() as patch:
        patch.setattr(world.connection, "script", lambda *ask: [script(*ask), script(*ask)][1])
        world.casino.trimmer.trim()
    assert (in_redis(world), answers(world)) == ([5, 5], before)


def test_a_store_is_trimmed_by_default(world):
    processes = (world.another_process(keep_events=n) for n in (None, 100, "all"))
    kept = [each.shared.current().events_kept for each in processes]
    assert kept == [50_000, 100, None]
