"""Money that has not reached a player, or may have twice. No rebuild changes a break's id."""

from collections.abc import Callable, Container, Iterable, Iterator
from datetime import timedelta

from service.clock import Instant, day_of, later
from service.domain.events.player import WalletAlreadyClosed, WalletConfirmedLate
from service.domain.events.records import Record
from service.domain.ledger.breaks import Break, BreakKind
from service.domain.markets import Market
from service.domain.player.state import Player, Transaction
from service.log.envelope import PLAYER, player_of

MarketOf = Callable[[str], Market]  # given a player's id

OVERDUE_AFTER = timedelta(minutes=1)


def owed_breaks(
    owed: Iterable[tuple[str, Transaction]], now: Instant, market_of: MarketOf
) -> Iterator[Break]:
    """A late or declined call is a break until it is confirmed, or settled by other means."""
    for player_id, sent in owed:
        if sent.already_closed:
            kind, at = BreakKind.WALLET_ALREADY_CLOSED, sent.since
            why = f"was declined: the wallet had closed debit {sent.debit} before"
        elif (at := later(sent.since, OVERDUE_AFTER)) < now:
            kind, why = BreakKind.WALLET_OVERDUE, f"has been owed since {sent.since}"
        else:
            continue
        worded = market_of(player_id).money.words(sent.amount)
        detail = f"The {sent.kind} {sent.id} of {worded} {why}."
        yield Break(kind, sent.amount, detail, player_id, sent.hand, day_of(at)).found(at, sent.id)


def held_stake_breaks(
    players: Iterable[Player], missing_keys: Container[str], now: Instant, market_of: MarketOf
) -> Iterator[Break]:
    """A hand or a bet that cannot end is a break until it has ended, or its seed key is back."""
    for player in players:
        request = player.wallet.request if player.wallet else None
        if request and request.deadline < now:
            stake, hand, since = request.cost, request.hand, request.deadline
        elif open_hand := player.open_hand:
            stake, hand, since = open_hand.bet.cost, open_hand.number, open_hand.at
        else:
            continue
        worded = market_of(player.id).money.words(stake)
        if player.seed and (key := player.seed.key) in missing_keys:
            detail = (
                f"The stake of {worded} is held, since seed key {key} is missing. Put"
                f" it back in the secrets. If it is lost, run `keys retire {key} --lost`, which"
                " returns the stake."
            )
        elif request and later(since, OVERDUE_AFTER) < now:
            detail = (
                f"The stake of {worded} is held, since no worker has failed its bet."
                " Start one, or look for `bet left open` in its log."
            )
        else:
            continue
        held = Break(BreakKind.STAKE_HELD, stake, detail, player.id, hand, day_of(since))
        yield held.found(since, since)


def is_late_answer(before: Player, event: object) -> bool:
    """Whether `event` is the wallet's answer to what had been settled by other means."""
    if isinstance(event, WalletAlreadyClosed):
        owed = before.wallet.owed if before.wallet else None
        return owed is None or owed.id != event.id
    return isinstance(event, WalletConfirmedLate)


def late_answer_breaks(records: Iterable[Record], market_of: MarketOf) -> Iterator[Break]:
    for record in records:
        if isinstance(event := record.data, WalletConfirmedLate | WalletAlreadyClosed):
            confirmed = isinstance(event, WalletConfirmedLate)
            worded = market_of(record.history.removeprefix(PLAYER)).money.words(event.amount)
            answer = "confirmed it" if confirmed else "said already_closed"
            detail = (
                f"After {event.id} of {worded} was settled by other means,"
                f" the wallet {answer}. The player may have been paid twice."
            )
            whose = player_of(record.history), event.hand, day_of(record.at)
            late = Break(BreakKind.WALLET_ANSWERED_LATE, event.amount, detail, *whose)
            yield late.found(record.at, event.id)
