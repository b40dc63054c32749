"""Rebuild one player from a long history, against the `eventsourcing` library doing the same."""

from collections.abc import Iterator
from pathlib import Path

from service.domain.player.evolve import replay
from service.domain.player.state import Player
from service.log.envelope import history_of
from tests.bench.baselines import CounterAggregate, accounts_in
from tests.bench.figures import Figure, median_seconds
from tests.bench.past import YEAR, play_a_year
from tests.bench.site import new_site

_EVENTS = 100_000


def measure(folder: Path) -> Iterator[Figure]:
    with new_site(folder / "replaying", players=1, age=YEAR) as site:
        play_a_year(site, _EVENTS)
        (player,) = site.players.values()
        accounts, account = (
            accounts_in(str(folder / "replayed.db"), cached=False),
            CounterAggregate("one"),
        )
        for _ in range(player.head.seq - 1):
            account.move(1)
        accounts.save(account)

        def rebuild() -> None:
            if replay(Player(player.id), site.casino.log.follow(history_of(player.id))) != player:
                raise RuntimeError("The replay differs from the snapshot.")

        ours, library = median_seconds([rebuild, lambda: accounts.repository.get(account.id)], 5)
    basis = f"{ours:.2f} against {library:.2f} s"
    yield Figure("speed of a replay / eventsourcing", library / ours, "at least", 4, basis)
