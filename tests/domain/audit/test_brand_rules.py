"""For each of a brand's rules, a house that holds every key signs a log that breaks it."""

import pytest
from msgspec.structs import replace

from service.domain.brands import MAIN, Brand, BrandCurrency
from service.domain.events import house as house_events
from service.domain.events import player as events
from service.domain.house.decide import brand_changes
from service.domain.player import commands
from tests.brands import MT, UK
from tests.keyholder import KEYS, OPERATOR, OPS, KeyHolder

ADA = "uk:ada"


@pytest.fixture
def house():
    house = KeyHolder(currency="EUR")
    configure(house, UK, MT)
    house.do(ADA, commands.EnsureAccount(brand="uk"), OPERATOR)
    return house


def configure(house, *brands):
    house.enact(*brand_changes(house.house, brands), actor="system:brands")


def play(house, stake=15, knowing=None):
    """A whole seamless hand at ruby, as a server that is `knowing` only that house would allow."""
    bet = commands.Bet(stake, house.fresh(), house.players[ADA].seed.commitment, "ruby")
    house.do(ADA, bet, house=knowing)
    house.do(ADA, commands.PlaceBet(house.players[ADA].wallet.request.debit, 0), house=knowing)
    house.finish(ADA)
    house.do(ADA, commands.Confirm(house.players[ADA].wallet.owed.id, 0), "system:wallet")


def faults(house, folder):
    return [(fault.kind, fault.detail) for fault in house.verify(folder).faults]


def in_pounds(**terms):
    return {"currencies": {"GBP": BrandCurrency(2, **terms)}}


RULES = {
    "stakes": (in_pounds(stakes=(30, 60)), "is one of 0.30, 0.60 GBP, not 0.15 GBP"),
    "max_payout": (in_pounds(stakes=(10, 15), max_payout=1631), "not 0.15 GBP"),
    "max_payout at a table's own stakes": (in_pounds(max_payout=1631), "has no stake in GBP"),
    "tables": ({"tables": ("tavern",)}, "does not offer ruby"),
    "a withdrawn brand": ({"withdrawn": True}, "does not offer ruby"),
    "a withdrawn currency": (in_pounds(withdrawn=True), "does not offer ruby in GBP"),
    "min_hand_seconds": ({"min_hand_seconds": 41}, "A hand takes 41 seconds"),
    "reality_check_minutes": ({"reality_check_minutes": 1}, "has played for 1 minutes"),
}


@pytest.mark.parametrize(("rule", "complaint"), RULES.values(), ids=RULES)
def test_a_bet_is_judged_by_the_rules_of_its_time(house, tmp_path, rule, complaint):
    for _ in range(2):
        play(house)
        house.wait(seconds=40)
    lax = house.house.brands
    configure(house, replace(UK, **rule))
    assert faults(house, tmp_path) == []
    play(house, knowing=replace(house.house, brands=lax))
    found = faults(house, tmp_path)
    assert [(kind, complaint in detail) for kind, detail in found] == [("illegal_event", True)]
    configure(house, UK)
    assert faults(house, tmp_path) == found


def test_a_bet_cannot_escape_a_rule_by_naming_an_earlier_house(house, tmp_path):
    earlier = house.house
    configure(house, replace(UK, withdrawn=True))
    house.wait(minutes=2)
    play(house, knowing=earlier)
    assert {kind for kind, _ in faults(house, tmp_path)} == {"wrong_time"}


def test_a_stake_that_rounding_rules_out_is_a_fault_though_the_brand_lists_it(house, tmp_path):
    configure(house, replace(UK, **in_pounds(stakes=(5, 15))))
    bet = commands.Bet(15, "seed", house.players[ADA].seed.commitment, "ruby")
    house.record(ADA, replace(*house.decided(ADA, bet), stake=5))
    assert [kind for kind, _ in faults(house, tmp_path)] == ["illegal_event"]


