"""Fold recorded facts into a player. This checks no rule, draws no card and needs no secret."""

from collections.abc import Iterable
from typing import assert_never

from msgspec.structs import astuple, replace

from service.domain.events import player as events
from service.domain.events.house import HouseEvent
from service.domain.events.records import Entry, Record
from service.domain.game.tower import Row
from service.domain.player.limits import with_limit
from service.domain.player.state import FOR_EVER, Hand, Player
from service.domain.player.wallet_evolve import evolve_wallet
from service.log.envelope import CorruptLog, Head, check_link


def replay(player: Player, entries: Iterable[Entry]) -> Player:
    """Raises CorruptLog if the entries do not continue the player's chain."""
    for entry in entries:
        check_link(player.head, entry.record)
        player = evolve(player, entry)
    return player


def evolve(player: Player, entry: Entry) -> Player:
    """The player after one event.

    This runs for every replayed or verified event, so the commonest types are tested first with
    `type(…) is`, which is faster than `match`.
    """
    record, event = entry.record, entry.record.data
    head = Head(record.seq, entry.hash, record.at)
    if type(event) is events.RowDealt:
        hand = _open_hand(player, record)
        rows, seqs = (*hand.rows, Row(*astuple(event)[:-1])), (*hand.seqs, record.seq)
        return replace(player, head=head, hand=replace(hand, rows=rows, at=record.at, seqs=seqs))
    if type(event) is events.SeedCommitted:
        return replace(player, head=head, seed=event, seed_seq=record.seq)
    if type(event) is events.BetPlaced:
        hand, stack = _new_hand(player, record, event), player.stack - event.stake
        return replace(player, head=head, hand=hand, stack=stack, house_seq=event.house_seq)
    if type(event) is events.HandSettled:
        return _settle(player, head, record, event, player.stack + event.payout)
    if type(event) is events.CashedOut:
        hand = _open_hand(player, record)
        return replace(player, head=head, hand=replace(hand, seqs=(*hand.seqs, record.seq)))

    player = replace(player, head=head)
    if isinstance(event, events.WalletEvent):
        return _evolve_seamless(player, record, event)
    match event:
        case events.AccountOpened():
            return player
        case events.Deposited(amount):
            deposited = player.deposited.plus(amount, record.at)
            return _transfer(replace(player, deposited=deposited), amount)
        case events.Withdrawn(amount):
            return _transfer(player, -amount)
        case events.Adjusted(amount):
            return _transfer(player, amount)
        case events.BoughtIn(table, amount, house_seq):
            purse, stack = player.purse - amount, player.stack + amount
            return replace(player, table=table, purse=purse, stack=stack, house_seq=house_seq)
        case events.LeftTable(_, amount):
            return replace(player, table=None, purse=player.purse + amount, stack=0)
        case events.LimitSet():
            return replace(player, limits=with_limit(player.limits, event, record.at))
        case events.SelfExcluded(until):
            return replace(player, excluded_until=until)
        case events.PermanentlyExcluded():
            return replace(player, excluded_until=FOR_EVER)
        case events.AccountClosed():
            return replace(player, closed=True, table=None, seed=None)
        case events.HandVoided():
            hand = _open_hand(player, record)
            seqs = (*hand.seqs, record.seq)
            return replace(player, hand=replace(hand, seqs=seqs, voided_by_ops=True))
        case events.Suspended() | events.Reinstated():
            return replace(player, suspended=isinstance(event, events.Suspended))
        case events.TokensRevoked():
            return replace(player, revocations=player.revocations + 1)
        case _ if isinstance(event, HouseEvent | events.BetPlaced | events.HandSettled):
            # Bets and settlements were handled above, but mypy cannot tell. Only house events get
            # here.
            raise CorruptLog(f"{record.type} does not belong in {record.history}.")
        case _:
            assert_never(event)


def _evolve_seamless(player: Player, record: Record, event: events.WalletEvent) -> Player:
    """No seamless event changes the stack, and most change only `wallet`."""
    wallet = evolve_wallet(player, event)
    if type(event) is events.BetRequested:
        return replace(player, wallet=wallet, house_seq=event.house_seq)
    if type(event) is events.SeamlessBetPlaced:
        hand = _new_hand(player, record, event.as_bet())
        request = (player.wallet.pending.seq,) if player.wallet and player.wallet.pending else ()
        hand = replace(hand, seqs=(player.seed_seq, *request, record.seq), debit=event.debit)
        return replace(player, wallet=wallet, hand=hand, house_seq=event.house_seq)
    if type(event) is events.BetFailed:
        player = replace(player, seed=event.next_seed, seed_seq=record.seq)
        return replace(player, wallet=wallet, house_seq=event.house_seq)
    if type(event) is events.SeamlessHandSettled:
        player = _settle(player, player.head, record, event.as_settlement(), player.stack)
    return replace(player, wallet=wallet)


def _transfer(player: Player, amount: int) -> Player:
    return replace(player, purse=player.purse + amount, transfers=player.transfers + 1)


def _new_hand(player: Player, record: Record, bet: events.BetPlaced) -> Hand:
    commitment = player.seed.commitment if player.seed else ""
    seqs = (player.seed_seq, record.seq)
    return Hand(bet, commitment, player.stack, record.at, record.at, record.actor, seqs)


def _settle(
    player: Player, head: Head, record: Record, settled: events.HandSettled, stack: int
) -> Player:
    hand = _open_hand(player, record)
    seqs, won = (*hand.seqs, record.seq), settled.payout - hand.bet.stake
    return replace(
        player,
        head=head,
        hand=replace(hand, settled=settled, at=record.at, actor=record.actor, seqs=seqs),
        seed=None,
        stack=stack,
        lost=player.lost.plus(-won, record.at),
        net=player.net + won,
    )


def _open_hand(player: Player, record: Record) -> Hand:
    hand = player.hand
    if hand is None or hand.settled:
        raise CorruptLog(f"{record.history} has {record.type} at {record.seq}, with no hand open.")
    return hand
