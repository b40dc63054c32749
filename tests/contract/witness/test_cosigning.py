"""A store's checkpoints go to witnesses, and their cosignatures to the API and into exports."""

import socket
import threading
from contextlib import ExitStack, closing

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from ops.admin.recovery import restore
from ops.audit.exports import export_served, export_store
from ops.audit.verification import verify_export
from ops.cli import main
from ops.client.api import Client
from service.bootstrap import open_casino
from service.clock import unix_time
from service.integrity.witnesses.client import WitnessClient
from service.log.checkpoints import origin_line
from service.log.notes import VerifierKey, open_note, signature_line, signatures_in
from service.log.policy import parse_policy
from service.settings import Settings
from tests.api.test_monitoring import scrape
from tests.e2e.pages.serving import served
from tests.stack import eventually
from tests.witness import Cosigner, SpecWitness, policy_of
from tests.world import ALONE, ok, refusal


class Witnessed:
    """A world with two witnesses, of which the policy demands both."""

    def __init__(self, world, witnesses, folder):
        self.world, (self.a, self.b), self.folder = world, witnesses, folder
        self.policy = folder / "policy"
        self.policy.write_text(policy_of(*witnesses))
        self.cosigning = self.worker(world.casino)

    def worker(self, casino):
        for witness in (self.a, self.b):
            house = casino.house.current()
            for shard in range(house.shards):
                origin = origin_line(house.store, house.epoch, shard)
                public = VerifierKey.parse(house.log_keys[-1]).public
                witness.register(origin, str(VerifierKey(origin, public)))
        settings = replace(casino.settings, witness_policy=self.policy.read_text(), house_seconds=0)
        worker = open_casino(
            settings, casino.log.connection, casino.clock, database=casino.database
        )
        return worker.cosigning

    def next_period(self, wait=30):
        self.world.casino.checkpoints.sign()
        self.world.clock.advance(seconds=60)
        self.cosigning.run(wait)

    def verify(self, export):
        policy = parse_policy(self.policy.read_text())
        return verify_export(export, self.world.credentials["log_key"], policy=policy)

    def gauges(self, name):
        metrics = scrape(self.world)
        return [metrics[f"witness_{name}", witness] for witness in ("w1", "w2")]


@pytest.fixture
def site(world, tmp_path):
    world.restart(**ALONE)  # only the worker must see at once what another has signed
    with ExitStack() as running:
        started = (SpecWitness(name, lambda: unix_time(world.clock())) for name in "ab")
        yield Witnessed(world, [running.enter_context(each) for each in started], tmp_path)


@pytest.mark.on_both_databases
def test_cosignatures_are_published_exported_and_outlast_a_rebuild(world, site):
    ada = world.seat()
    for _ in range(3):
        ada.play()
        site.next_period()
    assert site.a.statuses == site.b.statuses == [200] * (4 + 1 + 1)
    world.casino.rebuilder.rebuild()
    world.run_workers()
    path = f"/v1/checkpoints/{ada.shard}/cosignatures"
    first = ok(world.anyone.get(path, limit=2))
    (last,) = ok(world.anyone.get(path, after=first["next"]))["items"]
    signed = ok(world.anyone.get("/v1/checkpoints"))["items"][ada.shard]
    body, second = signed["note"].partition("\n\n")[0] + "\n", int(unix_time(world.clock()))
    # tlog-policy looks for a signature whose key is named after the origin.
    origin = body.partition("\n")[0]
    named = VerifierKey(origin, VerifierKey.parse(world.credentials["log_key"]).public)
    assert open_note(last["note"], [named]) == body
    own = signed["note"] + signature_line(origin, named.id, next(signatures_in(signed["note"]))[2])
    note = own + site.a.cosign(body, second) + site.b.cosign(body, second)
    assert (len(first["items"]), last) == (2, signed | {"epoch": 1, "note": note})
    assert refusal(world.anyone.get("/v1/checkpoints/4/cosignatures")) == (404, "shard_not_found")

    export_store(world.casino, site.folder / "out")
    report = site.verify(site.folder / "out")
    assert (report.faults, report.concerns, report.unvouched) == ([], [], [])
    assert (report.witnessing.events, report.witnessing.longest_wait_seconds) == (report.events, 60)
    checkpoint = site.folder / "out" / f"shard-{ada.shard:04}.checkpoint"
    assert checkpoint.read_text("utf-8") == signed["note"]
    assert checkpoint.with_suffix(".cosignatures").read_text("utf-8").endswith(note)


