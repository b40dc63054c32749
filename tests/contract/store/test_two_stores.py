"""Redis and the database never fork, and a wrong, old or absent database never shows as empty."""

from itertools import product

import pytest
from msgspec.structs import replace

from ops.admin import recovery
from ops.audit.exports import export_store
from ops.audit.verification import verify_export
from service.domain.events.player import Deposited
from service.log.envelope import CorruptLog
from service.projections.ledger.projection import Ledger
from service.refusals import Conflict
from service.store.database import archive
from service.store.database.connection import DatabaseUnavailable, Upsert
from service.store.database.identity import WrongDatabase, read_identity, save_identity
from service.store.database.migrations import revision_of
from service.store.refusals import DatabaseBehind, LogBehind
from tests.contract.store.stores import (
    answers,
    busy_world,
    deposit,
    displaced,
    in_batches_of,
    in_redis,
    read_models,
)
from tests.databases import with_empty_tables
from tests.saved import database_backup, lose_redis, redis_backup
from tests.world import Account, ok, refusal


@pytest.fixture
def world(copy_of):
    return copy_of(busy_world)


def play_on(world):
    """Add more events to each shard than a trim leaves."""
    for name, account in world.accounts.items():
        account.play(stop_at=2)
        deposit(world.casino, "one", name), deposit(world.casino, "two", name)
    world.run_workers()


@pytest.mark.parametrize(
    ("database_kind", "regrown"), [("sqlite", False), ("sqlite", True), ("postgresql", True)]
)
def test_a_redis_that_is_behind_the_database_or_differs_stops_every_process(world, regrown):
    go_back, unaware = redis_backup(world.connection), world.another_process()
    deposit(world.another_process(), "archived, and not yet signed")
    world.casino.runner.catch_up()
    go_back()
    if regrown:
        deposit(unaware, "another"), deposit(unaware, "and one more")
    with pytest.raises(LogBehind):
        world.another_process().runner.catch_up()
    with pytest.raises(LogBehind):
        deposit(world.another_process(), "new")


@pytest.mark.on_both_databases
def test_a_write_that_fails_moves_no_cursor_and_is_tried_again(world, monkeypatch):
    deposit(world.casino, "late")
    before, digest = read_models(world.casino), Ledger.digest
    failing = Upsert(archive.TABLE, [{"shard": 0, "block": 99, "events": None}])
    with monkeypatch.context() as patch:
        patch.setattr(Ledger, "digest", lambda *ask: [*digest(*ask), failing])
        with pytest.raises(DatabaseUnavailable):
            world.casino.runner.catch_up()
    assert read_models(world.casino) == before
    world.run_workers()
    report = ok(world.ops.get("/v1/reports/reconciliation", **{"from": "2026-03-01"}))
    assert (report["status"], report["totals"]["deposits"]) == ("balanced", 10_001)


@pytest.mark.on_both_databases
def test_the_read_models_are_the_same_however_the_log_was_batched(world):
    at_once = read_models(world.casino)
    world.casino.database.write(world.casino.runner.starting_over([0, 1]))
    in_batches_of(7, world.casino).catch_up()
    assert read_models(world.casino) == at_once


@pytest.mark.on_both_databases
def test_a_read_model_of_another_version_is_derived_again_and_never_read(world, start, monkeypatch):
    before, older = read_models(world.casino), world.casino
    newer = start()
    monkeypatch.setattr(newer.runner.projections["ledger"], "version", "2", raising=False)
    with pytest.raises(WrongDatabase, match="another version"):
        newer.runner.catch_up()
    newer.attachment.attach()
    assert {name for name, rows in read_models(newer).items() if rows != before[name]} == {
        table.name for table in Ledger.tables if before[table.name]
    }
    with pytest.raises(WrongDatabase, match="another version"):
        older.runner.catch_up()
    newer.runner.catch_up()
    assert read_models(newer) == before


@pytest.mark.on_both_databases
def test_a_database_that_is_named_by_mistake_gets_no_tables(
    world, start, request, database, tmp_path
):
    (file := tmp_path / "other.sqlite").touch()
    server = database and request.getfixturevalue("postgres")
    url = server.url(server.new_database()) if server else f"sqlite:///{file}"
    other = start(database_url=url)
    with pytest.raises(WrongDatabase, match="not the store's own"):
        other.attachment.attach()
    assert revision_of(other.database) is None


