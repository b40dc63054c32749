"""The four calls of the wallet's contract. Each ends within 3 seconds.

Only an answer that the contract names counts as the wallet's. Anything else is `NoAnswer`: it may
come from a proxy, and says nothing about whether the call was applied.
"""

import threading
import time
import uuid
from collections import Counter
from typing import Annotated

import msgspec
import urllib3
from msgspec import Meta, Struct
from urllib3.exceptions import HTTPError, NewConnectionError, ProtocolError, SSLError

from service.domain.brands import MAIN
from service.domain.money import Money
from service.domain.player.state import Transaction, TransactionKind
from service.http_pool import pool_for, tls_cause
from service.wallet.signing import signer

TIMEOUT_SECONDS = 3
MAX_CALLS = 128  # at once, to one wallet from one process
MAX_ANSWER_BYTES = 64 * 1024
MAX_CODE_LENGTH = 64
MAX_MESSAGE_LENGTH = 500


class Accepted(Struct, frozen=True):
    balance: Annotated[int, Meta(ge=-(10**18), le=10**18)]


class DebitRefused(Struct, frozen=True):
    """A debit's 402 or 403. `message` is for the player."""

    status: int
    code: str
    message: str | None = None


class ClosedBefore(Struct, frozen=True):
    """A credit's or a rollback's 409 `already_closed`."""


class NoAnswer(Struct, frozen=True):
    """A call whose outcome is unknown. `reason` names no address, so a player may see it."""

    reason: str


Answer = Accepted | DebitRefused | ClosedBefore | NoAnswer


class _Problem(Struct):
    code: str | int
    id: str | None = None
    message: object = None  # one that is no text must not spoil the refusal

    @property
    def printable_code(self) -> str:
        """The wallet's code, short and on one line, since it goes in the log and in messages."""
        return "".join(filter(str.isprintable, str(self.code)))[:MAX_CODE_LENGTH]

    @property
    def printable_message(self) -> str | None:
        line = " ".join(self.message.split()) if isinstance(self.message, str) else ""
        return "".join(filter(str.isprintable, line))[:MAX_MESSAGE_LENGTH] or None


class _Reply(Struct, frozen=True):
    status: int
    content: bytes
    resent: bool


class CallSlots:
    """The calls that one process may have under way, over all its wallets.

    A wallet may hold only as many slots as it leaves free. So one that hangs takes half, two take
    a third each, and however many hang there is room for the others.
    """

    def __init__(self, count: int = 2 * MAX_CALLS) -> None:
        self._held: Counter[str] = Counter()  # by brand
        self._free, self._lock = count, threading.Lock()

    def is_full(self, brand: str) -> bool:
        return self._held[brand] >= self._free

    def take(self, brand: str) -> bool:
        with self._lock:
            if self.is_full(brand):
                return False
            self._held[brand] += 1
            self._free -= 1
            return True

    def release(self, brand: str) -> None:
        with self._lock:
            self._held[brand] -= 1
            self._free += 1


