"""Free rounds: each is played and paid once at most, whatever goes wrong."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from msgspec.structs import replace

from ops.admin.recovery import restore
from ops.audit.exports import export_store
from ops.audit.verification import verify_export
from service.api.app import create_app
from service.domain.player import grants
from service.wallet.client import WalletClient
from tests.api.seamless.books import deliver_all, pay_all
from tests.api.test_feed import LABELS
from tests.brands import UK, BrandAccount, with_brands
from tests.faulty_wallet.server import WalletFault
from tests.saved import lose_redis
from tests.seamless import START
from tests.world import Api, ok, refusal

TOMORROW = "2026-03-05T12:00:00.000Z"
WELCOME = {"reference": "welcome", "table": "ruby", "stake": 30, "count": 2, "expires_at": TOMORROW}
NONE_LEFT = (409, "no_free_rounds")


def grant(world, player_id, **changes):
    return world.operator.post(f"/v1/players/{player_id}/free-rounds", **WELCOME | changes)


def cancel(world, player, reference="welcome"):
    return world.operator.open("DELETE", f"{player.path}/free-rounds/{reference}")


def bet_free(player, **changes):
    seeds = {"client_seed": player.lucky_seed(), "commitment": player.state.seed.commitment}
    return player.post(
        "/hands", **{"table": "ruby", "stake": 30, "free": "welcome"} | seeds | changes
    )


def play_free(player):
    ok(bet_free(player))
    return ok(player.cash_out())["hand"]


def left(player):
    return [each["left"] for each in player.now["free_rounds"]]


def assert_verified(world, folder, log_key=None):
    """The books of a closed day balance, and the log passes `verify`."""
    world.clock.advance(days=1)
    deliver_all(world)
    report = ok(world.auditor.get("/v1/reports/reconciliation", **{"from": "2026-03-04"}))
    assert (report["breaks"], report["findings"]) == ([], 0)
    assert b'"type":"DayClosed"' in b"".join(world.lines(0))
    export_store(world.casino, folder / "out")
    assert verify_export(folder / "out", log_key or world.credentials["log_key"]).faults == []


def test_a_players_hands_of_a_period_include_the_free_ones(world, player):
    ok(grant(world, player.id))
    play_free(player)
    world.clock.advance(minutes=1)
    play_free(player)
    world.casino.runner.catch_up()

    def numbers(end):
        page = world.ops.get("/v1/reports/hands", player=player.id, **{end: world.clock.now})
        return [hand["number"] for hand in ok(page)["items"]]

    assert (numbers("to"), numbers("from")) == ([1], [2])


def test_a_free_round_takes_no_stake_and_pays_in_full(world, wallet, player, tmp_path):
    assert ok(grant(world, player.id))["player"]["free_rounds"] == [WELCOME | {"left": 2, "won": 0}]
    hands = [play_free(player), play_free(player)]
    won = sum(hand["payout"] for hand in hands)
    assert refusal(bet_free(player)) == NONE_LEFT
    assert player.now["free_rounds"] == [WELCOME | {"left": 0, "won": won}]
    assert (player.balance, player.now["net"]) == (START + won, won)
    assert [(hand["free"], hand["stake"]) for hand in hands] == [("welcome", 30)] * 2
    assert [(call, body["amount"], body["free"]) for call, body in wallet.calls[:2]] == [
        ("debit", 0, "welcome"),
        ("credit", hands[0]["payout"], "welcome"),
    ]
    assert_verified(world, tmp_path)


def test_the_books_the_feed_and_the_trail_keep_free_rounds_apart(world, player):
    ok(grant(world, player.id))
    free, paid = play_free(player)["payout"], player.play()["payout"]
    ok(cancel(world, player))
    world.run_workers()
    apart = {"hands": 1, "stakes": 15, "payouts": paid, "wallet_net": 15 - paid - free}
    apart |= {"free_hands": 1, "free_stakes": 30, "free_payouts": free}
    totals = ok(world.auditor.get("/v1/reports/reconciliation"))["totals"]
    assert (apart | {"ggr": 15 - paid, "closing": 0}).items() <= totals.items()
    assert apart.items() <= ok(player.get("/statement"))["totals"].items()
    items = ok(world.operator.get("/v1/feed"))["items"]
    assert [(each["type"], each.get("free"), each.get("left")) for each in items] == [
        ("free_rounds.granted", None, None),
        ("hand.settled", "welcome", None),
        ("hand.settled", None, None),
        ("free_rounds.cancelled", None, 1),
    ]
    assert {name: items[0][name] for name in items[0].keys() - set(LABELS)} == {
        "type": "free_rounds.granted",
        **WELCOME,
    }
    trail = ok(world.auditor.get("/v1/audit/actions", scope="accounts", player=player.id))["items"]
    assert [each["type"] for each in trail[:2]] == ["FreeRoundsCancelled", "FreeRoundsGranted"]
    rounds = ok(world.operator.get("/v1/reports/rounds"))["items"]
    assert [each["free"] for each in rounds] == [None, "welcome"]


def test_a_player_with_a_purse_plays_one_from_their_seat(world, tmp_path):
    ada = world.seat()
    ok(grant(world, "ada"))
    hand = play_free(ada)
    assert (hand["stack_before"], hand["stack_after"]) == (2000, 2000 + hand["payout"])
    assert (ada.now["stack"], left(ada)) == (hand["stack_after"], [1])
    assert_verified(world, tmp_path)


def test_a_reference_is_granted_once_even_after_its_rounds_are_gone(world, player, clock):
    ok(grant(world, player.id))
    play_free(player)
    again = grant(world, player.id, expires_at="2026-03-05T13:00:00+01:00")
    assert (again.status_code, again.headers["Idempotent-Replayed"]) == (201, "true")
    assert left(player) == [1]
    clock.advance(days=2)
    later = {"expires_at": "2026-04-01T00:00:00Z"}
    ok(grant(world, player.id, reference="spring", **later))
    ok(grant(world, player.id))
    assert refusal(grant(world, player.id, **later)) == (422, "reference_reused")
    assert [each["reference"] for each in player.now["free_rounds"]] == ["spring"]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"count": 1001}, (422, "invalid_value")),
        ({"stake": 31}, (422, "invalid_stake")),
        ({"table": "none"}, (404, "table_not_found")),
        ({"expires_at": "2026-03-04T12:00:00Z"}, (422, "invalid_value")),
        ({"expires_at": "9999-12-31T23:00:00-05:00"}, (422, "invalid_value")),
        ({"currency": "USD"}, (422, "invalid_currency")),
    ],
)
def test_a_grant_that_is_refused_opens_no_account(world, changes, expected):
    assert refusal(grant(world, "new", **{"currency": "EUR"} | changes)) == expected
    assert refusal(world.operator.get("/v1/players/new")) == (404, "player_not_found")


def test_a_grant_with_a_currency_opens_the_account_in_the_brand_of_its_id(world, tmp_path):
    with_brands(world)
    assert refusal(grant(world, "mt:1")) == (404, "player_not_found")
    ok(grant(world, "mt:1", currency="JPY"))
    assert refusal(grant(world, "mt:1", reference="b", currency="EUR")) == (409, "wrong_currency")
    play_free(BrandAccount(world, "mt:1"))
    assert {(body["brand"], body["currency"]) for _, body in world.wallet.calls} == {("mt", "JPY")}
    assert_verified(world, tmp_path)


def test_an_excluded_player_gets_none_and_plays_none(world, player):
    ok(grant(world, player.id))
    ok(player.post("/self-exclusion", days=1))
    excluded = (409, "player_excluded")
    assert refusal(grant(world, player.id, reference="b")) == refusal(bet_free(player)) == excluded


def test_only_so_many_grants_have_rounds_left_at_once(world, player):
    answers = [grant(world, player.id, reference=str(n)) for n in range(grants.MOST_GRANTS + 1)]
    assert refusal(answers[-1]) == (409, "too_many_grants")
    ok(cancel(world, player, "0"))
    ok(grant(world, player.id, reference="last"))
    assert left(player) == [2] * grants.MOST_GRANTS


def test_a_free_bet_keeps_to_its_grant_and_to_the_brand_s_rules(world, clock):
    player = BrandAccount(with_brands(world, replace(UK, min_hand_seconds=5)))
    ok(grant(world, player.id))
    others = ({"stake": 150}, {"table": "tavern"}, {"free": "other"})
    assert [refusal(bet_free(player, **each)) for each in others] == [NONE_LEFT] * 3
    play_free(player)
    assert refusal(bet_free(player)) == (409, "too_soon")
    clock.advance(days=1)
    player.renew_token()
    assert (refusal(bet_free(player)), left(player)) == (NONE_LEFT, [0])


def test_a_free_round_counts_towards_no_loss_limit_either_way(world, player):
    ok(grant(world, player.id))
    ok(player.post("/limits", kind="loss", period="day", amount=0))
    play_free(player)
    assert [(each["used"], each["left"]) for each in player.now["limits"]] == [(0, 0)]
    assert refusal(player.bet()) == (409, "limit_reached")


def test_cancelling_ends_what_is_left_and_lets_an_open_hand_finish(world, player, tmp_path):
    ok(grant(world, player.id))
    ok(bet_free(player))
    assert [ok(cancel(world, player))["player"]["seq"] for _ in "12"] == [player.now["seq"]] * 2
    assert player.balance + ok(player.cash_out())["hand"]["payout"] == player.balance
    assert refusal(bet_free(player)) == NONE_LEFT
    assert refusal(cancel(world, player, "other")) == (404, "grant_not_found")
    assert_verified(world, tmp_path)


def test_a_grant_that_is_cancelled_during_the_debit_deals_no_hand(world, wallet, player, tmp_path):
    ok(grant(world, player.id))
    wallet.meanwhile = lambda call, _: call == "debit" and ok(cancel(world, player))
    assert refusal(bet_free(player)) == NONE_LEFT
    assert [(call, body["amount"]) for call, body in wallet.calls] == [
        ("debit", 0),
        ("rollback", 0),
    ]
    assert_verified(world, tmp_path)


@pytest.mark.parametrize("fault", WalletFault)
def test_through_any_fault_of_the_wallet_a_round_is_played_and_paid_once(
    world, wallet, player, fault, tmp_path
):
    def with_fault(move, *calls):
        waits = fault in (WalletFault.LATE, WalletFault.HANG, WalletFault.DRIP)
        usual = world.casino.wallets.client()
        with closing(WalletClient(wallet.url, wallet.secret, 0.1 if waits else 3)) as impatient:
            world.casino.wallets.clients["main", wallet.url] = impatient
            wallet.fail(fault, *calls)
            answer = move()
        world.casino.wallets.clients["main", wallet.url] = usual
        pay_all(world)
        return answer

    ok(grant(world, player.id, count=1))
    failed = with_fault(lambda: bet_free(player), "debit", "rollback")
    assert (refusal(failed), left(player)) == ((409, "wallet_unavailable"), [1])
    ok(bet_free(player))
    payout = ok(with_fault(player.cash_out, "credit"))["hand"]["payout"]
    assert refusal(bet_free(player)) == NONE_LEFT
    assert (player.balance, wallet.accounts.open_debits) == (START + payout, set())
    assert_verified(world, tmp_path)


def test_a_void_uses_the_round_and_pays_at_least_its_stake(world, player, tmp_path):
    ok(grant(world, player.id, count=1))
    standing = ok(bet_free(player))["hand"]["rows"][-1]["payout"]
    ok(world.ops.post(f"{player.path}/hands/1/void", reason="stuck"))
    pay_all(world)
    assert (player.balance, left(player)) == (START + max(30, standing), [0])
    assert_verified(world, tmp_path)


def test_a_restore_ends_each_grant_since_it_may_have_lost_rounds_that_were_paid(
    world, player, tmp_path
):
    log_key = world.credentials["log_key"]
    ok(grant(world, player.id))
    ok(bet_free(player))
    export_store(world.casino, tmp_path / "backup")
    won = ok(player.cash_out())["hand"]["payout"] + play_free(player)["payout"]
    lose_redis(world.connection)
    restore(world.another_process(), "a fire", tmp_path / "backup", ignore_database=True)
    world.sign_in_again()
    ok(world.ops.post("/v1/house/resume", reason="checked"))
    deliver_all(world)
    void = player.state.wallet.owed
    assert (void.already_closed, player.balance) == (True, START + won)

    ok(world.ops.post(f"{player.path}/wallet/settle", id=void.id, reason="paid before"))
    player.renew_token()
    ok(grant(world, player.id))
    assert (refusal(bet_free(player)), left(player)) == (NONE_LEFT, [0])
    ok(grant(world, player.id, reference="anew"))
    ok(bet_free(player, free="anew"))
    assert_verified(world, tmp_path, log_key)


def test_a_lost_grant_that_is_sent_again_with_the_rest_of_its_period_is_refused(
    world, player, tmp_path
):
    export_store(world.casino, tmp_path / "backup")
    ok(grant(world, player.id))
    play_free(player)
    lose_redis(world.connection)
    restore(world.another_process(), "a fire", tmp_path / "backup", ignore_database=True)
    world.sign_in_again()
    assert refusal(grant(world, player.id)) == (409, "table_paused")
    ok(world.ops.post("/v1/house/resume", reason="checked"))
    player.renew_token()
    assert refusal(bet_free(player)) == NONE_LEFT


def test_fifty_bets_at_once_on_two_processes_do_not_beat_the_count(world, wallet, player):
    other, start = world.another_process(), threading.Barrier(50)
    apps = (world.app, create_app(other))

    def bet(number):
        api = Api(apps[number % 2], player.token)
        start.wait()
        return api.post(f"{player.path}/hands", **body).status_code

    ok(grant(world, player.id))
    placed = []
    with closing(other.wallets), ThreadPoolExecutor(50) as threads:
        for _ in range(3):
            body = player.bet_body(30) | {"free": "welcome"}
            placed.append(list(threads.map(bet, range(50))).count(201))
            if player.state.open_hand:
                ok(player.cash_out())
    assert (placed, len(wallet.accounts.taken), left(player)) == ([1, 1, 0], 2, [0])
