"""The wallet's own records against our rounds."""

from uuid import uuid4

import pytest

from ops.admin.recovery import restore
from ops.audit.exports import export_store
from ops.audit.verification import verify_export
from service.domain.events.house import StaffRole
from service.domain.house.decide import Enact
from service.recovery.new_store import new_staff_key
from tests.api.seamless.books import breaks_of, deliver_all
from tests.brands import BrandAccount, with_brands
from tests.faulty_wallet.server import WalletFault
from tests.saved import lose_redis
from tests.seamless import START, SeamlessAccount
from tests.world import Api, ok, refusal

PATH = "/v1/reports/wallet-statements"
DAY = "2026-03-04"


def records(wallet, day=DAY):
    """The rows of a wallet that lists each call that it applied."""
    accounts, rows = wallet.accounts, {}
    for call, body in wallet.calls:
        debit = body.get("debit", body.get("id"))
        if debit in accounts.taken and (
            call == "debit" or accounts.closed.get(debit) == body["id"]
        ):
            rows[body["id"]] = [
                day,
                body["id"],
                body["player"],
                call,
                f"{body['amount'] / 100:.2f}",
            ]
    return list(rows.values())


def send(api, rows, header="date,id,player,type,amount", **query):
    file = "\n".join([header, *map(",".join, rows)])
    return api.open("POST", PATH, data=file.encode(), query_string={"from": DAY, "to": DAY} | query)


def found(world, rows, **options):
    breaks = ok(send(world.ops, rows, **options))["breaks"]
    return [(each["kind"], each["reference"], each["amount"]) for each in breaks]


def ops_of(world, brand):
    key, issued = new_staff_key(f"{brand}-ops", StaffRole.OPS, brand)
    world.casino.house.execute(Enact((issued,)), "system:keys")
    return Api(world.app, key)


def win(player):
    return player.play(client_seed=player.lucky_seed(), stop_at=2)


@pytest.mark.parametrize(
    ("database_kind", "indexed"), [("sqlite", False), ("sqlite", True), ("postgresql", True)]
)
def test_each_difference_is_a_break_until_a_right_file_ends_it(world, wallet, player, indexed):
    win(player), win(player)
    if indexed:
        world.run_workers()
    right = debit, credit, other, last = records(wallet)
    lost = str(uuid4())
    rows = [[*debit[:4], "0.20"], [*other[:3], "credit", other[4]], last, last]
    rows.append([DAY, lost, player.id, "debit", "3"])
    paid = [round(float(row[4]) * 100) for row in (credit, last)]
    assert found(world, rows) == [
        ("amount_differs", debit[1], 5),
        ("direction_differs", other[1], 15),
        ("duplicate", last[1], paid[1]),
        ("missing_in_log", lost, 300),
        ("missing_in_statement", credit[1], paid[0]),
    ]
    assert found(world, right) == []
    assert sorted(each["kind"] for each in breaks_of(world)) == ["duplicate", "missing_in_log"]


def test_a_file_may_spell_ids_words_and_signs_its_own_way(world, wallet, player):
    win(player)
    debit, credit = records(wallet)
    rows = [
        [DAY, debit[1].upper(), "BET", "-0.15 EUR"],
        [DAY, credit[1].replace("-", ""), "Gewinn", credit[4]],
        [DAY, "top-up-1", "Deposit", "50"],
    ]
    asked = send(world.ops, rows, "Date,ID,Type,Amount")
    assert asked.json["unknown_word"] == {"field": "type", "word": "Gewinn"}
    words = ["credit:Gewinn", "internal:Deposit"]
    assert found(world, rows, header="Date,ID,Type,Amount", word=words) == []
    again = ok(send(world.ops, rows, "Date,ID,Type,Amount"))
    assert (again["status"], again["matched"], again["ignored"]) == ("balanced", 2, 1)


