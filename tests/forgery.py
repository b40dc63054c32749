"""The frozen store, and what a thief or the holder of its key could do to its log."""

import json
import shutil
from pathlib import Path

import msgspec

from ops.admin.recovery import catch_up
from service.api.app import create_app
from service.bootstrap import open_casino
from service.domain.house.keyring import Keyring, log_signer
from service.domain.house.state import House
from service.integrity.export_files import checkpoint_file, events_file
from service.log.checkpoints import Checkpoint
from service.log.envelope import leaf_hash, shard_of
from service.log.merkle import root_of
from service.settings import Settings
from tests.databases import with_empty_tables
from tests.world import Api, StoppedClock, World

FROZEN = Path(__file__).parent / "frozen"
EXPORT, RECEIPTS = FROZEN / "export", FROZEN / "receipts.jsonl"
KEYS = json.loads((FROZEN / "keys.json").read_text())
KEYRING = msgspec.json.decode((FROZEN / "secrets.json").read_bytes(), type=Keyring)
LOG_KEY = KEYS["log_key"]
STORE = LOG_KEY.split("+")[0].removeprefix("fortunes-tower/")
SHARDS = 4
EPOCH = 2


class Forgery:
    """The log's lines. The house, ada and bob are in shard 0, eve in 2, and cy and dee in 3."""

    now, keyring, credentials = "2026-03-05T02:00:00.000Z", KEYRING, KEYS
    house = House(store=STORE, shards=SHARDS, epoch=EPOCH)

    def __init__(self):
        files = (EXPORT / events_file(shard) for shard in range(SHARDS))
        self.shards = [file.read_bytes().splitlines() for file in files]

    def history(self, who):
        """The shard's lines, and the indexes of this history's among them."""
        history = who if who == "house" else f"player:{who}"
        lines, mark = self.shards[shard_of(history, SHARDS)], f'"history":"{history}"'.encode()
        return lines, [index for index, line in enumerate(lines) if mark in line]

    def event(self, who, seq):
        lines, indexes = self.history(who)
        return json.loads(lines[indexes[seq - 1]])

    def line_of(self, who, seq):
        return self.history(who)[1][seq - 1] + 1

    def change_bytes(self, who, seq, old, new):
        lines, indexes = self.history(who)
        assert old in lines[indexes[seq - 1]]
        lines[indexes[seq - 1]] = lines[indexes[seq - 1]].replace(old, new, 1)

    def splice(self, who, seq, edit):
        """Put `edit(event, next event)` in the place of the two."""
        lines, indexes = self.history(who)
        at = indexes[seq - 1]
        lines[at : at + 2] = edit(*lines[at : at + 2])

    def drop(self, who, after=0):
        lines, indexes = self.history(who)
        for index in reversed(indexes[after:]):
            del lines[index]

    def swap(self, one, other):
        self.shards[one], self.shards[other] = self.shards[other], self.shards[one]

    def rewrite(self, who, *seqs, record=None, **data):
        """Change these events, and give the history correct hashes again."""
        (lines, indexes), prev = self.history(who), None
        for seq, index in enumerate(indexes, 1):
            event = json.loads(lines[index]) | {"seq": seq, "prev": prev}
            if seq in seqs:
                event |= {"data": event["data"] | data} | (record or {})
            lines[index] = msgspec.json.encode(event)
            prev = leaf_hash(lines[index]).hex()

    def write(self, folder, signed=False, key=-1):
        """As an export, with the true checkpoints or with new ones under a real log key."""
        shutil.copytree(EXPORT, folder)
        signer = log_signer(STORE, KEYRING.log_keys[key])
        for shard, lines in enumerate(self.shards):
            (folder / events_file(shard)).write_bytes(b"".join(line + b"\n" for line in lines))
            if signed:
                root = root_of([leaf_hash(line) for line in lines])
                note = Checkpoint(STORE, EPOCH, shard, len(lines), root).sign(signer).note
                (folder / checkpoint_file(shard)).write_text(note, "utf-8")
        return folder


class Revived(World):
    """A Forgery, a KeyHolder's log or the frozen store: live, and with its workers caught up."""

    def __init__(self, connection, data_dir, forgery=None, **settings):
        forgery = forgery or Forgery()
        self.connection, self.clock = connection, StoppedClock(forgery.now)
        self.settings = with_empty_tables(
            Settings(data_dir=data_dir, redis_url="", house_seconds=0, rate_limit=10**6, **settings)
        )
        self.casino = open_casino(self.settings, connection, self.clock)
        self.casino.vault.save(forgery.keyring)
        self.take(forgery)
        self.casino.attachment.take(forgery.house)
        self.damage = self.casino.rebuilder.rebuild()
        catch_up(self.casino)
        self.casino.checkpoints.sign()
        self.app, self.credentials = create_app(self.casino), forgery.credentials
        self.anyone = Api(self.app)
        self.operator, self.auditor, self.ops = (
            Api(self.app, self.credentials[role]) for role in ("operator", "auditor", "ops")
        )

    def take(self, forgery):
        for shard, lines in enumerate(forgery.shards):
            self.overwrite(shard, lines)

    def findings(self):
        return self.auditor.get("/v1/audit/findings", limit=1000).json["items"]


