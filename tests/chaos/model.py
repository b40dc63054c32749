"""A simple model of the books, which checks the clients' records against the log.

It reads events as plain JSON, and shares no code with the server's aggregates or its verifier.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import groupby
from math import inf
from operator import itemgetter

import msgspec

from ops.client.api import Json
from service.log.envelope import history_of
from service.log.origins import Command, origin_of
from tests.chaos.moves import GRANT, REFERENCED
from tests.chaos.records import ClientRecord, Fate, Request, Violation

Balance = tuple[int, int]  # a purse and a stack

_BETS = ("BetPlaced", "BetRequested")
# Events that start a command which no client sent under an idempotency key.
_UNSENT = ("SeamlessAccountOpened", "SessionStarted", "SeamlessBetPlaced", "BetFailed")


class Model:
    """`totals` are named as in the reconciliation report. `won` is by seamless player."""

    def __init__(self) -> None:
        self.totals: Counter[str] = Counter()
        self.won: Counter[str] = Counter()
        self.stored_commands = 0
        self._seeds: set[str] = set()

    def check(
        self, lines: Sequence[bytes], records: Sequence[ClientRecord], live: Json | None
    ) -> Iterator[Violation]:
        """One player's events, their clients' records, and the player as the API now shows them."""
        events: list[Json] = [msgspec.json.decode(line) for line in lines]
        stored = [event for event in events if "request" in event]
        self.stored_commands += len(stored)
        yield from _receipts(lines, records)
        yield from _exactly_once(stored, records)
        yield from _asked_for(events, records)
        yield from _whole_hands(events, records)
        yield from self._fresh_seeds(events, records)
        yield from self._gold(events, records, live)
        yield from _within_grants(events)

    def _fresh_seeds(
        self, events: list[Json], records: Sequence[ClientRecord]
    ) -> Iterator[Violation]:
        for seed in filter(None, (event["data"].get("server_seed") for event in events)):
            if seed in self._seeds:
                yield Violation("seed-reused", f"The seed {seed} settled two hands.")
            self._seeds.add(seed)
        bets = {
            (record.request.body["commitment"], record.request.key)
            for record in records
            if record.fate is Fate.ANSWERED and record.request.event in _BETS
        }
        for commitment in _repeated(commitment for commitment, _ in bets):
            yield Violation("seed-reused", f"Two bets were taken on the commitment {commitment}.")

    def _gold(
        self, events: list[Json], records: Sequence[ClientRecord], live: Json | None
    ) -> Iterator[Violation]:
        balances, is_free = [(0, 0)], False
        for event in events:
            kind, data = event["type"], event["data"]
            is_free = "free" in data if kind.endswith("BetPlaced") else is_free
            moved = self._play(kind, data, is_free)
            if kind.startswith("Seamless"):
                self.totals["wallet_net"] -= moved
                self.won[event["history"]] += moved
            purse, stack = self._move(balances[-1], kind, data)
            balances.append((purse, stack if kind.startswith("Seamless") else stack + moved))
            if min(balances[-1]) < 0:
                yield Violation("gold", f"{event['history']} is overdrawn at event {event['seq']}.")
        shown = [(record.request.player, record.shown) for record in records if record.shown]
        if live:
            shown.append((live["id"], (len(events), live["purse"], live["stack"])))
        for player, (seq, purse, stack) in shown:
            if balances[seq : seq + 1] != [(purse, stack)]:
                yield Violation("gold", f"The log does not give {player} {purse}+{stack} at {seq}.")
        self.totals["closing"] += sum(balances[-1])

    def _move(self, balance: Balance, kind: str, data: Json) -> Balance:
        (purse, stack), totals = balance, self.totals
        match kind:
            case "Deposited":
                totals["deposits"] += data["amount"]
                return purse + data["amount"], stack
            case "Withdrawn":
                totals["withdrawals"] += data["amount"]
                return purse - data["amount"], stack
            case "BoughtIn":
                return purse - data["amount"], stack + data["amount"]
            case "LeftTable":
                return purse + data["amount"], stack - data["amount"]
        return balance

    def _play(self, kind: str, data: Json, is_free: bool) -> int:
        """Count a stake or a payout, and give what it adds to the player's stack or wallet."""
        apart = "free_" if is_free else ""
        if kind.endswith("BetPlaced"):
            self.totals[f"{apart}stakes"] += data["stake"]
            return 0 if is_free else -int(data["stake"])
        if kind.endswith("HandSettled"):
            self.totals.update({f"{apart}hands": 1, f"{apart}payouts": data["payout"]})
            return int(data["payout"])
        return 0


