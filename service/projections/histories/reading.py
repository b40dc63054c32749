"""Read a player, their hands and their transfers, from whichever store has them.

The cost of a read follows the number of items asked for, not the length of the history. The
exception is folding a snapshot again.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from math import inf

from service.clock import unix_time
from service.domain.events.records import Entry
from service.domain.player.evolve import evolve, replay
from service.domain.player.play import check_hand_exists
from service.domain.player.state import Hand, HandIndex, Player, Transaction
from service.log.envelope import CorruptLog, history_of
from service.log.receipts import Mark
from service.projections.histories import hands
from service.refusals import Unavailable
from service.store.database import cursors, positions, transfers
from service.store.log import Log
from service.store.redis import indexes, snapshots
from service.store.redis.indexes import Item
from service.store.redis.keys import keys_of
from service.store.tampering import report

_TRANSFERS_FROM_REDIS = 50  # a player's latest, which workers may not have indexed yet


def load_player(log: Log, player_id: str) -> tuple[Player, Mark]:
    """The player as they stand now, and where their last event lies.

    The history is replayed unless its snapshot is authentic, of this version, and at its head.
    """
    history = history_of(player_id)
    keys = log.keys(history)
    stored = snapshots.stored_player(log.streams, keys, player_id)
    player = stored.player or Player(player_id)
    if (player.head.hash or "") != stored.head:
        player = replay(Player(player_id), islice(log.follow(history), stored.seq))
        if (player.head.hash or "") != stored.head:
            raise CorruptLog(f"The events of {history} do not end at its head. Run `rebuild`.")
        snapshots.save_snapshot(log.streams, keys, player)
    if stored.forged:
        report(log, history, "Its snapshot in Redis was forged, and is folded again from the log.")
    return player, Mark(history, player.head.seq, keys.shard, stored.position, stored.head)


def players_of(log: Log, shard: int) -> Iterator[Player]:
    """Every player of a shard as they recently stood, in no order, and perhaps some twice."""
    for player_id, player in snapshots.all_snapshots(log.streams, keys_of(shard)):
        yield player or load_player(log, player_id)[0]


def owed_to_wallets(
    log: Log, after: float = -inf, count: int = 1000
) -> Iterator[tuple[str, Transaction]]:
    """Each credit and rollback owed since after this Unix time, with its player, oldest first.

    The first `count` are read at once, and the rest in batches that double in size.
    """
    index = log.deliveries
    while after < inf:
        until = index.time_of_debt(after, count)
        debts = debts_of(log, index.owed(after, until))
        # A debt that has arisen since the index was read belongs in a later batch.
        owed = (each for each in debts if unix_time(each[1].since) <= until)
        yield from sorted(owed, key=lambda each: (each[1].since, each[1].id))
        after, count = until, 2 * count


def debts_of(log: Log, player_ids: Iterable[str]) -> list[tuple[str, Transaction]]:
    """The credit or rollback of each of these players who is owed one."""
    by_shard, debts = defaultdict(list), []
    for player_id in player_ids:
        by_shard[log.keys(history_of(player_id))].append(player_id)
    for keys, ids in by_shard.items():
        stored = snapshots.snapshots_of(log.streams, keys, ids)
        for player_id, snapshot in zip(ids, stored, strict=True):
            wallet = (snapshot or load_player(log, player_id)[0]).wallet
            if wallet and wallet.owed:
                debts.append((player_id, wallet.owed))
    return debts


def read_hand(log: Log, player: Player, number: int) -> Hand:
    check_hand_exists(player, number)
    return read_hands(log, player, number, number)[0]


def read_hands(log: Log, player: Player, first: int, last: int) -> list[Hand]:
    """The hands numbered `first` to `last`, as they stood when `player` was read."""
    if player.hand and first <= player.hand.number <= last:
        return [*read_hands(log, player, first, player.hand.number - 1), player.hand]
    if first > last:
        return []
    history, numbers = history_of(player.id), range(first, last + 1)
    keys = log.keys(history)
    gone, recent = indexes.listed(log.streams, keys.shard, keys.hands(history), numbers, HandIndex)
    found = [*_archived(log, hands.indexes, player.id, gone), *recent]
    entries = iter(log.read(history, [seq for index in found for seq in index.seqs]))
    return [_rebuilt(player.id, index, [next(entries) for _ in index.seqs]) for index in found]


def hands_committed_to(log: Log, commitment: str) -> list[tuple[str, int]]:
    """The player and number of each hand whose commitment starts as this one does."""
    recent = indexes.recently_committed_to(log.connection, log.shards, commitment)
    marks = log.streams.marks(range(log.shards))
    with log.database.snapshot():
        for shard, done in enumerate(cursors.positions(log.database, positions.NAME)):
            if marks[shard].size < 0 or done < marks[shard].trimmed:
                raise log.not_indexed(shard)
        return list(dict.fromkeys([*hands.committed_to(log.database, commitment), *recent]))


def read_transfers(log: Log, player_id: str, first: int, last: int) -> list[Entry]:
    """A player's `first` to `last` transfers, counted from 1."""
    gone, recent = _recent_transfers(log, player_id, range(first, last + 1))
    seqs = [*_archived(log, transfers.seqs, player_id, gone), *(seq for seq, _ in recent)]
    return log.read(history_of(player_id), seqs)


def find_transfer(log: Log, player: Player, reference: str) -> Entry | None:
    """The player's transfer under this reference.

    The player says how many transfers they have made, and each is sought in the database or by its
    tag in Redis. So whoever can write to Redis cannot hide one, to have it counted again.
    """
    searched, seq = 0, None
    if (older := player.transfers - _TRANSFERS_FROM_REDIS) > 0:
        with suppress(Unavailable):  # Redis may still have them all
            searched, seq = older, _search_database(log, player.id, older, reference)
    gone, recent = _recent_transfers(log, player.id, range(searched + 1, player.transfers + 1))
    seq = seq or next((found for found, named in recent if named == reference), None)
    if gone and not seq:
        seq = _search_database(log, player.id, gone[-1], reference)
    return log.read(history_of(player.id), [seq])[0] if seq else None


def _recent_transfers(
    log: Log, player_id: str, numbers: range
) -> tuple[range, list[tuple[int, str]]]:
    """The numbers that have left Redis, and the seq and reference of each of the others."""
    keys = log.keys(history := history_of(player_id))
    key = keys.transfers(history)
    return indexes.listed(log.streams, keys.shard, key, numbers, tuple[int, str])


def _search_database(log: Log, player_id: str, count: int, reference: str) -> int | None:
    """The seq of this reference in the database, which must have `count` of the transfers."""
    shard = log.keys(history_of(player_id)).shard
    reached, seq = transfers.search(log.database, shard, player_id, count, reference)
    if not reached:
        raise log.not_indexed(shard)
    return seq


def _archived(
    log: Log, read: Callable[..., list[Item]], player_id: str, numbers: range
) -> list[Item]:
    """A player's hands or transfers that have left Redis. The database must have every one."""
    shard = log.keys(history_of(player_id)).shard
    found = read(log.database, shard, player_id, numbers[0], numbers[-1]) if numbers else []
    if len(found) != len(numbers):
        raise log.not_indexed(shard)
    return found


def _rebuilt(player_id: str, index: HandIndex, entries: list[Entry]) -> Hand:
    player = Player(player_id, stack=index.stack_before)
    for entry in entries:
        player = evolve(player, entry)
    if player.hand is None:
        raise CorruptLog(f"Events {index.seqs} of {player_id} hold no bet.")
    return player.hand
