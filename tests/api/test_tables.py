"""The list of tables, and the replay of any tower."""

import pytest
from msgspec.structs import replace

from service.domain.house.decide import Enact, configured
from tests.api.lists import all_pages
from tests.notation import read_cards
from tests.world import ok, refusal

SEEDS = {"server_seed": "0123456789abcdef" * 4, "client_seed": "lucky", "nonce": 1}


def test_the_five_tables_ship(world):
    shown = (
        "id",
        "rules",
        "copies",
        "heroes",
        "min_stake",
        "max_stake",
        "min_buy_in",
        "max_buy_in",
    )
    tables = all_pages(world.anyone, "/v1/tables", limit=2)
    assert [tuple(table[name] for name in shown) for table in tables] == [
        ("ruby", "classic", 10, 4, 15, 1500, 100, 2000),
        ("emerald", "classic", 9, 4, 15, 1500, 100, 2000),
        ("diamond", "classic", 8, 4, 15, 1500, 100, 2000),
        ("diamond-high", "classic", 8, 4, 100, 2000, 100, 2000),
        ("tavern", "tavern", 8, 4, 15, 1500, 100, 2000),
    ]


def ruby(world, **query):
    return ok(world.anyone.get("/v1/tables", **query))["items"][0]


def test_the_return_allows_for_rounding_at_the_player_s_stake(world):
    changed = ok(world.ops.post("/v1/tables/ruby/limits", min_stake=10, reason="smaller"))["table"]
    assert changed == ruby(world)
    lows = [ruby(world, stake=stake)["best_return"]["low"] for stake in (10, 20, 30)]
    assert lows == [0.9266, 0.9599, 0.9933]
    assert changed["best_return"] == changed["unrounded_return"] | {"low": 0.9266}


@pytest.mark.parametrize(("stake", "status"), [(1, 422), (5, 422), (8, 422), (9, 200), (10, 200)])
def test_rounding_may_take_a_tenth_of_the_least_stake_at_most(world, stake, status):
    answer = world.ops.post("/v1/tables/ruby/limits", min_stake=stake, reason="smaller")
    assert answer.status_code == status


def test_a_table_from_before_the_rounding_rule_stops_offering_the_stakes_that_break_it(world):
    old = replace(world.casino.house.current().table("ruby"), min_stake=5)
    world.casino.house.execute(Enact((configured(old, "smaller"),)), "ops:ops")
    ada = world.seat()
    assert (ruby(world)["min_stake"], refusal(ada.bet(5))) == (10, (422, "invalid_stake"))
    assert [ada.play(stake)["stake"] for stake in (10, 15)] == [10, 15]


def test_a_replay_takes_a_table_or_its_terms_and_a_pasted_seed(world):
    tower = ok(world.anyone.post("/v1/replay", table="ruby", **SEEDS))
    pasted = SEEDS | {"server_seed": f" {SEEDS['server_seed'].upper()}\n"}
    assert ok(world.anyone.post("/v1/replay", rules="classic", copies=10, **pasted)) == tower
    assert (tower["gate"], tower["rows"][1]["dealt"]) == (0, [5, 1, 7])
    assert tower["commitment"].startswith("a8ae6e6e")


def test_a_replay_scores_given_cards(world):
    asked = {"rules": "tavern", "copies": 8, "stake": 30, "cards": read_cards("1/12/444")}
    tower = ok(world.anyone.post("/v1/replay", **asked))
    assert [row["payout"] for row in tower["rows"]] == [6, 72]
    assert (tower["commitment"], tower["gate"], tower["outcome"]) == (None, 1, None)


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        (SEEDS, "invalid_value"),
        (SEEDS | {"table": "ruby", "copies": 8}, "invalid_value"),
        (SEEDS | {"rules": "classic", "copies": 4}, "invalid_value"),
        (SEEDS | {"table": "ruby", "cards": [1, 2, 3]}, "invalid_value"),
        (SEEDS | {"table": "pearl"}, "table_not_found"),
        ({"table": "ruby", "nonce": 1}, "invalid_value"),
        ({"table": "ruby", "cards": [1, 2, 3, 4]}, "invalid_value"),
        ({"table": "ruby", "cards": [0, 0, 0, 0, 0, 1]}, "impossible_cards"),
    ],
)
def test_a_replay_needs_one_game_and_one_hand(world, asked, code):
    assert refusal(world.anyone.post("/v1/replay", **asked))[1] == code
