"""What the witnesses' times say about when a shard's events were written.

An event existed by the time a quorum had cosigned a checkpoint that includes it, so it cannot be
dated later. Nothing shows that it existed any earlier, so the wait from its date to that time is
how far the house could have backdated it. Leaving cosignatures out only makes the wait longer.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from service.clock import Instant, instant, later, unix_time
from service.domain.audit.conduct.concerns import Concern, ConcernKind
from service.domain.audit.faults import Fault, FaultKind
from service.log.checkpoints import Checkpoint
from service.log.cosignatures import WitnessKey
from service.log.policy import Policy

LONGEST_WAIT = timedelta(minutes=10)  # how long cosigning may take, with a few retries


class Cosigned(Struct, frozen=True):
    """A checkpoint, and when each witness cosigned it."""

    checkpoint: Checkpoint
    times: dict[WitnessKey, int]


class QuorumStep(Struct, frozen=True):
    """A quorum had seen a shard's first `size` events by `at`."""

    size: int
    at: Instant


class Coverage(Struct):
    """How far a quorum has cosigned a shard in `epoch`, and how long its events waited for that."""

    epoch: int = 0
    size: int = 0
    at: Instant | None = None
    longest_wait: float = 0
    late: int = 0  # how many events waited longer than LONGEST_WAIT
    late_at: Instant | None = None  # the date of the last of those


class Witnessing(Struct, frozen=True):
    """A summary: a quorum had cosigned so many `events` by the time `until`."""

    events: int
    until: Instant | None
    longest_wait_seconds: int  # from an event's date until a quorum had cosigned it


def quorum_steps(policy: Policy, cosigned: Iterable[Cosigned]) -> list[QuorumStep]:
    """The steps by which a quorum covered one log's checkpoints, in order of size.

    A witness that cosigns a checkpoint vouches for every shorter one too, so a quorum need not
    meet on a single checkpoint.
    """
    earliest: dict[WitnessKey, int] = {}
    steps: list[QuorumStep] = []
    for each in sorted(cosigned, key=lambda each: -each.checkpoint.size):
        earliest |= {key: min(time, earliest.get(key, time)) for key, time in each.times.items()}
        if (time := policy.quorum_time(earliest)) is not None:
            step = QuorumStep(each.checkpoint.size, instant(datetime.fromtimestamp(time, UTC)))
            if steps and steps[-1].size == step.size:
                steps[-1] = step
            elif not steps or steps[-1].at != step.at:
                steps.append(step)
    return steps[::-1]


def advance(
    coverage: Coverage, shard: int, step: QuorumStep, dates: Sequence[Instant], allowance: timedelta
) -> Iterator[Fault]:
    """Extend the coverage by the events that `step` adds, which have these `dates`."""
    seen, first = unix_time(step.at), coverage.size + 1
    coverage.size += len(dates)
    if (wait := seen - unix_time(min(dates))) > LONGEST_WAIT.total_seconds():
        overdue = later(step.at, -LONGEST_WAIT)
        late = [at for at in dates if at < overdue]
        coverage.late += len(late)
        coverage.late_at = max([*late, coverage.late_at or ""])
    coverage.longest_wait = max(coverage.longest_wait, wait)
    if unix_time(max(dates)) > seen + allowance.total_seconds():
        limit = later(step.at, allowance)
        for position, at in enumerate(dates, first):
            if at > limit:
                detail = f"The event is dated {at}, and the witnesses had seen it by {step.at}."
                yield Fault(FaultKind.POSTDATED, detail, shard, position, at=at)


def missing_quorum(
    coverage: Coverage, shard: int, epoch: int, oldest_left: Instant | None, now: Instant
) -> Fault | None:
    """A fault if events have waited too long for a quorum. The last minutes' may lack one."""
    if coverage.epoch != epoch:
        detail = f"No quorum of witnesses has cosigned the shard in epoch {epoch}."
        return Fault(FaultKind.NO_QUORUM, detail, shard)
    waited = unix_time(now) - unix_time(oldest_left) if oldest_left else 0
    if waited > LONGEST_WAIT.total_seconds():
        detail = (
            f"No quorum of witnesses has cosigned the events from here on, which date from"
            f" {oldest_left}. Other people may have been shown other events."
        )
        return Fault(FaultKind.NO_QUORUM, detail, shard, coverage.size + 1)
    return None


def summary(shards: Sequence[Coverage]) -> Witnessing:
    until = max((each.at for each in shards if each.at), default=None)
    longest_wait = max((each.longest_wait for each in shards), default=0)
    return Witnessing(sum(each.size for each in shards), until, round(longest_wait))


def late_concerns(shards: Sequence[Coverage]) -> Iterator[Concern]:
    if count := sum(each.late for each in shards):
        longest = timedelta(seconds=summary(shards).longest_wait_seconds)
        detail = (
            f"Events that no quorum saw within {LONGEST_WAIT.seconds // 60} minutes of their date:"
            f" {count:,}. The longest wait was {longest}. Either witnesses were away or not yet in"
            " use, or the events were written later than they say."
        )
        at = max(each.late_at or "" for each in shards)
        yield Concern(ConcernKind.WITNESSED_LATE, detail, count, at=at)
