"""Given past events, when a command comes, then these events follow, or this refusal. No store.

    given(*SEATED).when(Leave()).then(LeftTable("ruby", 2000))
    given(*OPENED).when(Leave()).then_refused(NotSeated)
    given_house(Paused(None, "why")).when(Enact((Paused(None, "why"),))).then_refused(AlreadyPaused)

`then` compares whole events. It returns the scenario after them, so another `when` can follow.
"""

from dataclasses import dataclass, replace
from datetime import timedelta

import pytest
from msgspec.structs import asdict

from service.clock import later
from service.domain.events.house import SeedKeyAdded, SeedKeyRetired, StoreCreated
from service.domain.events.player import (
    AccountOpened,
    BetPlaced,
    BoughtIn,
    Deposited,
    SeedCommitted,
)
from service.domain.events.records import seal
from service.domain.game.shuffle import commitment_to, hmac_sha256
from service.domain.game.tables import Table
from service.domain.game.tower import Rules
from service.domain.house import decide as house_rules
from service.domain.house.keyring import log_signer
from service.domain.house.state import House
from service.domain.house.state import evolve as evolve_house
from service.domain.player.dealer import Dealer
from service.domain.player.decide import decide
from service.domain.player.evolve import replay
from service.domain.player.state import Player
from service.log.envelope import HOUSE, Origin, history_of

NOW = "2026-03-04T12:00:00.000Z"  # a Wednesday
SEED_KEYS = {"first": b"1" * 32, "second": b"2" * 32}
LOG_SIGNER = log_signer("store", b"L" * 32)
RUBY = Table(
    id="ruby",
    name="Ruby",
    rules=Rules.CLASSIC,
    copies=10,
    heroes=4,
    par=15,
    min_stake=15,
    max_stake=150,
    min_buy_in=150,
    max_buy_in=3000,
)
CREATED = StoreCreated("store", 4, False, "gold", 0, str(LOG_SIGNER.key))
FOUNDED = (CREATED, SeedKeyAdded("first"), house_rules.configured(RUBY))
HOUSE_SEQ = len(FOUNDED)


def entropy(seq):
    """The dealer's random text when the player's history has `seq` events."""
    return f"random-{seq}"


def server_seed(seed):
    return hmac_sha256(SEED_KEYS[seed.key], seed.salt).hex()


def committed(hand, after, key="first"):
    """The commitment that a command makes for `hand`, if the history had `after` events."""
    salt = entropy(after)
    return SeedCommitted(hand, commitment_to(hmac_sha256(SEED_KEYS[key], salt).hex()), key, salt)


def bet_on(terms, hand, client_seed, **changes):
    usual = {"table": "ruby", "stake": 15, "house_seq": HOUSE_SEQ}
    return BetPlaced(hand=hand, client_seed=client_seed, **asdict(terms), **usual | changes)


def retiring(lost=False):
    """The house events that retire the first seed key."""
    return SeedKeyAdded("second"), SeedKeyRetired("first", lost, "leaked")


OPENED = (AccountOpened(), committed(1, after=0))
FUNDED = (*OPENED, Deposited(5000, "first", None))
SEATED = (*FUNDED, BoughtIn("ruby", 2000, HOUSE_SEQ))


def given(*events, house=FOUNDED):
    """The player ada after `events`, in the house after the events `house`."""
    return Scenario(Player("ada"), House()).and_house(*house).and_player(*events)


def given_house(*events):
    """The usual house after some more events."""
    return given().and_house(*events)


@dataclass(frozen=True)
class Scenario:
    player: Player
    house: House
    now: str = NOW

    def and_player(self, *events):
        entries = self._sealed(history_of(self.player.id), self.player.head, events)
        return replace(self, player=replay(self.player, entries))

    def and_house(self, *events):
        house = self.house
        for entry in self._sealed(HOUSE, house.head, events):
            house = evolve_house(house, entry)
        return replace(self, house=house)

    def after(self, **span):
        return replace(self, now=later(self.now, timedelta(**span)))

    def when(self, command):
        return Decision(self, command)

    @property
    def dealer(self):
        seq = self.player.head.seq
        return Dealer(self.house, self.now, SEED_KEYS.__getitem__, lambda: entropy(seq))

    def _sealed(self, history, head, events):
        return seal(history, head, self.now, Origin("system:test", "command"), events)


@dataclass(frozen=True)
class Decision:
    scenario: Scenario
    command: object

    def events(self):
        if self._for_house:
            return house_rules.decide(self.scenario.house, self.command)
        return decide(self.scenario.player, self.command, self.scenario.dealer)

    def accepted(self):
        """The scenario after whatever the command records: for a step that is not under test."""
        record = self.scenario.and_house if self._for_house else self.scenario.and_player
        return record(*self.events())

    def then(self, *expected):
        assert self.events() == list(expected)
        return self.accepted()

    def then_refused(self, refusal, saying=""):
        with pytest.raises(refusal) as raised:
            self.events()
        assert raised.type is refusal
        assert saying in str(raised.value)

    @property
    def _for_house(self):
        return isinstance(self.command, house_rules.HouseCommand)
