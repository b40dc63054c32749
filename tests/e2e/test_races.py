"""Races against a real `up`: two API processes, a worker, and Redis with fsync."""

import json
import secrets
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import urllib3

from ops.client.seat import Seat
from tests.stack import Stack, eventually


class Racer:
    def __init__(self, stack, buy_in=2000):
        self.stack, self.operator = stack, stack.client("operator")
        player = f"racer-{secrets.token_hex(4)}"
        self.operator.post("/v1/players", id=player)
        self.seat = Seat(self.operator, player)
        self.seat.command("/deposits", amount=buy_in, reference="first")
        self.seat.command("/buy-ins", table="ruby", amount=buy_in)

    def at_once(self, requests, key=None):
        """Each request on a connection of its own, so that both processes take some."""
        gate = threading.Barrier(len(requests))
        headers = {"Authorization": f"Bearer {self.stack.credentials['operator']}"}
        headers |= {"Idempotency-Key": key} if key else {}

        def send(request):
            with urllib3.HTTPConnectionPool("127.0.0.1", self.stack.port, retries=False) as pool:
                pool.request("GET", "/healthz")
                gate.wait()
                path, body = request
                return pool.request("POST", self.seat.path + path, json=body, headers=headers)

        with ThreadPoolExecutor(len(requests)) as threads:
            return list(threads.map(send, requests))

    @property
    def now(self):
        return self.operator.get(self.seat.path)

    def events(self):
        events = self.operator.items(f"{self.seat.path}/events")
        return Counter(json.loads(event["raw"])["type"] for event in events)


def statuses(answers):
    return Counter(answer.status for answer in answers)


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("races") / "data", "--shards=4") as running:
        yield running


@pytest.fixture
def racer(up):
    return Racer(up)


def test_fifty_cash_outs_pay_once(racer):
    payout = racer.seat.bet(15)["rows"][0]["payout"]
    answers = racer.at_once([("/hands/1/cash-out", {"row": 2})] * 50)
    assert statuses(answers) == {200: 1, 409: 49}
    assert {answer.json()["player"]["stack"] for answer in answers} == {1985 + payout}
    assert racer.events()["HandSettled"] == 1


def test_fifty_retries_of_one_cash_out_get_one_receipt(racer):
    racer.seat.bet(15)
    answers = racer.at_once([("/hands/1/cash-out", {"row": 2})] * 50, key="key")
    assert statuses(answers) == {200: 50}
    assert len({answer.json()["receipt"]["note"] for answer in answers}) == 1
    assert sum("Idempotent-Replayed" in answer.headers for answer in answers) == 49


def test_of_a_cash_out_and_a_deal_one_wins(racer):
    racer.seat.bet(15)
    moves = [("/hands/1/cash-out", {"row": 2}), ("/hands/1/deal", {"row": 3})]
    assert statuses(racer.at_once(moves * 10)) == {200: 1, 409: 19}
    events = racer.events()
    assert events["CashedOut"] + events["RowDealt"] == 2


def test_fifty_bets_on_a_stack_that_covers_one_make_one_hand(up):
    racer = Racer(up, buy_in=150)
    bet = {"stake": 150, "commitment": racer.seat.player["commitment"]}
    answers = racer.at_once([("/hands", bet | {"client_seed": str(n)}) for n in range(50)])
    assert statuses(answers) == {201: 1, 409: 49}
    assert (racer.now["stack"], racer.now["hand"]["fairness"]["nonce"]) == (0, 1)
    assert (racer.events()["BetPlaced"], racer.events()["SeedCommitted"]) == (1, 1)


def test_a_reference_sent_fifty_times_at_once_is_credited_once(racer):
    answers = racer.at_once([("/deposits", {"amount": 7, "reference": "r"})] * 50)
    assert (statuses(answers), racer.now["purse"]) == ({201: 50}, 7)


def test_fifty_different_deposits_all_land_and_fifty_withdrawals_never_overdraw(racer):
    ins = [("/deposits", {"amount": 1, "reference": f"in-{n}"}) for n in range(50)]
    outs = [("/withdrawals", {"amount": 7, "reference": f"out-{n}"}) for n in range(50)]
    assert statuses(racer.at_once(ins)) == {201: 50}
    assert (statuses(racer.at_once(outs)), racer.now["purse"]) == ({201: 7, 409: 43}, 1)


def test_a_bet_and_a_leave_cannot_both_have_the_stack(racer):
    bet = {"stake": 1500, "commitment": racer.seat.player["commitment"], "client_seed": "x"}
    answers = racer.at_once([("/hands", bet), ("/leave", {})] * 10)
    player = racer.now
    assert statuses(answers)[409] == 19
    assert player["purse"] + player["stack"] == (500 if player["hand"] else 2000)


def test_cash_outs_that_race_the_idle_job_pay_once(tmp_path):
    def race(number):
        racer = racers[number]
        payout = racer.seat.bet(15)["rows"][0]["payout"]
        if number:
            time.sleep(0.5 + number / 8)
        else:
            eventually(lambda: racer.now["hand"] is None)
        racer.at_once([("/hands/1/cash-out", {"row": 2})] * 3)
        assert (racer.now["stack"], racer.events()["HandSettled"]) == (1985 + payout, 1)
        return racer.operator.get(f"{racer.seat.path}/hands/1")["ended_by"]

    with (
        Stack(tmp_path / "data", "--idle-seconds=1", "--shards=4") as stack,
        ThreadPoolExecutor(20) as threads,
    ):
        racers = [Racer(stack) for _ in range(20)]
        assert next(iter(list(threads.map(race, range(20))))) == "system:idle-hands"
