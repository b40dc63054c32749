"""What Redis holds for each hand cashed out at row 4, with all that is derived from it."""

from collections.abc import Iterator
from pathlib import Path

from ops.bench.figures import Figure
from ops.bench.site import STOP_AT, TABLE, Site, fresh_seed, new_site
from service.domain.game.replay import replay_seeds
from service.domain.player.dealer import Dealer

_WARM_UP = 10
_HANDS_EACH = 100


def measure(folder: Path) -> Iterator[Figure]:
    with new_site(folder / "memory") as site, site.unsynced():
        before, after = _memory_after(site, _WARM_UP), _memory_after(site, _HANDS_EACH)
        hands = _HANDS_EACH * len(site.players)
    basis = f"over {hands} hands, with their idempotency keys"
    yield Figure("KB of Redis for a hand", (after - before) / hands / 1000, "at most", 4, basis)


def _memory_after(site: Site, hands_each: int) -> int:
    for player_id in [*site.players] * hands_each:
        site.play_hand(player_id, _seed_that_stands(site, player_id))
    site.catch_up()
    info = site.casino.log.connection.topology.primaries()[0].ask("INFO", "memory").decode()
    said = dict(line.split(":", 1) for line in info.splitlines() if ":" in line)
    return int(said["used_memory"]) - int(said["mem_aof_buffer"]) - int(said["mem_clients_normal"])


def _seed_that_stands(site: Site, player_id: str) -> str:
    """A hand that falls is smaller, so the house's key is used to play none."""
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