def test_an_export_over_http_grows_by_what_is_new_and_mends_a_torn_note(world, site):
    ada, out = world.seat(), site.folder / "out"
    notes = out / f"shard-{ada.shard:04}.cosignatures"
    with served(world.app) as url, closing(Client(url, world.credentials["auditor"])) as client:
        site.b.fault = lambda: (503, "")
        site.next_period()
        export_served(client, out)
        assert {fault.kind for fault in site.verify(out).faults} == {"no_quorum"}
        site.b.fault = None
        site.next_period()
        export_served(client, out)
        whole = notes.read_bytes()
        notes.write_bytes(whole + whole[:50])
        export_served(client, out)
    assert (notes.read_bytes(), whole.count(b"\n\n"), site.verify(out).ok) == (whole, 2, True)


def test_a_witness_that_hangs_holds_up_nothing_and_shows_in_the_metrics(world, site):
    ada, released = world.seat(), threading.Event()
    site.next_period()
    before = len(world.whole_log())
    site.b.fault = lambda: (released.wait(60), (503, ""))[1]
    ada.play()
    site.next_period(wait=0)
    eventually(lambda: site.gauges("lag_events")[0] == 0)
    ada.play()
    site.next_period(wait=0)
    eventually(lambda: site.gauges("lag_events") == [0, len(world.whole_log()) - before])
    released.set()
    site.cosigning.run(30)
    assert site.gauges("up") == [1, 0]
    assert site.gauges("cosigned_timestamp_seconds") == [
        unix_time(world.clock()) - behind for behind in (0, 120)
    ]
    site.b.fault = None
    site.next_period()
    assert (site.gauges("up"), site.gauges("lag_events")) == ([1, 1], [0, 0])


def test_a_witness_is_looked_up_as_a_browser_would(world, site, monkeypatch):
    look_up, hosts = socket.getaddrinfo, set()
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *rest: hosts.add(host) or look_up("127.0.0.1", *rest)
    )
    site.policy.write_text(site.policy.read_text().replace("127.0.0.1", "straße.example"))
    site.cosigning = site.worker(world.casino)
    site.next_period()
    assert ({"xn--strae-oqa.example"}, site.gauges("up")) == (hosts - {"127.0.0.1"}, [1, 1])


def test_a_witness_whose_call_crashes_is_not_up(world, site, monkeypatch):
    site.next_period()
    world.seat()
    monkeypatch.setattr(WitnessClient, "add_checkpoint", lambda *_: 1 / 0)
    site.next_period()
    assert site.gauges("up") == [0, 0]


def test_one_origin_that_is_refused_does_not_stop_the_others(site):
    del site.a.keys[min(site.a.keys)]
    site.next_period()
    assert (site.a.statuses, site.gauges("up")) == ([404, 200, 200, 200], [0, 1])


def test_twin_workers_ask_once_a_period_and_forget_a_witness_that_has_left(world, site):
    twin, ada = site.worker(world.casino), world.seat()
    site.next_period()
    ada.play()
    world.casino.checkpoints.sign()
    twin.run(30)
    assert (twin.is_due(), len(site.a.statuses)) == (False, 4)
    world.run_workers()  # which have no policy
    assert [name for name, *_ in scrape(world) if name.startswith("witness")] == []


def test_a_restore_keeps_the_exports_cosignatures_and_starts_new_origins(
    world, site, tmp_path, new_connection
):
    world.seat().play()
    site.next_period()
    export_store(world.casino, tmp_path / "backup")
    folder = tmp_path / "new"
    folder.mkdir()
    (folder / "secrets.json").write_bytes(world.casino.vault.path.read_bytes())
    settings = Settings(data_dir=folder, redis_url="", house_seconds=0)
    world.clock.advance(days=1)
    with closing(open_casino(settings, new_connection(), world.clock)) as restored:
        restore(restored, "a lost machine", tmp_path / "backup")
        site.worker(restored).run(30)
        export_store(restored, tmp_path / "out")
    report = site.verify(tmp_path / "out")
    assert (report.faults, [concern.kind for concern in report.concerns]) == ([], ["new_epoch"])
    assert (report.witnessing.events, len(site.a.heads)) == (report.events, 8)


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (policy_of(Cosigner("a")), "have a URL"),
        (f"witness a {Cosigner('a').vkey} a.example\nquorum a", "must start with http"),
        (f"witness a {Cosigner('a').vkey} https://☃.example\nquorum a", "can be looked up"),
        ("witness a", "Line 1 of the policy"),
    ],
)
def test_a_policy_that_cannot_work_is_refused_at_the_start(tmp_path, policy, cause):
    (tmp_path / "policy").write_text(policy)
    argv = ["work", f"--data-dir={tmp_path}", f"--witness-policy={tmp_path / 'policy'}"]
    ran = CliRunner().invoke(main, argv)
    assert (ran.exit_code, cause in ran.output) == (2, True)
