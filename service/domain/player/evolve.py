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
    COMMANDS_KEPT,
    FOR_EVER,
    Hand,
    KeptCommand,
    Player,
    SessionStart,
    Transaction,
    TransactionKind,
    Wallet,
)
from service.log.envelope import CorruptLog, check_link, head_of

# A chargeback is among these because it is the first event of a command that may leave the table.
_REPEATABLE = (events.BoughtIn, events.LeftTable, events.ChargedBack, events.Control)


def replay(player: Player, entries: Iterable[Entry]) -> Player:
    """Fold events into the player. It raises CorruptLog if they do not continue the chain."""
    for entry in entries:
        check_link(player.head, entry.record)
        player = evolve(player, entry)
    return player


def evolve(player: Player, entry: Entry) -> Player:
    """The player after one event. Cases are tried in turn, so the commonest come first."""
    record, player = entry.record, replace(player, head=head_of(entry))
    if isinstance(record.data, _REPEATABLE):
        kept = (*player.commands, KeptCommand(record.command, record.seq, record.at))
        player = replace(player, commands=kept[-COMMANDS_KEPT:])
    match event := record.data:
        case events.RowDealt():
            hand = _open_hand(player, record)
            rows, seqs = (*hand.rows, event.as_row()), (*hand.seqs, record.seq)
            return replace(player, hand=replace(hand, rows=rows, seqs=seqs, at=record.at))
        case events.SeedCommitted():
            return replace(player, seed=event, seed_seq=record.seq)
        case events.BetPlaced():
            return _place(player, record, event)
        case events.HandSettled():
            return _settle(player, record, event)
        case events.CashedOut() | events.HandVoided():
            hand = _open_hand(player, record)
            voided = hand.voided_by_ops or isinstance(event, events.HandVoided)
            seqs = (*hand.seqs, record.seq)
            return replace(player, hand=replace(hand, seqs=seqs, voided_by_ops=voided))

        case events.BetRequested(debit=debit, session=session):
            asked = _call(TransactionKind.DEBIT, debit, debit, event.cost, event, session, record)
            wallet = replace(_wallet(player), pending=asked, request=event, session=session)
            return replace(player, wallet=wallet, house_seq=event.house_seq)
        case events.WalletConfirmed():
            return _with_wallet(player, balance=event.balance, balance_seq=record.seq, pending=None)
        case events.BetFailed():
            return _fail(player, record, event)
        case events.WalletAlreadyClosed():
            if (owed := _wallet(player).owed) and owed.id == event.id:
                return _with_wallet(player, pending=replace(owed, already_closed=True))
            return _with_wallet(player, settled_otherwise=None)
        case events.SettledByOtherMeans():
            return _with_wallet(player, pending=None, settled_otherwise=_wallet(player).owed)
        case events.WalletConfirmedLate(balance=balance):
            return _with_wallet(
                player, balance=balance, balance_seq=record.seq, settled_otherwise=None
            )
        case events.WalletBalanceReported(balance):
            return _with_wallet(player, balance=balance, balance_seq=record.seq)

        case events.AccountOpened():
            return opened(player, event)
        case events.DepositBooked(to_return=part):
            return _transfer(replace(player, to_return=player.to_return + part), record, event)
        case events.Transfer():
            return _transfer(player, record, event)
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
            return replace(player, gaps=after_check(record.at))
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


def _transfer(player: Player, record: Record, transfer: events.Transfer) -> Player:
    """Move money into or out of the purse. What leaves is taken first from the part to return."""
    change = transfer.change
    if transfer.counts_as == "deposit":
        deposited = player.deposited.plus(change, record.at, player.time_zone)
        player = replace(player, deposited=deposited)
    purse, to_return = player.purse + change, max(player.to_return + min(change, 0), 0)
    return replace(player, purse=purse, to_return=to_return, transfers=player.transfers + 1)


def _place(player: Player, record: Record, bet: events.BetPlaced) -> Player:
    commitment = player.seed.commitment if player.seed else ""
    request = (player.wallet.pending.seq,) if player.wallet and player.wallet.pending else ()
    seqs = (player.seed_seq, *request, record.seq)
    hand = Hand(bet, commitment, player.stack, record.at, record.at, record.actor, seqs)
    gaps = after_bet(player.gaps, player.hand.at if player.hand else None, record.at)
    player = replace(player, hand=hand, house_seq=bet.house_seq, gaps=gaps)
    if bet.free is not None:  # a round is used here, not at the request, since that may fail
        player = replace(player, grants=player.grants.after(bet.free, used=1))
    match bet.funds:
        case Funds.STACK:
            return replace(player, stack=player.stack - bet.cost)
        case Funds.WALLET:
            return _with_wallet(
                player, balance=bet.balance, balance_seq=record.seq, request=None, pending=None
            )


def _fail(player: Player, record: Record, bet: events.BetFailed) -> Player:
    player = replace(player, seed=bet.next_seed, seed_seq=record.seq, house_seq=bet.house_seq)
    if bet.rollback is None:
        return _with_wallet(player, request=None, pending=None)
    kind, session = TransactionKind.ROLLBACK, _wallet(player).session
    owed = _call(kind, bet.rollback, bet.debit, bet.cost, bet, session, record)
    return _with_wallet(player, request=None, pending=owed)


def _settle(player: Player, record: Record, end: events.HandSettled) -> Player:
    hand = _open_hand(player, record)
    bet, seqs = hand.bet, (*hand.seqs, record.seq)
    hand = replace(hand, settled=end, seqs=seqs, at=record.at, actor=record.actor)
    won = end.payout - bet.cost
    player = replace(player, hand=hand, seed=None, net=player.net + won)
    if bet.free is None:
        player = replace(player, lost=player.lost.plus(-won, record.at, player.time_zone))
    else:
        player = replace(player, grants=player.grants.after(bet.free, won=end.payout))
    if end.credit is None or end.debit is None:
        return replace(player, stack=player.stack + end.payout)
    kind, session = TransactionKind.CREDIT, _wallet(player).session
    owed = _call(kind, end.credit, end.debit, end.payout, bet, session, record, end.outcome)
    return _with_wallet(player, pending=owed)


def _open_hand(player: Player, record: Record) -> Hand:
    hand = player.hand
    if hand is None or hand.settled:
        raise CorruptLog(f"{record.history} has {record.type} at {record.seq}, with no hand open.")
    return hand


def _call(
    kind: TransactionKind,
    call_id: str,
    debit: str,
    amount: int,
    bet: events.Wager | events.BetFailed,
    session: str | None,
    record: Record,
    outcome: Outcome | None = None,
) -> Transaction:
    """The call to the wallet that this record makes due."""
    context = (bet.table, bet.hand, session, record.seq, record.at)
    return Transaction(kind, call_id, debit, amount, *context, outcome, free=bet.free)


def _with_wallet(player: Player, **changes: object) -> Player:
    return replace(player, wallet=replace(_wallet(player), **changes))


def _wallet(player: Player) -> Wallet:
    """The player's wallet. It is missing when one hand is rebuilt from its own events alone."""
    return player.wallet or Wallet()
