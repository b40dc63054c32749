"""Rebuild one player from a long history, against the `eventsourcing` library doing the same."""

from collections.abc import Iterator

from service.domain.player.evolve import replay
from service.domain.player.state import Player
from service.log.envelope import history_of
from tests.bench.baselines import CounterAggregate, accounts_in
from tests.bench.bench import Bench
from tests.bench.figures import Figure, median_seconds
from tests.bench.past import YEAR, play_a_year
from tests.bench.site import new_site


def measure(bench: Bench) -> Iterator[Figure]:
    with new_site(bench.folder, purses=1, age=YEAR) as site:
        play_a_year(site, bench.size(100_000, quick=1000))
        site.catch_up()
        (player,) = site.players.values()
        accounts = accounts_in(str(bench.folder / "replayed.db"), cached=False)
        account = CounterAggregate("one")
        for _ in range(player.head.seq - 1):
            account.move(1)
        accounts.save(account)

        def rebuild() -> None:
            if replay(Player(player.id), site.casino.log.follow(history_of(player.id))) != player:
                raise RuntimeError("The replay differs from the snapshot.")

        ours, library = median_seconds([rebuild, lambda: accounts.repository.get(account.id)], 5)
    basis = f"{ours:.2f} against {library:.2f} s"
    yield Figure("speed of a replay / eventsourcing", library / ours, "at least", 4, basis)
