"""The verifier: check every event and hand of the live log, as `verify` checks an export's.

It is the luck monitor too, since testing each player's luck is one of those checks.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import StrEnum
from functools import partial

from service.clock import Clock
from service.domain.audit.auditor import Audited, Auditor
from service.domain.audit.conduct.assessment import faults_in
from service.domain.audit.conduct.incidents import Incidents
from service.domain.audit.faults import Fault, FaultKind
from service.domain.audit.rules.timing import Clocks, Reached
from service.domain.events.batch import Batch
from service.domain.house.timeline import Timeline
from service.domain.markets import home_market
from service.domain.odds.alarms import Alarm
from service.domain.odds.control_limit import Volume
from service.domain.player.state import Hand
from service.log.envelope import history_of
from service.projections.verifier import incidents, luck, uses
from service.store.database import cursors, findings
from service.store.database.connection import DatabaseUnavailable, Write
from service.store.database.states import StateTable
from service.store.log import Log
from service.store.versions import version_of

STATES = StateTable("verifier_states", Audited)
_SHARDS = StateTable("verifier_shards", Reached)
_REACHED = "reached"
_PROGRESS = (STATES.table, _SHARDS.table, incidents.TABLE, uses.TABLE, luck.VOLUMES)


class Verification(StrEnum):
    PENDING = "pending"
    VERIFIED = "verified"
    FAILED = "failed"
    UNVERIFIABLE = "unverifiable"


class Verifier:
    name = "verifier"
    version = version_of(3, Audited, Fault, Reached, Incidents, Alarm, Volume)
    tables = (*_PROGRESS, findings.TABLE, luck.ALARMS)

    def __init__(
        self, log: Log, house: Callable[[], Timeline], clock: Clock, allowance: Callable[[], int]
    ) -> None:
        self._clock, self._allowance = clock, allowance
        self._log, self._database, self._house = log, log.database, house

    def digest(self, batch: Batch) -> Sequence[Write]:
        database, shard = self._database, batch.shard
        # An unknown event waits for a newer worker, unless the scrub shows that it may be damage.
        if batch.too_old and not findings.has_finding(database, shard, FaultKind.WRONG_ROOT):
            raise batch.too_old
        reached = _SHARDS.load(database, shard, [_REACHED]).get(_REACHED)
        # The house is read after the batch, so it has every house_seq that the batch can name.
        house, clocks = self._house(), Clocks(self._clock(), self._allowance())
        auditor = Auditor(house, shard, clocks, reached, partial(STATES.load, database, shard))
        checked, home = auditor.check(batch), home_market(house.latest)
        players = {each.player.id: each.player for each in auditor.histories.values()}
        alarms = [(each, players[each.player]) for each in auditor.observer.alarms if each.player]
        return [
            STATES.saved(shard, auditor.histories),
            _SHARDS.saved(shard, {_REACHED: auditor.reached}),
            findings.recorded(shard, checked.faults),
            incidents.added(database, shard, auditor.observer.conduct),
            uses.recorded(checked.uses),
            luck.added_volumes(database, shard, home, checked.booked),
            luck.saved_alarms(shard, home, alarms),
        ]

    def judge_conduct(self) -> None:
        """Record the faults that only the sums of all shards show. They are kept under shard 0."""
        with self._database.snapshot():
            conduct, _ = incidents.read_conduct(self._database)
        if faults := list(faults_in(conduct)):
            self._database.write([findings.recorded(0, faults)])

    def reading_again(self, shard: int) -> list[Write]:
        """The writes that make the verifier read a shard again. What it has found stays."""
        return cursors.start_over(self.name, _PROGRESS, [shard])

    def verifications(self, player_id: str, hands: Sequence[Hand]) -> list[Verification]:
        """Each hand's verification. While the database is away, every hand is pending."""
        numbers, history = [hand.number for hand in hands], history_of(player_id)
        checked, failed = 0, set[int]()
        if any(hand.settled for hand in hands):
            database, shard = self._database, self._log.keys(history).shard
            with suppress(DatabaseUnavailable), database.connection():
                # The state is read before the findings, so a hand that counts as checked already
                # has its faults stored.
                state = STATES.load(database, shard, [history]).get(history)
                failed = findings.failed_hands(database, shard, player_id, numbers)
                checked = state.settled if state else 0
        return [_verdict(hand, checked, hand.number in failed) for hand in hands]


def _verdict(hand: Hand, checked: int, failed: bool) -> Verification:
    if failed:
        return Verification.FAILED
    if hand.settled is None or hand.number > checked:
        return Verification.PENDING
    return Verification.VERIFIED if hand.settled.server_seed else Verification.UNVERIFIABLE
