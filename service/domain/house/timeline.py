"""The house at every point of its history, so that a command can be judged by its `house_seq`."""

from collections.abc import Iterable

from msgspec import Struct

from service.clock import Instant, day_of
from service.domain.events.records import Entry
from service.domain.house.state import House, evolve
from service.log.envelope import check_link


class Timeline(Struct, frozen=True):
    """The house's events, and its states: `states[n]` is the house after `entries[:n]`."""

    entries: tuple[Entry, ...] = ()
    states: tuple[House, ...] = (House(),)

    @property
    def latest(self) -> House:
        return self.states[-1]

    def at(self, seq: int) -> House | None:
        return self.states[seq] if 0 < seq < len(self.states) else None

    def gained_at(self, brand: str) -> Instant:
        return next(house.head.at for house in self.states if brand in house.brands)

    def first_day(self, brand: str) -> str:
        """The local day on which the house gained this brand."""
        return day_of(self.gained_at(brand), self.latest.brands[brand].time_zone)

    def extended(self, entries: Iterable[Entry]) -> "Timeline":
        """The timeline with more entries. It raises CorruptLog if they break the chain."""
        added, states = tuple(entries), list(self.states)
        for entry in added:
            check_link(states[-1].head, entry.record)
            states.append(evolve(states[-1], entry))
        return Timeline(self.entries + added, tuple(states))
