"""Concurrent clients. They share their players, so their commands race; they retry; and they
write down what they were told."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPException

import msgspec

from ops.client.api import Client, Json
from ops.local.processes import LOOPBACK
from tests.chaos.moves import REFERENCED, Moves
from tests.chaos.plan import Plan
from tests.chaos.records import ClientRecord, Fate, Request, Violation

_PURSES_EACH = 8
_SEAMLESS_EACH = 3
_GIVE_UP = 0.02  # the chance, at each try that gets no answer
_KEEP_RECEIPT = 0.05
_PAUSE_SECONDS = 0.05
_MOVE_ON = 0.2  # the chance, after each request, that a client takes another player and server
_EASY_RATE = 200  # requests a second


class Bystanders(msgspec.Struct):
    """How the players fared who do not use the wallet that meets faults."""

    slowest: float = 0
    failed_bets: int = 0


class Clients:
    """`reached` gathers the servers and shards that answer a command, until someone clears it.

    The `seamless` players use the wallet that meets faults, and the `british` ones the sound one.
    While `easy` is set, the clients leave the processor some room.
    """

    def __init__(self, plan: Plan, ports: Sequence[int], operator_key: str) -> None:
        self._plan, self._ports, self._operator_key = plan, ports, operator_key
        self.seamless = [f"brand:{n}" for n in range(_SEAMLESS_EACH * plan.clients)]
        self.british = [f"uk:{n}" for n in range(plan.clients)]
        self._others = [f"p{n}" for n in range(_PURSES_EACH * plan.clients)] + self.british
        self.players = self._others + self.seamless
        self.easy = False
        self.records: list[ClientRecord] = []
        self.receipts: list[Json] = []
        self.violations: list[Violation] = []
        self.reached: set[tuple[str, int]] = set()
        self.tally: Counter[str] = Counter()
        self.slowest_503, self.bystanders = 0.0, Bystanders()
        self._seen: dict[str, Json] = {}
        self._tokens: dict[str, str] = {}
        self._stop, self._counting = threading.Event(), threading.Lock()
        self._threads: list[threading.Thread] = []

    def start(self) -> None:
        url = f"http://{LOOPBACK}:{self._ports[0]}"
        moves = Moves(random.Random(f"{self._plan.seed} accounts"))
        with closing(Client(url, self._operator_key, 60)) as operator, ExitStack() as cleanup:
            links, chance = self._links(cleanup), random.Random(self._plan.seed)
            for player in self.players:
                launch = {"player": player, "session": f"sitting-{player}"}
                if player in self.seamless + self.british and player not in self._seen:
                    brand = "uk" if player in self.british else "main"
                    operator.post("/v1/sessions", **launch, wallet="seamless", brand=brand)
                    self._seen[player] = operator.get(f"/v1/players/{player}")
                opening = moves.opening(player)
                while player not in self._seen:
                    self._send(opening, links, chance)
                self._tokens[player] = operator.post("/v1/sessions", **launch)["token"]
        self._start_threads()

    def stop(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()

    @contextmanager
    def playing_on(self) -> Iterator[None]:
        """Let the clients play again during the block, after a `stop`."""
        self._stop.clear()
        self._start_threads()
        try:
            yield
        finally:
            self.stop()

    @contextmanager
    def waiting_for_new_keys(self, operator_key: Callable[[], str]) -> Iterator[None]:
        """Play stops for a restore, and goes on with the new operator key and new tokens."""
        self.stop()
        yield
        self._operator_key = operator_key()
        self._stop.clear()
        self.start()

    def race(self, bets: int, chance: random.Random) -> None:
        """One seamless player bets this often at once, each time under another key."""
        seen = [self._seen[player] for player in self.seamless]
        free = [each for each in seen if not (each["hand"] or each["wallet"]["pending"])]
        player, moves = chance.choice(free or seen), Moves(chance)
        self._send_at_once([moves.seamless_bet(player) for _ in range(bets)])

    def exclude_one(self, chance: random.Random) -> None:
        """Self-exclude a seamless player of the first third, so that the others play to the end."""
        player = chance.choice(self.seamless[: self._plan.clients])
        self._send_at_once([Moves(chance).exclusion(self._seen[player])])

    def complain(self, kind: str, detail: str) -> None:
        self.violations.append(Violation(kind, detail))

    def _start_threads(self) -> None:
        """Each has a number never used before, so that it makes keys of its own."""
        for number in range(len(self._threads), len(self._threads) + self._plan.clients):
            (thread := threading.Thread(target=self._play, args=[number])).start()
            self._threads.append(thread)

    def _send_at_once(self, requests: list[Request]) -> None:
        ready = threading.Barrier(len(requests))

        def send(request: Request) -> None:
            with ExitStack() as cleanup:
                links, chance = self._links(cleanup), random.Random(request.key)
                ready.wait()
                self._send(request, chance.sample(links, len(links)), chance)

        with ThreadPoolExecutor(len(requests)) as threads:
            list(threads.map(send, requests))

    def _play(self, number: int) -> None:
        """One client in four has the seamless players, so a failing wallet holds up no other."""
        chance = random.Random(f"{self._plan.seed} {number}")
        moves = Moves(random.Random(chance.random()))
        players = self._others if number % 4 else self.seamless
        with ExitStack() as cleanup:
            links, player = self._links(cleanup), chance.choice(players)
            while not self._stop.wait(self._plan.clients / _EASY_RATE if self.easy else 0):
                if chance.random() < _MOVE_ON:
                    player = chance.choice(players)
                    chance.shuffle(links)
                self._send(moves.next(self._seen[player]), links, chance)

    def _links(self, cleanup: ExitStack) -> list[HTTPConnection]:
        links = (HTTPConnection(LOOPBACK, port, self._plan.patience) for port in self._ports)
        return [cleanup.enter_context(closing(link)) for link in links]

    def _send(self, request: Request, links: list[HTTPConnection], chance: random.Random) -> None:
        """The first try goes to the first server. Any other goes to either, under the same key."""
        tally = Bystanders() if request.player in self.seamless else self.bystanders
        while not self._try(request, links[0], tally):
            chance.shuffle(links)
            if chance.random() < _GIVE_UP or self._stop.wait(_PAUSE_SECONDS):
                self._note(ClientRecord(request, Fate.UNKNOWN))
                return

    def _try(self, request: Request, link: HTTPConnection, tally: Bystanders) -> bool:
        started = time.monotonic()
        try:
            status, replayed, body = self._exchange(request, link)
        except (OSError, HTTPException) as error:
            link.close()
            self._count("no answer")
            if isinstance(error, TimeoutError):
                self.complain("slow", f"No answer in {self._plan.patience} s to {request.path}.")
            return False
        tally.slowest = max(tally.slowest, time.monotonic() - started)
        if status in (429, 503):
            self._count(str(status))
            self.slowest_503 = max(self.slowest_503, time.monotonic() - started)
            return False
        if status >= 300 and status not in (404, 409, 422):
            self.complain("status", f"{request.path} got {status}: {body[:300]!r}")
            return False
        answer = msgspec.json.decode(body)
        tally.failed_bets += answer.get("code") == "wallet_unavailable"
        self._take(request, status < 300, replayed, answer, link.port)
        return True

    def _exchange(self, request: Request, link: HTTPConnection) -> tuple[int, bool, bytes]:
        by_operator = request.event in (*REFERENCED, "AccountOpened")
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
            fate = Fate.FAILED if "failed_bet" in answer else Fate.REFUSED
            self._note(ClientRecord(request, fate, None, shown))
            return
        receipt = answer["receipt"]
        self._note(ClientRecord(request, Fate.ANSWERED, (receipt["seq"], receipt["hash"]), shown))
        if replayed:
            self._count("replayed")
        elif request.event:
            self.reached.update([("port", port), ("shard", receipt["shard"])])
        if int(receipt["hash"][:2], 16) < 256 * _KEEP_RECEIPT:
            self.receipts.append(receipt)

    def _note(self, record: ClientRecord) -> None:
        self.records.append(record)
        self._count(record.fate if record.request.event else "reads")

    def _count(self, what: str) -> None:
        with self._counting:
            self.tally[what] += 1
