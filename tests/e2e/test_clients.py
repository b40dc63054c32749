import json
from copy import deepcopy

import pytest
from click.testing import CliRunner

from ops.cli import main
from ops.client.seat import Seat
from tests.stack import run_command

SEEDS = ["--server-seed", "0123456789abcdef" * 4, "--client-seed", "lucky", "--nonce", 1]


def run_here(*args):
    return CliRunner().invoke(main, list(map(str, args)))


def test_play_checks_a_hand_keeps_its_receipts_and_resumes_the_guest(stack, tmp_path):
    home = {"XDG_DATA_HOME": tmp_path, "HOME": tmp_path}
    first = run_command("play", "--url", stack.url, stdin="RUBY\n\n16\n15\n", **home)
    assert "A stake at ruby is a multiple of 15" in first.stdout
    assert "will wait for you" in first.stdout
    second = run_command("play", "--url", stack.url, stdin="c\n0\n", **home)
    assert (second.returncode, "Verified: the seed matches" in second.stdout) == (0, True)
    receipts = next(tmp_path.rglob("receipts.jsonl")).read_text().splitlines()
    assert [json.loads(receipt)["seq"] for receipt in receipts] == [3, 4, 6, 6, 9, 10]


@pytest.mark.parametrize(
    ("forge", "complaint"),
    [
        (lambda hand: hand["fairness"].update(server_seed="0" * 64), "commitment"),
        (lambda hand: hand["rows"][0].update(dealt=[8, 8]), "rows"),
        (lambda hand: hand.update(payout=hand["payout"] - 1), "paid"),
    ],
)
def test_a_client_objects_to_a_forged_hand(stack, forge, complaint):
    guest = stack.client().post("/v1/guests")
    seat = Seat(stack.client(guest["token"]), guest["player"]["id"])
    seat.command("/buy-ins", table="ruby", amount=100)
    hand = seat.cash_out(seat.bet(15))
    forge(forged := deepcopy(hand))
    assert seat.objection(hand) is None
    assert complaint in seat.objection(forged)


@pytest.mark.parametrize("target", [(), ("--cash-out-at", 5, "--cash-out-payout", 20)])
def test_the_bots_books_equal_the_servers(stack, target):
    where = ["--url", stack.url, "--data-dir", stack.data_dir]
    books = json.loads(run_command("bots", *where, *target, "--hands", 4, "--json").stdout)
    auditor = stack.client("auditor")
    hands = [hand for bot in books["players"] for hand in auditor.items(f"/v1/players/{bot}/hands")]
    assert (books["hands"], books["objections"]) == (len(hands), []) == (20, [])
    assert books["payouts"] == sum(hand["payout"] for hand in hands)


def test_replay_draws_a_tower_offline():
    drawn = run_command("replay", *SEEDS, "--table", "ruby").stdout
    assert "[4] [4]" in drawn and "[5] [1] [7]" in drawn
    staked = run_here("replay", *SEEDS, "--table", "ruby", "--stake", "150").stdout
    assert ("minor units" in drawn, "minor units" in staked) == (False, True)
    tower = json.loads(run_here("replay", *SEEDS, "--table", "ruby", "--json").stdout)
    assert [row["points"] for row in tower["rows"][:2]] == [16, 26]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["replay", *SEEDS, "--table", "pearl"], "The shipped tables are ruby"),
        (["replay", *SEEDS], "Give a table, or rules and copies"),
        (["bots", "--data-dir", "nowhere"], "There is no store in"),
    ],
)
def test_a_command_that_cannot_run_says_why_and_exits_2(command, message):
    result = run_here(*command)
    assert (result.exit_code, message in result.stderr) == (2, True)
