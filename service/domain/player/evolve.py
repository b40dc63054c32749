"""Fold recorded facts into a player. This checks no rule, draws no card and needs no secret."""

from collections.abc import Iterable
from typing import assert_never

from msgspec.structs import replace

from service.domain.events import player as events
from service.domain.events.house import HouseEvent
from service.domain.events.player import Funds
from service.domain.events.records import Entry, Record
from service.domain.game.tower import Outcome
from service.domain.player.limits import with_limit
from service.domain.player.reality_check import after_bet, after_check
from service.domain.player.state import (
    FOR_EVER,
    Hand,
    Player,
    SessionStart,
    Transaction,
    TransactionKind,
    Wallet,
)
from service.log.envelope import CorruptLog, check_link, head_of


def replay(player: Player, entries: Iterable[Entry]) -> Player:
    """Fold events into the player. It raises CorruptLog if they do not continue the chain."""
    for entry in entries:
        check_link(player.head, entry.record)
        player = evolve(player, entry)
    return player


def evolve(player: Player, entry: Entry) -> Player:
    """The player after one event. Cases are tried in turn, so the commonest come first."""
    record, player = entry.record, replace(player, head=head_of(entry))
    match event := record.data:
        case events.RowDealt():
            hand = _continued(player, record)
            rows = (*hand.rows, event.as_row())
            return replace(player, hand=replace(hand, rows=rows, at=record.at))
        case events.SeedCommitted():
            return replace(player, seed=event, seed_seq=record.seq)
        case events.BetPlaced():
            return _place(player, record, event)
        case events.HandSettled():
            return _settle(player, record, event)
        case events.CashedOut():
            return replace(player, hand=_continued(player, record))
        case events.HandVoided():
            return replace(player, hand=replace(_continued(player, record), voided_by_ops=True))

        case events.BetRequested(debit=debit):
            player = replace(player, house_seq=event.house_seq)
            player = _with_wallet(player, request=event, session=event.session)
            return _await(player, TransactionKind.DEBIT, debit, debit, event.cost, event)
        case events.BetFailed():
            return _fail(player, event)
        case events.WalletConfirmed():
            return _with_balance(player, event.balance, pending=None)
        case events.WalletAlreadyClosed():
            if (owed := _wallet(player).owed) and owed.id == event.id:
                return _with_wallet(player, pending=replace(owed, already_closed=True))
            return _with_wallet(player, settled_otherwise=None)
        case events.SettledByOtherMeans():
            return _with_wallet(player, pending=None, settled_otherwise=_wallet(player).owed)
        case events.WalletConfirmedLate():
            return _with_balance(player, event.balance, settled_otherwise=None)
        case events.WalletBalanceReported(balance):
            return _with_balance(player, balance)

        case events.AccountOpened():
            return opened(player, event)
        case events.Deposited(amount):
            return _deposit(player, amount, record.at)
        case events.DepositBooked(amount, to_return=part):
            return _deposit(replace(player, to_return=player.to_return + part), amount, record.at)
        case events.Withdrawn(amount) | events.ChargedBack(amount):
            return _transfer(player, -amount)
        case events.LostCallBooked():
            return _transfer(player, 0)
        case events.Adjusted(amount):
            return _transfer(player, amount)
        case events.BoughtIn(table, amount, house_seq):
            purse, stack = player.purse - amount, player.stack + amount
            return replace(player, table=table, purse=purse, stack=stack, house_seq=house_seq)
        case events.LeftTable(_, amount):
            return replace(player, table=None, purse=player.purse + amount, stack=0)

        case events.FreeRoundsGranted():
            grants = player.grants.with_new(event, record.at)
            return replace(player, grants=grants, house_seq=event.house_seq)
        case events.FreeRoundsCancelled(reference, left):
            return replace(player, grants=player.grants.after(reference, used=left))

        case events.LimitSet():
            return replace(player, limits=with_limit(player.limits, event, record.at))
        case events.SelfExcluded(until):
            return replace(player, excluded_until=until)
        case events.PermanentlyExcluded():
            return replace(player, excluded_until=FOR_EVER)
        case events.AccountClosed():
            return replace(player, closed=True, table=None, seed=None)
        case events.Suspended(alarm_at_hand=alarm):
            return replace(player, suspended=True, suspended_by_ops=alarm is None)
        case events.Reinstated():
            reviewed = player.hands_played
            return replace(player, suspended=False, suspended_by_ops=False, hands_reviewed=reviewed)
        case events.SessionStarted(session):
            if player.session.id != session:
                player = replace(player, session=SessionStart(session, record.at, player.net))
            return replace(player, revocations=player.revocations + 1)
        case events.TokensRevoked() | events.SessionEnded():
            return replace(player, revocations=player.revocations + 1)
        case events.StakeCapSet(max_stake):
            return replace(player, max_stake=max_stake)
        case events.RealityChecked():
            return replace(player, breaks=after_check(record.at))
        case _ if isinstance(event, HouseEvent):
            raise CorruptLog(f"{record.type} does not belong in {record.history}.")
        case _:
            assert_never(event)


