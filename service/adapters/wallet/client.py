"""The four calls of the wallet's contract. Each is sent once, and ends within 3 seconds.

Only an answer that the contract names counts as the wallet's. Anything else is `NoAnswer`: it may
come from a proxy, and says nothing about whether the call was applied.
"""

import threading
import uuid
from typing import Annotated

import msgspec
import urllib3
from msgspec import Meta, Struct

from service.adapters.http_pool import pool_for
from service.adapters.wallet.signing import WebhookSigner
from service.domain.money import Money
from service.domain.player.wallet_state import Transaction, TransactionKind

TIMEOUT_SECONDS = 3
MAX_CALLS = 128  # at once, in one process. The web server has threads to spare beyond these.
MAX_ANSWER_BYTES = 64 * 1024
MAX_CODE_LENGTH = 64


class Accepted(Struct, frozen=True):
    balance: Annotated[int, Meta(ge=-(10**18), le=10**18)]


class DebitRefused(Struct, frozen=True):
    """A debit's 402 or 403."""

    status: int
    code: str


class ClosedBefore(Struct, frozen=True):
    """A credit's or a rollback's 409 `already_closed`."""


class NoAnswer(Struct, frozen=True):
    """`reason` names no address, so that a player may see it."""

    reason: str


Answer = Accepted | DebitRefused | ClosedBefore | NoAnswer


class _Problem(Struct):
    code: str | int
    id: str | None = None

    @property
    def printable_code(self) -> str:
        """Short and on one line, since it goes in the log and in messages."""
        return "".join(filter(str.isprintable, str(self.code)))[:MAX_CODE_LENGTH]


class WalletClient:
    def __init__(self, url: str, secrets: str, seconds: float = TIMEOUT_SECONDS) -> None:
        self.signer, self._seconds = WebhookSigner(secrets), seconds
        self._path = (urllib3.util.parse_url(url).path or "").rstrip("/")
        self._pool = pool_for(url, seconds, MAX_CALLS)
        self._calls, self._lock = 0, threading.Lock()

    @property
    def is_busy(self) -> bool:
        """Whether a call made now would fail at once."""
        return self._calls >= MAX_CALLS

    def balance(self, player_id: str, session: str | None, money: Money) -> Accepted | NoAnswer:
        reply = self._post("balance", str(uuid.uuid4()), _common(player_id, session, money))
        return reply if isinstance(reply, NoAnswer) else _accepted(*reply)

    def send(self, player_id: str, sent: Transaction, money: Money) -> Answer:
        reply = self._post(sent.kind, sent.id, _common(player_id, sent.session, money) | _own(sent))
        return reply if isinstance(reply, NoAnswer) else _answer_to(sent, *reply)

    def close(self) -> None:
        self._pool.close()

    def _post(
        self, route: str, message_id: str, fields: dict[str, object]
    ) -> tuple[int, bytes] | NoAnswer:
        with self._lock:
            if self.is_busy:
                return NoAnswer(f"{MAX_CALLS} calls to the wallet are waiting already.")
            self._calls += 1
        try:
            return self._exchange(route, message_id, msgspec.json.encode(fields))
        except urllib3.exceptions.NewConnectionError:
            return NoAnswer("The wallet could not be reached.")
        except urllib3.exceptions.TimeoutError:
            return NoAnswer(f"The wallet did not answer within {self._seconds} seconds.")
        except (urllib3.exceptions.HTTPError, ValueError) as error:  # a chunk of negative size
            return NoAnswer(f"The connection to the wallet failed ({type(error).__name__}).")
        finally:
            with self._lock:
                self._calls -= 1

    def _exchange(self, route: str, message_id: str, body: bytes) -> tuple[int, bytes] | NoAnswer:
        headers = {"Content-Type": "application/json", **self.signer.headers(message_id, body)}
        with self._pool.urlopen(
            "POST", f"{self._path}/{route}", body, headers, redirect=False, preload_content=False
        ) as reply:
            content = reply.read(MAX_ANSWER_BYTES + 1, decode_content=False)
            if len(content) > MAX_ANSWER_BYTES:
                return NoAnswer(f"The wallet's answer is over {MAX_ANSWER_BYTES:,} bytes.")
            return reply.status, content


def _common(player_id: str, session: str | None, money: Money) -> dict[str, object]:
    return {
        "player": player_id,
        "session": session,
        "currency": money.currency,
        "decimals": money.decimals,
    }


def _own(sent: Transaction) -> dict[str, object]:
    return {name: getattr(sent, name) for name in _FIELDS[sent.kind]}


_FIELDS = {
    TransactionKind.DEBIT: ("id", "amount", "table", "hand"),
    TransactionKind.CREDIT: ("id", "debit", "amount", "table", "hand", "outcome"),
    TransactionKind.ROLLBACK: ("id", "debit", "amount"),
}


def _accepted(status: int, content: bytes, hint: str = "") -> Accepted | NoAnswer:
    if status != 200:
        problem = _problem_in(content)
        code = f" with the code {problem.printable_code!r}" if problem else ""
        return NoAnswer(f"The wallet answered {status}{code}.{hint}")
    try:
        return msgspec.json.decode(content, type=Accepted)
    except (ValueError, RecursionError):
        return NoAnswer("The wallet answered 200 without JSON that has a whole `balance`.")


def _answer_to(sent: Transaction, status: int, content: bytes) -> Answer:
    is_debit = sent.kind is TransactionKind.DEBIT
    if is_debit and status in (402, 403):
        problem = _problem_in(content)
        if problem and (problem.id or "").lower() == sent.id:
            return DebitRefused(status, problem.printable_code)
        return _accepted(status, content, " A refusal needs the debit's `id` and a `code`.")
    if not is_debit and status == 409:
        problem = _problem_in(content)
        if problem and problem.code == "already_closed":
            return ClosedBefore()
    return _accepted(status, content)


def _problem_in(content: bytes) -> _Problem | None:
    try:
        return msgspec.json.decode(content, type=_Problem)
    except (ValueError, RecursionError):
        return None