@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        ("date,id,amount", [[DAY, "a", "1"]], "No column for the type"),
        ("date,id,type,amount", [[DAY, "a", "", "1"]], "Row 2: the type ''"),
        ("date,id,type,amount", [[DAY, "a", "debit", "1"], [DAY, "b", "debit", "-1"]], "Row 3"),
    ],
)
def test_a_row_whose_direction_is_in_doubt_is_refused(world, header, rows, cause):
    answer = send(world.ops, rows, header)
    assert refusal(answer) == (422, "unreadable_statement")
    assert cause in answer.json["detail"]


def test_calls_of_0_may_be_left_out(world, wallet, player):
    grant = {"table": "ruby", "stake": 15, "count": 1, "expires_at": "2026-04-01T00:00:00Z"}
    ok(world.operator.post(f"{player.path}/free-rounds", reference="gift", **grant))
    body = player.bet_body(client_seed=player.lucky_seed())
    ok(player.post("/hands", **body, free="gift", cash_out_at={"row": 2}))
    player.play(stop_at=8, client_seed=player.seed_for(lambda tower: tower.outcome == "misfortune"))
    rows = records(wallet)
    assert [row[4] == "0.00" for row in rows] == [True, False, False, True]
    assert found(world, rows) == found(world, rows[1:3]) == []


def test_a_rollback_comes_with_its_debit_or_neither_does(world, wallet, player):
    wallet.fail(WalletFault.DOWN, "debit")
    assert refusal(player.bet()) == (409, "wallet_unavailable")
    owed = player.state.wallet.owed
    debit = [DAY, owed.debit, player.id, "debit", "0.15"]
    rollback = [DAY, owed.id, player.id, "rollback", "0.15"]
    deliver_all(world)
    for rows in ([], [debit, rollback], [[*rollback[:4], "0"]]):
        assert found(world, rows) == []
    assert found(world, [debit]) == [("missing_in_statement", owed.id, 15)]
    assert found(world, [rollback]) == [("missing_in_statement", owed.debit, 15)]


def test_a_credit_that_is_owed_may_be_there_or_not_and_its_debit_must(world, wallet, player):
    wallet.fail(WalletFault.DOWN, "credit")
    win(player)
    (debit,), owed = records(wallet), player.state.wallet.owed
    credit = [DAY, owed.id, player.id, "credit", f"{owed.amount / 100:.2f}"]
    assert found(world, [debit]) == found(world, [debit, credit]) == []
    assert found(world, []) == [("missing_in_statement", debit[1], 15)]


def test_a_debit_that_the_wallet_refused_must_not_be_there(world, wallet, player):
    wallet.accounts.barred.add(player.id)
    assert refusal(player.bet()) == (409, "wallet_refused")
    row = [DAY, wallet.calls[-1][1]["id"], player.id, "debit", "0.15"]
    assert found(world, []) == []
    assert found(world, [[*row, "declined"]], header="date,id,player,type,amount,status") == []
    assert found(world, [row]) == [("status_differs", row[1], 15)]


@pytest.mark.on_both_databases
def test_a_credit_that_came_days_late_belongs_to_the_day_it_came(world, wallet, player):
    wallet.fail(WalletFault.DOWN, "credit")
    paid = win(player)["payout"]
    world.clock.advance(days=3)
    deliver_all(world)
    debit, credit = records(wallet)
    late = {"from": "2026-03-07", "to": "2026-03-07"}
    assert found(world, [debit]) == []
    assert found(world, [], **late) == [("missing_in_statement", credit[1], paid)]
    assert found(world, [["2026-03-07", *credit[1:]]], **late) == []


def test_the_id_of_a_lost_call_leads_to_its_booking_for_those_who_may_see_it(world):
    with_brands(world)
    player, lost = SeamlessAccount(world), str(uuid4())
    call = {"id": lost, "type": "debit", "amount": 9, "reason": "lost in the fire"}
    ok(world.ops.post(f"{player.path}/wallet/lost-calls", **call))
    british = ops_of(world, "uk")
    world.run_workers()
    assert world.ops.get(f"/v1/rounds/{lost.upper()}").json["detail"] == (
        f"No round has this id. It is booked as the reference of {player.id}'s adjustment,"
        f" made at {world.clock()}."
    )
    assert player.id not in british.get(f"/v1/rounds/{lost}").text


