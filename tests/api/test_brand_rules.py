"""The server holds every bet to its brand's rules, and the verifier agrees."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from threading import Barrier

import pytest
from msgspec.structs import replace

from ops.audit.exports import export_history
from ops.audit.verification import verify_export
from service.api.app import create_app
from service.domain.brands import BrandCurrency
from service.domain.events.records import decode
from tests.brands import MT, UK, BrandAccount, with_brands
from tests.e2e.cli.command import InProcess
from tests.faulty_wallet.server import WalletFault
from tests.seamless import START, seamless_world
from tests.world import Api, ok, refusal

DUE = (409, "reality_check_due")


@pytest.fixture
def world(connection, tmp_path, clock):
    with seamless_world(connection, tmp_path, clock) as world:
        yield world
        world.run_workers()
        assert ok(world.ops.get("/v1/reports/breaks"))["items"] == []


def player(world, launch=(), **rules):
    return BrandAccount(with_brands(world, replace(UK, **rules), MT), **dict(launch))


def play_for(account, minutes, every=10):
    for _ in range(minutes // every):
        account.play()
        account.world.clock.advance(minutes=every)


def stored(world, kind):
    return [record.data for record in map(decode, world.whole_log()) if record.type == kind]


def test_a_bet_waits_for_the_least_time_since_the_start_of_the_last_hand(world, clock):
    account = player(world, min_hand_seconds=5)
    ok(account.bet())
    clock.advance(seconds=3, milliseconds=750)
    ok(account.cash_out())
    early = account.bet()
    assert (refusal(early), early.json["retry_after"]) == ((409, "too_soon"), 1.25)
    assert early.headers["Retry-After"] == "2"
    assert early.json["player"]["next_bet_at"] == "2026-03-04T12:00:05.000Z"
    clock.advance(seconds=1.25)
    ok(account.bet())


def test_bets_wait_for_a_reality_check_which_a_new_session_does_not_put_off(world):
    account = player(world, reality_check_minutes=30)
    play_for(account, 30)
    account.renew_token("another", reality_check_minutes=60)
    due = account.bet()
    assert (refusal(due), due.json["playing_since"]) == (DUE, "2026-03-04T12:00:00.000Z")
    ok(account.post("/reality-check"))
    play_for(account, 30)
    assert (refusal(account.bet()), len(stored(world, "RealityChecked"))) == (DUE, 1)


def test_only_a_break_as_long_as_the_interval_starts_the_clock_again(world, clock):
    account = player(world, reality_check_minutes=30)
    play_for(account, 20)
    clock.advance(minutes=20, milliseconds=-1)
    assert refusal(account.bet()) == DUE
    clock.advance(milliseconds=1)
    play_for(account, 30)


def test_a_sessions_shorter_interval_wins_and_its_breaks_do_not_count_for_the_brands(world, clock):
    account = player(world, {"reality_check_minutes": 10}, reality_check_minutes=30)
    play_for(account, 10, every=5)
    assert refusal(account.bet()) == DUE
    clock.advance(minutes=5)
    play_for(account, 15, every=15)
    assert refusal(account.bet()) == DUE


def test_without_the_brands_rule_a_sessions_interval_stops_no_bet(world):
    play_for(player(world, {"reality_check_minutes": 10}), 20, every=5)


def test_a_cap_is_logged_when_it_changes_and_stays_until_a_launch_lifts_it(world):
    account = player(world)
    for launch in ({"max_stake": 30}, {"max_stake": 30}, {}):
        account.renew_token(**launch)
    assert (refusal(account.bet(150)), account.play(30)["stake"]) == ((409, "stake_capped"), 30)
    account.renew_token(max_stake=None)
    ok(account.bet(150))
    assert [event.max_stake for event in stored(world, "StakeCapSet")] == [30, None]


def test_a_brands_pause_stops_no_other_brand(world):
    ours, theirs = player(world), BrandAccount(world, "mt:1", currency="EUR")
    assert ok(world.ops.post("/v1/house/pause", brand="uk", reason="why"))["house"]["paused"]
    assert (refusal(ours.bet()), theirs.bet().status_code) == ((409, "table_paused"), 201)


def test_a_loss_limit_starts_again_at_the_brands_midnight(world, clock):
    account = player(world, time_zone="Asia/Kathmandu")
    ok(account.post("/limits", kind="loss", period="day", amount=15))
    account.play(15, 8, account.seed_for(lambda tower: tower.outcome == "misfortune"))
    assert account.now["limits"][0]["resets_at"] == "2026-03-04T18:15:00.000Z"
    clock.advance(hours=6, minutes=15, milliseconds=-1)
    account.renew_token()
    assert refusal(account.bet()) == (409, "limit_reached")
    clock.advance(milliseconds=1)
    ok(account.bet())


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"withdrawn": True}, "not_offered"),
        ({"currencies": {"USD": BrandCurrency(2)}}, "not_offered"),
        ({"tables": ("tavern",)}, "not_offered"),
        ({"currencies": {"GBP": BrandCurrency(2, (15, 150), 2000)}}, "invalid_stake"),
        ({"min_hand_seconds": 3600}, "too_soon"),
    ],
)
def test_a_change_of_rules_harms_no_open_hand_and_no_credit_owed(world, clock, change, code):
    playing, owed = player(world), BrandAccount(world, "uk:43")
    ok(playing.bet(150, playing.lucky_seed()))
    ok(owed.bet(150))
    world.wallet.fail(WalletFault.BAD_GATEWAY, "credit", times=1)
    credit = ok(owed.cash_out())["hand"]["payout"]
    assert owed.now["wallet"]["pending"]["amount"] == credit
    with_brands(world, replace(UK, **change))
    playing.renew_token()
    while playing.state.open_hand:
        hand = ok(playing.deal())["hand"]
    clock.advance(minutes=1)
    world.run_workers()
    assert hand["payout"] == hand["rows"][-1]["points"] * 10
    assert (playing.balance, owed.balance) == (START - 150 + hand["payout"], START - 150 + credit)
    assert (playing.bet(150).json["code"], owed.bet(150).json["code"]) == (code, code)
    assert ok(playing.get("/hands/1"))["verification"] == "verified"


def test_a_brands_player_verifies_their_own_history_without_the_house(world, tmp_path):
    account = player(world, {"max_stake": 30}, min_hand_seconds=5, reality_check_minutes=20)
    play_for(account, 20)
    ok(account.post("/reality-check"))
    account.play()
    world.casino.checkpoints.sign()
    export_history(InProcess(account.api), account.id, tmp_path / "mine")
    report = verify_export(tmp_path / "mine", world.credentials["log_key"])
    assert (report.faults, report.hands) == ([], 3)


def fifty_at_once(world, account, stake, meanwhile=lambda: None):
    """Each ends whatever hand is open and bets again, so that only the rule can stop it."""

    def racer(api):
        post = partial(api.post, key=None)
        start.wait()
        for _ in range(3):
            now = ok(api.get(account.path))
            if hand := now["hand"]:
                post(f"{account.path}/hands/{hand['number']}/cash-out", row=2)
            else:
                seeds = {"client_seed": "any", "commitment": now["commitment"]}
                post(f"{account.path}/hands", table="ruby", stake=stake, **seeds)

    start, other = Barrier(51), world.another_process()
    apps, key = [world.app, create_app(other)], world.credentials["operator"]
    with closing(other.wallets), ThreadPoolExecutor(50) as threads:
        racers = [threads.submit(racer, Api(apps[n % 2], key)) for n in range(50)]
        start.wait()
        meanwhile()
    assert [each.result() for each in racers] == [None] * 50
    return [record.type for record in map(decode, world.lines(account.shard))]


def test_fifty_bets_at_once_on_two_servers_do_not_beat_the_least_time(world, clock):
    account = player(world, min_hand_seconds=5)
    for hands in (1, 2):
        assert Counter(fifty_at_once(world, account, 15))["BetRequested"] == hands
        if account.state.open_hand:
            ok(account.cash_out())
        clock.advance(seconds=5)


def test_fifty_bets_at_once_on_two_servers_do_not_beat_a_cap(world):
    account = player(world)
    account.play(30)
    types = fifty_at_once(world, account, 30, partial(account.renew_token, max_stake=15))
    assert "SeamlessBetPlaced" not in types[types.index("StakeCapSet") :]
