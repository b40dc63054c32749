"""A house that holds every key extends its log with a lie, and signs it."""

import re
from typing import get_args

import pytest
from msgspec.structs import asdict, replace

from ops.audit.verification import examine_export
from ops.report.page import render_report
from service.domain.audit.rules.timing import Clocks
from service.domain.events import house as house_events
from service.domain.events import player as events
from service.domain.events.records import decode
from service.domain.game.shuffle import commitment_to
from service.domain.house.decide import configured
from service.domain.house.keyring import log_signer, rotation_text
from service.domain.player import commands
from service.domain.player.play import deal_row
from service.integrity.verify.file_check import Method
from service.integrity.verify.house_lines import house_lines, piece_together
from tests.keyholder import (
    IDLE,
    KEYS,
    OPERATOR,
    OPS,
    RESTORE,
    RETIRE,
    START,
    KeyHolder,
    created_with,
)

PAUSED, RESUMED = house_events.Paused(None, "why"), house_events.Resumed(None, "why")
ADJUSTED, DEPOSITED = events.Adjusted(500, "a", "why"), events.Deposited(5, "d", None)
CLOSE_DAY = "system:close-day"


@pytest.fixture
def house():
    house = KeyHolder()
    house.seat("ada", "cy", "dee")
    return house


def faults(house, folder):
    return [(fault.kind, fault.player) for fault in house.verify(folder).faults]


@pytest.mark.parametrize(
    ("event", "actor"),
    [
        (ADJUSTED, "staff:nobody"),
        (ADJUSTED, "player:cy"),
        (ADJUSTED, OPERATOR),
        (ADJUSTED, "staff:auditor"),
        (ADJUSTED, "ops"),
        (ADJUSTED, KEYS),
        (DEPOSITED, "player:cy"),
        (replace(DEPOSITED, provider="demo"), "player:cy"),
        (DEPOSITED, "system:demo"),
        (DEPOSITED, OPS),
        (events.Withdrawn(5, "w", None), "player:cy"),
        (events.LeftTable("ruby", 2000), "player:dee"),
        (events.LeftTable("ruby", 2000), IDLE),
        (events.LimitSet("loss", "day", 5, START, None), OPS),
        (events.Suspended("why"), OPERATOR),
        (events.TokensRevoked(None), "player:cy"),
    ],
)
def test_a_players_event_by_an_actor_without_the_right(house, tmp_path, event, actor):
    house.record("cy", event, actor=actor)
    assert faults(house, tmp_path) == [("wrong_actor", "cy")]


@pytest.mark.parametrize(
    ("event", "actor"),
    [
        (PAUSED, OPERATOR),
        (PAUSED, "house"),
        (PAUSED, "player:ada"),
        (house_events.StaffKeyIssued("mole", "ops", "0"), OPS),
        (house_events.StaffKeyIssued("mole", "ops", "0"), "system:init"),
        (house_events.SeedKeyAdded("new"), RESTORE),
    ],
)
def test_a_house_event_by_an_actor_without_the_right(house, tmp_path, event, actor):
    house.enact(event, actor=actor)
    assert faults(house, tmp_path) == [("wrong_actor", None)]


def test_only_a_demo_lets_players_open_and_fill_their_own_accounts(tmp_path):
    for demo, expected in ((True, []), (False, [("wrong_actor", "cy")] * 2)):
        house = KeyHolder(demo=demo)
        house.do("cy", commands.OpenAccount())
        house.do("cy", events.Deposited(5000, "refill", "demo"))
        assert faults(house, tmp_path) == expected


def bet_under_a_retired_key(house):
    stale = house.house
    house.retire()
    yield
    house.bet("cy", house=stale)


def bet_in_a_pause(house):
    stale = house.house
    house.enact(PAUSED)
    yield
    house.bet("cy", house=stale)


def buy_in_in_a_pause(house):
    stale = house.house
    house.do("cy", commands.Leave())
    house.enact(PAUSED)
    yield
    house.do("cy", commands.BuyIn("ruby", 100), house=stale)


def bet_by_a_later_resumption(house):
    house.enact(PAUSED)
    then = house.now
    yield
    house.enact(RESUMED)
    house.now = then
    house.bet("cy")


