from fractions import Fraction

import pytest
from msgspec.structs import replace

from service.domain.events.records import ReaderTooOld
from service.domain.game.tables import BestReturn
from service.domain.house.decide import ApplyTables
from service.domain.odds.alarms import AlarmKind
from service.projections.lag import lag_of
from service.store.refusals import IndexIncomplete
from tests.contract.store.stores import read_models
from tests.domain.odds.bots import CLIENT_SEED, dodger, pick_sevens, seed_for_row_2
from tests.plant import run_sql
from tests.world import ok, refusal

LUCK = "/v1/reports/luck"


def change_ruby(world, **terms):
    ruby = replace(world.casino.house.current().table("ruby"), **terms)
    world.casino.house.execute(ApplyTables((ruby,)), "system:test")


def report(world, **query):
    world.casino.runner.catch_up(["verifier"])
    return ok(world.auditor.get(LUCK, **query))


def alarms(world, **query):
    return [(alarm["kind"], alarm["player"]) for alarm in report(world, **query)["alarms"]]


def test_the_odds_are_exact_and_sum_to_one(world):
    ada = world.seat()
    ok(ada.bet(client_seed=seed_for_row_2(ada, (0, 5))))
    # Of 72 unseen cards 9 are 5s and 3 are Heroes. A 5 burns in the middle and on the right.
    rows, no_hero, unburned = 72 * 71 * 70, 69 * 68 * 67, 60 * 59 * 67
    one_burned_and_mended = 2 * 9 * 60 * 59 * 66
    spends_gate = Fraction(one_burned_and_mended + (no_hero - unburned) * 3, rows * 69)
    stands = 1 - Fraction(no_hero - unburned, rows)
    chances = {"stands": stands, "spends_gate": spends_gate, "falls": 1 - stands - spends_gate}
    assert ok(ada.get("/hands/1/odds")) == {
        "row": 3,
        **{fate: float(chance) for fate, chance in chances.items()},
        "exact": {fate: str(chance) for fate, chance in chances.items()},
    }


def test_only_an_open_hand_has_odds(world):
    ada = world.seat()
    assert refusal(ada.get("/hands/1/odds")) == (404, "hand_not_found")
    ada.play()
    ok(ada.bet())
    ended = ada.get("/hands/1/odds")
    assert refusal(ended) == (409, "hand_ended")
    assert ended.json["player"]["hand"]["number"] == 2


def test_a_table_can_switch_its_odds_off(world):
    ada = world.seat()
    ok(ada.bet())
    change_ruby(world, show_odds=False)
    assert refusal(ada.get("/hands/1/odds")) == (403, "odds_not_shown")


def test_the_workers_sum_each_tables_return_by_day_across_shards(world):
    accounts = [world.seat(player) for player in ("ada", "bob", "eve")]
    assert len({account.shard for account in accounts}) > 1
    yesterday = [account.play(30)["payout"] for account in accounts]
    ok(accounts[0].bet())
    world.run_workers()
    world.clock.advance(hours=13)
    accounts[0].renew_token()
    today = ok(accounts[0].cash_out())["hand"]["payout"]
    world.run_workers()

    ruby, *others = ok(world.ops.get(LUCK))["tables"]
    sums = [(each["hands"], each["stakes"], each["payouts"]) for each in ruby["days"]]
    assert sums == [(0, 0, 0)] * 5 + [(3, 90, sum(yesterday)), (1, 15, today)]
    assert ruby["days"][-1]["day"] == "2026-03-05"
    assert ruby["all_time"]["actual_return"] == (sum(yesterday) + today) / 105
    assert ruby["ceiling"] < 1 < ruby["all_time"]["limit"]
    assert [table["all_time"]["limit"] for table in others] == [None] * 4


def test_a_player_who_cashes_out_before_every_fall_is_flagged(world):
    eve, ruby = world.seat("eve"), world.casino.house.current().table("ruby").terms
    for number in range(1, 101):
        eve.play(stop_at=dodger(ruby, eve.server_seed(), number)[-1].row, client_seed=CLIENT_SEED)
        if number % 10 == 0 and ("falls", "eve") in alarms(world):
            break
    assert ("falls", "eve") in alarms(world)


