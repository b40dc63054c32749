"""`verify`'s flags and its page for a regulator, and `hands`, as an auditor runs them."""

import csv
import json
import shutil
from decimal import Decimal
from unittest.mock import ANY

import pytest
from bs4 import BeautifulSoup

from service.domain.events.house import Paused, StaffKeyRevoked
from service.domain.game.shuffle import commitment_to, shuffle
from service.domain.game.tower import Rules, Terms
from service.domain.player import commands
from tests.e2e.cli.command import run
from tests.forgery import EXPORT, LOG_KEY, Forgery
from tests.keyholder import KEYS, KeyHolder

HOSTILE = "<script>alert(1)</script>"


@pytest.fixture
def house():
    house = KeyHolder(currency="EUR", decimals=2)
    house.seat("ada", "cy")
    return house


def verify(house, folder, *options):
    return run("verify", house.export(folder), "--log-key", house.credentials["log_key"], *options)


def test_strict_fails_on_a_concern_and_only_then(house, tmp_path):
    house.play("ada", "mine")
    assert verify(house, tmp_path, "--strict").exit_code == 0
    house.play("ada", "mine")
    lenient, strict = verify(house, tmp_path), verify(house, tmp_path, "--strict", "--json")
    assert (lenient.exit_code, strict.exit_code) == (0, 1)
    assert "client_seed_reused (player ada, table ruby, hand 2)" in lenient.stdout
    assert (json.loads(strict.stdout)["ok"], json.loads(strict.stdout)["concern_count"]) == (
        True,
        1,
    )


def outputs(house, export):
    """What `verify` and `hands` give: the report, the page's figures, and the CSV."""
    page, sheet, key = export / "r.html", export / "hands.csv", house.credentials["log_key"]
    report = json.loads(run("verify", export, "--log-key", key, "--report", page, "--json").stdout)
    run("hands", export, "--out", sheet)
    figures = BeautifulSoup(page.read_text("utf-8"), "html.parser").select("dl, table, figure")
    return report, figures, sheet.read_text("utf-8")


@pytest.fixture
def forged(house, tmp_path):
    """An export to which someone with no key has appended lawful events."""
    house.play("ada")
    house.bet("cy")
    honest = house.export(tmp_path / "honest")
    signed = sum(map(len, house.shards))
    house.wait(days=2)
    house.finish("cy")
    house.seat("bob")
    for _ in range(3):
        house.play("bob", "reused")
    house.enact(StaffKeyRevoked("auditor", "invented"), actor=KEYS)
    export = house.export(tmp_path / "forged")
    for checkpoint in honest.glob("*.checkpoint"):
        shutil.copy(checkpoint, export)
    return export, sum(map(len, house.shards)) - signed


def test_unsigned_events_count_in_no_figure(house, forged, tmp_path):
    export, unsigned = forged
    report, figures, sheet = outputs(house, tmp_path / "honest")
    report["unsigned"] = unsigned
    report["unvouched"].append({"kind": "unsigned_events", "count": unsigned, "detail": ANY})
    assert outputs(house, export) == (report, figures, sheet)


def test_unsigned_events_are_never_green_and_fail_strict(house, forged, tmp_path):
    export, unsigned = forged
    command, page = ("verify", export, "--log-key", house.credentials["log_key"]), tmp_path / "r"
    plain, strict = run(*command, "--report", page), run(*command, "--strict")
    assert (plain.exit_code, strict.exit_code) == (0, 1)
    assert plain.stdout.startswith("Verified only the signed part")
    verdict = BeautifulSoup(page.read_text("utf-8"), "html.parser").select_one(".verdict")
    assert verdict["class"] == ["verdict", "doubtful"]
    for result in (plain, run("hands", export, "--out", tmp_path / "hands.csv")):
        assert f"Left out {unsigned} events that no checkpoint signs." in result.stdout


def test_a_fault_among_unsigned_events_is_still_a_fault(house, forged):
    export, _ = forged
    with (export / "shard-0003.jsonl").open("ab") as file:
        file.write(b"{\n")
    result = run("verify", export, "--log-key", house.credentials["log_key"], "--json")
    assert (result.exit_code, json.loads(result.stdout)["fault_counts"]) == (1, {"unreadable": 1})


def test_a_flag_widens_the_allowance_and_the_report_states_it(house, tmp_path):
    stale = house.house
    house.enact(Paused(None, "why"))
    house.wait(minutes=5)
    house.bet("cy", house=stale)
    usual, wide = verify(house, tmp_path), verify(house, tmp_path, "--clock-allowance", 300)
    assert (usual.exit_code, wide.exit_code) == (1, 0)
    assert "ignores the house's Paused of 0:05:00 before" in usual.stdout
    assert "allowance of 300 s" in wide.stdout


