"""The wallet as an HTTP server on loopback, which checks each signature.

with FaultyWallet() as wallet:          # start the server with wallet.url and wallet.secret
    wallet.fail(WalletFault.LOST, "debit", times=1)
"""

import json
import math
import socket
import struct
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum, auto
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from ops.local.processes import LOOPBACK
from service.wallet.signing import new_secret
from tests.faulty_wallet.accounts import Body, WalletAccounts

CALLS = ("balance", "debit", "credit", "rollback")
_LONGEST_WAIT = 10  # seconds, so that a wallet that hangs stops by itself


class WalletFault(StrEnum):
    # The call is applied, and then its reply goes wrong.
    LOST = auto()  # the connection ends in the middle of the reply
    DROPPED = auto()  # it ends before the reply
    LATE = auto()
    DRIP = auto()  # a byte at a time
    BAD_GATEWAY = auto()
    HTML = auto()
    # The call is not applied.
    DOWN = auto()
    HANG = auto()
    OVERTAKEN = auto()  # a gateway times out, and the debit arrives just after its rollback


class FaultyWallet(ThreadingHTTPServer):
    """Each call takes `delay` seconds. `meanwhile` runs between applying a call and answering."""

    request_queue_size = 512

    def __init__(self, start: int = 100_000) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        self.url = f"http://{LOOPBACK}:{self.server_port}/wallet"
        self.secret = new_secret()
        self.accounts = WalletAccounts(start)
        self.calls: list[tuple[str, Body]] = []
        self.delay = 0.0
        self.always_fails: dict[str, WalletFault] = {}  # by player
        self.forgot_at = 0.0
        self.meanwhile: Callable[[str, Body], object] = lambda call, body: None
        self.at_once = self.most_at_once = 0
        self.lock, self.healed = threading.Lock(), threading.Event()
        self._faults: dict[str, tuple[WalletFault, float]] = {}
        self._overtaken: dict[str, Body] = {}

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.heal()
        self.shutdown()
        self.server_close()

    def fail(self, fault: WalletFault, *calls: str, times: float = math.inf) -> None:
        """The next `times` of each of these calls, or of every call, meet the fault."""
        with self.lock:
            self._faults |= dict.fromkeys(calls or CALLS, (fault, times))

    def forget_connections(self) -> None:
        """As a load balancer does: each connection that is open now is reset at its next use."""
        self.forgot_at = time.monotonic()

    def heal(self) -> None:
        """End every fault, and let go of the calls that wait."""
        with self.lock:
            self._faults.clear()
            self.healed.set()
            self.healed = threading.Event()

    def receive(self, call: str, body: Body) -> tuple[WalletFault | None, int, Body]:
        with self.lock:
            self.calls.append((call, body))
            fault = self.always_fails.get(body["player"]) or self._next_fault(call)
            if fault is WalletFault.OVERTAKEN and call == "debit":
                self._overtaken[body["id"]] = body
            if fault in (WalletFault.DOWN, WalletFault.HANG, WalletFault.OVERTAKEN):
                return fault, 504 if fault is WalletFault.OVERTAKEN else 503, {}
            status, answer = self.accounts.apply(call, body)
            if late := self._overtaken.pop(body.get("debit", ""), None):
                self.accounts.apply("debit", late)
            return fault, status, answer

    def count(self, change: int) -> None:
        with self.lock:
            self.at_once += change
            self.most_at_once = max(self.most_at_once, self.at_once)

    def _next_fault(self, call: str) -> WalletFault | None:
        if call not in self._faults:
            return None
        fault, times = self._faults.pop(call)
        if times > 1:
            self._faults[call] = fault, times - 1
        return fault


class _Handler(BaseHTTPRequestHandler):
    server: FaultyWallet
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self._opened_at = time.monotonic()
        with suppress(ConnectionError):  # the caller gave up, or was killed
            super().handle()

    def do_POST(self) -> None:
        wallet, raw = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if self._opened_at < wallet.forgot_at:
            return self._reset()
        try:
            body = Webhook(wallet.secret).verify(raw, dict(self.headers))
        except WebhookVerificationError:
            return self._reply(401, b'{"code": "bad_signature"}')
        wallet.count(1)
        try:
            return self._serve(self.path.removeprefix("/wallet/"), body)
        finally:
            wallet.count(-1)

    def _serve(self, call: str, body: Body) -> None:
        wallet, healed = self.server, self.server.healed
        fault, status, answer = wallet.receive(call, body)
        wallet.meanwhile(call, body)
        time.sleep(wallet.delay)
        if fault in (WalletFault.LATE, WalletFault.HANG):
            healed.wait(_LONGEST_WAIT)
        if fault in (WalletFault.LOST, WalletFault.DROPPED):
            self.close_connection = True
            if fault is WalletFault.LOST:
                self.wfile.write(_message(status, json.dumps(answer).encode())[:-1])
        elif fault in (WalletFault.BAD_GATEWAY, WalletFault.HTML):
            page = b"<html><h1>We will be back soon</h1></html>"
            self._reply(200 if fault is WalletFault.HTML else 502, page, "text/html")
        elif fault is WalletFault.DRIP:
            for byte in _message(status, json.dumps(answer).encode()):
                self.wfile.write(bytes([byte]))
                healed.wait(0.1)
        else:
            self._reply(status, json.dumps(answer).encode())

    def _reset(self) -> None:
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.connection.close()
        self.close_connection = True

    def _reply(self, status: int, content: bytes, media: str = "application/json") -> None:
        self.wfile.write(_message(status, content, media))

    def log_message(self, format: str, *args: Any) -> None:  # noqa: A002 - the base class's name
        pass


def _message(status: int, content: bytes, media: str = "application/json") -> bytes:
    head = f"HTTP/1.1 {status} -\r\nContent-Type: {media}\r\nContent-Length: {len(content)}\r\n\r\n"
    return head.encode() + content