def backdate_a_bet_to_before_a_pause(house):
    stale, then = house.house, house.now
    house.enact(PAUSED)
    yield
    house.do("dee", commands.Leave())
    house.now = then
    house.bet("cy", house=stale)


def play_on_under_a_retired_key(house):
    house.bet("cy")
    stale = house.house
    house.retire()
    yield
    house.do("cy", commands.CashOut(1, 2), house=stale)


def void_before_the_retirement(house):
    house.bet("cy")
    then = house.now
    yield
    house.retire()
    house.record("cy", *house.decided("cy", commands.ReplaceRetiredSeed()), actor=RETIRE, at=then)


def commit_under_a_replaced_key(house):
    house.bet("cy")
    stale = house.house
    house.enact(house.new_seed_key(), actor=KEYS)
    yield
    house.do("cy", commands.CashOut(1, 2), house=stale)


def act_with_a_revoked_key(house):
    house.enact(house_events.StaffKeyRevoked("ops", "left"), actor=KEYS)
    yield
    house.record("cy", ADJUSTED, actor=OPS)


def act_with_a_key_issued_later(house):
    house.record("cy", ADJUSTED, actor="staff:later")
    yield
    house.enact(house_events.StaffKeyIssued("later", "ops", "0"), actor=KEYS)


def withdraw_while_a_restore_holds_withdrawals(house):
    house.restore()
    yield
    house.record("cy", events.Withdrawn(5, "w", None), actor=OPERATOR)


def backdate_to_before_a_restore(house):
    stale, then = house.house, house.now
    yield
    house.restore()
    house.now = then
    house.do("cy", events.Deposited(5, "d", None), OPERATOR, stale)


@pytest.mark.parametrize(
    "lie",
    [
        bet_under_a_retired_key,
        bet_in_a_pause,
        buy_in_in_a_pause,
        bet_by_a_later_resumption,
        backdate_a_bet_to_before_a_pause,
        play_on_under_a_retired_key,
        void_before_the_retirement,
        commit_under_a_replaced_key,
        act_with_a_revoked_key,
        act_with_a_key_issued_later,
        withdraw_while_a_restore_holds_withdrawals,
        backdate_to_before_a_restore,
    ],
)
@pytest.mark.parametrize("seconds", [60, 61, 30 * 24 * 3600])
def test_times_may_disagree_by_the_allowance_and_no_more(house, tmp_path, lie, seconds):
    """Each lie waits at its `yield`."""
    for _ in lie(house):
        house.wait(seconds=seconds)
    report = house.verify(tmp_path)
    found = {(fault.kind, fault.player) for fault in report.faults}
    assert found == ({("wrong_time", "cy")} if seconds > 60 else set())
    assert report.is_restorable
    assert house.verify(tmp_path, allowance=seconds).ok


def test_a_wrong_time_hides_no_fault_that_would_stop_a_restore(house, tmp_path):
    stale = house.house
    house.enact(PAUSED)
    house.wait(days=30)
    house.do("cy", commands.Bet(15, "x", house.players["cy"].seed.commitment), OPS, stale)
    assert faults(house, tmp_path) == [("wrong_actor", "cy")]


def void_with_row(house, **changes):
    bet = commands.Bet(15, "x", house.players["cy"].seed.commitment)
    placed, row = house.decided("cy", bet)
    house.record("cy", placed, replace(row, **changes))
    house.retire(lost=True)
    house.void("cy")


SEVENS = {"dealt": (7, 7), "cards": (7, 7), "offer": 14, "multiplier": 2, "points": 28}


@pytest.mark.parametrize(
    ("changes", "kind"),
    [
        (SEVENS | {"payout": 28}, None),
        (SEVENS | {"payout": 1_000_000}, "wrong_payout"),
        (SEVENS | {"multiplier": 8}, "wrong_payout"),
        (SEVENS | {"dealt": (1, 2)}, "wrong_card"),
        ({"dealt": (9, 9), "cards": (9, 9)}, "wrong_card"),
        ({"dealt": (7, 7, 7), "cards": (7, 7, 7)}, "wrong_card"),
        ({"gate_at": 0}, "wrong_payout"),
    ],
)
def test_a_void_under_a_lost_key_must_have_rows_that_some_seed_gives(
    house, tmp_path, changes, kind
):
    void_with_row(house, **changes)
    assert faults(house, tmp_path) == ([(kind, "cy")] if kind else [])