def test_a_stake_above_the_accounts_cap_is_a_fault(house, tmp_path):
    house.record(ADA, events.StakeCapSet(15), actor=OPERATOR)
    play(house, 15)
    house.players[ADA] = replace(house.players[ADA], max_stake=None)
    play(house, 30)
    refused = "BetRequested should have been refused: This account may stake up to 0.15 GBP."
    assert faults(house, tmp_path) == [("illegal_event", refused)]


def test_a_player_who_lifts_their_own_cap_is_a_fault(house, tmp_path):
    house.record(ADA, events.StakeCapSet(None))
    assert [kind for kind, _ in faults(house, tmp_path)] == ["wrong_actor"]


def test_a_bet_in_a_paused_brand_is_a_fault(house, tmp_path):
    house.enact(house_events.Paused(None, "why", "uk"))
    play(house, knowing=replace(house.house, pauses=frozenset()))
    assert [kind for kind, _ in faults(house, tmp_path)] == ["illegal_event"]


@pytest.mark.parametrize(
    ("who", "changes"),
    [
        ("bob", {}),
        ("mt:bob", {}),
        ("uk:bob", {"currency": "EUR"}),
        ("uk:bob", {"decimals": 0}),
        ("uk:bob", {"time_zone": "UTC"}),
        ("uk:bob", {"seamless": False}),
        ("uk:bob", {"house_seq": 0}),
        ("uk:bob", {"house_seq": 1}),
    ],
)
def test_an_account_that_is_not_as_its_brand_has_them_is_a_fault(house, tmp_path, who, changes):
    opened, seed = house.decided("uk:bob", commands.EnsureAccount(brand="uk"))
    house.record(who, replace(opened, **changes), seed, actor=OPERATOR)
    assert [kind for kind, _ in faults(house, tmp_path)] == ["illegal_event"]


def test_main_may_open_an_id_of_a_brand_only_before_that_brand_is_added(house, tmp_path):
    house.do("ie:early", commands.EnsureAccount(), OPERATOR)
    earlier = house.house
    house.wait(minutes=2)
    configure(house, replace(UK, id="ie"))
    assert faults(house, tmp_path) == []
    house.wait(minutes=2)
    house.do("ie:late", commands.EnsureAccount(), OPERATOR, house=earlier)
    assert [kind for kind, _ in faults(house, tmp_path)] == ["wrong_time"]


@pytest.mark.parametrize(
    "brand",
    [
        replace(UK, time_zone="UTC"),
        replace(UK, currencies={"GBP": BrandCurrency(3)}),
        replace(UK, id="ie", currencies={"JPY": BrandCurrency(2)}),
        replace(UK, id="ie", time_zone="Europe/Nowhere"),
        replace(UK, id="IE"),
        Brand(id=MAIN, name="Main", currencies={}, time_zone="Europe/London"),
    ],
)
def test_a_brand_that_could_not_have_been_applied_is_a_fault(house, tmp_path, brand):
    configure(house, brand)
    assert [kind for kind, _ in faults(house, tmp_path)] == ["illegal_event"]


@pytest.mark.parametrize(("brand", "found"), [("uk", []), ("mt", ["wrong_actor"] * 2)])
def test_a_brands_key_writes_in_that_brand_alone(house, tmp_path, brand, found):
    key = house_events.StaffKeyIssued("theirs", house_events.StaffRole.OPS, "hash", brand)
    house.enact(key, actor=KEYS)
    house.record(ADA, events.Suspended("why"), actor="staff:theirs")
    house.enact(house_events.Paused(None, "why", "uk"), actor="staff:theirs")
    house.enact(house_events.Paused(None, "why"), actor=OPS)
    house.enact(house_events.Resumed(None, "why"), actor="staff:theirs")
    assert [kind for kind, _ in faults(house, tmp_path)] == [*found, "wrong_actor"]


def test_a_key_that_is_used_after_it_expired_is_a_fault(house, tmp_path):
    role = house_events.StaffRole.OPS
    house.enact(house_events.StaffKeyIssued("old", role, "hash", expires=house.now), actor=KEYS)
    house.wait(minutes=2)
    house.record(ADA, events.Suspended("why"), actor="staff:old")
    assert [kind for kind, _ in faults(house, tmp_path)] == ["wrong_time"]
