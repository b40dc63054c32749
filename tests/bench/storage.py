"""What a hand costs in Redis and on disk, and how much slower it is to read once it has left Redis.

Every hand is cashed out at row 4. The players' commands interleave, as they do at a busy casino, so
a hand's events lie in several of the database's blocks.
"""

import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack

import psycopg
from sqlalchemy import text

from service.domain.game.replay import replay_seeds
from service.domain.player.dealer import Dealer
from tests.bench.bench import Bench
from tests.bench.figures import Figure, median_seconds
from tests.bench.site import DATABASES, STOP_AT, TABLE, Site, fresh_seed, new_site, side_by_side

_KEPT_EACH = 25  # events in each of 16 shards: more than a player's last 30 hands
_WARM_UP = 100  # hands each, after which every shard is being trimmed
_HANDS_EACH = 100
_HANDS_A_JOB = 5  # for each player: about what a busy worker takes at once


def measure(bench: Bench) -> Iterator[Figure]:
    players = bench.size(100, quick=4)
    with ExitStack() as parts:
        sites = [
            parts.enter_context(new_site(bench.folder / db, players, db, _KEPT_EACH * players))
            for db in DATABASES
        ]
        sizes = side_by_side(*((_sizes, site) for site in sites))
        for database, site, figures in zip(DATABASES, sites, sizes, strict=True):
            for figure in (*figures, *_reads(site, bench.size(300, quick=5))):
                yield figure.about(database)


def _sizes(site: Site) -> list[Figure]:
    with site.unsynced():
        before, after = _sizes_after(site, _WARM_UP), _sizes_after(site, _HANDS_EACH)
    hands = _HANDS_EACH * len(site.players)
    memory, disk = ((new - old) / hands for old, new in zip(before, after, strict=True))
    return [
        Figure("lasting bytes of Redis for a hand", memory, "at most", 50, f"{hands} hands"),
        Figure("KB of disk for a hand", disk / 1000, "at most", 1.5, f"{hands} hands"),
    ]


def _sizes_after(site: Site, hands_each: int) -> tuple[int, int]:
    for hand in range(1, hands_each + 1):
        site.play_together(lambda player_id: _seed_that_stands(site, player_id))
        if hand % _HANDS_A_JOB == 0:
            site.catch_up()
            _vacuum(site)
    return _lasting_memory(site), _disk(site)


def _vacuum(site: Site) -> None:
    """Let PostgreSQL reuse dead rows' space. Its autovacuum would, but this run is too short."""
    if url := site.casino.settings.database_url:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("VACUUM")


def _lasting_memory(site: Site) -> int:
    """Without the idempotency keys, which expire after 25 hours."""
    redis = site.casino.log.connection
    for keys in redis.scan_keys("ft:index:*:c:*"):
        redis.run([("DEL", key) for key in keys])
    sizes = [
        ("MEMORY", "USAGE", key, "SAMPLES", 0) for keys in redis.scan_keys("*") for key in keys
    ]
    return sum(redis.run(sizes))


def _disk(site: Site) -> int:
    """The database's size, with indexes and free space."""
    database = site.casino.database
    pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    query = pages if database.file else "SELECT pg_database_size(current_database())"
    return int(database.read(text(query))[0][0])


def _reads(site: Site, rounds: int) -> Iterator[Figure]:
    auditor, players = site.client(site.start_api(), "auditor"), list(site.players)
    last = _WARM_UP + _HANDS_EACH

    def reading(path: str, numbers: range) -> Callable[[], object]:
        return lambda: auditor.get(
            f"/v1/players/{random.choice(players)}{path.format(random.choice(numbers))}"
        )

    paths = {"a hand": "/hands/{}", "a page of history": "/hands?limit=20&after={}"}
    for name, path in (paths | {"a proof": "/hands/{}/proof"}).items():
        old, recent = reading(path, range(21, _WARM_UP)), reading(path, range(last - 9, last))
        cold, hot = median_seconds([old, recent], rounds)
        basis = f"{cold * 1000:.2f} against {hot * 1000:.2f} ms"
        yield Figure(f"{name}: from the database / Redis", cold / hot, "at most", 2, basis)


def _seed_that_stands(site: Site, player_id: str) -> str:
    """A client seed whose hand stands to STOP_AT, found with the house's seed key.

    A hand that falls has fewer events, and would make the storage look smaller.
    """
    casino, seed = site.casino, site.players[player_id].seed
    if seed is None:
        raise RuntimeError(f"{player_id} has no commitment.")
    house = casino.house.current()
    server_seed = Dealer(house, casino.clock(), casino.vault.seed_key, str).server_seed(seed)
    while True:
        client_seed = fresh_seed()
        tower = replay_seeds(house.table(TABLE).terms, 1, server_seed, client_seed, seed.hand)
        if not any(row.fell for row in tower.rows if row.row <= STOP_AT):
            return client_seed
