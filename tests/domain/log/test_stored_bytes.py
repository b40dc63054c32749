"""The same commands store the same bytes as at 1e9cd3f, which wrote `frozen/commands.jsonl`.

Each command has an idempotency key, so the lines also fix its id and its fingerprint. A retry that
spans an upgrade is recognised by those two.
"""

import json

import pytest
from msgspec import defstruct
from msgspec.structs import asdict, replace

from service.domain.events import house as house_events
from service.domain.events import player as events
from service.domain.events.player import LimitKind, LimitPeriod
from service.domain.events.records import ReaderTooOld, as_stored, decode, seal
from service.domain.house import decide as house
from service.domain.player import commands
from service.domain.player.state import FOR_EVER
from service.log.envelope import HOUSE, CorruptLog, encode, history_of
from service.log.origins import origin_of
from tests.domain.given import RUBY, Scenario, given, retiring
from tests.stack import ROOT

FROZEN = (ROOT / "tests/frozen/commands.jsonl").read_bytes().splitlines()


class Scribe:
    """Runs commands on one player and their house, and keeps the lines that they store."""

    def __init__(self):
        self.scenario, self.lines = given(), []

    def do(self, *sent):
        for command in sent:
            before, decision = self.scenario, self.scenario.when(command)
            of_house = isinstance(command, house.HouseCommand)
            history = HOUSE if of_house else history_of("ada")
            head = (before.house if of_house else before.player).head
            origin = origin_of(history, command, "staff:any", f'"key {len(self.lines)}"')
            entries = seal(history, head, before.now, origin, decision.events())
            self.lines += [entry.raw for entry in entries]
            self.scenario = decision.accepted().after(seconds=11)

    def bet(self, **named):
        self.do(commands.Bet(30, "glück", self.scenario.player.seed.commitment, **named))

    def place(self, balance):
        """The frozen bets were placed a second after their deadline, so put that off."""
        player = self.scenario.player
        wallet = replace(player.wallet, request=replace(player.wallet.request, deadline=FOR_EVER))
        self.scenario = Scenario(
            replace(player, wallet=wallet), self.scenario.house, self.scenario.now
        )
        self.do(commands.PlaceBet(self.pending, balance))

    def deal_to_the_end(self):
        while hand := self.scenario.player.open_hand:
            self.do(commands.Deal(hand.number, hand.rows[-1].row + 1))

    @property
    def pending(self):
        return self.scenario.player.wallet.pending.id


def with_a_purse():
    ada = Scribe()
    ada.do(
        commands.OpenAccount(), events.Deposited(900, "a", None), events.Deposited(99, "b", "bank")
    )
    ada.do(events.Withdrawn(5, "c", None), events.Withdrawn(6, "d", "bank"))
    ada.do(events.Adjusted(-7, "e", "why"), commands.BuyIn("ruby", 500))
    ada.bet()
    ada.deal_to_the_end()
    ada.bet(table="ruby", session="sitting")
    ada.do(commands.CashOut(2, 2))
    ada.bet()
    ada.do(commands.VoidHand(3, "stuck"))
    ada.bet()
    ada.do(house.Enact(retiring()), commands.ReplaceRetiredSeed(), commands.Leave())
    ada.do(commands.SetLimit(LimitKind.LOSS, LimitPeriod.DAY, 100))
    ada.do(commands.SetLimit(LimitKind.LOSS, LimitPeriod.DAY, None, "why"))
    ada.do(commands.SelfExclude(1), commands.SelfExclude(2, "why"))
    ada.do(
        events.Suspended("why"),
        events.Reinstated("why"),
        events.PermanentlyExcluded("why"),
    )
    ada.do(events.TokensRevoked(None), events.TokensRevoked("why"))
    ada.do(house.Enact((house_events.Paused(None, "why"), house_events.Resumed(None, "why"))))
    ada.do(house.ChangeTableLimits(RUBY.id, {"max_stake": 300}, "why"))
    return ada.lines


def with_a_wallet():
    ada = Scribe()
    ada.do(commands.EnsureAccount(seamless=True), commands.ReportBalance(1000, 2))
    ada.bet(table="ruby", session="sitting")
    ada.do(commands.FailBet(ada.pending, "insufficient_funds", "poor"))
    ada.bet(table="ruby")
    ada.do(commands.ExpireBet())
    ada.do(commands.Confirm(ada.pending, 1000))
    ada.bet(table="ruby")
    ada.place(0)
    ada.do(commands.CashOut(1, 2))
    credit = ada.pending
    ada.do(commands.NoteAlreadyClosed(credit), commands.SettleByOtherMeans(credit, "by bank"))
    ada.do(commands.Confirm(credit, 990))
    ada.bet(table="ruby")
    ada.place(960)
    ada.do(house.Enact(retiring(lost=True)))
    ada.do(commands.ReplaceRetiredSeed())
    ada.do(commands.Confirm(ada.pending, 990), events.AccountClosed("why"))
    return ada.lines


def test_the_same_commands_store_the_same_bytes():
    assert with_a_purse() + with_a_wallet() == FROZEN


def test_every_frozen_line_is_read_as_what_would_be_written_again():
    assert [encode(as_stored(decode(line))) for line in FROZEN] == FROZEN


@pytest.mark.parametrize(
    "command",
    [commands.Leave(), commands.BuyIn("ruby", 5), commands.Bet(15, "x", "c", "ruby")],
    ids=repr,
)
def test_a_new_field_changes_a_fingerprint_only_when_it_is_used(command):
    kind = type(command)
    later = defstruct(kind.__name__, [("coin", str | None, None)], bases=(kind,))
    old, unused, used = (
        origin_of("player:ada", each, "staff:any", "key")
        for each in (command, later(**asdict(command)), later(**asdict(command), coin="BTC"))
    )
    assert old == unused != used


def changed(stored_name, **fields):
    line = next(each for each in map(json.loads, FROZEN) if each["type"] == stored_name)
    return json.dumps(line | {"data": line["data"] | fields}).encode()


@pytest.mark.parametrize(
    "line",
    [
        changed("AccountOpened", seamless=True),
        changed("SeamlessAccountOpened", seamless=False),
        changed("BetPlaced", debit="d", balance=0),
        changed("HandSettled", credit=None),
    ],
)
def test_a_field_that_the_stored_name_stands_for_is_unknown_in_the_line(line):
    with pytest.raises(ReaderTooOld, match="unknown field"):
        decode(line)


@pytest.mark.parametrize(
    "line", [changed("SeamlessBetPlaced", debit=None), changed("SeamlessHandSettled", credit=None)]
)
def test_a_seamless_event_must_have_its_ids(line):
    with pytest.raises(CorruptLog, match="Expected `str`, got `null`"):
        decode(line)
