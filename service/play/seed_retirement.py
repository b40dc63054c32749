"""After a seed key is retired: void the open hands under it, and replace its commitments.

A player's next command makes the same change if it comes first, so a race with it is harmless.
"""

from msgspec import Struct

from service.domain.events.declaration import Who
from service.domain.player.commands import ReplaceRetiredSeed
from service.play.players import Players
from service.projections.histories.reading import players_of
from service.refusals import Unavailable
from service.store.house import HouseStore
from service.store.log import Log
from service.store.redis.bookmarks import note_cleared, shards_to_clear


class Swept(Struct):
    """A pass's counts. `stuck` says why some players were passed over, such as a missing key."""

    voided: int = 0
    replaced: int = 0
    stuck: dict[str, str] = {}


class SeedRetirement:
    """Replaces the seeds of retired keys. A shard is done once a whole pass finds none left."""

    def __init__(self, log: Log, house: HouseStore, players: Players) -> None:
        self._log, self._house, self._players = log, house, players

    def is_due(self) -> bool:
        return bool(self._shards_to_clear(self._latest()))

    def run(self, only_in_play: bool = False) -> Swept:
        """One pass over the shards that are not yet done.

        With `only_in_play`, a player who has no hand or bet under way is left for a later pass.
        """
        log, latest, swept = self._log, self._latest(), Swept()
        retired = self._house.current().retired
        for shard in self._shards_to_clear(latest):
            clear = True
            for player in players_of(log, shard):
                if player.seed and player.seed.key in retired:
                    clear = False
                    in_play = player.open_hand or (player.wallet and player.wallet.request)
                    if in_play or not only_in_play:
                        self._replace(player.id, swept)
            if clear:
                note_cleared(log.connection, shard, latest)
        return swept

    def _shards_to_clear(self, retirement: str) -> list[int]:
        log = self._log
        return shards_to_clear(log.connection, log.shards, retirement) if retirement else []

    def _replace(self, player_id: str, swept: Swept) -> None:
        try:
            done = self._players.execute(player_id, ReplaceRetiredSeed(), Who.RETIRE_SEEDS.value)
        except Unavailable as error:
            swept.stuck[player_id] = str(error)
        else:
            swept.voided += done.hand is not None
            swept.replaced += done.hand is None

    def _latest(self) -> str:
        """The epoch and seq of the last retirement, if there is one."""
        house = self._house.current()
        seqs = [each.seq for each in house.retired.values()]
        return f"{house.epoch}/{max(seqs)}" if seqs else ""
