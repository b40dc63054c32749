"""Values that read as an event, and that no server writes."""

import pytest
from msgspec.structs import replace

from service.domain.events.house import StaffKeyIssued, StaffRole
from service.domain.events.player import BetPlaced, LimitKind, LimitPeriod, LimitSet, SelfExcluded
from service.domain.player import commands, play
from tests.keyholder import KEYS, START, KeyHolder

NO_SUCH_DAY = "2027-02-30T00:00:00.000Z"


@pytest.fixture
def house():
    house = KeyHolder()
    house.open_seamless("eve")
    return house


def faults(house, folder):
    return [(each.kind, each.player) for each in house.verify(folder).faults]


@pytest.mark.parametrize(
    ("event", "is_lawful"),
    [
        (LimitSet(LimitKind.LOSS, LimitPeriod.DAY, 0, START, None), True),
        (LimitSet(LimitKind.LOSS, LimitPeriod.DAY, -1, START, None), False),
        (SelfExcluded("2028-02-29T00:00:00.000Z", None), True),
        (SelfExcluded(NO_SUCH_DAY, None), False),
    ],
)
def test_a_negative_limit_or_a_date_that_does_not_exist(house, tmp_path, event, is_lawful):
    house.record("eve", event)
    assert faults(house, tmp_path) == ([] if is_lawful else [("illegal_event", "eve")])


def test_a_key_that_expires_on_no_real_day(house, tmp_path):
    house.enact(StaffKeyIssued("new", StaffRole.OPS, "0" * 64, expires=NO_SUCH_DAY), actor=KEYS)
    assert faults(house, tmp_path) == [("illegal_event", None)]


@pytest.mark.parametrize(
    "respell", [str.upper, "{} ".format, "{}-2".format, lambda x: x.replace("-", "")]
)
def test_a_credit_under_another_spelling_of_an_id_that_the_wallet_knows(house, tmp_path, respell):
    debit = house.request("eve").debit
    house.do("eve", commands.PlaceBet(debit, 0))
    cashed_out, settled, seed = house.decided("eve", commands.CashOut(1, 2))
    house.record("eve", cashed_out, replace(settled, credit=respell(debit)), seed)
    assert faults(house, tmp_path) == [("illegal_event", "eve")]


@pytest.mark.parametrize(("seconds", "expected"), [(70, []), (7200, [("wrong_time", "eve")])])
def test_a_bet_placed_after_its_deadline_and_the_allowance(house, tmp_path, seconds, expected):
    request = house.request("eve")
    house.wait(seconds=seconds)
    placed = BetPlaced(**request.wager_fields(), debit=request.debit, balance=0)
    house.record("eve", *play.start_hand(house.players["eve"], placed, None, house.dealer()))
    assert faults(house, tmp_path) == expected
