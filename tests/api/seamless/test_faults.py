"""Whatever goes wrong between two steps, the wallet ends with one stake and one payout a hand."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from service.api.app import create_app
from service.domain.events.house import SeedKeyRetired
from service.domain.house.decide import Enact
from service.domain.player import commands
from service.recovery.keys import next_seed_key
from service.wallet.client import CallSlots, WalletClient
from tests.api.seamless.books import assert_settled, deliver_all, kinds_of_call
from tests.faulty_wallet.server import WalletFault
from tests.seamless import START, SeamlessAccount
from tests.world import Api, ok, refusal

BAD_REPLIES = [WalletFault.LOST, WalletFault.LATE, WalletFault.BAD_GATEWAY, WalletFault.HTML]
UNAVAILABLE = (409, "wallet_unavailable")


class Killed(BaseException):
    """No handler of the server's catches this, so nothing more of the request runs."""


@pytest.mark.parametrize("fault", BAD_REPLIES)
def test_a_call_is_applied_and_its_reply_goes_wrong(world, player, wallet, fault):
    seconds = 0.2 if fault is WalletFault.LATE else 3
    with closing(WalletClient(wallet.url, wallet.secret, seconds)) as impatient:
        usual = player.api
        casino = world.another_process()
        casino.wallets.clients["main", wallet.url] = impatient
        hurried = Api(create_app(casino), player.token)
        wallet.fail(fault, "debit", "rollback", times=1)
        assert refusal(hurried.post(f"{player.path}/hands", **player.bet_body())) == UNAVAILABLE
        assert refusal(player.bet()) == (409, "wallet_pending")
        assert_settled(world, player)

        ok(player.bet())
        wallet.fail(fault, "credit", times=1)
        player.api = hurried
        ended, player.api = ok(player.cash_out()), usual
    pending = ended["player"]["wallet"]["pending"]
    assert (pending["type"], pending["amount"]) == ("credit", ended["hand"]["payout"])
    assert_settled(world, player)
    assert kinds_of_call(world) == ["debit", "rollback", "debit", "credit", "credit"]


def test_a_rollback_overtakes_its_debit(world, player, wallet):
    wallet.fail(WalletFault.OVERTAKEN, "debit")
    assert refusal(player.bet()) == UNAVAILABLE
    assert_settled(world, player)
    assert (player.balance, kinds_of_call(world)) == (START, ["debit", "rollback"])


def test_a_forgotten_connection_fails_no_bet_and_delays_no_credit(world, player, wallet):
    player.play()
    wallet.forget_connections()
    ok(player.bet())
    wallet.forget_connections()
    assert ok(player.cash_out())["player"]["wallet"]["pending"] is None
    assert_settled(world, player)


@pytest.mark.parametrize("one_key", [False, True])
def test_fifty_bets_at_once_on_two_processes_keep_one_stake(world, player, wallet, one_key):
    other, body, start = world.another_process(), player.bet_body(), threading.Barrier(50)
    apps = (world.app, create_app(other))

    def bet(number):
        api = Api(apps[number % 2], player.token)
        start.wait()
        return api.post(f"{player.path}/hands", "k" if one_key else f"k{number}", **body)

    with closing(other.wallets), ThreadPoolExecutor(50) as threads:
        answers = list(threads.map(bet, range(50)))
    fresh = [answer for answer in answers if "Idempotent-Replayed" not in answer.headers]
    assert Counter(answer.status_code for answer in fresh)[201] == 1
    assert (kinds_of_call(world), player.balance) == (["debit"], START - 15)
    ok(player.cash_out())
    assert_settled(world, player)


@pytest.mark.parametrize("step", range(1, 7))
def test_a_process_is_killed_after_any_step(world, player, monkeypatch, step):
    """A hand's steps are: request, debit, place, settle, credit and confirm."""
    body, steps = player.bet_body(), iter(range(1, 99))

    def dying(run):
        def run_and_die(*args):
            result = run(*args)
            if next(steps) == step:
                raise Killed
            return result

        return run_and_die

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(world.casino.players, "execute", dying(world.casino.players.execute))
        patch.setattr(
            world.casino.wallets.client(), "send", dying(world.casino.wallets.client().send)
        )
        player.post("/hands", "k", **body)
        player.cash_out()
    retried = player.post("/hands", "k", **body)
    assert refusal(retried) == ((503, "bet_pending") if step < 3 else (201, None))
    if step == 3:
        ok(player.cash_out())
    assert_settled(world, player)
    assert refusal(player.post("/hands", "k", **body)) == (UNAVAILABLE if step < 3 else (201, None))


