"""Each brand has its own wallet, and one that hangs does not touch another."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from service.wallet.client import CallSlots
from tests.api.seamless.books import deliver_all
from tests.brands import UK, BrandAccount, join_wallet, with_brands
from tests.faulty_wallet.server import FaultyWallet, WalletFault
from tests.seamless import START, SeamlessAccount
from tests.world import ok, refusal


@pytest.fixture
def british(world):
    with FaultyWallet(START) as own:
        join_wallet(with_brands(world), own, "uk")
        yield own
    assert own.accounts.violations == []


def sent_to(wallet):
    named = ("type", "brand", "player", "currency", "decimals")
    return [tuple(body[name] for name in named) for _, body in wallet.calls]


def test_a_call_goes_to_the_account_s_own_wallet_in_its_own_currency(world, wallet, british):
    uk, mt = BrandAccount(world, "uk:1"), BrandAccount(world, "mt:1", currency="BTC")
    for player in (uk, mt, SeamlessAccount(world, "ada")):
        ok(player.post("/wallet/balance"))
        player.play()
    kinds = ("balance", "debit", "credit")
    assert sent_to(british) == [(kind, "uk", "uk:1", "GBP", 2) for kind in kinds]
    assert sent_to(wallet) == [
        *((kind, "mt", "mt:1", "BTC", 8) for kind in kinds),
        *((kind, "main", "ada", "EUR", 2) for kind in kinds),
    ]


def test_an_account_older_than_the_brand_of_its_prefix_is_paid_by_the_main_wallet(world, wallet):
    older = SeamlessAccount(world, "uk:old")
    wallet.fail(WalletFault.DOWN, "credit")
    hand = older.play()
    with FaultyWallet(START) as british:
        join_wallet(with_brands(world, UK), british, "uk")
        deliver_all(world)
    assert (older.balance, british.calls) == (START - 15 + hand["payout"], [])


def test_a_brand_without_a_wallet_opens_no_account(world):
    with_brands(world, UK).casino.shared.change({"wallet_url_uk": None})
    answer = world.operator.post("/v1/sessions", player="uk:1", session="1", brand="uk")
    assert refusal(answer) == (409, "no_wallet")
    assert "FORTUNES_TOWER_WALLET_URL_UK" in answer.json["detail"]


def test_a_hung_wallet_holds_up_no_bet_of_another_brand(world, british):
    world.casino.wallets.slots = CallSlots(4)
    *waiting, late = (BrandAccount(world, f"uk:{n}") for n in range(3))
    other, arrived = BrandAccount(world, "mt:1", currency="EUR"), threading.Barrier(3)
    british.fail(WalletFault.HANG, "debit")
    british.meanwhile = lambda call, _: call == "debit" and arrived.wait(10)
    with ThreadPoolExecutor() as threads:
        bets = [threads.submit(player.bet) for player in waiting]
        arrived.wait(10)
        assert refusal(late.bet()) == (503, "wallet_busy")
        hand = other.play()
        assert not any(bet.done() for bet in bets)
        british.heal()
    assert other.balance == START - 15 + hand["payout"]


def test_however_many_wallets_hang_there_is_room_for_another():
    slots, hung = CallSlots(256), [f"hung-{n}" for n in range(50)]
    taken = sum(slots.take(brand) for _ in range(1000) for brand in hung)
    assert taken < 256
    assert slots.take("sound")


def test_a_wallet_that_is_down_is_retried_slowly_while_another_gets_all_at_once(
    world, wallet, british
):
    def retried(seconds):
        world.clock.advance(seconds=seconds)
        wallet.calls.clear(), british.calls.clear()
        while courier.step():
            pass
        return len(british.calls), len(wallet.calls)

    courier = world.casino.settlement.courier(world.clock)
    for each in (wallet, british):
        each.fail(WalletFault.DOWN, "credit")
    for n in range(4):
        BrandAccount(world, f"uk:{n}").play(), BrandAccount(world, f"mt:{n}", currency="EUR").play()
    assert retried(30) == (4, 4)
    wallet.heal()
    assert retried(30) == (1, 4)


def test_a_refusal_s_message_reaches_the_player_and_not_the_log(world, wallet, player):
    wallet.accounts.barred.add(player.id)
    told = []
    for message in ("Your <b>limit</b>\nis reached.\x1b", 17, "x" * 9000):
        wallet.accounts.refusal_extras = {"message": message}
        answer = player.bet()
        assert refusal(answer) == (409, "wallet_refused")
        told.append(answer.json["failed_bet"].get("wallet_message"))
    assert told == ["Your <b>limit</b> is reached.", None, "x" * 500]
    assert b"is reached" not in b"".join(world.whole_log())
