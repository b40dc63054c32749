"""The breaks of money that is owed to a player: credits, rollbacks and stakes that are held."""

from service.clock import Clock, unix_time
from service.domain.ledger.breaks import OWED, Break
from service.domain.ledger.wallet_breaks import held_stake_breaks, late_answer_breaks, owed_breaks
from service.domain.money import Money
from service.play.idle_hands import untouched_since
from service.play.players import Players
from service.play.seed_retirement import SeedRetirement
from service.projections.histories.late_answers import read_late_answers
from service.projections.histories.reading import owed_to_wallets
from service.reconciliation.break_table import lasting
from service.store.house import HouseStore
from service.store.log import Log
from service.store.refusals import IndexIncomplete
from service.store.vault import KeyMissing, Vault
from service.wallet.settlement import delivery_index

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
        self._log, self._database, self._house = log, log.database, house
        self._players, self._vault, self._seed_retirement = players, vault, seed_retirement
        self._clock = clock

    def find(self) -> list[Break]:
        late = late_answer_breaks(read_late_answers(self._database), self._money_of)
        return [*self._overdue(), *late]

    def _money_of(self, player_id: str) -> Money:
        return self._players.market_of(player_id).money

    def _overdue(self) -> list[Break]:
        """Read from Redis, so that it shows even when the cause is that no worker runs.

        While a rebuild has Redis's index wiped, what the last sweep found stands.
        """
        try:
            owed, held = list(owed_to_wallets(self._log)), self._held_stakes()
        except IndexIncomplete:
            return [each for each in lasting(self._database) if each.kind in OWED]
        return [*owed_breaks(owed, self._clock(), self._money_of), *held]

    def _held_stakes(self) -> list[Break]:
        now, missing = self._clock(), self._missing_seed_keys()
        waiting = set(delivery_index(self._log).expired(unix_time(now)))
        if missing:
            waiting.update(untouched_since(self._log, now, _MOST_HANDS_OF_A_SHARD))
        players = (self._players.get(player_id)[0] for player_id in sorted(waiting))
        return list(held_stake_breaks(players, missing, now, self._money_of))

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
