"""Concurrent clients. They share their players, so their commands race; they retry; and they
write down what they were told."""

import random
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPException

import msgspec

from ops.chaos.moves import TRANSFERS, Moves
from ops.chaos.plan import Plan
from ops.chaos.records import Fate, Record, Request, Violation
from ops.client.api import Client, Json
from ops.local.processes import LOOPBACK

_PLAYERS_EACH = 8
_GIVE_UP = 0.02  # the chance, at each try that gets no answer
_KEEP_RECEIPT = 0.05
_PAUSE_SECONDS = 0.05


class Clients:
    """`reached` gathers the servers and shards that answer a command, until someone clears it."""

    def __init__(self, plan: Plan, ports: Sequence[int], operator_key: str) -> None:
        self._plan, self._ports, self._operator_key = plan, ports, operator_key
        self.players = [f"p{n}" for n in range(_PLAYERS_EACH * plan.clients)]
        self.records: list[Record] = []
        self.receipts: list[Json] = []
        self.violations: list[Violation] = []
        self.reached: set[tuple[str, int]] = set()
        self.tally: Counter[str] = Counter()
        self.slowest_503 = 0.0
        self._seen: dict[str, Json] = {}
        self._tokens: dict[str, str] = {}
        self._stop, self._counting = threading.Event(), threading.Lock()
        self._threads = [threading.Thread(target=self._play, args=[n]) for n in range(plan.clients)]

    def start(self) -> None:
        url = f"http://{LOOPBACK}:{self._ports[0]}"
        moves = Moves(random.Random(f"{self._plan.seed} accounts"))
        with closing(Client(url, self._operator_key, 60)) as operator, ExitStack() as cleanup:
            links, chance = self._links(cleanup), random.Random(self._plan.seed)
            for player in self.players:
                opening = moves.opening(player)
                while player not in self._seen:
                    self._send(opening, links, chance)
                self._tokens[player] = operator.post(f"/v1/players/{player}/tokens")["token"]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stop.set()
        for thread in self._threads:
            if thread.is_alive():
                thread.join()

    def _play(self, number: int) -> None:
        chance = random.Random(f"{self._plan.seed} {number}")
        moves = Moves(random.Random(chance.random()))
        with ExitStack() as cleanup:
            links = self._links(cleanup)
            while not self._stop.is_set():
                self._send(moves.next(self._seen[chance.choice(self.players)]), links, chance)

    def _links(self, cleanup: ExitStack) -> list[HTTPConnection]:
        links = (HTTPConnection(LOOPBACK, port, self._plan.patience) for port in self._ports)
        return [cleanup.enter_context(closing(link)) for link in links]

    def _send(self, request: Request, links: list[HTTPConnection], chance: random.Random) -> None:
        """Each try goes to either server, under the same key."""
        while not self._try(request, chance.choice(links)):
            if chance.random() < _GIVE_UP or self._stop.wait(_PAUSE_SECONDS):
                self._note(Record(request, Fate.UNKNOWN))
                return

    def _try(self, request: Request, link: HTTPConnection) -> bool:
        started = time.monotonic()
        try:
            status, replayed, body = self._exchange(request, link)
        except (OSError, HTTPException) as error:
            link.close()
            self._count("no answer")
            if isinstance(error, TimeoutError):
                self._object("slow", f"No answer in {self._plan.patience} s to {request.path}.")
            return False
        if status in (429, 503):
            self._count(str(status))
            self.slowest_503 = max(self.slowest_503, time.monotonic() - started)
            return False
        if status >= 300 and status not in (404, 409, 422):
            self._object("status", f"{request.path} got {status}: {body[:300]!r}")
            return False
        self._take(request, status < 300, replayed, msgspec.json.decode(body), link.port)
        return True

    def _exchange(self, request: Request, link: HTTPConnection) -> tuple[int, bool, bytes]:
        by_operator = request.event in (*TRANSFERS, "AccountOpened")
        secret = self._operator_key if by_operator else self._tokens[request.player]
        headers = {"Authorization": f"Bearer {secret}"}
        if request.event:
            headers |= {"Content-Type": "application/json", "Idempotency-Key": request.key}
            link.request("POST", request.path, msgspec.json.encode(request.body), headers)
        else:
            link.request("GET", request.path, headers=headers)
        answer = link.getresponse()
        return answer.status, "Idempotent-Replayed" in answer.headers, answer.read()

    def _take(self, request: Request, ok: bool, replayed: bool, answer: Json, port: int) -> None:
        player = answer if ok and not request.event else answer.get("player")
        shown = None
        if player:
            self._seen[request.player] = player
            shown = (player["seq"], player["purse"], player["stack"])
        if not ok:
            self._note(Record(request, Fate.REFUSED, None, shown))
            return
        receipt = answer["receipt"]
        self._note(Record(request, Fate.ANSWERED, (receipt["seq"], receipt["hash"]), shown))
        if replayed:
            self._count("replayed")
        elif request.event:
            self.reached.update([("port", port), ("shard", receipt["shard"])])
        if int(receipt["hash"][:2], 16) < 256 * _KEEP_RECEIPT:
            self.receipts.append(receipt)

    def _note(self, record: Record) -> None:
        self.records.append(record)
        self._count(record.fate if record.request.event else "reads")

    def _count(self, what: str) -> None:
        with self._counting:
            self.tally[what] += 1

    def _object(self, kind: str, detail: str) -> None:
        self.violations.append(Violation(kind, detail))
