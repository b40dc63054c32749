"""Read a player, their hands and their transfers, from whichever store has them.

The cost of a read follows the number of items asked for, not the length of the history. The
exception is folding a snapshot again.
"""

from collections.abc import Iterator
from itertools import islice
from math import inf

from service.clock import unix_time
from service.domain.events.player import Transfer
from service.domain.events.records import Entry
from service.domain.player.evolve import evolve, replay
from service.domain.player.play import check_hand_exists
from service.domain.player.state import Hand, HandIndex, Player, Transaction
from service.log.envelope import CorruptLog, history_of
from service.log.receipts import Mark
from service.projections.histories import hands
from service.store.database import cursors, positions, transfers
from service.store.log import Log
from service.store.redis import indexes, snapshots
from service.store.redis.deliveries import DeliveryIndex
from service.store.redis.keys import ShardKeys, keys_of
from service.store.refusals import IndexIncomplete
from service.store.tampering import report

_FIRST_DEBTS_OF_A_SHARD = 8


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
    return player, log.mark(history, player.head, stored.position)


def players_of(log: Log, shard: int) -> Iterator[Player]:
    """Every player of a shard as they recently stood, in no order, and perhaps some twice."""
    for player_id, player in snapshots.all_snapshots(log.streams, keys_of(shard)):
        yield player or load_player(log, player_id)[0]


def owed_to_wallets(log: Log, after: float = -inf) -> Iterator[tuple[str, Transaction]]:
    """Each credit and rollback owed since after this Unix time, with its player, oldest first.

    They are read in batches that double in size, so a caller that stops early reads few.
    """
    index, count = DeliveryIndex(log.connection, log.shards), _FIRST_DEBTS_OF_A_SHARD
    while after < inf:
        until = index.time_of_debt(after, count)
        owed = [
            (player.id, sent)
            for keys, ids in index.owed(after, until).items()
            for player in _players(log, keys, ids)
            # A debt that has arisen since the index was read belongs in a later batch.
            if player.wallet and (sent := player.wallet.owed) and unix_time(sent.since) <= until
        ]
        yield from sorted(owed, key=lambda each: (each[1].since, each[1].id))
        after, count = until, 2 * count


def _players(log: Log, keys: ShardKeys, ids: list[str]) -> Iterator[Player]:
    for player_id, snapshot in zip(
        ids, snapshots.snapshots_of(log.streams, keys, ids), strict=True
    ):
        yield snapshot or load_player(log, player_id)[0]


def read_hand(log: Log, player: Player, number: int) -> Hand:
    check_hand_exists(player, number)
    return read_hands(log, player, number, number)[0]


def read_hands(log: Log, player: Player, first: int, last: int) -> list[Hand]:
    """The hands numbered `first` to `last`, as they stood when `player` was read."""
    if player.hand and first <= player.hand.number <= last:
        return [*read_hands(log, player, first, player.hand.number - 1), player.hand]
    if first > last:
        return []
    history = history_of(player.id)
    found = _hand_indexes(log, player.id, first, last)
    entries = iter(log.read(history, [seq for index in found for seq in index.seqs]))
    rebuilt = [_rebuilt(player.id, index, [next(entries) for _ in index.seqs]) for index in found]
    if [hand.number for hand in rebuilt] != list(range(first, last + 1)):
        raise IndexIncomplete(log.keys(history).shard)
    return rebuilt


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
    history = history_of(player_id)
    keys = log.keys(history)
    dropped, recent = log.streams.recent(keys.shard, keys.transfers(history), [(first, last)])
    older, end = [], min(last, dropped)
    if first <= end:
        older = transfers.seqs(log.database, keys.shard, player_id, first, end)
        if len(older) != end - first + 1:
            raise log.not_indexed(keys.shard)
    seqs = [*older, *map(int, recent)]
    entries = log.read(history, sorted(set(seqs)))
    if [each.record.seq for each in entries if isinstance(each.record.data, Transfer)] != seqs:
        raise IndexIncomplete(keys.shard)
    return entries


def find_transfer(log: Log, player_id: str, reference: str) -> Entry | None:
    history = history_of(player_id)
    seq, dropped = indexes.recent_reference(log.connection, log.keys(history), history, reference)
    if dropped and not seq:
        seq = log.archived_reference(history, reference, dropped)
    return log.read(history, [seq])[0] if seq else None


def _hand_indexes(log: Log, player_id: str, first: int, last: int) -> list[HandIndex]:
    history = history_of(player_id)
    keys = log.keys(history)
    dropped, recent = log.streams.recent(keys.shard, keys.hands(history), [(first, last)])
    older, end = [], min(last, dropped)
    if first <= end:
        older = hands.indexes(log.database, keys.shard, player_id, first, end)
        if len(older) != end - first + 1:
            raise log.not_indexed(keys.shard)
    newer = (indexes.read_hand_index(log.streams.mac, player_id, item) for item in recent)
    return [*older, *filter(None, newer)]


def _rebuilt(player_id: str, index: HandIndex, entries: list[Entry]) -> Hand:
    player = Player(player_id, stack=index.stack_before)
    for entry in entries:
        player = evolve(player, entry)
    if player.hand is None:
        raise CorruptLog(f"Events {index.seqs} of {player_id} hold no bet.")
    return player.hand
