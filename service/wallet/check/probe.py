"""Send calls for one player, compare each outcome with the contract's, and undo them afterwards."""

import secrets
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from typing import assert_never

from msgspec.structs import replace

from service.clock import now
from service.domain.game.tower import Outcome
from service.domain.money import Money
from service.domain.player.state import Transaction, TransactionKind
from service.wallet.client import (
    Accepted,
    Answer,
    ClosedBefore,
    DebitRefused,
    NoAnswer,
    WalletClient,
)
from service.wallet.signing import Sign

STAKE, PAYOUT = 3, 7  # in the smallest unit, and unequal, so that a mix-up shows
_COPIES_AT_ONCE = 8


class Breach(Exception):
    """The wallet did not do what the contract says. The message tells what it did."""


class Probe:
    def __init__(
        self, wallet: WalletClient, secret: str, player: str, session: str | None, money: Money
    ) -> None:
        self._wallet, self.secret, self.money = wallet, secret, money
        self._player, self._session = player, session
        self._hands = count(secrets.randbelow(10**9) + 1)
        self._debits: list[Transaction] = []
        self._sent = 0

    def debit(self, amount: int = STAKE) -> Transaction:
        name, hand = str(uuid.uuid4()), next(self._hands)
        kind, session = TransactionKind.DEBIT, self._session
        return Transaction(kind, name, name, amount, "tavern", hand, session, 0, now())

    def credit(self, debit: Transaction, amount: int = PAYOUT) -> Transaction:
        outcome = Outcome.CASHED_OUT if amount else Outcome.MISFORTUNE
        name = str(uuid.uuid4())
        return replace(debit, kind=TransactionKind.CREDIT, id=name, amount=amount, outcome=outcome)

    def rollback(self, debit: Transaction) -> Transaction:
        return replace(debit, kind=TransactionKind.ROLLBACK, id=str(uuid.uuid4()))

    def ask_balance(self) -> Answer:
        return self._wallet.balance(self._player, self._session, self.money)

    def balance(self) -> int:
        if isinstance(answer := self.ask_balance(), Accepted):
            return answer.balance
        raise Breach(f"A call for the balance must get 200 with `balance`. {told(answer)}")

    def send(self, call: Transaction, route: str = "") -> Answer:
        if call.kind is TransactionKind.DEBIT:
            self._debits.append(call)
        self._sent += call.amount
        return self._wallet.send(self._player, call, self.money, route)

    def accept(self, what: str, call: Transaction, change: int) -> None:
        """The call must get 200 with the new balance. `what` names it, as a sentence's subject."""
        with self.moving(what, change) as expected:
            answer = self.send(call)
            if not isinstance(answer, Accepted):
                raise Breach(f"{what} must get 200 with `balance`. {told(answer)}")
        # For a repeat, a wallet may well give the answer that it gave the first time.
        if change and answer.balance != expected:
            said, true = self.money.words(answer.balance), self.money.words(expected)
            raise Breach(f"{what} was answered with a balance of {said}, and left one of {true}.")

    def accept_at_once(self, what: str, call: Transaction, change: int) -> None:
        with self.moving(what, change), ThreadPoolExecutor(_COPIES_AT_ONCE) as pool:
            answers = list(pool.map(self.send, [call] * _COPIES_AT_ONCE))
        if other := next((each for each in answers if not isinstance(each, Accepted)), None):
            raise Breach(f"{what} must each get 200 with `balance`. {told(other)}")

    @contextmanager
    def moving(self, what: str, change: int) -> Iterator[int]:
        """The calls within must change the balance by `change`. Gives the balance expected."""
        before = self.balance()
        yield before + change
        if (moved := self.balance() - before) != change:
            raise Breach(f"{what} must {self._due(change)}, but {self._found(moved)}.")

    def put_back(self, balance: int) -> None:
        """Close every debit, then make up the difference with one more round."""
        for debit in {debit.id: debit for debit in self._debits}.values():
            self.send(self.rollback(debit))
        for _ in range(2):
            excess = self.balance() - balance
            # A difference larger than all that was sent is someone else's, such as a deposit.
            if excess and abs(excess) <= self._sent:
                debit = self.debit(max(excess, 0) + 1)
                if isinstance(self.send(debit), Accepted):
                    self.send(self.credit(debit, debit.amount - excess))
                else:
                    self.send(self.rollback(debit))
        self._debits, self._sent = [], 0

    @contextmanager
    def signing_with(self, sign: Sign) -> Iterator[None]:
        true, self._wallet.sign = self._wallet.sign, sign
        try:
            yield
        finally:
            self._wallet.sign = true

    def _due(self, change: int) -> str:
        if change == 0:
            return "leave the balance as it was"
        return (
            f"{'raise' if change > 0 else 'lower'} the balance by {self.money.words(abs(change))}"
        )

    def _found(self, change: int) -> str:
        if change == 0:
            return "it did not move"
        return f"it {'rose' if change > 0 else 'fell'} by {self.money.words(abs(change))}"


def told(answer: Answer) -> str:
    match answer:
        case Accepted():
            return "The wallet answered 200."
        case DebitRefused(status, code):
            return f"The wallet refused it with {status} and the code {code!r}."
        case ClosedBefore():
            return "The wallet answered 409 `already_closed`."
        case NoAnswer(reason):
            return reason
        case _:
            assert_never(answer)
