"""After a seed key is retired: void the open hands under it, and replace its commitments.

A player's next command makes the same change if it comes first, so a race with it is harmless.
"""

import math
import time
from collections.abc import Iterator

from msgspec import Struct

from service.adapters.histories import players_of
from service.adapters.redis.bookmarks import note_cleared, shards_to_clear
from service.app.casino import Casino
from service.app.play import RETIREMENT_ACTOR
from service.domain.player.commands import ReplaceRetiredSeed
from service.refusals import Unavailable


class Swept(Struct):
    """`stuck` says why players could not be served, such as a key that is missing but not lost."""

    voided: int = 0
    replaced: int = 0
    stuck: dict[str, str] = {}


class SeedRetirement:
    """Keeps its place between runs. A shard is done once a whole pass over it finds nobody."""

    def __init__(self, casino: Casino) -> None:
        self._casino, self._swept = casino, Swept()
        self._steps: Iterator[bool] = iter(())

    def is_due(self) -> bool:
        return bool(self._shards_to_clear(self._latest()))

    def run(self, seconds: float = math.inf) -> Swept:
        """Go on with the pass under way, or start one, for about `seconds` at most."""
        deadline, self._swept = time.monotonic() + seconds, Swept()
        if not next(self._steps, False):
            self._steps = self._pass()
        while time.monotonic() < deadline and next(self._steps, False):
            pass
        return self._swept

    def _pass(self) -> Iterator[bool]:
        log, latest = self._casino.log, self._latest()
        retired = self._casino.house.current().retired
        for shard in self._shards_to_clear(latest):
            clear = True
            for player in players_of(log, shard):
                if player.seed and player.seed.key in retired:
                    clear = False
                    self._replace(player.id)
                yield True
            if clear:
                note_cleared(log.connection, shard, latest)

    def _shards_to_clear(self, retirement: str) -> list[int]:
        log = self._casino.log
        return shards_to_clear(log.connection, log.shards, retirement) if retirement else []

    def _replace(self, player_id: str) -> None:
        try:
            done = self._casino.players.execute(player_id, ReplaceRetiredSeed(), RETIREMENT_ACTOR)
        except Unavailable as error:
            self._swept.stuck[player_id] = str(error)
        else:
            self._swept.voided += done.hand is not None
            self._swept.replaced += done.hand is None

    def _latest(self) -> str:
        """The epoch and seq of the last retirement, if there is one."""
        house = self._casino.house.current()
        seqs = [each.seq for each in house.retired.values()]
        return f"{house.epoch}/{max(seqs)}" if seqs else ""