def _within_grants(events: list[Json]) -> Iterator[Violation]:
    left: Counter[str] = Counter()
    for event in events:
        if event["type"] == GRANT:
            left[event["data"]["reference"]] += event["data"]["count"]
        elif event["type"].endswith("BetPlaced") and (free := event["data"].get("free")):
            left[free] -= 1
            if left[free] < 0:
                yield Violation("doubled", f"{event['history']} played too many rounds of {free}.")


def command_id(request: Request) -> str:
    return origin_of(history_of(request.player), Command(), "", request.key).command


def _receipts(lines: Sequence[bytes], records: Sequence[ClientRecord]) -> Iterator[Violation]:
    """Whatever was answered or read out is still there, byte for byte."""
    hashes = {(seq, sha256(b"\0" + line).hexdigest()) for seq, line in enumerate(lines, 1)}
    for record in records:
        if record.receipt and record.receipt not in hashes:
            yield _about(
                record, "lost", f"has a receipt for an event {record.receipt[0]} that is gone"
            )


def _exactly_once(stored: list[Json], records: Sequence[ClientRecord]) -> Iterator[Violation]:
    """`stored` is each command's first event. A transfer or grant is known by its reference too."""
    references = [event["data"]["reference"] for event in stored if event["type"] in REFERENCED]
    ids = [event["command"] for event in stored]
    for name in _repeated([*ids, *references]):
        yield Violation("doubled", f"{stored[0]['history']} has the command {name} twice.")
    known_ids, known_references = set(ids), set(references)
    for record in (record for record in records if record.request.event):
        found = command_id(record.request) in known_ids
        if record.fate is Fate.REFUSED and found and not _resent(record, records):
            yield _about(record, "refused-but-stored", "was refused, and is in the log")
        found = found or record.request.body.get("reference") in known_references
        if record.fate in (Fate.ANSWERED, Fate.FAILED) and not found:
            yield _about(record, "lost", "was answered, and is not in the log")


def _resent(refused: ClientRecord, records: Sequence[ClientRecord]) -> bool:
    """A refusal is not remembered, so a later try under the same key may well be taken."""
    tries = [record for record in records if record.request.key == refused.request.key]
    return tries[-1].fate is not Fate.REFUSED


def _asked_for(events: list[Json], records: Sequence[ClientRecord]) -> Iterator[Violation]:
    """The log holds only what was sent, what follows from that, and the workers' own events."""
    sent = {command_id(record.request): record.request for record in records}
    following = {event["command"] for event in events if event["type"] in _UNSENT}
    for event in events:
        if event["actor"].startswith("system:") or event["command"] in following:
            continue
        request = sent.get(event["command"])
        if request is None or ("request" in event and not _matches(event, request)):
            yield Violation("unasked", f"Nobody sent event {event['seq']} of {event['history']}.")


def _whole_hands(events: list[Json], records: Sequence[ClientRecord]) -> Iterator[Violation]:
    """A bet with `cash_out_at` is settled in the command that places it, and where it said."""
    bodies = (record.request.body for record in records)
    targets = {body["client_seed"]: body["cash_out_at"] for body in bodies if "cash_out_at" in body}
    for _, command in groupby(events, itemgetter("command")):
        bet, *rest = command
        target = targets.get(bet["data"].get("client_seed"))
        if target and bet["type"].endswith("BetPlaced"):
            *above, last = (
                each["data"]["row"] >= target.get("row", 8)
                or each["data"]["payout"] >= target.get("payout", inf)
                for each in rest
                if each["type"] == "RowDealt"
            )
            kinds = {each["type"].removeprefix("Seamless") for each in rest}
            if any(above) or "HandSettled" not in kinds or ("CashedOut" in kinds and not last):
                where = f"event {bet['seq']} of {bet['history']}"
                yield Violation("off-target", f"The hand at {where} did not stop at {target}.")


def _matches(event: Json, request: Request) -> bool:
    agreed = (event["data"].get(name, value) == value for name, value in request.body.items())
    return event["type"] == request.event and all(agreed)


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, times in Counter(names).items() if times > 1]


def _about(record: ClientRecord, kind: str, what: str) -> Violation:
    return Violation(kind, f"{record.request.path} under the key {record.request.key} {what}.")
