"""A house that holds every key and keeps its log in memory. It plays honestly unless told to lie.

`do` runs a command through the real `decide`, and `record` writes any events at all.
"""

import random
from datetime import timedelta

from msgspec.structs import replace

from ops.audit.par_sheets import TrueReturns
from ops.audit.verification import examine_export
from service.clock import later, now
from service.domain.audit.rules.timing import CLOCK_ALLOWANCE, Clocks
from service.domain.events.house import LogRestored, SeedKeyAdded, SeedKeyRetired
from service.domain.events.player import Deposited
from service.domain.events.records import seal
from service.domain.game.replay import replay_seeds
from service.domain.house.keyring import Keyring, log_signer, seed_key_id
from service.domain.house.timeline import Timeline
from service.domain.player import commands
from service.domain.player.dealer import Dealer
from service.domain.player.decide import decide
from service.domain.player.evolve import replay
from service.domain.player.state import Player
from service.integrity.export_files import checkpoint_file, events_file
from service.integrity.verify.file_check import Method
from service.log.checkpoints import Checkpoint
from service.log.envelope import HOUSE, Origin, history_of, leaf_hash, shard_of
from service.log.merkle import root_of
from service.recovery.new_store import Charter, found
from service.store.files.shipped_tables import shipped_tables

START = "2026-03-04T12:00:00.000Z"
OPERATOR, OPS, KEYS = "staff:operator", "staff:ops", "system:keys"
RETIRE, IDLE, RESTORE = "system:retire-seeds", "system:idle-hands", "system:restore"
_TABLES, _TRUE_RETURNS = shipped_tables(), TrueReturns()