def wipe_derived(connection):
    for pattern in ("ft:index:*", "ft:view:*"):
        for keys in connection.scan_keys(pattern):
            connection.run([("DEL", key) for key in keys])


# What someone without the key can do, with the fault that an export of it gets first:
# its kind, its player, and the seq of the true event at whose line it stands.
TAMPERINGS = {
    "a changed byte": (
        lambda log: log.change_bytes("ada", 7, b'"command":"', b'"command":"x'),
        ("broken_chain", "ada", 7),
    ),
    "a changed seq": (
        lambda log: log.change_bytes("ada", 17, b'"seq":17', b'"seq":97'),
        ("broken_chain", "ada", 17),
    ),
    "a line that no longer parses": (
        lambda log: log.change_bytes("ada", 7, b"{", b"\xff"),
        ("unreadable", None, 7),
    ),
    "a changed last event": (
        lambda log: log.change_bytes("ada", 31, b'"salt":"f', b'"salt":"F'),
        ("wrong_root", None, None),
    ),
    "an event removed": (
        lambda log: log.splice("ada", 7, lambda _, following: [following]),
        ("broken_chain", "ada", 7),
    ),
    "an event repeated": (
        lambda log: log.splice("ada", 7, lambda event, following: [event, event, following]),
        ("broken_chain", "ada", 8),
    ),
    "two events reordered": (
        lambda log: log.splice("ada", 7, lambda event, following: [following, event]),
        ("broken_chain", "ada", 7),
    ),
    "a whole history removed": (lambda log: log.drop("bob"), ("log_cut", None, None)),
    "a cut tail": (lambda log: log.drop("ada", after=24), ("log_cut", None, None)),
    "a shard emptied": (lambda log: log.shards[2].clear(), ("log_cut", None, None)),
    "two shards swapped": (lambda log: log.swap(2, 3), ("wrong_shard", "cy", None)),
    "a history rewritten with correct hashes": (
        lambda log: log.rewrite("ada", 3, amount=9000),
        ("wrong_root", None, None),
    ),
}

# What the holder of the key can sign: the forgery, and the kind and hand of ada's first fault.
FORGERIES = {
    "a wrong card": (
        lambda log: log.rewrite("ada", 7, dealt=[6, 4, 3], cards=[6, 4, 3]),
        ("wrong_card", 1),
    ),
    "a wrong Gate": (lambda log: log.rewrite("ada", 21, cards=[2, 7, 2]), ("wrong_card", 3)),
    "a wrong score": (lambda log: log.rewrite("ada", 7, points=12), ("wrong_payout", 1)),
    "a wrong payout": (lambda log: log.rewrite("ada", 10, payout=13), ("wrong_payout", 1)),
    "a payout past 64 bits": (
        lambda log: log.rewrite("ada", 30, payout=2**70),
        ("wrong_payout", 4),
    ),
    "a wrong outcome": (lambda log: log.rewrite("ada", 10, outcome="top"), ("wrong_payout", 1)),
    "a swapped seed": (
        lambda log: log.rewrite("ada", 10, server_seed=log.event("ada", 15)["data"]["server_seed"]),
        ("wrong_seed", 1),
    ),
    "a seed withheld": (lambda log: log.rewrite("ada", 10, server_seed=None), ("wrong_seed", 1)),
    "another client seed": (lambda log: log.rewrite("ada", 5, client_seed="x"), ("wrong_card", 1)),
    "a seed under no key": (lambda log: log.rewrite("ada", 31, key="none"), ("wrong_seed", 5)),
    "a skipped nonce": (
        lambda log: log.rewrite("ada", *range(24, 31), hand=5),
        ("wrong_nonce", 5),
    ),
    "a bet beyond the stack": (lambda log: log.rewrite("ada", 5, stake=315), ("illegal_event", 1)),
    "a bet off the limits": (lambda log: log.rewrite("ada", 5, stake=14), ("illegal_event", 1)),
    "a bet on other terms": (lambda log: log.rewrite("ada", 5, par=16), ("illegal_event", 1)),
    "a deck of seven cards": (
        lambda log: log.rewrite("ada", 5, copies=1, heroes=0),
        ("illegal_event", 1),
    ),
    "a bet from a house not yet written": (
        lambda log: log.rewrite("ada", 25, house_seq=999),
        ("illegal_event", 4),
    ),
    "a winning hand voided": (
        lambda log: log.rewrite("ada", 23, outcome="void", payout=30, retired_at=3),
        ("illegal_event", 3),
    ),
    "a buy-in beyond the purse": (
        lambda log: log.rewrite("ada", 3, amount=299),
        ("illegal_event", None),
    ),
    "time running backwards": (
        lambda log: log.rewrite("ada", 12, record={"at": "2020-01-01T00:00:00.000Z"}),
        ("illegal_event", 2),
    ),
}
