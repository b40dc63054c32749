import json
import os
import threading
from codecs import BOM_UTF8

import pytest

from ops.audit import exports
from ops.audit.exports import Diverged, Exported, export_store
from ops.audit.verification import verify_export
from ops.errors import CouldNotRun
from service.domain.events.house import DayClosed
from service.domain.events.player import Deposited
from service.domain.house.decide import Enact
from service.integrity.export import export_bounds
from service.integrity.export_files import SETTINGS_FILE
from service.integrity.witnesses.cosignature_file import extend_cosignatures
from service.store.redis.keys import keys_of
from service.store.refusals import DatabaseBehind
from tests import plant
from tests.contract.store.stores import frozen_world
from tests.e2e.cli.command import InProcess, run
from tests.forgery import EXPORT, LOG_KEY, Forgery, Revived, wipe_derived
from tests.stack import eventually
from tests.world import Account, ok


@pytest.fixture
def world(copy_of):
    return copy_of(frozen_world)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def files(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_an_export_is_the_stored_bytes_and_needs_no_derived_data(world, out):
    wipe_derived(world.connection)
    export_store(world.another_process(), out, page=7)
    assert files(out) == files(EXPORT)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a file for another user")
def test_what_root_exports_into_a_folder_belongs_to_the_folders_owner(world, out):
    out.mkdir()
    os.chown(out, 1234, 5678)
    export_store(world.casino, out)
    extend_cosignatures(out / "cosignatures", lambda *_: ["a note"])
    assert {(path.stat().st_uid, path.stat().st_gid) for path in out.iterdir()} == {(1234, 5678)}


@pytest.fixture
def earlier(world, out):
    """The files of the frozen export, as they lie in `out`."""
    export_store(world.casino, out)
    (out / SETTINGS_FILE).unlink(missing_ok=True)
    return files(out)


@pytest.mark.usefixtures("earlier")
@pytest.mark.parametrize(
    "leave",
    [
        lambda data: data,
        lambda data: data[:-1],
        lambda data: data[:-100],
        lambda data: b"",
        lambda data: BOM_UTF8 + data.replace(b"\n", b"\r\n"),
    ],
)
def test_an_earlier_export_is_continued_however_it_was_left(world, out, leave):
    (out / "shard-0002.jsonl").write_bytes(leave((EXPORT / "shard-0002.jsonl").read_bytes()))
    world.casino.players.execute("eve", Deposited(1, "more", None), "staff:operator-epoch-2")
    assert export_store(world.casino, out).events == 130
    report = verify_export(out, LOG_KEY, [EXPORT])
    assert (report.ok, report.events, len(report.unvouched)) == (True, 130, 2)


@pytest.mark.parametrize(
    "forge", [lambda log: log.drop("ada", after=24), lambda log: log.rewrite("bob", 3, amount=9000)]
)
def test_an_earlier_export_is_left_alone_by_a_log_that_does_not_continue_it(
    connection, tmp_path, out, earlier, forge
):
    forge(log := Forgery())
    connection.call("FLUSHDB")
    with pytest.raises(Diverged):
        export_store(Revived(connection, tmp_path / "other", log).casino, out)
    assert files(out) == earlier


@pytest.mark.parametrize("error", [DatabaseBehind(3, 1), KeyboardInterrupt()])
def test_an_export_that_fails_leaves_the_earlier_one_as_it_was(
    world, out, earlier, monkeypatch, error
):
    for player in ("ada", "bob", "eve"):
        world.casino.players.execute(player, Deposited(1, "more", None), "staff:operator-epoch-2")
    fetch = world.casino.log.export

    def failing_in_the_last_shard(shard, after, count):
        if shard == 3:
            raise error
        return fetch(shard, after, count)

    monkeypatch.setattr(world.casino.log, "export", failing_in_the_last_shard)
    with pytest.raises(type(error)):
        export_store(world.casino, out)
    assert files(out) == earlier


def test_a_server_that_sends_no_whole_line_is_not_asked_for_ever(world, out):
    client, pages = InProcess(world.auditor), [b"no line"] * 3
    client.send = lambda *_, **__: pages.pop()
    with pytest.raises(CouldNotRun, match="gives only 0"):
        exports.export_served(client, out)


def test_a_damaged_store_is_exported_with_each_event_on_its_own_line(world, out):
    log = Forgery()
    log.change_bytes("house", 1, b",", b"\n")
    world.take(log)
    world.connection.call("XDEL", keys_of(3).stream, "20-0")
    plant.run_sql(world.casino, "DELETE FROM event_blocks WHERE shard = 3")
    export_store(world.another_process(), out)
    faults = verify_export(out, LOG_KEY).faults
    unreadable = {(f.shard, f.line) for f in faults if f.kind == "unreadable" and f.line}
    assert unreadable == {(0, 1), (3, 20)}


def test_a_cut_is_taken_again_when_the_house_changes_under_it(world, monkeypatch):
    casino, sizes, calls = world.another_process(), world.casino.log.sizes, []

    def sizes_while_a_day_closes():
        early = sizes()
        calls.append(early)
        if len(calls) == 2:
            casino.players.execute("eve", Deposited(1, "late", None), "staff:operator")
            casino.house.execute(Enact((DayClosed("2026-03-05", {}, tuple(sizes())),)), "system:x")
            return sizes()[:1] + early[1:]
        return early

    monkeypatch.setattr(world.casino.log, "sizes", sizes_while_a_day_closes)
    assert export_bounds(world.casino.log).sizes == sizes()


def served_while(world, *steps):
    """An auditor's client. After each reading of the bounds, the next step is taken."""
    client, left = InProcess(world.auditor), list(steps)

    def get(path, **query):
        answer = ok(world.auditor.get(path, **query))
        if path == "/v1/audit/shards" and left:
            left.pop(0)()
        return answer

    client.get, client.items = get, lambda *_, **__: ()
    client.send = lambda _, path, fields: world.auditor.get(path, **fields).data
    return client


def deposit(world, reference):
    world.casino.players.execute("eve", Deposited(1, reference, None), "staff:operator-epoch-2")


def test_an_export_waits_for_a_checkpoint_and_ends_there_though_play_goes_on(world, out):
    def sign_and_play_on():
        deposit(world, "signed")
        world.casino.checkpoints.sign()
        deposit(world, "too late")

    deposit(world, "wanted")
    exported = exports.export_served(served_while(world, lambda: None, sign_and_play_on), out)
    report = verify_export(out, LOG_KEY)
    assert (exported, report.faults, report.unsigned) == (Exported(131, 131, 0), [], 0)


def test_an_export_waits_on_if_the_house_changes_past_the_checkpoint(world, out):
    def sign_and_pause():
        world.casino.checkpoints.sign()
        ok(world.ops.post("/v1/tables/ruby/pause", reason="why"))

    deposit(world, "wanted")
    client = served_while(world, sign_and_pause, world.casino.checkpoints.sign)
    assert exports.export_served(client, out) == Exported(131, 131, 0)


def test_an_export_keeps_the_events_that_no_checkpoint_came_for(world, out):
    deposit(world, "unsigned")
    assert exports.export_served(served_while(world), out, seconds=0.01) == Exported(130, 130, 1)


def test_exports_taken_while_play_goes_on_all_verify(world, out):
    accounts, stop = [Account(world, name) for name in ("bob", "eve")], threading.Event()

    def play(account):
        while not stop.is_set() and account.now["stack"] >= 15:
            account.play()

    players = [threading.Thread(target=play, args=[account]) for account in accounts]
    try:
        for player in players:
            player.start()
        for _ in range(4):
            eventually(lambda: export_store(world.another_process(), out).added)
            report = verify_export(out, LOG_KEY)
            assert (report.faults, report.unsigned) == ([], 0)
    finally:
        stop.set()
        for player in players:
            player.join()


@pytest.mark.parametrize(
    ("edit", "kind"),
    [
        (lambda lines: lines, None),
        (lambda lines: lines[:24], "receipt_denied"),
        (lambda lines: lines[:6] + lines[7:], "broken_chain"),
        (
            lambda lines: [*lines[:-1], lines[-1].replace(b'"salt":"', b'"salt":"x')],
            "receipt_denied",
        ),
        (lambda lines: lines + Forgery().shards[2], "wrong_shard"),
    ],
)
def test_a_player_verifies_their_own_history_alone(world, out, edit, kind):
    exports.export_history(InProcess(Account(world, "ada").api), "ada", out)
    history = out / "history.jsonl"
    assert b"bob" not in b"".join(files(out).values())
    history.write_bytes(b"\n".join(edit(history.read_bytes().splitlines())))
    report = verify_export(out, LOG_KEY)
    assert next((fault.kind for fault in report.faults), None) == kind
    assert kind or [each.kind for each in report.unvouched] == ["no_house"]


def test_a_player_alone_catches_a_hand_that_the_house_forged(connection, tmp_path, out):
    log = Forgery()
    log.rewrite("ada", 10, payout=13)
    world = Revived(connection, tmp_path / "data", log)
    exports.export_history(InProcess(Account(world, "ada").api), "ada", out)
    result = run("verify", out, "--log-key", LOG_KEY)
    assert result.exit_code == 1
    assert result.stdout.startswith("history.jsonl:10: wrong_payout (player ada, hand 1): ")


def test_a_players_proof_must_lead_to_the_checkpoint(world, out):
    exports.export_history(InProcess(Account(world, "ada").api), "ada", out)
    proof = json.loads((out / "history.proof").read_text())
    proof["inclusion"]["events"][0]["proof"].reverse()
    (out / "history.proof").write_text(json.dumps(proof))
    assert [fault.kind for fault in verify_export(out, LOG_KEY).faults] == ["wrong_root"]


def test_a_running_store_is_exported_over_http_by_an_auditor_and_by_a_player(stack, tmp_path):
    token = stack.client().post("/v1/guests")["token"]
    for name, secret in (("--key", stack.credentials["auditor"]), ("--token", token)):
        out = tmp_path / name.strip("-")
        assert run("export", "--url", stack.url, f"{name}={secret}", "--out", out).exit_code == 0
        verified = run("verify", out, "--log-key", stack.credentials["log_key"], "--json")
        assert [json.loads(verified.stdout)[name] for name in ("faults", "unsigned")] == [[], 0]
    refused = run(
        "export", "--url", stack.url, "--key", stack.credentials["operator"], "--out", out
    )
    assert (refused.exit_code, "needs the role auditor" in refused.stderr) == (2, True)


def test_verify_prints_no_control_character_that_a_log_holds(out):
    log = Forgery()
    log.rewrite("ada", 4, table="ruby\x1b[2J\nVerified")
    result = run("verify", log.write(out, signed=True), "--log-key", LOG_KEY)
    assert (result.exit_code, "\x1b" in result.stdout, "\nVerified" in result.stdout) == (
        1,
        False,
        False,
    )


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["verify", EXPORT, "--log-key", LOG_KEY[:-2]], "A log key reads"),
        (["verify", EXPORT.parent, "--log-key", LOG_KEY], "is no export"),
        (["export", "--out", "nowhere", "--url", "never-asked"], "give an auditor's --key"),
    ],
)
def test_what_cannot_run_exits_2_and_says_why(args, says):
    result = run(*args)
    assert (result.exit_code, says in result.stderr) == (2, True)
