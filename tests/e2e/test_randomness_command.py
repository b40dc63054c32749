import json
import random

import pytest
from click.testing import CliRunner
from msgspec.structs import astuple

from ops.cli import main
from service.domain.events.player import HandSettled, RowDealt
from service.domain.events.records import seal
from service.domain.game.shuffle import shuffle
from service.domain.game.tower import Outcome, Rules, Terms, build
from service.log.envelope import Head, Origin
from tests.domain.given import bet_on
from tests.domain.odds.bots import STRATEGIES, play, server_seed
from tests.stack import run_command

TERMS = Terms(Rules.CLASSIC, 8)
AT = "2026-03-04T12:00:00.000Z"


def run(*options):
    return CliRunner().invoke(main, ["randomness", "--decks", "10000", *map(str, options)])


def outline(output):
    return [
        (sample["source"], sample["towers"], all(check["passed"] for check in sample["checks"]))
        for sample in json.loads(output)["samples"]
    ]


def export(folder, tamper=lambda cards: cards):
    """A player who stops at high rows, so that the cards on record are far from uniform."""
    events = []
    for number in range(1, 1501):
        seed = server_seed("ada", number)
        tower = build(TERMS, 15, tamper(shuffle(TERMS, seed, "ada", number)))
        rows = play(TERMS, tower, STRATEGIES["until the stake is back"])
        events += [
            bet_on(TERMS, number, "ada", table="diamond", house_seq=1),
            *(RowDealt(*astuple(row), number) for row in rows),
            HandSettled(number, Outcome.CASHED_OUT, rows[-1].payout, seed),
        ]
    entries = seal("player:ada", Head(), AT, Origin("player:ada", "test"), events)
    (folder / "shard-0000.jsonl").write_bytes(b"\r\n".join(entry.raw for entry in entries))
    return folder


@pytest.fixture(autouse=True)
def away_from_any_store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_shuffle_and_honest_hands_pass(tmp_path):
    result = run("--export", export(tmp_path), "--json")
    assert outline(result.stdout) == [("shuffle", 10_000, True), ("hands", 1500, True)]
    assert result.exit_code == 0


def test_a_house_that_often_deals_its_lowest_card_first_fails(tmp_path):
    chance = random.Random(1)

    def low_card_first(cards):
        gate, *rest = cards
        if chance.random() < 0.1:
            rest.insert(0, rest.pop(rest.index(min(rest))))
        return (gate, *rest)

    result = run("--export", export(tmp_path, low_card_first), "--json")
    assert outline(result.stdout) == [("shuffle", 10_000, True), ("hands", 1500, False)]
    assert result.exit_code == 1


def test_a_biased_shuffle_fails():
    result = run("--biased", "--decks", 40_000)
    assert (result.exit_code, "FAILED" in result.stdout) == (1, True)
    assert "No hands were tested" in result.stderr


def test_the_hands_of_a_running_store_are_found(stack):
    done = run_command("randomness", "--decks", 10_000, "--data-dir", stack.data_dir, "--json")
    assert sum(towers for source, towers, _ in outline(done.stdout) if source == "hands") > 300


@pytest.mark.parametrize("option", ["--data-dir", "--export"])
def test_a_named_source_that_holds_nothing_is_an_error(tmp_path, option):
    assert run(option, tmp_path).exit_code == 2
