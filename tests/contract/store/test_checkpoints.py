import shutil

import pytest

from service.domain.events.player import Deposited
from service.log import merkle
from service.log.checkpoints import open_checkpoint
from service.log.envelope import leaf_hash
from service.log.notes import VerifierKey
from service.projections.tree import TILE
from service.store.database import archive
from service.store.files.checkpoint_folder import CheckpointsUnusable
from service.store.redis.keys import PUBLISHED
from tests.contract.store.stores import frozen_world, in_batches_of, read_models
from tests.forgery import Forgery, wipe_derived
from tests.plant import run_sql


@pytest.fixture
def world(copy_of):
    return copy_of(frozen_world)


def deposit(casino, player, *references):
    for reference in references:
        casino.players.execute(player, Deposited(1, str(reference), None), "staff:operator")


def leaves(world, shard):
    return [leaf_hash(line) for line in world.lines(shard)]


def signed(world):
    keys = [VerifierKey.parse(key) for key in world.casino.house.current().log_keys]
    return [open_checkpoint(each.note, keys) for each in world.casino.log.watermarks.saved.items]


def test_every_shard_is_signed_as_it_stands_an_empty_one_too(world):
    checkpoints = world.casino.checkpoints
    assert not checkpoints.is_due()
    deposit(world.casino, "eve", *range(9))
    world.casino.runner.catch_up()
    assert checkpoints.is_due()
    assert (checkpoints.sign(), checkpoints.is_due()) == ({}, False)
    assert [(each.size, each.root) for each in signed(world)] == [
        (size, merkle.root_of(leaves(world, shard))) for shard, size in enumerate([81, 0, 18, 39])
    ]


def test_the_stored_tree_gives_every_root_and_proof_however_it_was_batched(world):
    tree, hashes = world.casino.tree, leaves(world, 0)
    world.casino.database.write(world.casino.runner.starting_over([0]))
    in_batches_of(7, world.casino).catch_up(["tree"])
    for size in range(1, len(hashes) + 1):
        root, old = merkle.root_of(hashes[:size]), size * 7 // 11 + 1
        assert tree.root(0, size) == root
        assert merkle.is_included(
            hashes[old - 1], old - 1, size, root, tree.inclusion(0, old, size)
        )
        proof = tree.consistency(0, old, size)
        assert merkle.is_consistent(old, merkle.root_of(hashes[:old]), size, root, proof)
    stored = sum(len(row.nodes) for row in read_models(world.casino)["tree_nodes"] if not row.shard)
    assert stored <= 4 * len(hashes)


def test_a_proof_reads_a_few_tiles_and_no_more(world, monkeypatch):
    read, scan = [], world.casino.log.scan
    monkeypatch.setattr(world.casino.log, "scan", lambda *ask: read.append(ask[2]) or scan(*ask))
    world.casino.tree.inclusion(0, 20, 79)
    assert sum(read) <= 2 * TILE


def test_a_checkpoint_is_saved_before_it_is_shown(world, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    before = signed(world)
    deposit(world.casino, "eve", "a")
    monkeypatch.setattr(world.casino.log.watermarks.storage, "save", full_disk)
    with pytest.raises(OSError, match="No space"):
        world.casino.checkpoints.sign()
    assert signed(world) == before


@pytest.mark.parametrize("lost", ["derived data", "the folder"])
def test_a_rewritten_shard_is_never_signed_again_and_the_others_are(world, lost):
    before, log = signed(world), Forgery()
    published = world.connection.call("GET", PUBLISHED)
    log.rewrite("eve", 3, amount=9000)
    world.take(log)
    world.casino.database.write([archive.saved(2, list(enumerate(log.shards[2], 1)))])
    wipe_derived(world.connection)
    world.casino.rebuilder.rebuild()
    if lost == "the folder":
        shutil.rmtree(world.casino.log.watermarks.storage.path)
        world.connection.call("SET", PUBLISHED, published)
    casino = world.another_process()
    deposit(casino, "eve", "a")
    deposit(casino, "ada", "a")
    assert list(casino.checkpoints.sign()) == [2]
    assert (signed(world)[2], signed(world)[0].size) == (before[2], 82)


def test_a_forged_tree_is_not_signed(world):
    deposit(world.casino, "dee", *range(25))
    world.casino.runner.catch_up(["tree"])
    run_sql(world.casino, "UPDATE tree_nodes SET nodes = :new WHERE tile = 3", new=bytes(96))
    assert list(world.casino.checkpoints.sign()) == [3]
    assert signed(world)[3].size == 39


@pytest.mark.parametrize("edit", [lambda stored: stored.replace(b"81", b"99"), lambda _: b"[1"])
def test_checkpoints_planted_in_redis_are_replaced(world, edit):
    before = signed(world)
    world.connection.call("SET", PUBLISHED, edit(world.connection.call("GET", PUBLISHED)))
    assert (signed(world), world.casino.checkpoints.is_due()) == (before, True)
    world.casino.checkpoints.sign()
    assert not world.casino.checkpoints.is_due()


def test_an_unreadable_folder_stops_commands_rather_than_being_ignored(world):
    (world.casino.log.watermarks.storage.path / "latest.json").write_text("{")
    with pytest.raises(CheckpointsUnusable):
        deposit(world.casino, "eve", "a")