def test_an_alarm_shows_once_in_the_reports_and_metrics_for_a_week(world):
    pick_sevens(world.seat("eve"), 28)
    seen = report(world)
    assert seen["alarm_counts"] == dict.fromkeys(AlarmKind, 0) | {"cards": 1, "sets": 1}
    assert seen["alarms"][0] == {
        "kind": "sets",
        "player": "eve",
        "table": "ruby",
        "hand": 28,
        "day": None,
        "at": world.clock.now,
        "detail": "In 27 hands 27 sets were dealt; fair cards average 3.2.",
    }
    assert ok(world.ops.get("/v1/reports/reconciliation"))["luck_alarms"] == seen["alarms"]
    assert 'fortunes_tower_luck_alarms{kind="sets"} 1.0' in world.ops.get("/metrics").text
    world.clock.advance(days=7)
    assert alarms(world) == []
    assert report(world, to="2026-03-10")["alarms"] == seen["alarms"]


def test_a_table_that_pays_above_its_limit_is_flagged_though_no_player_is(world):
    for number in range(10):
        pick_sevens(world.seat(f"accomplice-{number}"), 7)
    seen = report(world)["alarms"]
    assert {(alarm["kind"], alarm["table"], alarm["day"]) for alarm in seen} == {
        ("table_return", "ruby", None),
        ("table_return", "ruby", "2026-03-04"),
    }
    change_ruby(world, best_return=None, allow_player_edge=True)
    assert alarms(world) == []
    change_ruby(world, best_return=BestReturn(1.9, 2, ""))
    assert alarms(world) == []


def test_reading_a_hand_at_a_time_gives_the_same_as_reading_all_at_once(world):
    ada = world.seat()
    for _ in range(5):
        ok(ada.bet(client_seed=ada.lucky_seed()))
        for move in (ada.deal, ada.deal, ada.cash_out):
            report(world)
            ok(move())
    stepwise = report(world), read_models(world.casino)
    world.casino.database.write(world.casino.runner.starting_over(range(4)))
    assert (report(world), read_models(world.casino)) == stepwise


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"type":"RowDealt"', b'"type":"RowDe'),
        (b'"type":"BetPlaced"', b'"type":0'),
        (b'"dealt":[7,7]', b'"dealt":[7,-1]'),
        (b'"dealt":[7,7]', b'"dealt":[7]'),
        (b'"dealt":[7,7]', b'"dealt":[7,7,1,2,3]'),
        (b'10,"heroes":4,"par":15,"stake"', b'1,"heroes":4,"par":15,"stake"'),
        (b'"stake":15', b'"stake":1' + b"0" * 400),
        (b'"outcome":"cashed_out","payout":28', b'"outcome":"cashed_out","payout":1' + b"0" * 400),
    ],
    ids=lambda text: text[:20].decode(),
)
def test_a_damaged_hand_is_left_out_and_the_next_is_counted(world, old, new):
    ada = world.seat()
    pick_sevens(ada, 2)
    damaged = b"\n".join(world.lines(ada.shard)).replace(old, new, 1)
    world.overwrite(ada.shard, damaged.split(b"\n"))
    assert report(world)["tables"][0]["all_time"]["hands"] == 1
    assert lag_of(world.casino.log, "verifier", world.casino.clock()).events == 0


def test_an_event_of_a_later_version_is_not_skipped(world):
    ada = world.seat()
    world.overwrite(
        ada.shard, [raw.replace(b"Deposited", b"Gifted") for raw in world.lines(ada.shard)]
    )
    with pytest.raises(ReaderTooOld):
        report(world)
    statement = world.ops.open(
        "POST", "/v1/reports/statements?to=2026-03-04", data="date,ref,amount"
    )
    assert refusal(statement) == (503, "reader_too_old")


def test_a_state_that_cannot_be_read_asks_for_a_rebuild(world):
    ada = world.seat()
    report(world)
    run_sql(world.casino, "UPDATE verifier_states SET state = :damage", damage=b"[")
    ada.play()
    with pytest.raises(IndexIncomplete, match="Run `rebuild`"):
        report(world)


@pytest.mark.parametrize(("day", "status"), [("0001-01-01", 200), ("9999-12-31", 200), ("x", 422)])
def test_any_date_gets_an_answer(world, day, status):
    assert world.ops.get(LUCK, to=day).status_code == status
