"""Turn incidents into concerns. A statistical one needs evidence that fair play seldom gives."""

from collections.abc import Iterable, Iterator, Mapping

from service.clock import Instant
from service.domain.audit.conduct.concerns import Concern, ConcernKind
from service.domain.audit.conduct.incidents import (
    LEAST_IDLE_SECONDS,
    LOST_KEYS,
    MOST_OPEN_DAYS,
    RECENT_CLIENT_SEEDS,
    Incidents,
    Topic,
)
from service.domain.audit.conduct.winners import LEAST_PROBABILITY, MARKS
from service.domain.odds.alarms import FALSE_ALARM_CHANCE

_COUNTED = {
    ConcernKind.CLIENT_SEED_REUSED: (
        f"Bets with one of the player's last {RECENT_CLIENT_SEEDS} client seeds, which the house"
        " could foresee and pick its own seed against"
    ),
    ConcernKind.VOIDED_BY_OPS: "Hands that ops ended as void, so that the player could not go on",
    ConcernKind.SEED_WITHHELD: (
        "Hands that ops ended without revealing the seed, so that their cards cannot be checked"
    ),
    ConcernKind.EARLY_CASH_OUT: (
        f"Hands cashed out as idle under {LEAST_IDLE_SECONDS} seconds after the player's last move"
    ),
    ConcernKind.SETTLED_OTHERWISE: (
        "Credits and rollbacks that ops recorded as settled, with no word from the wallet"
    ),
    ConcernKind.HAND_LEFT_OPEN: (
        f"Hands, bets or payments to a wallet that ended after {MOST_OPEN_DAYS} days or more"
    ),
    ConcernKind.FUTURE_EVENT: "Events dated later than the clock of whoever checked them",
}
_INTERRUPTED = {
    ConcernKind.VOIDS_ON_WINNERS: "void hands",
    ConcernKind.FAILURES_ON_WINNERS: "failed bets",
}


def concerns_in(conduct: Mapping[Topic, Incidents]) -> Iterator[Concern]:
    return filter(None, (concern_of(topic, incidents) for topic, incidents in conduct.items()))


def concern_of(topic: Topic, seen: Incidents) -> Concern | None:
    if topic == LOST_KEYS:
        return _lost_keys(seen)
    if topic.kind in _COUNTED:
        detail, probability = f"{_COUNTED[topic.kind]}: {seen.count:,}.", None
    elif topic.kind in _INTERRUPTED:
        detail, probability = _winners(topic, seen)
    elif topic.player:
        detail, probability = _luck(topic, seen)
    else:
        detail, probability = _pooled_falls(seen)
    if probability is not None and probability > FALSE_ALARM_CHANCE:
        return None
    player = topic.player or None
    return Concern(
        topic.kind, detail, seen.count, probability, player, seen.table, seen.hand, seen.at
    )


def left_open(waiting: Iterable[tuple[str, Instant]]) -> Iterator[Concern]:
    """A concern for each player whose hand, or whose call to the wallet, is overdue."""
    for player, since in waiting:
        detail = (
            f"A hand, or its debit or payment, has been open since {since}:"
            f" {MOST_OPEN_DAYS} days or more before the log's latest event."
        )
        yield Concern(ConcernKind.HAND_LEFT_OPEN, detail, 1, player=player, at=since)


def count_tests(conduct: Mapping[Topic, Incidents]) -> int:
    """How many chances of a false alarm these incidents bring, beside each player's luck."""
    return sum(bool(incidents.trials) for incidents in conduct.values())


def _lost_keys(seen: Incidents) -> Concern | None:
    """One loss is an accident. By repeating it the house could void any winner, unseen."""
    detail = (
        "Seed keys that the house says it lost, so that nobody can tell whether the hands and bets"
        f" ended under them would have won: {seen.count:,}."
    )
    return Concern(LOST_KEYS.kind, detail, seen.count, at=seen.at) if seen.count > 1 else None


def _winners(topic: Topic, seen: Incidents) -> tuple[str, float]:
    mark, trials = min(zip(MARKS, seen.trials, strict=True), key=lambda each: each[1].probability)
    hands = f"{seen.count:,} {_INTERRUPTED[topic.kind]} {topic.scope}".strip()
    detail = f"Of {hands}, {trials.hits:,} {mark}; chance averages {trials.expected:,.1f}."
    return detail, len(MARKS) * trials.probability


def _luck(topic: Topic, seen: Incidents) -> tuple[str, float]:
    """A test starts afresh after each alarm, so their chances multiply."""
    detail = f"{seen.evidence} Alarms of the test {topic.scope}: {seen.count:,}."
    return detail, max(FALSE_ALARM_CHANCE**seen.count, LEAST_PROBABILITY)


def _pooled_falls(seen: Incidents) -> tuple[str, float]:
    (falls,) = seen.trials
    detail = (
        f"In all {seen.count:,} hands with a reused client seed, {falls.hits:,} rows fell;"
        f" fair cards average {falls.expected:,.1f}."
    )
    return detail, falls.probability
