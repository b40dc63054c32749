"""What a restore or a move must bring along, and what it must say of the rest."""

from contextlib import closing

import pytest
from msgspec.structs import replace
from sqlalchemy import select, update

from ops.admin import recovery
from ops.audit.exports import export_store
from ops.audit.verification import verify_export
from ops.local.folder import DataFolder
from service.bootstrap import open_casino
from service.domain.events.house import StaffRole
from service.domain.house.decide import Enact
from service.domain.house.state import SEND_AGAIN
from service.log.envelope import CorruptLog
from service.recovery.new_store import new_staff_key
from service.refusals import Conflict
from service.store.database import archive, cursors
from service.store.database.connection import Change
from service.store.database.findings import count_findings
from service.store.database.schema import metadata
from tests.api.test_statements import upload
from tests.brands import MT, UK, BrandAccount, with_brands
from tests.contract.store.stores import (
    answers,
    busy_world,
    deposit,
    displaced,
    lose_database,
    read_models,
)
from tests.databases import new_database
from tests.faulty_wallet.server import WalletFault
from tests.saved import lose_redis, redis_backup
from tests.seamless import START, SeamlessAccount, seamless_world
from tests.world import Account, ok, refusal


@pytest.fixture
def world(copy_of):
    return copy_of(busy_world)


def restore(world, export=None, **how):
    """Into an empty Redis, by a process that has read nothing yet."""
    lose_redis(world.connection)
    casino = open_casino(world.settings, world.connection, world.clock)
    with closing(casino.database):
        restored = recovery.restore(casino, "a fire", export, empty_redis=True, **how)
    world.sign_in_again()
    return restored


def purse(world):
    return world.casino.players.get("ada")[0].purse


def faults(world, out):
    export_store(world.casino, out)
    return verify_export(out, world.credentials["log_key"]).faults


@pytest.fixture
def mondays_by_mistake(world, tmp_path):
    """Gives Friday's purse, from which 1,000 were paid out after Monday."""
    export_store(world.casino, tmp_path / "monday")
    ok(world.operator.post("/v1/players/ada/withdrawals", amount=1000, reference="paid out"))
    export_store(world.casino, tmp_path / "friday")
    fridays = purse(world)
    lose_database(world)
    restore(world, tmp_path / "monday")
    assert purse(world) == fridays + 1000
    return fridays


def test_fridays_export_replaces_mondays(world, tmp_path, mondays_by_mistake):
    assert restore(world, tmp_path / "friday").epoch == 3
    assert (purse(world), faults(world, tmp_path / "out")) == (mondays_by_mistake, [])


def test_once_mondays_was_used_a_person_must_choose(world, tmp_path, mondays_by_mistake):
    deposit(world.casino, "on top of Monday")
    world.casino.runner.catch_up()
    with pytest.raises(Conflict, match="left behind when epoch 2 began"):
        restore(world, tmp_path / "friday")
    restore(world, tmp_path / "monday")  # which has nothing that the database lacks
    assert purse(world) == mondays_by_mistake + 1001
    restore(world, tmp_path / "friday", ignore_database=True)
    assert purse(world) == mondays_by_mistake


def test_no_name_of_a_staff_key_stops_a_restore(world):
    names = ("operator-epoch-2", "operator-epoch-2-2")
    issued = tuple(new_staff_key(name, StaffRole.AUDITOR)[1] for name in names)
    world.casino.house.execute(Enact(issued), "system:keys")
    world.casino.runner.catch_up()
    restore(world)
    assert ok(world.operator.get("/v1/me"))["name"] == "operator-epoch-2-3"


def test_the_restore_and_its_refusals_name_the_period_in_doubt(world, tmp_path, clock):
    export_store(world.casino, tmp_path / "export")  # its last event is of 03:00
    clock.advance(hours=2)
    lose_database(world)
    since, until = "2026-03-05T02:59:00.000Z", "2026-03-05T05:00:00.000Z"
    assert restore(world, tmp_path / "export").in_doubt == {"from": since, "to": until}
    ada = Account(world, "ada")
    assert ada.bet().json["detail"] == "Play at this table is paused. Open hands can still finish."
    for answer in (
        world.operator.post(f"{ada.path}/buy-ins", table="ruby", amount=1),
        world.operator.post(f"{ada.path}/withdrawals", amount=1, reference="x"),
    ):
        assert f"from {since} to {until} may be lost. {SEND_AGAIN}" in answer.json["detail"]
        assert "a fire" not in answer.text