def test_refill_refuses_another_stores_database_before_it_reads_the_log(world, monkeypatch):
    """Reading it would note in that database that the other store has lost events."""
    database = world.casino.database
    database.write([save_identity(replace(read_identity(database), store="other"))])
    monkeypatch.setattr(world.casino.house, "refresh", lambda: pytest.fail("It read the log."))
    with pytest.raises(WrongDatabase, match="belongs to the store other"):
        world.casino.refiller.refill(None)


@pytest.mark.on_both_databases
def test_another_database_is_refused_until_it_is_refilled(
    world, start, request, database, tmp_path
):
    before, server = answers(world), database and request.getfixturevalue("postgres")
    export_store(world.casino, tmp_path / "export")
    world.casino.trimmer.trim()
    events = len(world.whole_log())
    url = server and server.url(server.new_database(server.migrated))
    if not url:
        url = f"sqlite:///{tmp_path / 'other' / 'database.sqlite'}"
        with_empty_tables(replace(world.settings, data_dir=tmp_path / "other"))
    other = start(database_url=url)
    with pytest.raises(WrongDatabase, match="not the store's own"):
        other.attachment.attach()
    with pytest.raises(WrongDatabase, match="not the store's own"):
        other.log.read("player:ada", [1])
    with pytest.raises(DatabaseBehind):
        other.refiller.refill(None)
    assert other.refiller.refill(tmp_path / "export") == events
    with pytest.raises(WrongDatabase):
        world.casino.database.check_now()
    world.close()
    world.casino, world.settings = other, other.settings
    recovery.catch_up(other)
    assert {path: text for path, text in answers(world).items() if "/players" in path} == {
        path: text for path, text in before.items() if "/players" in path
    }


@pytest.mark.parametrize(
    ("database_kind", "trimmed"), [("sqlite", False), ("sqlite", True), ("postgresql", True)]
)
def test_an_older_backup_is_refilled_from_redis_or_else_from_an_export(world, trimmed, tmp_path):
    go_back = database_backup(world.casino.database)
    world.casino = world.another_process(keep_events=5 if trimmed else "all", house_seconds=0)
    play_on(world)
    expected = read_models(world.casino)
    export_store(world.casino, tmp_path / "export")
    go_back()
    if trimmed:
        assert refusal(world.ops.get("/v1/players/ada/events")) == (503, "database_behind")
        assert refusal(world.ops.get("/v1/reports/reconciliation")) == (503, "database_behind")
        with pytest.raises(DatabaseBehind):
            world.casino.runner.catch_up()
        world.casino.refiller.refill(tmp_path / "export")
    world.run_workers()
    assert read_models(world.casino) == expected


@pytest.mark.parametrize("trimmed", [False, True])
def test_the_scrub_finds_a_change_in_the_database_and_refill_mends_it(world, trimmed, tmp_path):
    export_store(world.casino, tmp_path / "export")
    honest = world.lines(1)
    if trimmed:
        world.casino.trimmer.trim()
    changed = [raw.replace(b":5000", b":9000") for raw in honest]
    world.casino.database.write([archive.saved(1, list(enumerate(changed, 1)))])
    world.casino.scrubber.scrub(10_000)
    findings = ok(world.auditor.get("/v1/audit/findings"))["items"]
    assert [(each["kind"], each["shard"], each["position"]) for each in findings] == [
        ("wrong_root", 1, 1)
    ]
    if trimmed:
        with pytest.raises(CorruptLog, match="not the events that the checkpoint"):
            world.casino.refiller.refill(None)
    assert world.casino.refiller.refill(tmp_path / "export") == 1
    assert (world.lines(1), displaced(world)) == (honest, [changed[2]])


@pytest.mark.on_both_databases
def test_a_lost_redis_is_restored_from_the_database_alone(world, tmp_path):
    world.casino.trimmer.trim()
    log, hands = world.whole_log(), ok(world.ops.get("/v1/players/ada/hands"))
    lose_redis(world.connection)
    restored = recovery.restore(world.another_process(), "a fire")
    assert (restored.epoch, restored.events, restored.left_behind) == (2, len(log), 0)
    world.sign_in_again()
    assert ok(world.ops.get("/v1/players/ada/hands")) == hands
    assert in_redis(world)[1] == 5
    assert world.casino.players.execute(
        "ada", Deposited(5000, "first-ada", None), "staff:x"
    ).replayed
    export_store(world.casino, tmp_path / "out")
    assert verify_export(tmp_path / "out", world.credentials["log_key"]).ok


