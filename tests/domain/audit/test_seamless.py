"""The verifier accepts honest seamless play, and no lie that would profit the house."""

import pytest
from msgspec.structs import replace

from service.domain.audit.auditor import Auditor
from service.domain.events import player as events
from service.domain.events.batch import Batch
from service.domain.events.house import Paused, StaffKeyIssued, StaffRole
from service.domain.events.records import seal
from service.domain.house.timeline import Timeline
from service.domain.player import commands
from service.domain.player.dealer import uuid_of
from service.domain.player.seamless import delivery_of
from service.log.envelope import HOUSE, Head, Origin, head_of, shard_of
from tests.domain.given import FOUNDED, NOW, SEATED, committed
from tests.domain.player.seamless import (
    ALREADY_CLOSED,
    BY_BANK,
    CREDIT,
    DEBIT,
    FAILED,
    OPENED,
    PAID,
    PAID_LATE,
    PAYOUT,
    PLACED,
    REQUEST,
    REQUESTED,
    ROLLED_BACK,
    SEED,
    SETTLED,
    failure,
)
from tests.keyholder import KeyHolder

BET, END = PLACED[3], SETTLED[-2]
AGAIN = replace(REQUEST, debit=uuid_of("another"))
GRANT = events.FreeRoundsGranted("gift", "ruby", 30, 1, "2027" + NOW[4:], 1, REQUEST.house_seq)
GRANTED, CANCELLED = (*OPENED, GRANT), events.FreeRoundsCancelled("gift", 1)
FREE, FREE_BET = replace(REQUEST, free="gift"), replace(BET, free="gift")
FREE_HAND = (*GRANTED, FREE, FREE_BET, *SETTLED[4:], PAID)
STAFF = [StaffKeyIssued(role.value, role, role.value) for role in StaffRole]


def faults_in(history):
    """Each event is written by an actor who may."""
    founded = (*FOUNDED, *STAFF)
    house = Timeline().extended(seal(HOUSE, Head(), NOW, Origin("system:init", "c"), founded))
    auditor, head, faults = Auditor(house, shard_of("player:ada", 4)), Head(), []
    for event in history:
        entries = seal("player:ada", head, NOW, Origin(actor_of(event), "c"), [event])
        faults += auditor.check(Batch(0, head.seq, [(head.seq + 1, entries[0].raw)])).faults
        head = head_of(entries[0])
    return [(fault.seq, fault.kind) for fault in faults]


def actor_of(event):
    if isinstance(event, events.Suspended | events.SettledByOtherMeans):
        return "staff:ops"
    return "system:wallet" if isinstance(event, events.Delivery) else "staff:operator"


@pytest.mark.parametrize(
    "history",
    [
        (*SETTLED, PAID, events.WalletBalanceReported(5), replace(AGAIN, hand=2)),
        (*SETTLED, ALREADY_CLOSED, BY_BANK, PAID_LATE),
        (*SETTLED, BY_BANK, ALREADY_CLOSED),
        (*FAILED, ROLLED_BACK, AGAIN),
        FREE_HAND,
        (*GRANTED, FREE, replace(FAILED[-1], free="gift"), replace(ROLLED_BACK, amount=0), FREE),
        (*REQUESTED, failure("insufficient_funds", rollback=None), AGAIN),
        (*REQUESTED, events.Suspended("why"), failure("player_suspended")),
    ],
)
def test_honest_play_passes(history):
    assert faults_in(history) == []


