"""Whoever can write to Redis, without the secrets, makes up no event, balance or debt."""

import shutil
from contextlib import closing

import msgspec
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from ops.admin.checkup import checkup
from ops.admin.recovery import catch_up
from ops.cli import main
from service.bootstrap import open_casino
from service.domain.events.batch import Batch
from service.domain.events.house import StaffKeyRevoked, StaffRole
from service.domain.events.player import Deposited
from service.domain.events.records import seal
from service.domain.house.decide import Enact
from service.log.envelope import HOUSE, Origin
from service.recovery.keys import next_log_key
from service.recovery.new_store import new_keyring, new_staff_key
from service.store.database.findings import read_findings
from service.store.database.identity import WrongDatabase, read_identity
from service.store.redis.keys import OWNER, keys_of
from service.store.vault import KeyMissing
from tests.contract.store.stores import redis_contents
from tests.faulty_wallet.server import WalletFault
from tests.plant import run_sql
from tests.seamless import SeamlessAccount, seamless_world
from tests.world import Api, ok, refusal

ADA, ORIGIN = "player:ada", Origin("staff:operator", "made-up")
HELD, INCOMPLETE = (503, "tampered"), (503, "index_incomplete")


@pytest.fixture
def ada(world):
    return world.open()


@pytest.fixture
def redis(world):
    return world.connection.call


def findings(world):
    return [(each.kind, each.player) for each in read_findings(world.casino.database)]


def withdraw(world, amount, reference, player="ada"):
    path = f"/v1/players/{player}/withdrawals"
    return world.operator.post(path, amount=amount, reference=reference)


def edit_snapshot(world, player, old, new):
    key, history = keys_of(player.shard).snapshots, f"player:{player.id}"
    snapshot = world.connection.call("HGET", key, history)
    assert old in snapshot
    world.connection.call("HSET", key, history, snapshot.replace(old, new))


def add_entry(world, history, new_head, *fields):
    """Add a stream entry, and bring every index up to it as a command would."""
    keys = world.casino.log.keys(history)
    position = world.connection.call("HINCRBY", keys.heads, "length", 1)
    world.connection.call("XADD", keys.stream, f"{position}-0", *fields)
    world.connection.call("RPUSH", keys.positions(history), position)
    world.connection.call("HSET", keys.heads, history, new_head)


def made_up_deposit(world, ada):
    (entry,) = seal(ADA, ada.state.head, world.clock(), ORIGIN, [Deposited(9000, "made-up", None)])
    return entry


def edit_stream(world, shard, old, new):
    stream = keys_of(shard).stream
    entries = world.connection.call("XRANGE", stream, "-", "+")
    assert any(old in fields[1] for _, fields in entries)
    adds = [("XADD", stream, n, *(f.replace(old, new) for f in fields)) for n, fields in entries]
    world.connection.run([("DEL", stream), *adds])


def state_of(world, history):
    """A function that puts back all that Redis's indexes now hold of a history."""
    keys, redis = world.casino.log.keys(history), world.connection.call
    lists = (keys.positions(history), keys.transfers(history))
    dumps = {key: dump for key in lists if (dump := redis("DUMP", key))}
    fields = {
        key: it for key in (keys.heads, keys.snapshots) if (it := redis("HGET", key, history))
    }
    writes = [("RESTORE", key, 0, dump, "REPLACE") for key, dump in dumps.items()]
    writes += [("HSET", key, history, value) for key, value in fields.items()]
    return lambda: world.connection.run(writes)


def test_an_edited_purse_is_folded_again_from_the_log_and_reported(world, ada):
    edit_snapshot(world, ada, b'"purse":5000', b'"purse":999999')
    world.restart()
    assert refusal(withdraw(world, 6000, "out")) == (409, "insufficient_purse")
    assert (ada.now["purse"], findings(world)) == (5000, [("tampered", "ada")])


def test_no_process_writes_a_false_purse_back_after_a_rebuild(world, ada):
    edit_snapshot(world, ada, b'"purse":5000', b'"purse":999999')
    world.restart()
    ok(withdraw(world, 1, "cached"))
    world.another_process().rebuilder.rebuild()
    ok(withdraw(world, 1, "after"))
    assert ada.now["purse"] == 4998


def test_a_snapshot_is_good_only_for_its_own_player(world, ada, redis):
    rich = world.open("rich", gold=900_000)
    for kind in ("snapshots", "heads"):
        taken = redis("HGET", getattr(keys_of(rich.shard), kind), "player:rich")
        redis("HSET", getattr(keys_of(ada.shard), kind), ADA, taken)
    assert refusal(ada.get()) == (503, "corrupt_log")


