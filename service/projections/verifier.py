"""The reader that checks every event and hand of the live log."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from itertools import takewhile

import msgspec

from service.adapters.findings import findings_from, recording
from service.adapters.log import IndexIncomplete, Log
from service.adapters.redis.keys import ShardKeys
from service.adapters.redis.scripts import Command, set_fields
from service.domain.audit.auditor import Audited, Auditor
from service.domain.audit.faults import Fault, FaultKind
from service.domain.house.timeline import Timeline
from service.domain.player.state import Hand
from service.log.envelope import history_of, leaf_hash
from service.projections.runner import Batch, cursor_key

_audited = msgspec.json.Decoder(Audited)  # not MessagePack: a forged number may pass 64 bits


class Verification(StrEnum):
    PENDING = "pending"
    VERIFIED = "verified"
    FAILED = "failed"
    UNVERIFIABLE = "unverifiable"


class Verifier:
    name = "verifier"

    def __init__(self, log: Log, house: Callable[[], Timeline]) -> None:
        self._log, self._house = log, house

    def digest(self, batch: Batch) -> Sequence[Command]:
        keys = batch.keys
        # Read after the batch, the house reaches every house_seq that the batch can name.
        auditor = Auditor(self._house(), keys.shard, {})
        positions, lines = zip(*batch.lines, strict=True)
        entries = auditor.read(positions, lines, map(leaf_hash, lines))
        if auditor.too_old and not self._is_known_changed(keys):
            raise auditor.too_old
        auditor.histories = self._load(keys, sorted({entry.record.history for entry in entries}))
        auditor.check(entries)
        states = {name: msgspec.json.encode(state) for name, state in auditor.histories.items()}
        return [
            *set_fields(keys.view(self.name, "histories"), states),
            *self._record(keys, auditor.faults),
        ]

    def starting_over(self, keys: ShardKeys) -> list[Command]:
        """The writes that make the verifier read a shard again. What it has found stays."""
        state = (cursor_key(self.name, keys.shard), keys.view(self.name, "histories"))
        return [("UNLINK", key) for key in state]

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
        checked = _read(keys, state).settled if state else 0
        return [_verdict(hand, checked, bad) for hand, bad in zip(hands, failed, strict=True)]

    def _is_known_changed(self, keys: ShardKeys) -> bool:
        """An unknown event waits for a newer worker, unless the scrub shows it may be damage."""
        found = takewhile(
            lambda at: at[0][0] == keys.shard, findings_from(self._log, (keys.shard, 0))
        )
        return any(fault.kind is FaultKind.WRONG_ROOT for _, fault in found)

    def _load(self, keys: ShardKeys, histories: list[str]) -> dict[str, Audited]:
        if not histories:
            return {}
        states = self._log.connection.call("HMGET", keys.view(self.name, "histories"), *histories)
        pairs = zip(histories, states, strict=True)
        return {history: _read(keys, state) for history, state in pairs if state}

    def _record(self, keys: ShardKeys, faults: list[Fault]) -> list[Command]:
        failed = {f"{f.player} {f.hand}": 1 for f in faults if f.hand}
        return [*recording(keys, faults), *set_fields(keys.view(self.name, "failed"), failed)]


def _read(keys: ShardKeys, state: bytes) -> Audited:
    try:
        return _audited.decode(state)
    except ValueError:
        raise IndexIncomplete(keys.shard) from None


def _verdict(hand: Hand, checked: int, failed: bytes | None) -> Verification:
    if failed:
        return Verification.FAILED
    if hand.settled is None or hand.number > checked:
        return Verification.PENDING
    return Verification.VERIFIED if hand.settled.server_seed else Verification.UNVERIFIABLE
