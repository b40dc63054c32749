"""Today's code joins a deployment whose first-release processes still run, on its Redis users."""

import os
import shutil
import signal
from contextlib import closing, suppress

import pytest
from redis import RedisError

from ops.client.api import Client, Refused, is_up
from ops.client.seat import Seat
from ops.local.folder import DataFolder
from ops.local.processes import OWN_COMMAND, Process, free_port
from service.adapters.redis.keys import keys_of
from tests.chaos.layouts import Single
from tests.servers import OLD_TOWER_RULES, running
from tests.stack import environment, eventually, run_command

pytestmark = pytest.mark.install


class Deployment:
    """A store of two shards that the first release made and is serving, with a hand open."""

    def __init__(self, servers, released):
        self.servers, self.released, (self.redis,) = servers, released, servers.nodes
        self.folder = DataFolder(servers.site.folder / "data")
        self.store = ["--data-dir", self.folder.path, "--redis-url", servers.url]
        self.queue = ["--queue-url", servers.queue_url]
        self.redis.ask("ACL", "SETUSER", "tower", *OLD_TOWER_RULES)
        assert released.run("init", *self.store, "--shards", 2, "--demo").returncode == 0
        self.old_api, self.old = self.serve(old=True)
        self.old_worker = self.start("work", *self.queue, old=True)
        self.old.post("/v1/players", id="ada")
        self.old.post("/v1/players/ada/deposits", amount=5000, reference="first")
        self.old.post("/v1/players/ada/buy-ins", table="ruby", amount=2000)
        self.hand = Seat(self.old, "ada").bet(15)

    def start(self, *args, old=False):
        command = self.released.command if old else OWN_COMMAND
        log = self.servers.site.folder / f"{args[0]}-{free_port()}.log"
        variables = self.released.environment if old else environment()
        process = Process([*command, *map(str, (*args, *self.store))], log, variables)
        self.servers.site.cleanup.callback(process.stop)
        return process

    def serve(self, *options, old=False):
        url = f"http://127.0.0.1:{(port := free_port())}"
        process = self.start("serve", "--port", port, "--processes", 1, *options, old=old)
        process.wait_until(lambda: is_up(url), 120)
        return process, self.client(url, "operator")

    def client(self, url, role):
        client = Client(url, self.folder.credentials()[role], patience=0)
        return self.servers.site.cleanup.enter_context(closing(client))

    def lengths(self):
        return [self.redis.ask("XLEN", keys_of(shard).stream) for shard in (0, 1)]

    def report(self, api):
        with closing(Client(api.url, self.folder.credentials()["ops"])) as ops:
            return ops.get("/v1/reports/reconciliation", **{"from": "2020-01-01"})

    def settled_report(self, api):
        def settled():
            report = self.report(api)
            caught_up = not any(reader["lag"] for reader in report["readers"])
            return caught_up and report["status"] == "balanced" and report

        return eventually(settled, 120)


@pytest.fixture
def site(released, tmp_path):
    with running(Single, tmp_path) as servers:
        yield Deployment(servers, released)


def refusal_of(request):
    with pytest.raises(Refused) as refused:
        request()
    return refused.value.problem["status"], refused.value.code


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_the_first_release_is_shut_out_and_the_database_fills_through_kills(site, kind, request):
    totals, history = site.settled_report(site.old)["totals"], "/v1/players/demo-01/hands"
    hands = site.old.get(history)
    postgres = kind == "postgresql" and request.getfixturevalue("postgres")
    database = ["--database-url", postgres.url(postgres.new_database())] if postgres else []
    _, new = site.serve(*database)

    # The old API refuses, and an old worker that finds every hand idle pays none.
    site.start("work", *site.queue, "--idle-seconds", 1, old=True)
    cash_out = "/v1/players/ada/hands/1/cash-out"
    assert refusal_of(lambda: site.old.post(cash_out, row=2)) == (503, "index_incomplete")
    pending = [hand | {"verification": "pending"} for hand in hands["items"]]
    assert [
        hand.keys() >= old.keys() and hand | old == hand
        for hand, old in zip(new.get(history)["items"], pending, strict=True)
    ] == [True] * len(pending)
    assert site.report(new)["status"] == "behind"

    lengths = site.lengths()
    for kill_when_lag_is_below in (sum(lengths), sum(lengths) // 2):
        worker = site.start("work", *site.queue)
        eventually(lambda below=kill_when_lag_is_below: site.report(new)["lag"] < below, 120)
        os.kill(worker.pid, signal.SIGKILL)
    worker = site.start("work", *site.queue)
    assert site.settled_report(new)["totals"].items() >= totals.items()
    assert new.get("/v1/players/ada")["hand"]["number"] == 1
    assert site.redis.ask("KEYS", "ft:view:*") == [
        b"ft:view:%b:notary:checkpoints" % keys_of(0).tag.encode()
    ]
    assert site.lengths() >= lengths  # nobody has asked for trimming

    # The old users may not trim. That stops nothing else, and the log says why.
    worker.stop()
    worker = site.start("work", *site.queue, "--keep-events", 100)
    eventually(lambda: "lacks a right" in worker.log.read_text())
    assert new.post(cash_out, row=2)["hand"]["outcome"] == "cashed_out"
    site.redis.ask("ACL", "LOAD")  # today's users. Redis then drops every connection.
    with suppress(RedisError):
        site.lengths()
    eventually(lambda: site.lengths() == [100, 100])

    # From here there is no way back: the first release leaves a trimmed store as it is.
    before = site.settled_report(new)["totals"], new.get(history)
    for command in (["rebuild"], ["restore", "--adopt"], ["keys", "issue", "x", "--role", "ops"]):
        assert site.released.run(*command, *site.store).returncode != 0
    assert (site.settled_report(new)["totals"], new.get(history)) == before
    assert site.lengths() == [100, 100]


def test_before_any_trimming_the_first_release_s_rebuild_takes_the_store_back(site):
    api, new = site.serve()
    worker = site.start("work", *site.queue)
    new.post("/v1/players/ada/hands/1/cash-out", row=2)
    totals = site.settled_report(new)["totals"]
    for process in (api, worker):
        process.stop()

    assert site.released.run("rebuild", *site.store).returncode == 0
    assert site.settled_report(site.old)["totals"].items() <= totals.items()
    site.old.post("/v1/players/ada/deposits", amount=1, reference="back")

    _, new = site.serve()
    site.start("work", *site.queue)
    assert site.settled_report(new)["totals"]["deposits"] == totals["deposits"] + 1


def test_on_a_second_machine_nothing_changes_until_there_is_a_database_url(site, tmp_path):
    site.settled_report(site.old)
    (other := tmp_path / "other").mkdir()
    shutil.copy(site.folder.path / "secrets.json", other)
    store = ["--data-dir", other, "--redis-url", site.servers.url]
    serve = ["serve", "--port", free_port()]
    for command in (["doctor"], serve, ["work", *site.queue], ["refill"]):
        refused = run_command(*command, *store)
        assert refused.returncode != 0
        assert "--database-url postgresql://" in refused.stdout + refused.stderr
    assert [path.name for path in other.iterdir()] == ["secrets.json"]
    site.old.post("/v1/players/ada/hands/1/cash-out", row=2)