def test_the_doubt_reaches_back_to_the_shard_whose_copy_ends_first(world):
    assert restore(world).in_doubt["from"] == "2026-03-04T21:59:00.000Z"


@pytest.mark.on_both_databases
def test_an_exclusion_that_another_copy_has_is_recorded_again(world, tmp_path, clock):
    export_store(world.casino, tmp_path / "before")
    newcomer = world.open("new")
    for account in (world.accounts["ada"], newcomer):
        ok(account.post("/permanent-exclusion", reason="for good"))
    ok(world.accounts["cy"].post("/self-exclusion", days=30))
    world.casino.runner.catch_up()
    clock.advance(days=2)

    assert restore(world, tmp_path / "before", ignore_database=True).excluded_again == 3
    ok(world.ops.post("/v1/house/resume", reason="checked"))
    players = {name: Account(world, name) for name in ("ada", "cy", "new")}
    assert {name: each.state.excluded_until[:10] for name, each in players.items()} == {
        "ada": "9999-01-01",
        "cy": "2026-04-04",
        "new": "9999-01-01",
    }
    assert refusal(players["ada"].bet()) == (409, "player_excluded")
    assert faults(world, tmp_path / "out") == []
    assert restore(world).excluded_again == 0


def test_a_lost_brand_or_currency_is_put_back_with_its_exclusions(connection, tmp_path, clock):
    in_euros = replace(MT, currencies={"EUR": MT.currencies["EUR"]})
    with seamless_world(connection, tmp_path / "data", clock) as world:
        export_store(with_brands(world, in_euros).casino, tmp_path / "before")
        with_brands(world, UK, replace(MT, protection_url="https://unproven.example"))
        for account in (BrandAccount(world), BrandAccount(world, "mt:1", currency="JPY")):
            ok(account.post("/self-exclusion", days=30))
        world.casino.runner.catch_up()

        assert restore(world, tmp_path / "before", ignore_database=True).excluded_again == 2
        brands = world.casino.house.refresh().latest.brands
        assert (brands["uk"], brands["mt"]) == (UK, MT)
        assert faults(world, tmp_path / "out") == []


def test_a_move_to_postgresql_carries_all_that_the_log_does_not_give(world, request):
    statement = "player,reference,amount,date\nada,unknown,1.00,2026-03-04\n"
    ok(upload(world.ops, statement, **{"from": "2026-03-04", "to": "2026-03-04"}))
    world.casino.sweeper.sweep_all()
    world.casino.trimmer.trim()
    runner, log = world.casino.runner, world.whole_log()
    derived = {table.name for each in runner.projections.values() for table in each.tables}
    names = metadata.tables.keys() - derived - {"cursors", "identity", "checkpoints"}

    def rows(database):
        tables = (metadata.tables[name] for name in names)
        return {t.name: database.read(select(t).order_by(*t.primary_key)) for t in tables}

    before = rows(world.casino.database)
    assert all(before[name] for name in ("comparisons", "statement_breaks", "breaks"))
    settings = replace(world.settings, database_url=new_database(request, "postgresql"))
    moved = open_casino(settings, world.connection, world.clock)
    with closing(moved.database):
        assert recovery.refill(moved, None) == len(log)
        assert rows(moved.database) == before


def test_a_move_back_to_the_old_sqlite_file_carries_what_postgresql_gained(world, request):
    folder = DataFolder(world.settings.data_dir)
    folder.save_credentials({"redis_url": ""})

    def move_to(url):
        casino = open_casino(replace(world.settings, database_url=url), world.connection)
        request.addfinalizer(casino.database.close)
        recovery.refill(casino, None)
        return casino

    there = move_to(new_database(request, "postgresql"))
    there.database.write([archive.kept_aside(0, 1, [(1, b"only in PostgreSQL")])])
    there.log.watermarks.hold(1, "player:cy")
    back = move_to(f"sqlite:///{folder.database_file}")
    assert list(back.log.watermarks.holds) == [(1, "player:cy")]
    assert displaced(world) == [b"only in PostgreSQL"]
    assert folder.credentials() == {"redis_url": ""}  # a path would lead a moved folder back here