LIES = {
    "a request from a purse": (*SEATED, REQUEST, "illegal_event"),
    "a deposit with no purse": (*OPENED, events.Deposited(5, "a", None), "illegal_event"),
    "a bet with no request": (*OPENED, BET, "illegal_event"),
    "a bet from a stack": (*OPENED, replace(BET, debit=None, balance=None), "illegal_event"),
    "two requests at once": (*REQUESTED, AGAIN, "illegal_event"),
    "a request while one is owed": (*FAILED, AGAIN, "illegal_event"),
    "a stake the table refuses": (*OPENED, replace(REQUEST, stake=31), "illegal_event"),
    "a far deadline": (*OPENED, replace(REQUEST, deadline="2027" + NOW[4:]), "illegal_event"),
    "another deck": (*OPENED, replace(REQUEST, copies=9), "illegal_event"),
    "another client seed": (*REQUESTED, replace(BET, client_seed="x"), "illegal_event"),
    "another stake": (*REQUESTED, replace(BET, stake=15), "illegal_event"),
    "another seed after the request": (*REQUESTED, committed(1, after=9), "wrong_seed"),
    "a bet placed past a guard": (*REQUESTED, events.Suspended("why"), BET, "illegal_event"),
    "a guard that did not apply": (*REQUESTED, failure("table_paused"), "illegal_event"),
    "a hidden seed": (*REQUESTED, replace(FAILED[-1], server_seed=None), "wrong_seed"),
    "a false seed": (*REQUESTED, replace(FAILED[-1], server_seed="0" * 64), "wrong_seed"),
    "a seed kept": (*REQUESTED, replace(FAILED[-1], commitment=SEED.commitment), "wrong_seed"),
    "no rollback": (*REQUESTED, replace(FAILED[-1], rollback=None), "illegal_event"),
    "a smaller rollback": (*REQUESTED, replace(FAILED[-1], stake=15), "illegal_event"),
    "a placed bet failed": (*PLACED, FAILED[-1], "illegal_event"),
    "a payout into a stack": (
        *SETTLED[:-2],
        replace(END, debit=None, credit=None),
        "illegal_event",
    ),
    "a smaller payout": (*SETTLED[:-2], replace(END, payout=PAYOUT - 1), "wrong_payout"),
    "a credit under the debit's id": (*SETTLED[:-2], replace(END, credit=DEBIT), "illegal_event"),
    "a credit for another debit": (*SETTLED[:-2], replace(END, debit=CREDIT), "illegal_event"),
    "a smaller confirmation": (*SETTLED, replace(PAID, amount=PAYOUT - 1), "illegal_event"),
    "two confirmations": (*SETTLED, PAID, PAID, "illegal_event"),
    "a late confirmation unmarked": (*SETTLED, BY_BANK, PAID, "illegal_event"),
    "settling what is not owed": (*SETTLED, PAID, BY_BANK, "illegal_event"),
    "a free bet with no grant": (*OPENED, FREE, "illegal_event"),
    "a free bet beyond the count": (*FREE_HAND, replace(FREE, hand=2, debit="b"), "illegal_event"),
    "a free bet at another stake": (*GRANTED, replace(FREE, stake=45), "illegal_event"),
    "a free bet after cancelling": (*GRANTED, CANCELLED, FREE, "illegal_event"),
    "a paid request placed as free": (*GRANTED, REQUEST, FREE_BET, "illegal_event"),
    "a free request refunded": (*GRANTED, FREE, FAILED[-1], "illegal_event"),
    "a reference granted twice": (*GRANTED, CANCELLED, GRANT, "illegal_event"),
    "a grant that has expired": (*OPENED, replace(GRANT, expires_at=NOW), "illegal_event"),
    "a grant to outlast a restore": (*OPENED, replace(GRANT, epoch=2), "illegal_event"),
    "a grant while suspended": (*OPENED, events.Suspended("why"), GRANT, "illegal_event"),
    "cancelling more than is left": (*FREE_HAND, CANCELLED, "illegal_event"),
}


@pytest.mark.parametrize("lie", LIES)
def test_a_lie_is_a_fault_at_its_own_event(lie):
    *history, kind = LIES[lie]
    assert faults_in(history) == [(len(history), kind)]


def after_one_hand(seed):
    house = KeyHolder(seed)
    house.open_seamless("eve")
    house.do("eve", commands.PlaceBet(house.request("eve").debit, 0))
    house.finish("eve", stop_at=8)
    paid = events.WalletConfirmed(**delivery_of(house.players["eve"].wallet.owed), balance=0)
    house.record("eve", paid, actor="system:wallet")
    return house


def pause(house):
    house.enact(Paused(None, "why"))


def pass_midnight(house):
    house.wait(seconds=2)


@pytest.mark.parametrize(("change", "says"), [(pause, "paused"), (pass_midnight, "loss limit")])
def test_a_bet_is_judged_again_if_anything_changed_since_its_request(change, says, tmp_path):
    house = next(each for each in map(after_one_hand, range(100)) if each.players["eve"].net >= 15)
    # Her winnings leave room for a bet under this limit, until midnight.
    house.do("eve", commands.SetLimit(events.LimitKind.LOSS, events.LimitPeriod.DAY, 1))
    house.now = "2026-03-04T23:59:59.000Z"
    bet, *rest = house.decided("eve", commands.PlaceBet(house.request("eve").debit, 0))
    change(house)
    house.record("eve", replace(bet, house_seq=house.house.head.seq), *rest)
    (fault,) = house.verify(tmp_path).faults
    assert (fault.kind, says in fault.detail) == ("illegal_event", True)