def test_the_wallet_gets_only_what_a_hand_paid(connection, tmp_path, clock):
    with seamless_world(connection, tmp_path, clock) as world:
        player = SeamlessAccount(world)
        world.wallet.fail(WalletFault.DOWN, "credit")
        payout = player.play(stop_at=2, client_seed=player.lucky_seed())["payout"]
        edit_snapshot(world, player, b'"amount":%d' % payout, b'"amount":999999')
        connection.call("ZADD", keys_of(player.shard).owed, 1, "nobody")
        world.restart()
        assert [each["amount"] for each in ok(world.ops.get("/v1/reports/owed"))["items"]] == [
            payout
        ]
        world.wallet.heal()
        clock.advance(seconds=60)
        world.run_workers()
        assert player.balance == 10_000 - 15 + payout


@pytest.mark.parametrize("copied", [False, True], ids=["made up", "copied with its tag"])
def test_an_added_event_is_never_served_or_archived(world, ada, redis, copied):
    entry, before = made_up_deposit(world, ada), world.lines(ada.shard)
    fields = redis("XREVRANGE", keys_of(ada.shard).stream, "+", "-", "COUNT", 1)[0][1]
    add_entry(world, ADA, entry.hash, *(fields if copied else ("e", entry.raw)))
    assert refusal(ada.get()) == (503, "corrupt_log")
    catch_up(world.casino)
    world.casino.scrubber.scrub(10**6)
    assert (world.lines(ada.shard), findings(world)) == (before, [("log_cut", None)])
    assert world.casino.rebuilder.rebuild([ada.shard]) != []

    world.casino.rebuilder.discard_foreign_entries(ada.shard)
    assert world.casino.rebuilder.rebuild() == []
    assert ok(withdraw(world, 1, "out"))["player"]["purse"] == 4999


def test_an_added_staff_key_opens_nothing(world):
    key, issued = new_staff_key("thief", StaffRole.OPS)
    (entry,) = seal(HOUSE, world.casino.house.current().head, world.clock(), ORIGIN, [issued])
    add_entry(world, HOUSE, entry.hash, "e", entry.raw)
    world.restart()
    assert refusal(Api(world.app, key).get("/v1/me")) == (503, "corrupt_log")


def test_the_copy_of_the_house_s_trimmed_events_cannot_be_edited(world, redis):
    world.restart(keep_events=1)
    world.casino.house.execute(Enact((new_staff_key("x", StaffRole.OPS)[1],)), "system:keys")
    catch_up(world.casino)
    world.casino.checkpoints.sign()
    world.casino.trimmer.trim()
    last = redis("LINDEX", keys_of(0).house, -1)
    redis("LSET", keys_of(0).house, -1, last.replace(b'"max_stake":', b'"max_stake":9'))
    assert redis("LINDEX", keys_of(0).house, -1) != last
    assert refusal(world.fresh_api("ops").get("/v1/tables")) == INCOMPLETE
    assert world.casino.rebuilder.rebuild() == []
    ok(world.fresh_api("ops").get("/v1/tables"))


def test_an_archived_event_that_is_edited_is_read_from_the_database_and_reported(world, ada):
    catch_up(world.casino)
    before = ok(ada.get("/events"))
    edit_stream(world, ada.shard, b'"amount":5000', b'"amount":9000')
    world.casino.scrubber.scrub(10**6)
    assert (ok(ada.get("/events")), findings(world)) == (before, [("tampered", None)])
    assert (world.casino.rebuilder.rebuild(), ada.now["purse"]) == ([], 5000)


def test_an_index_leads_to_no_other_event_than_the_one_asked_for(world, ada, redis):
    keys = keys_of(ada.shard)
    ok(withdraw(world, 100, "out"))
    redis("LSET", keys.transfers(ADA), -1, redis("LINDEX", keys.transfers(ADA), 0))
    assert refusal(ada.get("/transfers")) == INCOMPLETE
    redis("LSET", keys.positions(ADA), -1, redis("LINDEX", keys.positions(ADA), -2))
    assert refusal(ada.get("/events")) == INCOMPLETE


def test_a_past_hand_s_stack_cannot_be_edited(world, redis):
    ada = world.seat()
    ada.play(), ada.play()
    key, stack = keys_of(ada.shard).hands(ADA), msgspec.msgpack.encode
    redis("LSET", key, 0, redis("LINDEX", key, 0).replace(stack(2000), stack(9000)))
    assert refusal(ada.get("/hands/1")) == INCOMPLETE


def test_a_made_up_record_of_a_command_gives_no_false_success(world, ada, redis):
    body, keys = {"amount": 5, "reference": "r"}, keys_of(ada.shard)
    before = set(redis("KEYS", keys.command("*")))
    put_back = state_of(world, ADA)
    ok(world.operator.post(f"{ada.path}/deposits", "key", **body))
    (record,) = set(redis("KEYS", keys.command("*"))) - before
    put_back()
    redis("SET", record, ada.state.head.seq)  # the first deposit's
    answer = world.fresh_api("operator").post(f"{ada.path}/deposits", "key", **body)
    assert answer.status_code == 503