@pytest.mark.parametrize("backed_up", ["in the hand", "while it was owed"])
def test_a_settlement_that_another_copy_has_is_not_paid_again(
    connection, tmp_path, clock, backed_up
):
    with seamless_world(connection, tmp_path / "data", clock) as world:
        world.wallet.fail(WalletFault.DOWN, "credit")
        player = SeamlessAccount(world)
        ok(player.bet(15, player.lucky_seed()))
        export_store(world.casino, tmp_path / "in the hand")
        ok(player.cash_out())
        export_store(world.casino, tmp_path / "while it was owed")
        by_hand = {"id": player.state.wallet.owed.id, "reason": "paid by hand"}
        ok(world.ops.post(f"{player.path}/wallet/settle", **by_hand))
        world.casino.runner.catch_up()

        assert restore(world, tmp_path / backed_up, ignore_database=True).settled_again == 1
        world.wallet.heal()
        ok(world.ops.post("/v1/house/resume", reason="checked"))
        clock.advance(seconds=60)
        world.run_workers()
        assert (player.balance, faults(world, tmp_path / "out")) == (START - 15, [])


def test_a_restore_from_the_database_reads_no_old_event(world, clock, monkeypatch):
    """Nor does it derive a read model again. Yet Redis gets what a `rebuild` would give it."""
    for _ in range(12):
        world.accounts["cy"].play()
    clock.advance(days=2)
    world.accounts["cy"].renew_token()
    bet = ok(world.accounts["cy"].bet(key="not yet expired"))["hand"]
    world.run_workers()
    read, between = [], archive.lines_between
    with monkeypatch.context() as patch:
        patch.setattr(archive, "lines_between", lambda *a: read.append(a[1:3]) or between(*a))
        assert restore(world).voided == 1
    assert min(first for shard, first in read if shard == 1) > 64

    cy = Account(world, "cy")
    (key,) = (k for page in world.connection.scan_keys("*:c:*") for k in page if ttl(world, k) > 60)
    assert world.connection.call("GET", key) == b"%d" % cy.state.hand.seqs[1]
    assert ok(cy.get(f"/hands/{bet['number']}"))["outcome"] == "void"
    world.run_workers()
    quick = answers(world), read_models(world.casino)
    world.casino.rebuilder.rebuild()
    world.run_workers()
    assert (answers(world), read_models(world.casino)) == quick


def ttl(world, key):
    return world.connection.call("TTL", key)


@pytest.mark.parametrize("table", ["tree_nodes", "history_states"])
def test_damaged_read_models_do_not_decide_a_restore(world, table, tmp_path):
    damaged, before = metadata.tables[table], purse(world)
    world.casino.database.write([Change(update(damaged).values({list(damaged.c)[-1]: bytes(64)}))])
    assert (restore(world).left_behind, purse(world)) == (0, before)
    assert faults(world, tmp_path / "out") == []


def test_the_finding_of_lost_events_ends_with_the_restore(world):
    go_back = redis_backup(world.connection)
    deposit(world.casino, "archived")
    world.casino.checkpoints.sign()
    go_back()
    world.another_process().scrubber.scrub(1000)
    assert count_findings(world.casino.database) == 1
    recovery.restore(world.another_process(), "a failover")
    assert count_findings(world.casino.database) == 0


def test_a_forked_shard_is_cut_before_its_fork_only_on_request(world, tmp_path):
    before, lines = purse(world), world.lines(0)
    deposit(world.casino, "first")
    first = world.lines(0)[-1]
    twin = first.replace(b'"first"', b'"twin"').replace(b'"command":"', b'"command":"x')
    size = len(lines) + 2
    whole = archive.saved(0, list(enumerate([*lines, first, twin], 1)))
    world.casino.database.write([whole, cursors.placed(archive.NAME, {0: size})])
    with pytest.raises(CorruptLog, match=f"position {size}.*--despite-faults"):
        restore(world)
    restore(world, despite_faults=True)
    assert (purse(world), displaced(world)) == (before + 1, [twin])
    assert faults(world, tmp_path / "out") == []
