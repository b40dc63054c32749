"""Hand files as the replay page saves them, what a forger can do to one, and how one is judged."""

import json
from base64 import b64decode, b64encode
from copy import deepcopy

import fakeredis

from service.domain.events.house import SeedKeyRetired
from service.domain.house.decide import Enact
from service.log.checkpoints import Checkpoint, read_checkpoint
from service.log.envelope import leaf_hash
from service.log.merkle import inclusion_spans, root_of
from service.log.notes import Signer, text_of
from service.recovery.keys import next_log_key, retiring
from service.recovery.new_store import Charter
from service.store.redis.connection import Connection
from service.store.redis.transport.server import Server
from tests.world import StoppedClock, World, ok

PROVEN = ["Passed"] * 4

# Opens each file as its field would, and reads the page once it is no longer busy. One call does
# them all, with nothing painted meanwhile: calls and painting cost more than the verdicts.
_JUDGE = """async (texts) => {
    const [field, result] = ["hand-file", "result"].map((id) => document.getElementById(id));
    const shown = (selector) => [...document.querySelectorAll(selector)]
        .filter((each) => !each.closest("[hidden]")).map((each) => each.textContent);
    const seen = [];
    document.body.style.display = "none";
    for (const text of texts) {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], "hand.json"));
        field.files = transfer.files;
        field.dispatchEvent(new Event("change"));
        await new Promise((resolve) => new MutationObserver((_, observer) => {
            if (result.ariaBusy === "false") resolve(observer.disconnect());
        }).observe(result, { attributes: true }));
        seen.push({
            checks: shown(".check-status"),
            details: shown(".check p"),
            green: shown("#verdict[data-tone=good]").length > 0,
            facts: shown("#identity > span"),
            marks: shown("#standing > *"),
            unchecked: shown("#unchecked").join(),
            problem: shown("[role=alert]").join(),
        });
    }
    document.body.style.display = "";
    return seen;
}"""


def judge(page, *files):
    """What the page shows for each file in turn. A file is its evidence, or its text."""
    return page.evaluate(_JUDGE, [f if isinstance(f, str) else json.dumps(f) for f in files])


def fake_connection():
    """An empty fakeredis, which needs no fixture."""
    fake = fakeredis.FakeRedis(server=fakeredis.FakeServer(), protocol=2)
    pool = fake.connection_pool
    return Connection(Server({"connection_class": pool.connection_class, **pool.connection_kwargs}))


def store_in_euros(folder):
    charter = Charter(shards=4, currency="EUR", decimals=2)
    return World(fake_connection(), folder, StoppedClock(), charter)


def rotate_log_key(world):
    casino = world.casino
    rotation = next_log_key(casino.vault, casino.house.current())
    casino.house.execute(Enact((rotation,)), "system:keys")
    return rotation.log_key


def retire_seed_key(world, lost=False):
    casino, house = world.casino, world.casino.house.current()
    retired = SeedKeyRetired(house.seed_keys[-1], lost, "leaked")
    casino.house.execute(Enact(retiring(casino.vault, house, retired)), "system:keys")


def gate_saves_row_3_and_row_5_falls(tower):
    return tower.outcome == "misfortune" and len(tower.rows) == 4 and tower.rows[1].gate_at == 0


def file_of(account, number=1):
    account.world.casino.checkpoints.sign()
    return {
        "format": "fortunes-tower hand v1",
        "hand": ok(account.get(f"/hands/{number}")),
        "proof": ok(account.get(f"/hands/{number}/proof")),
        "log_keys": ok(account.world.anyone.get("/v1/house"))["log_keys"],
    }


def as_2b70c3e_saves(file):
    proof = {name: file["proof"][name] for name in ("shard", "checkpoint", "events")}
    return file | {"proof": proof}


def leaves(value, path=()):
    """The path and value of every number, text, null and empty list in some JSON."""
    if isinstance(value, dict | list) and value:
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, step))
    else:
        yield path, value


def changed(file, *changes):
    """A copy in which each path, such as "hand.rows.0.dealt", has the value that follows it."""
    file = deepcopy(file)
    for path, value in zip(changes[::2], changes[1::2], strict=True):
        *steps, last = [int(step) if step.isdigit() else step for step in path.split(".")]
        within = file
        for step in steps:
            within = within[step]
        within[last] = value
    return file


def records_of(file):
    return [json.loads(event["raw"]) for event in file["proof"]["events"]]


def signed_anew(file, records, signer):
    """The file with these records as its whole shard, under the signer's checkpoint."""
    raws = [json.dumps(record) for record in records]
    hashes = [leaf_hash(raw.encode()) for raw in raws]
    old = read_checkpoint(file["proof"]["checkpoint"])
    tree = Checkpoint(old.store, old.epoch, old.shard, len(raws), root_of(hashes))
    events = [
        {
            "position": at + 1,
            "raw": raw,
            "proof": [root_of(hashes[a:b]).hex() for a, b in inclusion_spans(at, len(raws))],
        }
        for at, raw in enumerate(raws)
    ]
    return changed(file, "proof.checkpoint", tree.sign(signer).note, "proof.events", events)


class Impostor(Signer):
    """A new key that signs under the name and id of the given one."""

    def __init__(self, log_key):
        name, self.borrowed_id, _ = log_key.split("+", 2)
        super().__init__(name, bytes(32))
        self.log_key = str(self.key).replace(self.key.id.hex(), self.borrowed_id)

    def sign(self, text):
        note = super().sign(text)
        signature = bytes.fromhex(self.borrowed_id) + b64decode(note.rpartition(" ")[2])[4:]
        return f"{text_of(note)}\n— {self.key.name} {b64encode(signature).decode()}\n"