@pytest.mark.parametrize("seen_by", ["the process that served it", "a worker"])
def test_an_account_that_was_put_back_takes_no_command_until_a_rebuild(world, ada, seen_by):
    bob, put_back = world.open("bob"), state_of(world, ADA)
    ok(withdraw(world, 5000, "all"))
    put_back()
    if seen_by == "a worker":
        world.restart()
        catch_up(world.casino)
        world.casino.sweeper.sweep_all()
    assert refusal(withdraw(world, 5000, "again")) == HELD
    assert findings(world) == [("tampered", "ada")]
    world.restart()
    assert refusal(withdraw(world, 5000, "again")) == HELD
    ok(withdraw(world, 1, "other", bob.id))

    assert world.another_process().rebuilder.rebuild() == []
    assert refusal(withdraw(world, 5000, "again")) == (409, "insufficient_purse")


def test_a_revoked_key_that_was_put_back_stores_nothing_once_a_worker_has_looked(world, ada):
    put_back = state_of(world, HOUSE)
    world.casino.house.execute(Enact((StaffKeyRevoked("operator", "leaked"),)), "system:keys")
    catch_up(world.casino)
    put_back()
    world.restart()
    world.casino.sweeper.sweep_all()
    assert refusal(withdraw(world, 5000, "stolen")) == HELD
    assert world.casino.rebuilder.rebuild() == []
    assert refusal(withdraw(world, 5000, "stolen")) == (401, "unauthorized")


def test_a_fork_stops_its_shard_and_no_rebuild_lifts_that(world, ada):
    other = next(it for name in "abc" if (it := world.open(name)).shard != ada.shard)
    put_back = state_of(world, ADA)
    ok(withdraw(world, 100, "first"))
    put_back()
    world.restart()
    ok(withdraw(world, 200, "second"))
    catch_up(world.casino)
    world.casino.scrubber.scrub(1)
    assert ("broken_chain", "ada") in findings(world)
    assert len(world.casino.rebuilder.rebuild()) == 1
    assert refusal(withdraw(world, 300, "third")) == HELD
    ok(withdraw(world, 1, "other", other.id))


def test_a_worker_that_lost_the_race_for_a_batch_holds_nothing(world, ada):
    catch_up(world.casino)
    world.casino.verifier.digest(Batch(ada.shard, 0, world.casino.log.scan(ada.shard, 0)))
    world.casino.scrubber.scrub(1)
    ok(withdraw(world, 1, "out"))


@pytest.mark.parametrize("lost", ["the folder's record", "the database's record"])
def test_a_redis_made_to_look_old_is_not_trusted_again(world, ada, redis, lost):
    entry, before = made_up_deposit(world, ada), world.whole_log()
    add_entry(world, ADA, entry.hash, "e", entry.raw)
    for keys in map(keys_of, range(4)):
        redis("HSET", keys.heads, "indexed", redis("HGET", keys.heads, "length") or 0)
        redis("HDEL", keys.heads, "length")
        redis("SET", keys.adopted, "")
    redis("DEL", OWNER)
    if lost == "the folder's record":
        (world.settings.data_dir / "checkpoints" / "tagged").unlink()
    else:
        run_sql(world.casino, "UPDATE identity SET mac_key = ''")
    world.another_process().attachment.attach()
    assert world.whole_log() == before


def test_another_first_log_key_stores_nothing_until_ops_trusts_redis(world, ada, redis_url):
    vault, store = world.casino.vault, ["--data-dir", world.settings.data_dir]
    rotation = next_log_key(vault, world.casino.house.current())
    world.casino.house.execute(Enact((rotation,)), "system:keys")
    catch_up(world.casino)
    vault.change(lambda ring: replace(ring, log_keys=ring.log_keys[1:]))
    with pytest.raises(KeyMissing, match="first of `log_keys`"):
        open_casino(world.settings, world.connection, world.clock).attachment.attach()

    command = ["rebuild", "--trust-redis", *map(str, store), "--redis-url", redis_url]
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 0, result.output
    casino = open_casino(world.settings, world.connection, world.clock)
    assert casino.players.get("ada")[0].purse == 5000


def as_an_earlier_release_left_it(world):
    for keys in map(keys_of, range(world.casino.log.shards)):
        entries = world.connection.call("XRANGE", keys.stream, "-", "+")
        adds = [("XADD", keys.stream, n, *fields[:2]) for n, fields in entries]
        marks = [("HDEL", keys.heads, "length"), ("HSET", keys.heads, "size", len(entries))]
        world.connection.run([("DEL", keys.stream), *adds, *marks])
    (world.settings.data_dir / "checkpoints" / "tagged").unlink()
    run_sql(world.casino, "UPDATE identity SET mac_key = ''")


