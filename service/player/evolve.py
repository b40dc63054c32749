"""Fold recorded facts into a player. This checks no rule, draws no card and needs no secret."""

from collections.abc import Iterable

from msgspec.structs import astuple, replace

from service.game.tower import Row
from service.log.records import CorruptLog, Entry, Head, Record, check_link
from service.player import events
from service.player.limits import with_limit
from service.player.state import Hand, Player


def replay(player: Player, entries: Iterable[Entry]) -> Player:
    """Raises CorruptLog if the entries do not continue the player's chain."""
    for entry in entries:
        check_link(player.head, entry.record)
        player = evolve(player, entry)
    return player


def evolve(player: Player, entry: Entry) -> Player:
    record = entry.record
    head = Head(record.seq, entry.hash, record.at)
    match event := record.data:
        case events.RowDealt():
            hand = _hand_of(player, record)
            rows = (*hand.rows, Row(*astuple(event)[:-1]))
            hand = replace(hand, rows=rows, at=record.at, seqs=(*hand.seqs, record.seq))
            return replace(player, head=head, hand=hand)
        case events.SeedCommitted():
            return replace(player, head=head, seed=event, seed_seq=record.seq)
        case events.BetPlaced():
            hand = _new_hand(player, record, event)
            stack = player.stack - event.stake
            return replace(player, head=head, hand=hand, stack=stack, house_seq=event.house_seq)
        case events.HandSettled():
            hand = _hand_of(player, record)
            seqs = (*hand.seqs, record.seq)
            return replace(
                player,
                head=head,
                hand=replace(hand, settled=event, at=record.at, actor=record.actor, seqs=seqs),
                seed=None,
                stack=player.stack + event.payout,
                lost=player.lost.plus(hand.bet.stake - event.payout, record.at),
            )
        case events.CashedOut():
            hand = _hand_of(player, record)
            return replace(player, head=head, hand=replace(hand, seqs=(*hand.seqs, record.seq)))
        case _:
            return _evolve_account(replace(player, head=head), record)


def _evolve_account(player: Player, record: Record) -> Player:
    match event := record.data:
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
        case events.Suspended() | events.Reinstated():
            return replace(player, suspended=isinstance(event, events.Suspended))
        case events.TokensRevoked():
            return replace(player, revocations=player.revocations + 1)
        case _:
            raise CorruptLog(f"{record.type} does not belong in {record.history}.")


def _transfer(player: Player, amount: int) -> Player:
    return replace(player, purse=player.purse + amount, transfers=player.transfers + 1)


def _new_hand(player: Player, record: Record, bet: events.BetPlaced) -> Hand:
    commitment = player.seed.commitment if player.seed else ""
    seqs = (player.seed_seq, record.seq)
    return Hand(bet, commitment, player.stack, record.at, record.at, record.actor, seqs)


def _hand_of(player: Player, record: Record) -> Hand:
    if player.hand is None or player.hand.settled:
        raise CorruptLog(f"{record.history} has {record.type} at {record.seq}, with no hand open.")
    return player.hand