class WalletClient:
    """One brand's wallet, with connections of its own."""

    def __init__(
        self,
        url: str,
        secrets: str,
        seconds: float = TIMEOUT_SECONDS,
        brand: str = MAIN,
        slots: CallSlots | None = None,
    ) -> None:
        self.sign, self._url, self._seconds = signer(secrets, brand), url, seconds
        self._path = (urllib3.util.parse_url(url).path or "").rstrip("/")
        self._pool = pool_for(url, seconds, MAX_CALLS)
        self._brand, self._slots = brand, slots or CallSlots()

    @property
    def is_busy(self) -> bool:
        """Whether a call made now would fail at once."""
        return self._slots.is_full(self._brand)

    def balance(self, player_id: str, session: str | None, money: Money) -> Accepted | NoAnswer:
        body = _common("balance", player_id, session, money)
        reply = self._post("balance", str(uuid.uuid4()), body)
        return reply if isinstance(reply, NoAnswer) else _accepted(reply)

    def send(self, player_id: str, sent: Transaction, money: Money, route: str = "") -> Answer:
        """Make one call. `wallet check` gives a wrong `route`, to see that it is refused."""
        body = _common(sent.kind, player_id, sent.session, money) | _own(sent)
        reply = self._post(route or sent.kind, sent.id, body)
        return reply if isinstance(reply, NoAnswer) else _answer_to(sent, reply)

    def close(self) -> None:
        self._pool.close()

    def _post(self, route: str, message_id: str, fields: dict[str, object]) -> _Reply | NoAnswer:
        body = msgspec.json.encode(fields | {"brand": self._brand})
        if not self._slots.take(self._brand):
            return NoAnswer("Too many calls to the wallet are waiting already.")
        try:
            return self._exchange(route, message_id, body)
        except NewConnectionError:
            return NoAnswer("The wallet could not be reached.")
        except urllib3.exceptions.TimeoutError:
            return NoAnswer(f"The wallet did not answer within {self._seconds} seconds.")
        except SSLError as error:
            return NoAnswer(f"TLS with the wallet failed: {tls_cause(error)}.")
        except (HTTPError, ValueError) as error:  # a chunk of negative size
            return NoAnswer(f"The connection to the wallet failed ({type(error).__name__}).")
        finally:
            self._slots.release(self._brand)

    def _exchange(self, route: str, message_id: str, body: bytes) -> _Reply | NoAnswer:
        """Post the call, and once more on a new connection if the first breaks before any answer.

        A load balancer resets a connection that it has forgotten, and may have forgotten every
        other in the pool too. The wallet applies an id once, so the second copy does no harm.
        """
        headers = {"Content-Type": "application/json", **self.sign(message_id, body)}
        path, deadline = f"{self._path}/{route}", time.monotonic() + self._seconds

        def post(pool: urllib3.HTTPConnectionPool) -> urllib3.BaseHTTPResponse:
            return pool.urlopen("POST", path, body, headers, redirect=False, preload_content=False)

        try:
            response = post(self._pool)
        except (ProtocolError, SSLError):
            if (left := deadline - time.monotonic()) <= 0:
                raise
            with pool_for(self._url, left, 1, self._pool.conn_kw.get("ssl_context")) as fresh:
                return _read(post(fresh), resent=True)
        return _read(response, resent=False)


def _read(response: urllib3.BaseHTTPResponse, resent: bool) -> _Reply | NoAnswer:
    with response:
        content = response.read(MAX_ANSWER_BYTES + 1, decode_content=False)
    if len(content) > MAX_ANSWER_BYTES:
        return NoAnswer(f"The wallet's answer is over {MAX_ANSWER_BYTES:,} bytes.")
    return _Reply(response.status, content, resent)


def _common(call: str, player_id: str, session: str | None, money: Money) -> dict[str, object]:
    return {
        "type": call,  # the signature covers the body, and not the URL
        "player": player_id,
        "session": session,
        "currency": money.currency,
        "decimals": money.decimals,
    }


def _own(sent: Transaction) -> dict[str, object]:
    free = {"free": sent.free} if sent.free else {}
    return {name: getattr(sent, name) for name in _FIELDS[sent.kind]} | free


_FIELDS = {
    TransactionKind.DEBIT: ("id", "amount", "table", "hand"),
    TransactionKind.CREDIT: ("id", "debit", "amount", "table", "hand", "outcome"),
    TransactionKind.ROLLBACK: ("id", "debit", "amount"),
}


def _accepted(reply: _Reply, hint: str = "") -> Accepted | NoAnswer:
    if reply.status != 200:
        problem = _problem_in(reply.content)
        code = f" with the code {problem.printable_code!r}" if problem else ""
        return NoAnswer(f"The wallet answered {reply.status}{code}.{hint}")
    try:
        return msgspec.json.decode(reply.content, type=Accepted)
    except (ValueError, RecursionError):
        return NoAnswer("The wallet answered 200 without JSON that has a whole `balance`.")


def _answer_to(sent: Transaction, reply: _Reply) -> Answer:
    is_debit = sent.kind is TransactionKind.DEBIT
    if is_debit and reply.status in (402, 403):
        if reply.resent:  # only a rollback makes sure that the first copy takes nothing
            return _accepted(reply, " An earlier copy of this debit got no answer.")
        problem = _problem_in(reply.content)
        if problem and (problem.id or "").lower() == sent.id:
            return DebitRefused(reply.status, problem.printable_code, problem.printable_message)
        return _accepted(reply, " A refusal needs the debit's `id` and a `code`.")
    if not is_debit and reply.status == 409:
        problem = _problem_in(reply.content)
        if problem and problem.code == "already_closed":
            return ClosedBefore()
    return _accepted(reply)


def _problem_in(content: bytes) -> _Problem | None:
    try:
        return msgspec.json.decode(content, type=_Problem)
    except (ValueError, RecursionError):
        return None
