from contextlib import suppress

import pytest

from ops.admin.recovery import catch_up
from service.bootstrap import open_casino
from service.domain.audit.soundness import NOTHING_FOLDED
from service.domain.events.house import SeedKeyRetired
from service.domain.events.player import Withdrawn
from service.domain.house.decide import Enact
from service.domain.player.commands import Leave
from service.play import players as play
from service.recovery.keys import next_seed_key
from service.recovery.rebuild import reindex
from service.store.clock_guard import ClockDrift
from service.store.database import cursors
from service.store.redis.keys import keys_of
from service.store.redis.reindex import Reindex
from service.store.refusals import Contended, IndexIncomplete
from tests.contract.store.stores import read_models, redis_contents
from tests.forgery import Forgery, Revived, wipe_derived
from tests.world import StoppedClock, ok, refusal


@pytest.mark.parametrize("wiped", [True, False])
def test_a_rebuild_gives_every_key_as_it_was(world, wiped):
    ada, bob = world.seat("ada"), world.seat("bob", "tavern")
    for account in (ada, bob, ada):
        account.play()
        catch_up(world.casino)
        world.clock.advance(hours=2)
    ok(bob.bet(key="once"))
    catch_up(world.casino)
    before = redis_contents(world.connection), read_models(world.casino)
    if wiped:
        wipe_derived(world.connection)
    else:
        world.connection.call("SET", keys_of(1).hands("stray"), "left over")
    assert world.casino.rebuilder.rebuild() == []
    catch_up(world.casino)
    assert (redis_contents(world.connection), read_models(world.casino)) == before


def test_an_idempotency_key_is_remembered_for_the_time_it_had_left(world):
    world.open()
    path, deposit = "/v1/players/ada/deposits", {"amount": 5, "reference": "a"}
    ok(world.operator.post(path, "once", **deposit))
    for hours, answer in ((24, (422, "idempotency_key_reused")), (2, (201, None))):
        world.clock.advance(hours=hours)
        world.casino.rebuilder.rebuild()
        assert refusal(world.operator.post(path, "once", amount=5, reference="b")) == answer


def test_a_shard_takes_nothing_while_it_is_rebuilt_even_an_empty_one(world):
    ada, log = world.seat("ada"), world.casino.log
    fenced = [Reindex(log.streams, shard) for shard in (ada.shard, 1)]
    assert refusal(ada.post("/leave")) == (503, "index_incomplete")
    reindex(world.casino.log, fenced[0], world.clock())
    assert refusal(world.operator.post("/v1/players", id="ivy")) == (503, "index_incomplete")
    ok(ada.post("/leave"))


def start_rebuild(world, shard):
    """Go as far as wiping the shard's indexes, and give a function that finishes the rebuild."""

    def no_page_comes():
        raise TimeoutError
        yield

    fence = Reindex(world.casino.log.streams, shard)
    with pytest.raises(TimeoutError):
        fence.run(NOTHING_FOLDED, no_page_comes(), world.clock())
    return lambda: reindex(world.casino.log, fence, world.clock())


@pytest.mark.parametrize(
    ("command", "key"), [(Withdrawn(3000, "all", None), None), (Leave(), "once")]
)
def test_a_retry_that_a_rebuild_overtakes_is_not_refused_for_what_it_did(
    world, monkeypatch, command, key
):
    shard, players, finishers = world.seat("cy").shard, world.casino.players, []
    assert shard != 0  # there the house could not be read either
    players.execute("cy", command, "staff:operator", key)
    owner, step = (world.casino.log, "written_by") if key else (play, "find_transfer")
    search = getattr(owner, step)

    def overtaken(*ask):
        monkeypatch.undo()
        finishers.append(start_rebuild(world, shard))
        return search(*ask)

    monkeypatch.setattr(owner, step, overtaken)
    with pytest.raises(IndexIncomplete):
        players.execute("cy", command, "staff:operator", key)
    finishers[0]()
    assert players.execute("cy", command, "staff:operator", key).replayed


def test_a_hand_is_not_said_to_be_unknown_while_its_shard_is_rebuilt(world):
    cy = world.seat("cy")
    commitment = cy.play()["fairness"]["commitment"]
    finish = start_rebuild(world, cy.shard)
    answer = world.auditor.get("/v1/audit/hands", commitment=commitment)
    assert refusal(answer) == (503, "index_incomplete")
    finish()
    assert len(ok(world.auditor.get("/v1/audit/hands", commitment=commitment))["items"]) == 1


def test_a_shard_that_is_being_rebuilt_does_not_count_as_clear_of_retired_seeds(world):
    cy = world.seat("cy")
    ok(cy.bet())
    house = world.casino.house.current()
    retired = SeedKeyRetired(house.seed_keys[-1], False, "leaked")
    added = next_seed_key(world.casino.vault, house)
    world.casino.house.execute(Enact((added, retired)), "system:keys")
    finish = start_rebuild(world, cy.shard)
    with suppress(IndexIncomplete):
        world.casino.seed_retirement.run()
    finish()
    assert world.casino.seed_retirement.run().voided == 1


def test_a_batch_begun_before_a_rebuild_is_not_stored_after_it(world):
    database = world.casino.database
    (cursor,) = (each for each in cursors.read_cursors(database, [0]) if each.projection == "tree")
    world.casino.rebuilder.rebuild()
    assert not cursors.move(database, cursor, 5)


def test_of_two_rebuilds_the_earlier_stops(world):
    earlier, later = Reindex(world.casino.log.streams, 0), Reindex(world.casino.log.streams, 0)
    with pytest.raises(Contended):
        reindex(world.casino.log, earlier, world.clock())
    reindex(world.casino.log, later, world.clock())
    world.seat()