class KeyHolder:
    """With the usual 4 shards, ada and bob share shard 0 with the house; cy and dee are in 3."""

    def __init__(self, seed=0, **charter):
        self.chance, self.now = random.Random(seed), START
        self.timeline, self.players = Timeline(), {}
        self.keyring = ring = Keyring(
            bytes(32), (self.chance.randbytes(32),), (self.chance.randbytes(32),)
        )
        self.seed_keys = {seed_key_id(key): key for key in ring.seed_keys}
        charter = Charter(**{"shards": 4} | charter)
        self.shards = [[] for _ in range(charter.shards)]
        founding, self.credentials = found(charter, ring, _TABLES)
        self.enact(*founding.events, actor="system:init")
        self.signer = log_signer(self.house.store, ring.log_keys[0])

    @property
    def house(self):
        return self.timeline.latest

    def wait(self, **span):
        self.now = later(self.now, timedelta(**span))

    def enact(self, *events, actor=OPS):
        entries = self._append(HOUSE, self.house.head, actor, events)
        self.timeline = self.timeline.extended(entries)

    def record(self, who, *events, actor=None, at=None):
        player = self.players.get(who) or Player(who)
        entries = self._append(history_of(who), player.head, actor or history_of(who), events, at)
        self.players[who] = replay(player, entries)

    def decided(self, who, command, house=None):
        """The events of a command, as a process that knows only `house` would decide it."""
        return decide(self.players.get(who) or Player(who), command, self.dealer(house))

    def do(self, who, command, actor=None, house=None):
        self.record(who, *self.decided(who, command, house), actor=actor)

    def dealer(self, house=None):
        return Dealer(house or self.house, self.now, self.seed_keys.__getitem__, self.fresh)

    def fresh(self):
        return self.chance.randbytes(10).hex()

    def seat(self, *players, table="ruby"):
        for who in players:
            self.do(who, commands.OpenAccount(), OPERATOR)
            self.do(who, Deposited(10**6, "first", None), OPERATOR)
            self.do(who, commands.BuyIn(table, 2000))

    def bet(self, who, client_seed=None, house=None):
        player = self.players[who]
        if player.stack < 15:
            self.do(who, commands.BuyIn(player.table, 1500), house=house)
        bet = commands.Bet(15, client_seed or self.fresh(), player.seed.commitment)
        self.do(who, bet, house=house)

    def finish(self, who, stop_at=4, actor=None, house=None):
        while hand := self.players[who].open_hand:
            row = hand.rows[-1].row
            deal, stop = commands.Deal(hand.number, row + 1), commands.CashOut(hand.number, row)
            self.do(who, deal if row < stop_at else stop, actor, house)

    def play(self, who, client_seed=None, stop_at=4, house=None):
        self.bet(who, client_seed, house)
        self.finish(who, stop_at, house=house)

    def grind(self, who, client_seed, wanted):
        """Finish the open hand, and commit to a seed that gives the next one a `wanted` tower."""
        while True:
            hand = self.players[who].open_hand
            row = hand.rows[-1].row
            move = commands.Deal(hand.number, 3) if row == 2 else commands.CashOut(hand.number, row)
            *decided, seed = self.decided(who, move)
            if not decided:
                self.record(who, seed)
            elif wanted(self.tower(who, client_seed, seed)):
                return self.record(who, *decided, seed)

    def open_seamless(self, *players):
        for who in players:
            self.do(who, commands.EnsureAccount(seamless=True), OPERATOR)

    def request(self, who, client_seed=None):
        commitment = self.players[who].seed.commitment
        self.do(who, commands.Bet(15, client_seed or self.fresh(), commitment, "ruby"))
        return self.players[who].wallet.request

    def tower(self, who, client_seed, seed=None):
        """What the house can foresee of the player's open or next hand."""
        seed = seed or self.players[who].seed
        server_seed, terms = self.dealer().server_seed(seed), self.house.table("ruby").terms
        return replay_seeds(terms, 15, server_seed, client_seed, seed.hand)

    def new_seed_key(self):
        key = self.chance.randbytes(32)
        self.seed_keys[seed_key_id(key)] = key
        return SeedKeyAdded(seed_key_id(key))

    def retire(self, lost=False):
        retired = SeedKeyRetired(self.house.seed_keys[-1], lost, "leaked")
        self.enact(self.new_seed_key(), retired, actor=KEYS)

    def void(self, who):
        self.do(who, commands.ReplaceRetiredSeed(), RETIRE)

    def restore(self, left_behind=(), unnamed=()):
        house, sizes = self.house, tuple(map(len, self.shards))
        in_use = [key for key in house.seed_keys if key not in house.retired]
        in_use += [added.key for added in unnamed]
        self.enact(
            LogRestored(house.epoch + 1, sizes, tuple(left_behind), "a bad failover"),
            *unnamed,
            self.new_seed_key(),
            *(SeedKeyRetired(key, False, "restore") for key in in_use),
            actor=RESTORE,
        )

    def lose_house_events(self, count):
        """As a failover of shard 0 would. Nothing else may have been written there since."""
        del self.shards[0][-count:]
        self.timeline = Timeline(self.timeline.entries[:-count], self.timeline.states[:-count])

    def checkpoint(self, shard):
        lines, house = self.shards[shard], self.house
        root = root_of([leaf_hash(line) for line in lines])
        return Checkpoint(house.store, house.epoch, shard, len(lines), root).sign(self.signer).note

    def export(self, folder):
        folder.mkdir(exist_ok=True)
        for shard, lines in enumerate(self.shards):
            (folder / events_file(shard)).write_bytes(b"".join(line + b"\n" for line in lines))
            (folder / checkpoint_file(shard)).write_text(self.checkpoint(shard), "utf-8")
        return folder

    def verify(self, folder, allowance=CLOCK_ALLOWANCE, **options):
        method, key = Method(Clocks(now(), allowance), _TRUE_RETURNS), self.credentials["log_key"]
        return examine_export(self.export(folder), key, method, **options).report

    def _append(self, history, head, actor, events, at=None):
        origin = Origin(actor, self.fresh(), self.fresh())
        entries = seal(history, head, at or max(self.now, head.at), origin, events)
        self.shards[shard_of(history, len(self.shards))] += [entry.raw for entry in entries]
        return entries


def created_with(**changes):
    """A store whose only event is its creation."""
    house = KeyHolder()
    created = replace(house.timeline.entries[0].record.data, **changes)
    house.shards[0], house.timeline = [], Timeline()
    house.enact(created, actor="system:init")
    return house
