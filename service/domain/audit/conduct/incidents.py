"""Incidents: the things that concerns count. They add up, so batches can be counted apart."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import Struct

from service.clock import Instant, instant
from service.domain.audit.conduct.concerns import ConcernKind
from service.domain.audit.conduct.trials import Trials
from service.domain.player.state import Player

LEAST_IDLE_SECONDS = 60
MOST_OPEN_DAYS = 90
RECENT_CLIENT_SEEDS = 8
_MOST_OPEN_SECONDS = MOST_OPEN_DAYS * 24 * 3600


class Topic(NamedTuple):
    """What some incidents have in common. An empty `player`, `scope` or `month` stands for all."""

    kind: ConcernKind
    player: str = ""
    scope: str = ""
    month: str = ""


LOST_KEYS = Topic(ConcernKind.SEED_WITHHELD)  # with no player, this kind counts lost seed keys


class Incidents(Struct, frozen=True):
    """The incidents of one topic: how many, and the time, place and evidence of the latest."""

    count: int
    at: Instant
    table: str | None = None
    hand: int | None = None
    evidence: str = ""
    trials: dict[str, Trials] = {}  # by what was tested, such as "fell"

    def __add__(self, other: "Incidents") -> "Incidents":
        last = other if other.at >= self.at else self
        trials = self.trials | other.trials
        for mark in self.trials.keys() & other.trials.keys():
            trials[mark] += self.trials[mark]
        count = self.count + other.count
        return Incidents(count, last.at, last.table, last.hand, last.evidence, trials)


class Conduct(dict[Topic, Incidents]):
    """All incidents that were counted, by topic."""

    def add(self, topic: Topic, incidents: Incidents) -> None:
        self[topic] = self[topic] + incidents if topic in self else incidents

    def merge(self, other: Mapping[Topic, Incidents]) -> None:
        for topic, incidents in other.items():
            self.add(topic, incidents)


def waiting_since(player: Player) -> Instant | None:
    """When the open hand began, or the debit, credit or rollback that has not ended."""
    if hand := player.open_hand:
        return hand.started_at
    return player.wallet.pending.since if player.wallet and player.wallet.pending else None


def waiting_players(players: Iterable[Player]) -> Iterator[tuple[str, Instant]]:
    return ((player.id, since) for player in players if (since := waiting_since(player)))


def overdue_from(time: float) -> Instant:
    """The cut-off: whatever was opened at or before it is overdue at `time`."""
    return instant(datetime.fromtimestamp(max(time - _MOST_OPEN_SECONDS, 0), UTC))
