"""What `verify` holds ops to when it books money that has moved."""

import pytest

from service.domain.events.player import (
    Adjusted,
    BoughtIn,
    ChargedBack,
    DepositBooked,
    LeftTable,
    LostCallBooked,
    Reinstated,
)
from service.domain.player import commands
from tests.keyholder import OPS, KeyHolder


@pytest.fixture
def house():
    house = KeyHolder()
    house.seat("ada")
    house.open_seamless("eve")
    return house


def faults(house, folder):
    return [each.kind for each in house.verify(folder).faults]


@pytest.mark.parametrize(("to_return", "expected"), [(80, []), (79, ["illegal_event"])])
def test_all_that_arrives_for_an_excluded_player_is_to_be_returned(
    house, tmp_path, to_return, expected
):
    house.do("ada", commands.SelfExclude(1))
    house.record("ada", DepositBooked(80, "bank", None, to_return, "arrived"), actor=OPS)
    assert faults(house, tmp_path) == expected


def test_the_part_to_return_is_never_taken_to_a_table(house, tmp_path):
    house.do("ada", commands.Leave())
    house.do("ada", Adjusted(-house.players["ada"].purse, "all", "why"), actor=OPS)
    house.do("ada", commands.SelfExclude(1))
    house.do("ada", commands.BookDeposit(500, "bank", "arrived"), actor=OPS)
    house.wait(days=2)
    house.record("ada", BoughtIn("ruby", 500, house.house.head.seq))
    assert faults(house, tmp_path) == ["illegal_event"]


@pytest.mark.parametrize(
    ("unseats", "leaves", "expected"),
    [(True, True, []), (False, False, ["illegal_event"]), (True, False, ["illegal_event"])],
)
def test_a_player_in_debt_keeps_no_stack(house, tmp_path, unseats, leaves, expected):
    ada = house.players["ada"]
    taken = ChargedBack(ada.balance + 1, "chargeback:1", None, unseats, "why")
    following = [LeftTable("ruby", ada.stack)] if leaves else [Reinstated("why")] * unseats
    house.record("ada", taken, *following, actor=OPS)
    assert faults(house, tmp_path) == expected


@pytest.mark.parametrize(
    ("who", "amount", "actor", "expected"),
    [
        ("eve", -15, OPS, []),
        ("eve", 15, OPS, ["illegal_event"]),
        ("ada", -15, OPS, ["illegal_event"]),
        ("eve", -15, "staff:operator", ["wrong_actor"]),
    ],
)
def test_a_lost_debit_is_ops_to_book_against_a_seamless_player(
    house, tmp_path, who, amount, actor, expected
):
    house.record(who, LostCallBooked(amount, "id", "debit", "lost"), actor=actor)
    assert faults(house, tmp_path) == expected
