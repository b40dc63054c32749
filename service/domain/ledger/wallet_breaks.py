"""Where the log and an operator's wallet may disagree. No rebuild changes a break's id or time."""

from collections.abc import Iterable, Iterator
from datetime import timedelta

from service.clock import Instant, day_of, later
from service.domain.events.player import WalletAlreadyClosed, WalletConfirmedLate
from service.domain.events.records import Record
from service.domain.ledger.breaks import Break, BreakKind
from service.domain.money import Money
from service.domain.player.state import Player
from service.domain.player.wallet_state import Transaction
from service.log.envelope import player_of

OVERDUE_AFTER = timedelta(minutes=1)


def owed_breaks(
    owed: Iterable[tuple[str, Transaction]], now: Instant, money: Money
) -> Iterator[Break]:
    """Each lasts until its credit or rollback is confirmed, or settled by other means."""
    for player_id, sent in owed:
        what = f"The {sent.kind} {sent.id} of {money.words(sent.amount)}"
        if sent.already_closed:
            kind, at = BreakKind.WALLET_ALREADY_CLOSED, sent.since
            detail = f"{what} was declined: the wallet had closed debit {sent.debit} before."
        elif (at := later(sent.since, OVERDUE_AFTER)) < now:
            kind, detail = BreakKind.WALLET_OVERDUE, f"{what} has been owed since {sent.since}."
        else:
            continue
        yield Break(kind, sent.amount, detail, player_id, sent.hand, day_of(at)).found(at, sent.id)


def is_late_answer(before: Player, event: object) -> bool:
    """Whether `event` is the wallet's answer to what had been settled by other means."""
    if isinstance(event, WalletAlreadyClosed):
        owed = before.wallet.owed if before.wallet else None
        return owed is None or owed.id != event.id
    return isinstance(event, WalletConfirmedLate)


def late_answer_breaks(records: Iterable[Record], money: Money) -> Iterator[Break]:
    for record in records:
        if isinstance(event := record.data, WalletConfirmedLate | WalletAlreadyClosed):
            answer = "confirmed it" if type(event) is WalletConfirmedLate else "said already_closed"
            detail = (
                f"After {event.id} of {money.words(event.amount)} was settled by other means,"
                f" the wallet {answer}. The player may have been paid twice."
            )
            whose = player_of(record.history), event.hand, day_of(record.at)
            late = Break(BreakKind.WALLET_ANSWERED_LATE, event.amount, detail, *whose)
            yield late.found(record.at, event.id)