def test_an_upgrade_keeps_the_events_and_no_snapshot_and_trusts_nothing_later(world, ada):
    before = world.whole_log()
    edit_snapshot(world, ada, b'"purse":5000', b'"purse":999999')
    as_an_earlier_release_left_it(world)
    world.restart()
    world.casino.attachment.attach()
    assert (world.whole_log(), ada.now["purse"], findings(world)) == (before, 5000, [])
    edit_stream(world, ada.shard, b'"amount":5000', b'"amount":9000')
    world.another_process().attachment.attach()
    assert refusal(ada.get("/events")) == (503, "corrupt_log")


def test_doctor_advises_the_upgrade_s_steps_and_no_rebuild(world, redis_url):
    as_an_earlier_release_left_it(world)
    found = checkup(world.another_process(redis_url=redis_url))
    assert [it.detail for it in found if it.check in ("store", "database")] == [
        "The store is not upgraded yet. See CHANGELOG.md."
    ]


@pytest.mark.parametrize("older", ["in Redis alone", "an earlier release", "other read models"])
def test_a_command_leaves_another_version_s_store_as_it_is(world, ada, redis_url, tmp_path, older):
    if older != "other read models":
        as_an_earlier_release_left_it(world)
    earlier = """UPDATE identity SET versions = '{"schema": "0010"}'"""
    run_sql(world.casino, "DELETE FROM identity" if older == "in Redis alone" else earlier)
    before = redis_contents(world.connection), read_identity(world.casino.database)
    store = ["--data-dir", str(world.settings.data_dir), "--redis-url", redis_url]
    for command in (["export", "--out", str(tmp_path / "out")], ["keys", "list"], ["rebuild"]):
        result = CliRunner().invoke(main, [*command, *store])
        assert (result.exit_code, "Use that version's command" in result.stderr) == (2, True)
    assert (redis_contents(world.connection), read_identity(world.casino.database)) == before


def test_a_copy_from_before_the_upgrade_cannot_join_the_upgraded_store(world, ada, tmp_path):
    as_an_earlier_release_left_it(world)
    copy = shutil.copytree(world.settings.data_dir, tmp_path / "staging")
    world.another_process().attachment.attach()
    staging = open_casino(replace(world.settings, data_dir=copy), world.connection, world.clock)
    with closing(staging.database), pytest.raises(WrongDatabase, match="before the upgrade"):
        staging.attachment.attach()


def test_an_upgrade_with_another_store_s_secrets_changes_nothing(world, ada):
    as_an_earlier_release_left_it(world)
    before, keyring = redis_contents(world.connection), world.casino.vault.load()
    world.casino.vault.save(new_keyring())
    with pytest.raises(KeyMissing, match="not the secrets of the store"):
        world.another_process().attachment.attach()
    assert redis_contents(world.connection) == before
    world.casino.vault.save(keyring)
    world.another_process().attachment.attach()
    assert ada.now["purse"] == 5000


@pytest.mark.parametrize("how", ["edited", "replaced by another", "removed", "called trimmed"])
def test_no_reference_can_be_hidden_so_that_it_counts_twice(world, ada, redis, how):
    ok(withdraw(world, 1, "other"))
    keys, before = keys_of(ada.shard), world.whole_log()
    first, other = redis("LRANGE", key := keys.transfers(ADA), 0, -1)
    writes = {
        "edited": [("LSET", key, 0, first.replace(b"first-ada", b"first-bob"))],
        "replaced by another": [("LSET", key, 0, other)],
        "removed": [("LTRIM", key, 1, -1)],
        "called trimmed": [("LTRIM", key, 1, -1), ("HSET", keys.dropped, key, 1)],
    }
    world.connection.run(writes[how])
    again = {"amount": 5000, "reference": "first-ada"}
    assert refusal(world.operator.post(f"{ada.path}/deposits", **again)) == INCOMPLETE
    assert world.casino.rebuilder.rebuild() == []
    assert ok(world.operator.post(f"{ada.path}/deposits", **again))["player"]["purse"] == 4999
    assert world.whole_log() == before


def test_an_account_that_was_put_back_is_held_at_a_repeated_deposit_too(world, ada):
    put_back, deposit = state_of(world, ADA), {"amount": 1, "reference": "second"}
    ok(world.operator.post(f"{ada.path}/deposits", **deposit))
    put_back()
    assert refusal(world.operator.post(f"{ada.path}/deposits", **deposit)) == HELD


def test_a_reference_that_a_faulty_server_counted_twice_is_a_finding(world, ada):
    again = Deposited(5000, "first-ada", None)
    world.casino.log.append(seal(ADA, ada.state.head, world.clock(), ORIGIN, [again]))
    catch_up(world.casino)
    assert findings(world) == [("reference_reused", "ada")]
