"""The reader that checks every event and hand of the live log, and what it has found."""

from collections.abc import Sequence
from enum import StrEnum

import msgspec

from service.audit.auditor import Audited, Auditor
from service.audit.faults import Fault, FaultKind
from service.log.records import HOUSE, CorruptLog, Entry, history_of, read_entry
from service.player.state import Hand
from service.store.house import HouseStore
from service.store.keys import ShardKeys
from service.store.log import Log
from service.store.readers import Batch
from service.store.scripts import Command, set_fields

_audited = msgspec.msgpack.Decoder(Audited)


class Verification(StrEnum):
    PENDING = "pending"
    VERIFIED = "verified"
    FAILED = "failed"
    UNVERIFIABLE = "unverifiable"


class Verifier:
    name = "verifier"

    def __init__(self, log: Log, house: HouseStore) -> None:
        self._log, self._house = log, house

    def digest(self, batch: Batch) -> Sequence[Command]:
        keys = batch.keys
        entries, unreadable = _read(batch)
        histories = self._load(keys, sorted({entry.record.history for entry in entries}))
        # Read after the batch, the house reaches every house_seq that the batch can name.
        auditor = Auditor(self._house.refresh(), keys.shard, histories)
        for entry in entries:
            auditor.check(entry)
        states = {history: msgspec.msgpack.encode(state) for history, state in histories.items()}
        return [
            *set_fields(keys.view(self.name, "histories"), states),
            *self._record(keys, unreadable + auditor.faults),
        ]

    def verifications(self, player_id: str, hands: Sequence[Hand]) -> list[Verification]:
        if not any(hand.settled for hand in hands):
            return [Verification.PENDING] * len(hands)
        history = history_of(player_id)
        keys = self._log.keys(history)
        fields = [f"{player_id} {hand.number}" for hand in hands]
        # In this order, a hand that is checked in the first reply has its fault in the second.
        state, failed = self._log.connection.run(
            [
                ("HGET", keys.view(self.name, "histories"), history),
                ("HMGET", keys.view(self.name, "failed"), *fields),
            ]
        )
        checked = _audited.decode(state).settled if state else 0
        return [_verdict(hand, checked, bad) for hand, bad in zip(hands, failed, strict=True)]

    def _load(self, keys: ShardKeys, histories: list[str]) -> dict[str, Audited]:
        if not histories:
            return {}
        states = self._log.connection.call("HMGET", keys.view(self.name, "histories"), *histories)
        pairs = zip(histories, states, strict=True)
        return {history: _audited.decode(state) for history, state in pairs if state}

    def _record(self, keys: ShardKeys, faults: list[Fault]) -> list[Command]:
        findings = {f"{f.position} {f.kind}": msgspec.json.encode(f) for f in faults}
        failed = {f"{f.player} {f.hand}": 1 for f in faults if f.hand}
        return [
            *set_fields(keys.view(self.name, "findings"), findings),
            *set_fields(keys.view(self.name, "failed"), failed),
        ]


def _read(batch: Batch) -> tuple[list[Entry], list[Fault]]:
    entries, faults = [], []
    for position, raw in batch.lines:
        try:
            entries.append(read_entry(position, raw))
        except CorruptLog as error:
            faults.append(Fault(FaultKind.UNREADABLE, str(error), batch.keys.shard, position))
    return [entry for entry in entries if entry.record.history != HOUSE], faults


def _verdict(hand: Hand, checked: int, failed: bytes | None) -> Verification:
    if failed:
        return Verification.FAILED
    if hand.settled is None or hand.number > checked:
        return Verification.PENDING
    return Verification.VERIFIED if hand.settled.server_seed else Verification.UNVERIFIABLE
