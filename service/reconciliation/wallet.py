"""The breaks of money that is owed to a player: credits, rollbacks and stakes that are held."""

from service.casino import Casino
from service.clock import unix_time
from service.domain.ledger.breaks import OWED, Break
from service.domain.ledger.wallet_breaks import held_stake_breaks, late_answer_breaks, owed_breaks
from service.play.idle_hands import untouched_since
from service.projections.histories.late_answers import read_late_answers
from service.projections.histories.reading import owed_to_wallets
from service.reconciliation.break_table import lasting
from service.store.refusals import IndexIncomplete
from service.store.vault import KeyMissing
from service.wallet.settlement import delivery_index

_MOST_HANDS_OF_A_SHARD = 1000


def found_at_wallet(casino: Casino) -> list[Break]:
    late = late_answer_breaks(read_late_answers(casino.database), casino.house.last_known().money)
    return [*_overdue(casino), *late]


def _overdue(casino: Casino) -> list[Break]:
    """Read from Redis, so that it shows even when the cause is that no worker runs.

    While a rebuild has Redis's index wiped, what the last sweep found stands.
    """
    try:
        owed, held = owed_to_wallets(casino.log), _held_stakes(casino)
    except IndexIncomplete:
        return [each for each in lasting(casino.database) if each.kind in OWED]
    return [*owed_breaks(owed, casino.clock(), casino.house.last_known().money), *held]


def _held_stakes(casino: Casino) -> list[Break]:
    now, missing = casino.clock(), _missing_seed_keys(casino)
    waiting = set(delivery_index(casino.log).expired(unix_time(now)))
    if missing:
        waiting.update(untouched_since(casino, now, _MOST_HANDS_OF_A_SHARD))
    players = (casino.players.get(player_id)[0] for player_id in sorted(waiting))
    return list(held_stake_breaks(players, missing, now, casino.house.last_known().money))


def _missing_seed_keys(casino: Casino) -> set[str]:
    """A retired key is needed only until the workers have replaced its seeds."""
    house, missing = casino.house.last_known(), set()
    for key in house.seed_keys:
        try:
            casino.vault.seed_key(key)
        except KeyMissing:
            retirement = house.retired.get(key)
            if retirement is None or (not retirement.lost and casino.seed_retirement.is_due()):
                missing.add(key)
    return missing
