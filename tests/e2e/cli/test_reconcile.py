import json
from datetime import UTC, date, datetime, timedelta

import pytest

from service.clock import now
from tests import plant
from tests.domain.odds.bots import pick_sevens
from tests.e2e.cli.command import run
from tests.world import StoppedClock, ok


@pytest.fixture
def clock():
    return StoppedClock(now())


@pytest.fixture
def reconcile(world, redis_url):
    """With no worker running, and a period that holds the test's events even at midnight."""
    store = ["--data-dir", str(world.settings.data_dir), "--redis-url", redis_url]
    period = ["--from", world.clock.now[:10]]
    return lambda *args: run("reconcile", *store, *period, *args)


def test_it_counts_what_the_workers_have_not_and_exits_by_whether_the_books_balance(
    world, reconcile
):
    ada = world.seat()
    payout = ada.play()["payout"]
    balanced = reconcile("--json")
    assert (balanced.exit_code, json.loads(balanced.stdout)["totals"]["ggr"]) == (0, 15 - payout)
    assert ",(all),0,5000,0,0,1,15," in reconcile("--csv").stdout
    ok(ada.bet())
    plant.overpaid_cash_out(world.casino, "ada", 100)
    broken = reconcile()
    assert (broken.exit_code, broken.stdout.startswith("1 open break, as of")) == (1, True)
    assert "payout_differs 100, player ada, hand 2" in broken.stdout


def test_it_says_when_balances_were_compared_and_who_acknowledged_a_break(world, reconcile):
    world.open()
    plant.edited_snapshot(world.casino, "ada", 900)
    [found] = json.loads(reconcile("--json").stdout)["breaks"]
    ok(world.ops.post(f"/v1/reports/breaks/{found['id']}/close", reason="Looking"))
    said = reconcile().stdout
    assert "Balances were last compared at" in said
    assert "where the log gives 5000 gold. Acknowledged by staff:ops: Looking" in said


def test_it_takes_yesterday_and_today_for_dates(world, reconcile):
    days = {str(datetime.now(UTC).date() - timedelta(1))}
    found = json.loads(reconcile("--from", "yesterday", "--to", "Yesterday", "--json").stdout)
    days.add(str(datetime.now(UTC).date() - timedelta(1)))  # midnight may have passed
    assert found["from"] == found["to"] in days
    found = json.loads(reconcile("--from", "yesterday", "--to", "today", "--json").stdout)
    assert date.fromisoformat(found["to"]) - date.fromisoformat(found["from"]) == timedelta(1)


def test_it_finds_an_event_that_was_changed_after_it_was_counted(world, reconcile):
    shard = world.seat().shard
    world.run_workers()
    world.overwrite(shard, [raw.replace(b":5000,", b":9000,") for raw in world.lines(shard)])
    result = reconcile()
    assert (result.exit_code, "verification_failed" in result.stdout) == (1, True)


def test_it_shows_luck_alarms_which_are_no_break(world, reconcile):
    pick_sevens(world.seat("eve"), 14)
    result = reconcile()
    assert result.exit_code == 0
    assert "Luck alarm sets, table ruby, player eve: In 13 hands 13 sets" in result.stdout


@pytest.mark.parametrize(
    ("amount", "status", "says"),
    [
        ("5 000", 0, "Matched 1 of 1"),
        ("5001", 1, "amount_differs 1, reference 'first-ada', row 2"),
        ("lots", 2, "Row 2: the amount 'lots' is not a number."),
    ],
)
def test_it_matches_a_statement(world, reconcile, tmp_path, amount, status, says):
    world.open()
    (file := tmp_path / "acme.csv").write_text(
        f"Date;Txn;Amount\n{world.clock.now};first-ada;{amount}"
    )
    result = reconcile("--statement", file, "--column", "reference:Txn")
    assert (result.exit_code, says in result.output) == (status, True), result.output


def test_it_matches_a_wallets_statement(world, reconcile, tmp_path):
    (file := tmp_path / "wallet.csv").write_text(
        f"date,id,type,amount\n{world.clock.now},A1,bet,15"
    )
    result = reconcile("--wallet-statement", file)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (
        1,
        "missing_in_log 15, reference 'A1', row 2: The log has no such debit within a day of the"
        " period.",
    )
    assert reconcile("--wallet-statement", file, "--word", "internal:bet").exit_code == 0


def test_a_statement_s_verdict_does_not_pass_for_the_count_of_open_breaks(
    world, reconcile, tmp_path
):
    world.open()
    (file := tmp_path / "acme.csv").write_text(
        f"date,reference,amount\n{world.clock.now},first-ada,1"
    )
    assert reconcile("--statement", file).stdout.startswith("1 mismatch, as of")
    mistyped = reconcile("--statement", file, "--provider", "acne")
    assert (mistyped.exit_code, mistyped.stdout.startswith("Nothing was compared, ")) == (1, True)