def test_an_open_hand_must_have_such_rows_too(house, tmp_path):
    placed, row = house.decided("cy", commands.Bet(15, "x", house.players["cy"].seed.commitment))
    house.record("cy", placed, replace(row, payout=1_000_000))
    assert faults(house, tmp_path) == [("wrong_payout", "cy")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"amount":5', b'"amount":5000,"amount":5'),
        (b'"amount":5', b'"\\u0061mount" : 5000,"amount":5'),
        (b'"actor"', b'"actor":"staff:ops","actor"'),
        (b'"v":1', b'"v":1,"v":1'),
    ],
)
def test_a_json_key_twice(house, tmp_path, old, new):
    house.record("cy", DEPOSITED, actor=OPERATOR)
    house.shards[3][-1] = house.shards[3][-1].replace(old, new)
    assert faults(house, tmp_path) == [("duplicate_key", "cy")]


def test_a_json_key_twice_in_the_room_that_a_default_leaves(house, tmp_path):
    house.enact(configured(replace(house.house.table("ruby"), max_stake=150)))
    honest = house.shards[0][-1]
    forged = honest.replace(b'"show_odds":true', b'"par"     :   15')
    house.shards[0][-1] = forged
    assert (len(forged), decode(forged)) == (len(honest), decode(honest))
    assert faults(house, tmp_path) == [("duplicate_key", None)]


def test_no_players_event_has_a_default_that_leaves_such_room():
    kinds = get_args(events.PlayerEvent)
    assert all(k.__struct_config__.omit_defaults or not k.__struct_defaults__ for k in kinds)


def test_another_spelling_of_the_same_json_is_no_fault(house, tmp_path):
    house.record("cy", DEPOSITED, actor=OPERATOR)
    house.shards[3][-1] = house.shards[3][-1].replace(b'":', b'": ')
    assert faults(house, tmp_path) == []


def change_last(house, pattern, new):
    house.shards[3][-1] = re.sub(pattern, new, house.shards[3][-1])


def finish_under_another_name(house):
    house.play("cy")
    change_last(house, rb'"actor":"[^"]*"', b'"actor":"staff:operator"')


def finish_at_another_time(house):
    house.play("cy")
    change_last(house, rb"12:00:00", b"12:00:01")


def date_on_no_day(house):
    house.record("cy", events.TokensRevoked(None), actor=OPERATOR)
    change_last(house, rb"03-04T", b"03-32T")


def drop_the_client_seed(house):
    house.do("cy", commands.Bet(15, "", house.players["cy"].seed.commitment))


def reuse_a_seed_under_another_commitment(house):
    seed, key = "abc\0", house.house.seed_keys[-1]
    house.record(
        "eve",
        events.AccountOpened(),
        events.SeedCommitted(1, commitment_to(seed), key, "s"),
        actor=OPERATOR,
    )
    house.record("eve", events.Deposited(100, "d", None), actor=OPERATOR)
    house.do("eve", commands.BuyIn("ruby", 100))
    terms, seq = asdict(house.house.table("ruby").terms), house.house.head.seq
    bet = events.BetPlaced(hand=1, table="ruby", **terms, stake=15, client_seed="x", house_seq=seq)
    house.record("eve", bet, row := deal_row(bet, (), seed))
    settled = events.HandSettled(1, "cashed_out", row.payout, seed)
    house.record("eve", events.CashedOut(1, 2), settled, house.dealer().commit(2))


def bring_back_a_log_key(house):
    store, first = house.house.store, house.signer
    second = log_signer(store, bytes(32))
    for old, new in ((first, second), (second, first)):
        note = old.sign(rotation_text(store, str(new.key)))
        house.enact(house_events.LogKeyRotated(str(new.key), note), actor=KEYS)


