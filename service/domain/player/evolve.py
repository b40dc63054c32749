"""Fold recorded facts into a player. This checks no rule, draws no card and needs no secret."""

from collections.abc import Iterable

from msgspec.structs import astuple, replace

from service.domain.events import player as events
from service.domain.events.records import Entry, Record
from service.domain.game.tower import Row
from service.domain.player.limits import with_limit
from service.domain.player.state import Hand, Player
from service.log.envelope import CorruptLog, Head, check_link

_IN_A_HAND = {events.RowDealt, events.CashedOut, events.HandSettled}


def replay(player: Player, entries: Iterable[Entry]) -> Player:
    """Raises CorruptLog if the entries do not continue the player's chain."""
    for entry in entries:
        check_link(player.head, entry.record)
        player = evolve(player, entry)
    return player


def evolve(player: Player, entry: Entry) -> Player:
    """Every replayed or verified event comes here, and `type(…) is` beats a class pattern."""
    record, event = entry.record, entry.record.data
    head = Head(record.seq, entry.hash, record.at)
    if type(event) is events.SeedCommitted:
        return replace(player, head=head, seed=event, seed_seq=record.seq)
    if type(event) is events.BetPlaced:
        placed, stack = _new_hand(player, record, event), player.stack - event.stake
        return replace(player, head=head, hand=placed, stack=stack, house_seq=event.house_seq)
    if type(event) not in _IN_A_HAND:
        return _evolve_account(replace(player, head=head), record)

    hand = player.hand
    if hand is None or hand.settled:
        raise CorruptLog(f"{record.history} has {record.type} at {record.seq}, with no hand open.")
    seqs = (*hand.seqs, record.seq)
    if type(event) is events.RowDealt:
        rows = (*hand.rows, Row(*astuple(event)[:-1]))
        return replace(player, head=head, hand=replace(hand, rows=rows, at=record.at, seqs=seqs))
    if type(event) is events.HandSettled:
        return replace(
            player,
            head=head,
            hand=replace(hand, settled=event, at=record.at, actor=record.actor, seqs=seqs),
            seed=None,
            stack=player.stack + event.payout,
            lost=player.lost.plus(hand.bet.stake - event.payout, record.at),
        )
    return replace(player, head=head, hand=replace(hand, seqs=seqs))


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