def opened(player: Player, event: events.AccountOpened) -> Player:
    return replace(
        player,
        wallet=Wallet() if event.seamless else None,
        brand=event.brand,
        currency=event.currency,
        decimals=event.decimals,
        time_zone=event.time_zone,
        house_seq=event.house_seq,
    )


def _deposit(player: Player, amount: int, at: str) -> Player:
    deposited = player.deposited.plus(amount, at, player.time_zone)
    return _transfer(replace(player, deposited=deposited), amount)


def _transfer(player: Player, amount: int) -> Player:
    """Money that leaves the purse is taken first from the part to return."""
    purse, to_return = player.purse + amount, max(player.to_return + min(amount, 0), 0)
    return replace(player, purse=purse, to_return=to_return, transfers=player.transfers + 1)


def _place(player: Player, record: Record, bet: events.BetPlaced) -> Player:
    commitment = player.seed.commitment if player.seed else ""
    request = (player.wallet.pending.seq,) if player.wallet and player.wallet.pending else ()
    seqs = (player.seed_seq, *request, record.seq)
    hand = Hand(bet, commitment, player.stack, record.at, record.at, record.actor, seqs)
    breaks = after_bet(player.breaks, player.hand.at if player.hand else None, record.at)
    player = replace(player, hand=hand, house_seq=bet.house_seq, breaks=breaks)
    if bet.free is not None:  # only now, so a bet that fails uses no round
        player = replace(player, grants=player.grants.after(bet.free, used=1))
    match bet.funds:
        case Funds.STACK:
            return replace(player, stack=player.stack - bet.cost)
        case Funds.WALLET:
            return _with_balance(player, bet.balance, request=None, pending=None)


def _fail(player: Player, failed: events.BetFailed) -> Player:
    seed_seq, rollback = player.head.seq, failed.rollback
    player = replace(player, seed=failed.next_seed, seed_seq=seed_seq, house_seq=failed.house_seq)
    player = _with_wallet(player, request=None, pending=None)
    if rollback is None:
        return player
    return _await(player, TransactionKind.ROLLBACK, rollback, failed.debit, failed.cost, failed)


def _settle(player: Player, record: Record, settled: events.HandSettled) -> Player:
    hand = replace(_continued(player, record), settled=settled, at=record.at, actor=record.actor)
    bet, payout = hand.bet, settled.payout
    won = payout - bet.cost
    player = replace(player, hand=hand, seed=None, net=player.net + won)
    if bet.free is None:
        player = replace(player, lost=player.lost.plus(-won, record.at, player.time_zone))
    else:
        player = replace(player, grants=player.grants.after(bet.free, won=payout))
    if settled.credit is None or settled.debit is None:
        return replace(player, stack=player.stack + payout)
    kind = TransactionKind.CREDIT
    return _await(player, kind, settled.credit, settled.debit, payout, bet, settled.outcome)


def _continued(player: Player, record: Record) -> Hand:
    """The open hand, with this event among its `seqs`."""
    hand = player.hand
    if hand is None or hand.settled:
        raise CorruptLog(f"{record.history} has {record.type} at {record.seq}, with no hand open.")
    return replace(hand, seqs=(*hand.seqs, record.seq))


def _await(
    player: Player,
    kind: TransactionKind,
    transaction_id: str,
    debit: str,
    amount: int,
    bet: events.Wager | events.BetFailed,
    outcome: Outcome | None = None,
) -> Player:
    """The player with a call to the wallet pending, which their latest event has made due."""
    pending = Transaction(
        kind=kind,
        id=transaction_id,
        debit=debit,
        amount=amount,
        table=bet.table,
        hand=bet.hand,
        session=_wallet(player).session,
        seq=player.head.seq,
        since=player.head.at,
        outcome=outcome,
        free=bet.free,
    )
    return _with_wallet(player, pending=pending)


def _with_balance(player: Player, balance: int | None, **changes: object) -> Player:
    return _with_wallet(player, balance=balance, balance_seq=player.head.seq, **changes)


def _with_wallet(player: Player, **changes: object) -> Player:
    return replace(player, wallet=replace(_wallet(player), **changes))


def _wallet(player: Player) -> Wallet:
    """A seamless player has no wallet yet when one hand is rebuilt from its own events alone."""
    return player.wallet or Wallet()
