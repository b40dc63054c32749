"""Turn incidents into concerns, and into faults where chance is no explanation."""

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
from service.domain.audit.conduct.trials import LEAST_PROBABILITY
from service.domain.audit.faults import Fault, FaultKind
from service.domain.odds.alarms import FALSE_ALARM_CHANCE

FALSE_FAULT_CHANCE = 1e-9
"""The chance that fair play ever gives a fault here, by all tests together, in a log's life."""

# The pooled tests and the players' own get half of that chance each, shared among as many tests as
# a log could ever have. So no verdict depends on how much of the log its reader has counted.
_POOLED_LEVEL = FALSE_FAULT_CHANCE / 2 / 10**4  # those of each month, for over a century
_PLAYERS_LEVEL = FALSE_FAULT_CHANCE / 2 / (2 * 10**8)  # good and bad luck, of 100 million players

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


def concerns_in(conduct: Mapping[Topic, Incidents]) -> Iterator[Concern]:
    return filter(None, (concern_of(topic, incidents) for topic, incidents in conduct.items()))


def concern_of(topic: Topic, seen: Incidents) -> Concern | None:
    if topic == LOST_KEYS:
        return _lost_keys(seen)
    if topic.kind in _COUNTED:
        detail, probability = f"{_COUNTED[topic.kind]}: {seen.count:,}.", None
    elif topic.player:
        detail, probability = _luck(topic, seen)
    else:
        detail, probability = _most_telling_trials(topic, seen)
    if probability is not None and probability > FALSE_ALARM_CHANCE:
        return None
    player = topic.player or None
    return Concern(
        topic.kind, detail, seen.count, probability, player, seen.table, seen.hand, seen.at
    )


def faults_in(conduct: Mapping[Topic, Incidents]) -> Iterator[Fault]:
    """A fault for each concern that is beyond chance.

    Its text has no figures, so that it stays the same fault as the evidence grows.
    """
    for topic, seen in conduct.items():
        concern = concern_of(topic, seen)
        level = _PLAYERS_LEVEL if topic.player else _POOLED_LEVEL
        if concern and (concern.probability or 1) <= level:
            cases = f"the test {topic.scope}" if topic.player else _cases(topic)
            detail = (
                f"The concern {topic.kind} about {cases} is beyond chance: fewer than one fair log"
                " in a billion has any such evidence."
            )
            yield Fault(FaultKind.IMPROBABLE, detail, player=topic.player or None)


def left_open(waiting: Iterable[tuple[str, Instant]]) -> Iterator[Concern]:
    """A concern for each player whose hand, or whose call to the wallet, is overdue."""
    for player, since in waiting:
        detail = (
            f"A hand, or its debit or payment, has been open since {since}:"
            f" {MOST_OPEN_DAYS} days or more before the log's latest event."
        )
        yield Concern(ConcernKind.HAND_LEFT_OPEN, detail, 1, player=player, at=since)


def count_tests(conduct: Mapping[Topic, Incidents]) -> int:
    """How many tests these incidents were put to, apart from those of each player's luck."""
    return sum(bool(incidents.trials) for incidents in conduct.values())


def _lost_keys(seen: Incidents) -> Concern | None:
    """A concern from the second lost key on: by losing keys the house could void winners unseen."""
    detail = (
        "Seed keys that the house says it lost, so that nobody can tell whether the hands and bets"
        f" ended under them would have won: {seen.count:,}."
    )
    return Concern(LOST_KEYS.kind, detail, seen.count, at=seen.at) if seen.count > 1 else None


def _cases(topic: Topic) -> str:
    return f"{topic.scope} in {topic.month}" if topic.month else topic.scope


def _most_telling_trials(topic: Topic, seen: Incidents) -> tuple[str, float]:
    """The evidence of the mark that is least likely, and its chance among so many marks."""
    mark, trials = min(seen.trials.items(), key=lambda each: each[1].probability)
    detail = (
        f"Of {seen.count:,} {_cases(topic)}, {trials.hits:,} {mark};"
        f" chance averages {trials.expected:,.1f}."
    )
    if trials.is_clustered:
        detail += " They fall on the same players again and again."
    return detail, len(seen.trials) * trials.probability


def _luck(topic: Topic, seen: Incidents) -> tuple[str, float]:
    """A player's evidence and its chance. A test restarts after each alarm, so chances multiply."""
    detail = f"{seen.evidence} Alarms of the test {topic.scope}: {seen.count:,}."
    return detail, max(FALSE_ALARM_CHANCE**seen.count, LEAST_PROBABILITY)