@pytest.mark.parametrize(
    ("database_kind", "source", "ignore_database"),
    [
        *product(["sqlite"], ["export", "redis"], [False, True]),
        ("postgresql", "export", False),
        ("postgresql", "redis", True),
    ],
)
def test_a_restore_keeps_the_longest_log_unless_told_not_to(
    world, tmp_path, source, ignore_database
):
    export_store(world.casino, tmp_path / "export")
    short, go_back = world.whole_log(), redis_backup(world.connection)
    play_on(world)
    long, casino = world.whole_log(), world.another_process()
    if source == "export":
        lose_redis(world.connection)
        restored = recovery.restore(
            casino, "old", tmp_path / "export", ignore_database=ignore_database
        )
    else:
        go_back()
        restored = recovery.restore(casino, "a failover", ignore_database=ignore_database)
    kept, lost = (short, {*long} - {*short}) if ignore_database else (long, set())
    assert (restored.events, {*displaced(world)}) == (len(kept), lost)
    assert restored.left_behind == 2 * ignore_database
    world.sign_in_again()
    world.run_workers()
    assert {*kept} <= {*world.whole_log()}
    assert ok(world.ops.get("/v1/reports/reconciliation"))["status"] == "balanced"


def test_a_redis_that_forked_from_the_signed_log_is_adopted_only_on_request(world):
    go_back, unaware = redis_backup(world.connection), world.another_process()
    deposit(world.another_process(), "signed")
    signed = redis_backup(world.connection)
    go_back()
    deposit(unaware, "forked")
    forked = redis_backup(world.connection)
    signed()
    world.another_process().checkpoints.sign()
    forked()
    with pytest.raises(Conflict, match="--from-database"):
        recovery.restore(world.another_process(), "a failover")
    recovery.restore(world.another_process(), "a failover", ignore_database=True)
    assert [b'"signed"' in raw for raw in displaced(world)] == [True]


@pytest.mark.on_both_databases
def test_a_batch_from_before_a_restore_is_not_stored_after_it(world, monkeypatch):
    deposit(world.casino, "late")
    stale = world.another_process()
    digest = stale.verifier.digest

    def restored_meanwhile(batch):
        monkeypatch.undo()
        writes = digest(batch)
        recovery.restore(world.another_process(), "a drill")
        return writes

    monkeypatch.setattr(stale.verifier, "digest", restored_meanwhile)
    with pytest.raises(WrongDatabase, match="in epoch 1"):
        stale.runner.catch_up()


@pytest.mark.on_both_databases
def test_play_goes_on_while_the_database_is_away(world, monkeypatch):
    world.casino.trimmer.trim()
    world.restart(house_seconds=0)  # so that each request asks for the checkpoints
    ada, database = Account(world, "ada"), world.casino.database

    def refused(**_):
        raise DatabaseUnavailable("The database cannot be used.")

    with monkeypatch.context() as patch:
        patch.setattr(database, "connection", refused)
        number = ada.play()["number"]
        assert ok(ada.get(f"/hands/{number}"))["verification"] == "pending"
        for answer in (
            ada.get("/hands"),
            world.ops.get("/v1/reports/reconciliation"),
            world.operator.post(f"{ada.path}/deposits", amount=1, reference="new"),
        ):
            assert refusal(answer) == (503, "database_unavailable")
        ok(world.anyone.get("/readyz"))
    world.run_workers()
    assert ok(ada.get(f"/hands/{number}"))["verification"] == "verified"


@pytest.mark.on_both_databases
def test_a_backup_from_before_a_restore_is_refused_until_it_is_refilled(world, start, tmp_path):
    """It may hold other transfers than the log does, and so miss a reference that is repeated."""
    export_store(world.casino, tmp_path / "short")
    for number in range(8):
        deposit(world.casino, f"lost-{number}")
    world.run_workers()
    go_back = database_backup(world.casino.database)
    lose_redis(world.connection)
    recovery.restore(world.another_process(), "a drill", tmp_path / "short", ignore_database=True)
    world.sign_in_again()
    for number in range(8):
        deposit(world.casino, f"paid-{number}")
    world.run_workers()
    export_store(world.casino, tmp_path / "long")
    go_back()
    casino = start()
    with pytest.raises(WrongDatabase, match="from before the restore"):
        deposit(casino, "paid-0")
    with pytest.raises(WrongDatabase, match="from before the restore"):
        casino.attachment.attach()
    casino = start()
    casino.refiller.refill(tmp_path / "long")
    recovery.catch_up(casino)
    assert deposit(casino, "paid-0").replayed