def restore_and_keep_the_seed_key(house):
    sizes = tuple(map(len, house.shards))
    house.enact(house_events.LogRestored(2, sizes, (), "why"), actor=RESTORE)


def close_day(house, day="2026-03-04", **changes):
    totals = {"deposits": 3 * 10**6} | changes
    house.enact(house_events.DayClosed(day, totals, tuple(map(len, house.shards))), actor=CLOSE_DAY)


def hide_winnings_from_the_days_totals(house):
    house.play("cy")
    house.wait(days=1)
    close_day(house, hands=1, stakes=15, payouts=15 + 10**4)


LIES = {
    finish_under_another_name: "wrong_actor",
    finish_at_another_time: "illegal_event",
    date_on_no_day: "illegal_event",
    drop_the_client_seed: "illegal_event",
    reuse_a_seed_under_another_commitment: "wrong_seed",
    bring_back_a_log_key: "illegal_event",
    restore_and_keep_the_seed_key: "illegal_event",
    hide_winnings_from_the_days_totals: "wrong_totals",
    close_day: "wrong_time",
}
LIES = {lie.__name__: (lie, kind) for lie, kind in LIES.items()} | {
    "an exclusion that ends at once": (
        lambda house: house.record("cy", events.SelfExcluded(START, None)),
        "illegal_event",
    ),
    "a reinstatement with no suspension": (
        lambda house: house.record("cy", events.Reinstated("why"), actor=OPS),
        "illegal_event",
    ),
    "a look-alike account": (
        lambda house: house.do("\N{CYRILLIC SMALL LETTER A}da", commands.OpenAccount(), OPERATOR),
        "illegal_event",
    ),
    "one staff key under two names": (
        lambda house: house.enact(replace(house.house.staff_names["ops"], name="b"), actor=KEYS),
        "illegal_event",
    ),
    "a deck too small to play": (
        lambda house: house.enact(configured(replace(house.house.table("ruby"), id="b", copies=1))),
        "illegal_event",
    ),
    "a day that is none": (lambda house: close_day(house, day="20260301"), "illegal_event"),
}


@pytest.mark.parametrize("name", LIES)
def test_a_lie_in_a_field(house, tmp_path, name):
    lie, kind = LIES[name]
    lie(house)
    assert faults(house, tmp_path)[0][0] == kind


def test_a_day_closed_with_its_true_totals_passes_and_takes_no_later_event(house, tmp_path):
    house.wait(days=1)
    close_day(house)
    assert faults(house, tmp_path) == []
    house.now = START
    house.record("cy", DEPOSITED, actor=OPERATOR)
    assert faults(house, tmp_path) == [("wrong_time", "cy")]


@pytest.mark.parametrize("played", [False, True])
def test_a_day_left_out_of_the_closed_days_hides_no_takings(house, tmp_path, played):
    house.wait(days=1)
    close_day(house)
    if played:
        house.play("cy")
    house.wait(days=2)
    close_day(house, "2026-03-06", deposits=0)
    assert faults(house, tmp_path) == [("wrong_totals", None)] * played


def test_a_later_closing_does_not_take_back_the_size_that_an_earlier_one_recorded(house, tmp_path):
    house.wait(days=1)
    house.record("cy", events.Suspended("why"), actor=OPS)
    close_day(house)
    house.shards[3].pop()
    house.wait(days=1)
    close_day(house, "2026-03-05", deposits=0)
    assert faults(house, tmp_path) == [("log_cut", None)]


def test_a_store_that_names_another_log_key_than_the_one_that_signs_it(tmp_path):
    assert faults(created_with(), tmp_path) == []
    house = created_with(log_key=KeyHolder(seed=1).credentials["log_key"])
    assert faults(house, tmp_path) == [("bad_signature", None)]


@pytest.mark.parametrize("decimals", [-1, 9, 10**7])
def test_decimals_that_no_store_has_are_a_fault_and_shift_no_amount(tmp_path, decimals):
    house = created_with(currency="EUR", decimals=decimals)
    assert faults(house, tmp_path) == [("illegal_event", None)]
    assert piece_together(house_lines(tmp_path)).latest.money.words(15) == "15 EUR"


