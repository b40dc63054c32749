"""The three tables that earlier releases opened in every store, and that a best player beats."""

import pytest

from ops.audit.exports import export_store
from ops.audit.verification import verify_export
from service.domain.house.decide import configured
from service.recovery import new_store
from service.store.files.shipped_tables import shipped_tables
from tests.world import World, ok, refusal

LOSING = ["emerald", "diamond", "diamond-high"]
PAUSED = (409, "table_paused")


@pytest.fixture
def old_store(connection, tmp_path, clock, monkeypatch):
    """Makes a store as an earlier `init` did, which gave its tables no reason."""
    monkeypatch.setattr(new_store, "configured", lambda table, _: configured(table))
    return lambda demo=False: World(connection, tmp_path, clock, new_store.Charter(1, demo))


def paused(world):
    tables = ok(world.anyone.get("/v1/tables"))["items"]
    assert len(tables) == len(shipped_tables())
    return [table["id"] for table in tables if table["paused"]]


def test_they_are_paused_until_ops_resumes_them_and_the_log_then_verifies(old_store, tmp_path):
    world = old_store()
    assert (paused(world), ok(world.anyone.get("/v1/house"))["paused_tables"]) == (
        LOSING,
        sorted(LOSING),
    )
    assert refusal(world.open("bob").post("/buy-ins", table="diamond", amount=100)) == PAUSED
    ok(world.ops.post("/v1/tables/diamond/limits", max_stake=30, reason="smaller"))
    ok(world.ops.post("/v1/tables/emerald/pause", reason="a pause of its own"))
    assert paused(world) == LOSING

    for table in ("diamond", "emerald"):
        ok(world.ops.post(f"/v1/tables/{table}/resume", reason="a promotion"))
    ok(world.ops.post("/v1/tables/diamond/limits", max_stake=45, reason="larger"))
    assert paused(world) == ["diamond-high"]
    world.seat(table="diamond").play()
    export_store(world.casino, tmp_path / "export")
    assert verify_export(tmp_path / "export", world.credentials["log_key"]).faults == []


def test_a_player_who_sits_there_finishes_the_hand_and_bets_no_more(
    old_store, monkeypatch, tmp_path
):
    world = old_store()
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("service.domain.player.play.check_confirmed", lambda *_: None)
        ada = world.seat(table="diamond")
        ok(ada.bet())
    ok(ada.cash_out())
    assert refusal(ada.bet()) == PAUSED
    ok(ada.post("/leave"))
    export_store(world.casino, tmp_path / "export")
    assert verify_export(tmp_path / "export", world.credentials["log_key"]).faults == []


def test_a_demo_keeps_them_open(old_store):
    assert paused(old_store(demo=True)) == []


def test_a_new_store_whose_table_file_asks_for_them_opens_them(world):
    assert paused(world) == []
