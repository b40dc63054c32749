"""The breaks of money that is owed to a player: credits, rollbacks and stakes that are held.

They are read from Redis, so that they show even when the cause is that no worker runs.
"""

from math import inf

from service.clock import Clock, unix_time
from service.domain.ledger.breaks import Break
from service.domain.ledger.wallet_breaks import OVERDUE_AFTER, held_stake_breaks, owed_breaks
from service.domain.markets import Selection
from service.play.idle_hands import untouched_since
from service.play.players import Players
from service.play.seed_retirement import SeedRetirement
from service.projections.histories.reading import debts_of
from service.reconciliation.break_table import WALLET, lasting
from service.store.house import HouseStore
from service.store.log import Log
from service.store.redis.deliveries import DeliveryIndex
from service.store.refusals import IndexIncomplete
from service.store.vault import KeyMissing, Vault

_MOST_HANDS_OF_A_SHARD = 1000
_ALL = Selection()


class WalletBreaks:
    def __init__(
        self,
        log: Log,
        house: HouseStore,
        players: Players,
        vault: Vault,
        seed_retirement: SeedRetirement,
        clock: Clock,
    ) -> None:
        self._log, self._house, self._players = log, house, players
        self._vault, self._seed_retirement, self._clock = vault, seed_retirement, clock

    def find(
        self, selection: Selection = _ALL, most: int | None = None, until: float = inf
    ) -> tuple[list[Break], int]:
        """The breaks, and how many overdue calls are left out.

        An outage makes a call overdue for every player. So such calls are read only in the selected
        markets, and for the last `most` instants up to `until` at which one fell overdue. While a
        rebuild has Redis's index wiped, what the last sweep found stands.
        """
        index, now = self._log.deliveries, self._clock()
        cutoff = min(unix_time(now), until) - OVERDUE_AFTER.total_seconds()
        market_of = self._players.market_of
        try:
            since = index.owed(-inf, inf)
            declined = since.keys() - index.tries().keys() if since else set()
            overdue = [player for player in since.keys() - declined if since[player] < cutoff]
            if selection != _ALL:
                overdue = [player for player in overdue if selection.admits(market_of(player))]
            instants = set(sorted({since[player] for player in overdue}, reverse=True)[:most])
            newest = [player for player in overdue if since[player] in instants]
            owed, held = debts_of(self._log, [*declined, *newest]), self._held_stakes(index)
        except IndexIncomplete:
            return lasting(self._log.database, WALLET), 0
        return [*owed_breaks(owed, now, market_of), *held], len(overdue) - len(newest)

    def _held_stakes(self, index: DeliveryIndex) -> list[Break]:
        now, missing = self._clock(), self._missing_seed_keys()
        waiting = set(index.expired(unix_time(now)))
        if missing:
            waiting.update(untouched_since(self._log, now, _MOST_HANDS_OF_A_SHARD))
        players = (self._players.get(player_id)[0] for player_id in sorted(waiting))
        return list(held_stake_breaks(players, missing, now, self._players.market_of))

    def _missing_seed_keys(self) -> set[str]:
        """The seed keys that the secrets lack, less retired ones whose seeds are all replaced."""
        house, missing = self._house.last_known(), set()
        for key in house.seed_keys:
            try:
                self._vault.seed_key(key)
            except KeyMissing:
                retirement = house.retired.get(key)
                if retirement is None or (not retirement.lost and self._seed_retirement.is_due()):
                    missing.add(key)
        return missing