def test_the_report_says_that_a_demos_own_job_is_held_to_no_time(tmp_path):
    house = KeyHolder(demo=True)
    house.seat("cy")
    stale = house.house
    house.enact(PAUSED)
    house.wait(days=30)
    house.do("cy", commands.Bet(15, "x", house.players["cy"].seed.commitment), "system:demo", stale)
    report = house.verify(tmp_path)
    unvouched = {each.kind: each.count for each in report.unvouched}
    assert (report.ok, unvouched) == (True, {"open_hands": 1, "demo_commands": 1})


def test_an_id_sent_to_the_wallet_twice(tmp_path):
    house = KeyHolder()
    house.open_seamless("cy", "dee")
    first = house.request("cy")
    bet = commands.Bet(15, "x", house.players["dee"].seed.commitment, "ruby")
    house.record("dee", replace(*house.decided("dee", bet), debit=first.debit))
    assert faults(house, tmp_path) == [("reference_reused", "dee")]


def test_a_worker_may_fail_a_bet_only_after_its_deadline(tmp_path):
    for seconds, expected in ((9, [("illegal_event", "cy")]), (10, [])):
        house = KeyHolder()
        house.open_seamless("cy")
        debit = house.request("cy").debit
        house.wait(seconds=seconds)
        house.do("cy", commands.FailBet(debit, "wallet_unavailable"), "system:wallet")
        assert faults(house, tmp_path) == expected


def test_events_that_rest_on_house_events_which_a_restore_lost_pass_and_are_counted(
    house, tmp_path
):
    house.enact(PAUSED)
    house.bet("dee", house=house.timeline.states[-2])
    house.wait(hours=1)
    house.enact(RESUMED)
    house.enact(house_events.StaffKeyIssued("lost", "ops", "0"), actor=KEYS)
    house.retire()
    house.void("dee")
    house.void("cy")
    house.play("cy")
    house.record("cy", ADJUSTED, actor="staff:lost")
    lost_key = house_events.SeedKeyAdded(house.house.seed_keys[-1])
    house.lose_house_events(4)
    house.wait(hours=1)
    house.restore(unnamed=[lost_key])
    report = house.verify(tmp_path)
    assert report.faults == []
    assert {each.kind: each.count for each in report.unvouched}["lost_house_events"] == 6


def test_a_void_whose_retirement_a_restore_lost_counts_in_its_days_totals(house, tmp_path):
    house.bet("cy")
    house.retire()
    house.void("cy")
    lost_key = house_events.SeedKeyAdded(house.house.seed_keys[-1])
    house.lose_house_events(2)
    house.restore(unnamed=[lost_key])
    house.wait(days=1)
    payout = house.players["cy"].hand.settled.payout
    close_day(house, hands=1, voids=1, stakes=15, payouts=payout, ggr=15 - payout)
    report = house.verify(tmp_path)
    assert (report.faults, report.hands) == ([], 1)


def test_a_restore_excuses_nothing_that_the_surviving_house_forbade(house, tmp_path):
    house.record("cy", ADJUSTED, actor="staff:nobody")
    house.wait(hours=1)
    stale = house.house
    house.enact(PAUSED)
    house.wait(hours=1)
    house.bet("cy", house=stale)
    house.record("dee", ADJUSTED, actor="player:dee")
    house.restore()
    house.record("dee", replace(ADJUSTED, reference="b"), actor="staff:nobody")
    assert faults(house, tmp_path) == [
        ("wrong_actor", "cy"),
        ("wrong_time", "cy"),
        ("wrong_actor", "dee"),
        ("wrong_actor", "dee"),
    ]


@pytest.mark.parametrize(("actor", "fails"), [(OPS, False), ("staff:nobody", True)])
def test_a_failed_page_does_not_tell_a_regulator_that_the_rules_held(house, tmp_path, actor, fails):
    house.record("cy", ADJUSTED, actor=actor)
    method, key = Method(Clocks(), lambda terms: None), house.credentials["log_key"]
    page = render_report(examine_export(house.export(tmp_path), key, method), method, key)
    assert ("show where they do not hold" in page) is fails