def test_a_retry_fails_its_own_expired_request_with_no_worker_running(world, player, clock):
    body = player.bet_body()
    world.casino.players.execute(player.id, commands.Bet(**body), "staff:operator", "k")
    clock.advance(seconds=10)
    assert refusal(player.post("/hands", "k", **body)) == UNAVAILABLE
    assert_settled(world, player)


def test_a_worker_is_killed_between_the_call_and_its_record(world, player, wallet, monkeypatch):
    wallet.fail(WalletFault.DOWN, "credit")
    player.play()

    def die(*_):
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(world.casino.players, "execute", die)
        deliver_all(world)
    assert_settled(world, player)
    assert kinds_of_call(world) == ["debit", "credit", "credit", "credit"]


def retire_seed_key(world, player):
    house = world.casino.house.current()
    added = next_seed_key(world.casino.vault, house)
    retired = SeedKeyRetired(house.seed_keys[-1], False, "leaked")
    world.casino.house.execute(Enact((added, retired)), "system:keys")


def pause(world, player):
    ok(world.ops.post("/v1/house/pause", reason="why"))


def exclude(world, player):
    ok(player.post("/self-exclusion", days=1))


def raise_the_stakes(world, player):
    ok(world.ops.post("/v1/tables/ruby/limits", min_stake=30, reason="why"))


def outlast_the_deadline(world, player):
    world.clock.advance(seconds=10)
    world.casino.bets.fail_expired(world.casino.clock())


@pytest.mark.parametrize(
    ("happening", "code"),
    [
        (pause, "table_paused"),
        (exclude, "player_excluded"),
        (raise_the_stakes, "invalid_stake"),
        (retire_seed_key, "stale_commitment"),
        (outlast_the_deadline, "wallet_unavailable"),
    ],
)
def test_what_forbids_the_bet_falls_between_debit_and_placing(world, player, happening, code):
    world.wallet.meanwhile = lambda call, _: call == "debit" and happening(world, player)
    failed = player.bet()
    assert (refusal(failed), failed.json["player"]["hands_played"]) == ((409, code), 0)
    assert (player.balance, kinds_of_call(world)) == (START, ["debit", "rollback"])
    assert_settled(world, player)


@pytest.mark.parametrize("happening", [pause, exclude, retire_seed_key])
def test_nothing_stops_a_credit(world, player, happening):
    world.wallet.meanwhile = lambda call, _: call == "credit" and happening(world, player)
    assert player.play()["status"] == "settled"
    assert_settled(world, player)
    assert kinds_of_call(world) == ["debit", "credit"]


@pytest.mark.parametrize("outcome", ["cashed_out", "void"])
def test_a_hand_that_a_worker_ends_is_paid_to_the_wallet(world, player, wallet, clock, outcome):
    ok(player.bet())
    if outcome == "void":
        retire_seed_key(world, player)
    else:
        clock.advance(days=1)
        player.renew_token("later")
    assert_settled(world, player)
    assert (wallet.calls[-1][1]["outcome"], kinds_of_call(world)) == (outcome, ["debit", "credit"])


def test_a_wallet_that_hangs_holds_up_no_purse_and_no_further_bet(world, wallet):
    world.casino.wallets.slots = CallSlots(4)
    *waiting, late = (SeamlessAccount(world, f"p{n}") for n in range(3))
    ada, arrived = world.seat(), threading.Barrier(3)
    wallet.fail(WalletFault.HANG, "debit")
    wallet.meanwhile = lambda call, _: call == "debit" and arrived.wait(10)
    with ThreadPoolExecutor() as threads:
        bets = [threads.submit(player.bet) for player in waiting]
        arrived.wait(10)
        assert ada.play()["status"] == "settled"
        assert (refusal(late.bet()), late.state.head.seq) == ((503, "wallet_busy"), 3)
        assert not any(bet.done() for bet in bets)
        wallet.heal()
    assert [refusal(bet.result()) for bet in bets] == [UNAVAILABLE] * 2