def test_a_step_that_is_sent_twice_is_taken_once(world, monkeypatch):
    world.seat().play()
    before, script = redis_contents(world.connection), world.connection.script
    monkeypatch.setattr(world.connection, "script", lambda *ask: script(*ask) and script(*ask))
    world.casino.rebuilder.rebuild()
    assert redis_contents(world.connection) == before


def test_a_damaged_shard_is_left_as_it_is_and_the_rest_are_rebuilt(connection, tmp_path):
    world, log = Revived(connection, tmp_path), Forgery()
    log.change_bytes("cy", 3, b"5000", b"9000")
    world.take(log)
    (damage,) = world.casino.rebuilder.rebuild()
    assert str(damage).startswith("Shard 3 is damaged at position 4.")
    assert ok(world.operator.get("/v1/players/cy"))["purse"] == 4381


@pytest.mark.parametrize("wiped", [False, True])
@pytest.mark.parametrize("entry_id", ["*", "{last}-1", "{next}-0"])
def test_a_foreign_entry_is_named_stops_no_reader_and_can_be_removed(world, entry_id, wiped):
    ada, casino = world.seat(), world.casino
    ada.play()
    log, last = world.whole_log(), len(world.lines(ada.shard))
    entry_id = entry_id.format(last=last, next=last + 1)
    name = world.connection.call("XADD", keys_of(ada.shard).stream, entry_id, "hello", "x").decode()
    assert name in world.operator.post(f"{ada.path}/leave").json["detail"]
    assert name in world.ops.get("/readyz").json["detail"]
    world.run_workers()
    assert ok(world.ops.get("/v1/audit/shards"))["sizes"][ada.shard] == last
    report = ok(world.ops.get("/v1/reports/reconciliation"))
    assert (report["totals"]["hands"], [name in b["detail"] for b in report["breaks"]]) == (
        1,
        [True],
    )
    if wiped:
        wipe_derived(world.connection)
    (damage,) = casino.rebuilder.rebuild()
    assert f"the entry {name} of shard {ada.shard}" in str(damage)
    assert casino.rebuilder.discard_foreign_entries(ada.shard) == [name]
    assert (casino.rebuilder.rebuild(), world.whole_log()) == ([], log)
    assert len(list(world.settings.data_dir.glob("discarded/*"))) == 1
    ok(ada.post("/leave"))


def test_more_foreign_entries_than_are_read_at_once_are_all_removed(world):
    ada = world.seat()
    names = world.connection.run([("XADD", keys_of(ada.shard).stream, "*", "hello", "x")] * 2500)
    assert world.casino.rebuilder.discard_foreign_entries(ada.shard) == [
        name.decode() for name in names
    ]
    ok(ada.post("/leave"))


@pytest.mark.parametrize("entry_id", ["*", "{next}-0"])
def test_a_foreign_entry_that_was_deleted_by_hand_is_still_named_and_removed(world, entry_id):
    """Its stream remembers its id, and takes no event below that."""
    ada, casino = world.seat(), world.casino
    stream, entry_id = keys_of(ada.shard).stream, entry_id.format(next=len(world.lines(0)) + 1)
    name = world.connection.call("XADD", stream, entry_id, "hello", "x").decode()
    world.connection.call("XDEL", stream, name)
    for answer in (world.operator.post(f"{ada.path}/leave"), world.ops.get("/readyz")):
        assert (refusal(answer), name in answer.text) == ((503, "index_incomplete"), True)
    (damage,) = casino.rebuilder.rebuild()
    assert f"the entry {name} of shard {ada.shard}" in str(damage)
    assert casino.rebuilder.discard_foreign_entries(ada.shard) == [name]
    ok(world.anyone.get("/readyz"))
    ok(ada.post("/leave"))


def test_a_discard_that_is_sent_again_after_play_went_on_deletes_no_event(world):
    ada, streams = world.seat(), world.casino.log.streams
    size = len(world.lines(ada.shard))
    world.connection.call("XADD", keys_of(ada.shard).stream, f"{size + 1}-0", "hello", "x")
    (marks,) = streams.marks([ada.shard])
    names = world.casino.rebuilder.discard_foreign_entries(ada.shard)
    ok(ada.post("/leave"))
    log = world.whole_log()
    streams.discard(ada.shard, size, marks, names)
    assert world.whole_log() == log


def test_a_shard_that_held_only_a_foreign_entry_is_ready_again(world):
    world.connection.call("XADD", keys_of(1).stream, "*", "hello", "x")
    assert len(world.casino.rebuilder.discard_foreign_entries(1)) == 1
    assert (
        world.casino.rebuilder.discard_foreign_entries(1),
        world.casino.rebuilder.rebuild(),
    ) == ([], [])
    ok(world.anyone.get("/readyz"))


def test_a_rebuild_on_a_wrong_clock_forgets_no_idempotency_key(world):
    ada, ahead = world.open(), StoppedClock()
    first = ok(ada.post("/buy-ins", "once", table="ruby", amount=1000))
    ahead.advance(days=2)
    database = world.casino.database
    with pytest.raises(ClockDrift):
        open_casino(
            world.settings, world.connection, ahead, world.clock, database
        ).rebuilder.rebuild()
    assert ok(ada.post("/buy-ins", "once", table="ruby", amount=1000)) == first


def test_a_store_that_has_rested_for_a_month_can_be_rebuilt(world, clock):
    world.open()
    clock.advance(days=30)
    casino = open_casino(world.settings, world.connection, clock, clock, world.casino.database)
    assert casino.rebuilder.rebuild() == []
