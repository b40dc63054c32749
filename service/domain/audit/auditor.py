"""The one verifier: `verify`, `watch` and the workers all pass each shard through an Auditor.

It trusts nothing but the log. A fault is noted and the check goes on. Memory grows with players,
not with events.
"""

import re
from collections.abc import Callable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from schemas.limits import PLAYER_ID_PATTERN
from service.domain.audit.conduct.incidents import Conduct
from service.domain.audit.faults import Fault, FaultKind, fault_at
from service.domain.audit.history_rules import Audited, HistoryRules, Settled
from service.domain.audit.rules.authority import KeySpans
from service.domain.audit.rules.duplicate_keys import duplicate_keys
from service.domain.audit.rules.timing import Clocks, Reached, Timing
from service.domain.audit.rules.uses import UseDigest, digests_in
from service.domain.events.batch import Batch
from service.domain.events.records import Entry
from service.domain.house.timeline import Timeline
from service.domain.player.state import Player
from service.log.envelope import HOUSE, CorruptLog, check_link, player_of, shard_of

_is_player_id = re.compile(PLAYER_ID_PATTERN).fullmatch

LoadHistories = Callable[[set[str]], Mapping[str, Audited]]


class Checked(Struct, frozen=True):
    """What a batch held: its readable `entries`, and the hands that they `settled` lawfully.

    Reuse spans shards, so the caller stores the `uses`, and passes any that match to `reuses`.
    """

    entries: list[Entry]
    settled: Settled
    faults: list[Fault]
    uses: list[UseDigest]


class Auditor:
    """Without the `house`, as for one player's history, all is checked that does not rest on it.

    To go on later, keep `reached` and `histories`, and give the next auditor the first and a way to
    `load` the second. `conduct` is what this one has seen. With `weigh_all` it tests every cash-out
    for winners, and not a sample.
    """

    def __init__(
        self,
        house: Timeline | None,
        shard: int,
        clocks: Clocks | None = None,
        reached: Reached | None = None,
        load: LoadHistories = lambda _: {},
        weigh_all: bool = False,
    ) -> None:
        self.house, self.shard, self._load = house, shard, load
        self.histories: dict[str, Audited] = {}
        self.reached, self.conduct = reached or Reached(), Conduct()
        self._faults: list[Fault] = []
        keys = KeySpans(known := house or Timeline())
        self._timing = Timing(known, keys, shard, clocks or Clocks(), self.reached)
        self.rules = HistoryRules(house, shard, keys, self._timing, self.conduct, weigh_all)

    def check(self, batch: Batch) -> Checked:
        """Check the shard's next events."""
        (entries, errors), settled, shard = batch.decoded, Settled(), self.shard
        self._faults = [Fault(FaultKind.UNREADABLE, str(e), shard, at) for at, e in errors.items()]
        named = {entry.record.history for entry in entries}
        self.histories.update(self._load(named.difference(self.histories)))
        for entry, key in duplicate_keys(entries, shard):
            detail = f"The line has the key {key!r} twice, so readers may differ on its value."
            self._note(FaultKind.DUPLICATE_KEY, detail, entry)
        for entry in entries:
            self._check_event(entry, settled)
        self._faults += self._timing.follow(entries)
        return Checked(entries, settled, self._faults, digests_in(entries, shard))

    def _check_event(self, entry: Entry, settled: Settled) -> None:
        record = entry.record
        audited = self.histories.get(record.history) or self._meet(entry)
        if record.prev != (head := audited.player.head).hash or record.seq != head.seq + 1:
            self._note_break(audited, entry)
            if record.prev == head.hash:  # the right event under a wrong number
                entry = replace(entry, record=replace(record, seq=head.seq + 1))
            elif record.seq <= head.seq:
                return
        if fault := self.rules.take(audited, entry, settled):
            self._faults.append(fault)

    def _meet(self, entry: Entry) -> Audited:
        history = entry.record.history
        if history != HOUSE and not _is_player_id(player_of(history) or ""):
            self._note(FaultKind.ILLEGAL_EVENT, f"{history!r} is nobody's history.", entry)
        elif self.house and (home := shard_of(history, self.house.latest.shards)) != self.shard:
            self._note(FaultKind.WRONG_SHARD, f"{history} belongs in shard {home}.", entry)
        self.histories[history] = Audited(Player(player_of(history) or history))
        return self.histories[history]

    def _note_break(self, audited: Audited, entry: Entry) -> None:
        """Where only the hash is off, it is the earlier event that no longer gives it."""
        player, record = audited.player, entry.record
        try:
            check_link(player.head, record)
        except CorruptLog as error:
            fault = fault_at(FaultKind.BROKEN_CHAIN, str(error), self.shard, entry)
            if hand := player.open_hand or (player.hand if player.seed is None else None):
                fault = replace(fault, hand=hand.number)
            if player.exists and record.seq == player.head.seq + 1:
                fault = replace(fault, position=audited.position, seq=player.head.seq)
            self._faults.append(fault)

    def _note(self, kind: FaultKind, detail: str, entry: Entry) -> None:
        self._faults.append(fault_at(kind, detail, self.shard, entry))