def test_a_brands_days_follow_its_time_zone_and_its_key_sees_it_alone(world, wallet):
    with_brands(world)
    world.clock.advance(hours=11, minutes=30)  # half past midnight in Malta
    win(BrandAccount(world, "mt:1", currency="EUR"))
    rows, next_day = records(wallet, world.clock()), {"from": "2026-03-05", "to": "2026-03-05"}
    win(BrandAccount(world, "uk:1"))
    assert found(world, [], brand="mt") == []
    answer = ok(send(world.ops, rows, brand="mt", **next_day))
    assert (answer["status"], answer["matched"], answer["currency"]) == ("balanced", 2, "EUR")

    british = ops_of(world, "uk")
    assert refusal(send(british, rows, brand="mt")) == (404, "brand_not_found")
    answer = ok(send(british, rows))
    assert {(each["kind"], each["log"] and each["log"]["player"]) for each in answer["breaks"]} == {
        ("missing_in_log", None),
        ("missing_in_statement", "uk:1"),
    }
    kept = ok(british.get("/v1/reports/statements"))["items"]
    assert [(each["brand"], each["currency"], each["open_breaks"]) for each in kept] == [
        ("uk", "GBP", 4)
    ]
    assert ok(ops_of(world, "mt").get("/v1/reports/breaks"))["items"] == []


def test_the_rounds_that_a_restore_lost_are_found_and_booked(world, wallet, player, tmp_path):
    halfway, stuck = SeamlessAccount(world, "halfway"), SeamlessAccount(world, "stuck")
    ok(halfway.bet(client_seed=halfway.lucky_seed()))
    export_store(world.casino, tmp_path / "backup")
    ok(halfway.cash_out())
    win(player)
    ok(stuck.bet())
    lose_redis(world.connection)
    restore(world.another_process(), "a fire", tmp_path / "backup", ignore_database=True)
    world.sign_in_again()
    world.run_workers()
    rows = records(wallet)

    def book(row):
        call = {"id": row[1].upper(), "type": row[3], "amount": round(float(row[4]) * 100)}
        path = f"/v1/players/{row[2]}/wallet/lost-calls"
        return world.ops.post(path, **call, reason="lost in the fire")

    assert [each[:2] for each in found(world, rows)] == [("missing_in_log", r[1]) for r in rows[1:]]
    assert refusal(book(rows[0])) == (422, "reference_reused")
    assert refusal(book(rows[1])) == (409, "wallet_pending")
    ok(world.ops.post("/v1/house/resume", reason="checked"))
    deliver_all(world)
    owed = halfway.state.wallet.owed
    ok(world.ops.post(f"{halfway.path}/wallet/settle", id=owed.id, reason="paid before"))
    rest = owed.amount - round(float(rows[1][4]) * 100)
    by_hand = [[DAY, "REFUND-1", "stuck", "rollback", "0.15"]]
    if rest > 0:
        rows.append([DAY, "REST-1", "halfway", "credit", f"{rest / 100:.2f}"])
    lost = [*rows[2:5], *by_hand]
    rows += by_hand
    assert [each[:2] for each in found(world, rows)] == [("missing_in_log", r[1]) for r in lost]

    calls = len(wallet.calls)
    assert [book(row).status_code for row in (*lost, lost[0])] == [201] * 5
    assert refusal(book([*lost[0][:2], "stuck", *lost[0][3:]])) == (422, "reference_reused")
    assert found(world, rows) == []
    world.clock.advance(days=3)
    deliver_all(world)
    assert (found(world, rows), len(wallet.calls)) == ([], calls)
    report = ok(world.ops.get("/v1/reports/reconciliation", **{"from": DAY}))
    taken = 3 * START - sum(wallet.accounts.balances.values()) - max(rest, 0) - 15
    assert (report["status"], report["totals"]["wallet_net"]) == ("balanced", taken)
    assert [report["totals"][name] for name in ("purses", "stacks", "closing")] == [0, 0, 0]
    export_store(world.casino, tmp_path / "out")
    assert verify_export(tmp_path / "out", world.credentials["log_key"]).faults == []