def test_the_page_stands_alone_and_shows_the_figures(house, tmp_path):
    for _ in range(470):
        house.wait(minutes=10)
        house.play("ada", stop_at=2)
    house.enact(StaffKeyRevoked("auditor", HOSTILE), actor=KEYS)
    house.bet("cy")
    assert verify(house, tmp_path / "export", "--report", tmp_path / "r.html").exit_code == 0
    page = BeautifulSoup((tmp_path / "r.html").read_text("utf-8"), "html.parser")
    text = " ".join(page.body.get_text(" ").split())
    assert page.select("script, link, img, iframe, [src], [href]") == []
    stakes, paid = Decimal("70.5"), Decimal(house.players["ada"].net + 470 * 15) / 100
    for shown in (
        "No fault and no concern found",
        f"Period 2026-03-04T12:00:00.000Z to {house.now}",
        f"470 70.50 EUR {paid:.2f} EUR {stakes - paid:.2f} EUR 0 {paid / stakes:.2%}",
        "99.33% to 99.45% 99.33% to 99.45%",
        "their cards are unchecked. In this export: 1.",
        "rank by position p =",
        house.credentials["log_key"],
        HOSTILE,
    ):
        assert shown in text
    assert len(page.select_one("polyline.actual")["points"].split()) == 4


def test_the_page_of_a_forged_log_leads_with_its_faults(tmp_path):
    log = Forgery()
    log.rewrite("ada", 10, payout=13)
    log.rewrite("cy", 17, record={"actor": HOSTILE})
    export, path = log.write(tmp_path / "export", signed=True), tmp_path / "r.html"
    assert run("verify", export, "--log-key", LOG_KEY, "--report", path).exit_code == 1
    page = BeautifulSoup(path.read_text("utf-8"), "html.parser")
    assert page.select_one(".verdict.bad strong").text == "Failed."
    assert {"wrong_payout", "wrong_actor", "new_epoch"} <= {td.text for td in page("td")}
    assert page("script") == []


def test_every_hand_is_written_with_all_that_deals_it_again(house, tmp_path):
    for client_seed in ("=1+1", "007", 'é,"x'):
        house.play("ada", client_seed)
    house.bet("cy")
    house.retire(lost=True)
    house.void("cy")
    house.bet("cy")
    house.open_seamless("eve")
    house.do("eve", commands.PlaceBet(house.request("eve").debit, 0))
    house.finish("eve")
    result = run("hands", house.export(tmp_path / "export"), "--out", tmp_path / "hands.csv")
    assert result.stdout.endswith("holds 6 hands.\n")
    with (tmp_path / "hands.csv").open(encoding="utf-8", newline="") as file:
        *played, void, still_open = rows = list(csv.DictReader(file))
    assert [row["client_seed"] for row in played[:3]] == ["'=1+1", "'007", 'é,"x']
    for row in played:
        client_seed = bytes.fromhex(row["client_seed_hex"][2:]).decode()
        tower = shuffle(Terms(Rules.CLASSIC, 10), row["server_seed"], client_seed, int(row["hand"]))
        assert row["tower"].split() == list(map(str, tower))
        assert row["tower"][2:].startswith(row["dealt"])
        assert commitment_to(row["server_seed"]) == row["commitment"]
    assert {(row["stake"], row["currency"]) for row in rows} == {("0.15", "EUR")}
    assert sum(Decimal(row["payout"]) for row in played[:3]) * 100 == house.players["ada"].net + 45
    assert (void["outcome"], void["tower"]) == ("void", "")
    assert (still_open["outcome"], still_open["server_seed"], still_open["payout"]) == ("", "", "")


@pytest.mark.parametrize("command", ["hands", "verify"])
@pytest.mark.parametrize(
    "name",
    [
        "export/shard-0000.jsonl",
        "export/../export/shard-0001.checkpoint",
        "export/shard-0000.cosignatures",
        "export/history.jsonl",
        "export/history.proof",
        "link/shard-0000.jsonl",
    ],
)
def test_a_file_of_the_export_is_never_overwritten(command, name, tmp_path):
    export = Forgery().write(tmp_path / "export")
    (tmp_path / "link").symlink_to(export)
    for other in ("shard-0000.cosignatures", "history.jsonl", "history.proof"):
        (export / other).write_text("evidence")
    before = {path: path.read_bytes() for path in export.iterdir()}
    options = ["--out"] if command == "hands" else ["--log-key", LOG_KEY, "--report"]
    result = run(command, export, *options, tmp_path / name)
    assert (result.exit_code, "is a file of the export" in result.stderr) == (2, True)
    assert {path: path.read_bytes() for path in export.iterdir()} == before


def test_a_result_may_be_written_again_beside_the_exports_files(tmp_path):
    export = Forgery().write(tmp_path / "export")
    (export / "hands.csv").write_text("an earlier result")
    assert run("hands", export, "--out", export / "hands.csv").exit_code == 0


def test_a_damaged_export_or_none_writes_no_file(tmp_path):
    log, out = Forgery(), tmp_path / "out" / "hands.csv"
    log.change_bytes("cy", 7, b"{", b"[")
    damaged = run("hands", log.write(tmp_path / "export"), "--out", out)
    assert (damaged.exit_code, "shard-0003.jsonl is damaged" in damaged.stderr) == (2, True)
    assert "is no export" in run("hands", EXPORT.parent, "--out", out).stderr
    assert list(out.parent.iterdir()) == []
