"""After a seed key is retired: void the open hands under it, and replace its commitments.

Any command of a player does the same if it gets there first, so the sweep races with nothing.
"""

import math
import time
from collections.abc import Iterator

from msgspec import Struct

from service.adapters.snapshots import snapshots
from service.app.casino import Casino
from service.app.play import RETIREMENT_ACTOR
from service.domain.player.commands import ReplaceRetiredSeed
from service.projections.runner import cursors, move_cursor, read_cursor
from service.refusals import Unavailable

_NAME = "retirement"  # its cursor is the seq of the last retirement that a shard is clear of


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
        latest = self._latest()
        return latest > 0 and min(cursors(self._casino.log, _NAME)) < latest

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
        for shard in range(log.shards):
            cursor, clear = read_cursor(log, _NAME, shard), True
            if cursor is None or cursor.position >= latest:
                continue
            for player in snapshots(log, shard):
                if player.seed and player.seed.key in retired:
                    clear = False
                    self._replace(player.id)
                yield True
            if clear:
                move_cursor(log, cursor, latest, [])

    def _replace(self, player_id: str) -> None:
        try:
            done = self._casino.players.execute(player_id, ReplaceRetiredSeed(), RETIREMENT_ACTOR)
        except Unavailable as error:
            self._swept.stuck[player_id] = str(error)
        else:
            self._swept.voided += done.hand is not None
            self._swept.replaced += done.hand is None

    def _latest(self) -> int:
        return max((each.seq for each in self._casino.house.current().retired.values()), default=0)
