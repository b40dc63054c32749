"""The breaks of money that is owed to a player: credits, rollbacks and stakes that are held.

They are read from Redis, so that they show even when the cause is that no worker runs.
"""

from math import inf

from service.clock import Clock, later, unix_time
from service.domain.ledger.breaks import Break
from service.domain.ledger.wallet_breaks import OVERDUE_AFTER, held_stake_breaks, owed_breaks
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

    def find(self, brand: str | None = None, most: int | None = None) -> tuple[list[Break], int]:
        """The breaks, and how many overdue calls are left out.

        An outage makes a call overdue for every player, so only a `brand`'s newest `most` are read.
        While a rebuild has Redis's index wiped, what the last sweep found stands.
        """
        index = DeliveryIndex(self._log.connection, self._log.shards)
        market_of = self._players.market_of
        try:
            declined, overdue = self._debtors(index)
            if brand:
                overdue = [player for player in overdue if market_of(player).brand == brand]
            owed, held = debts_of(self._log, [*declined, *overdue[:most]]), self._held_stakes(index)
        except IndexIncomplete:
            return lasting(self._log.database, WALLET), 0
        left_out = len(overdue) - len(overdue[:most])
        return [*owed_breaks(owed, self._clock(), market_of), *held], left_out

    def _debtors(self, index: DeliveryIndex) -> tuple[set[str], list[str]]:
        """The players whose call the wallet declined, and those whose is overdue, newest first."""
        since, due = index.owed(-inf, inf), unix_time(later(self._clock(), -OVERDUE_AFTER))
        declined = since.keys() - index.tries().keys() if since else set()
        overdue = (player for player, at in since.items() if at < due and player not in declined)
        return declined, sorted(overdue, key=since.__getitem__, reverse=True)

    def _held_stakes(self, index: DeliveryIndex) -> list[Break]:
        now, missing = self._clock(), self._missing_seed_keys()
        waiting = set(index.expired(unix_time(now)))
        if missing:
            waiting.update(untouched_since(self._log, now, _MOST_HANDS_OF_A_SHARD))
        players = (self._players.get(player_id)[0] for player_id in sorted(waiting))
        return list(held_stake_breaks(players, missing, now, self._players.market_of))

    def _missing_seed_keys(self) -> set[str]:
        """A retired key is needed only until the workers have replaced its seeds."""
        house, missing = self._house.last_known(), set()
        for key in house.seed_keys:
            try:
                self._vault.seed_key(key)
            except KeyMissing:
                retirement = house.retired.get(key)
                if retirement is None or (not retirement.lost and self._seed_retirement.is_due()):
                    missing.add(key)
        return missing
