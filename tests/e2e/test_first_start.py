"""The first start takes over a deployment that an earlier release made, even one still running."""

import json
from contextlib import closing

import pytest

from ops.client.api import Client, Refused, is_up
from ops.client.seat import Seat
from ops.local.folder import DataFolder
from ops.local.processes import OWN_COMMAND, Process, free_port
from service.store.redis.keys import keys_of
from tests.chaos.layouts import Single
from tests.e2e.test_upgrade import differences
from tests.faulty_wallet.server import FaultyWallet, WalletFault
from tests.servers import running
from tests.stack import environment, eventually

pytestmark = pytest.mark.install

ADA, SAM = "/v1/players/ada", "/v1/players/sam"


class WalletOfBothReleases(FaultyWallet):
    def receive(self, call, body):
        return super().receive(call, {"type": call} | body)  # 1e9cd3f sends no `type`


class Deployment:
    """A store of two shards, in euros, with Redis's shipped users."""

    def __init__(self, servers, released, wallet, database_url):
        self.site, self.released, (self.redis,) = servers.site, released, servers.nodes
        self.folder = DataFolder(servers.site.folder / "data")
        given = {"DATA_DIR": self.folder.path, "REDIS_URL": servers.url}
        given |= {"QUEUE_URL": servers.queue_url, "DATABASE_URL": database_url}
        given |= {"WALLET_URL": wallet.url, "WALLET_SECRET": wallet.secret}
        self.variables = {f"FORTUNES_TOWER_{name}": str(it) for name, it in given.items() if it}
        init = self.start("init", "--shards", 2, "--currency", "EUR", "--decimals", 2, old=True)
        eventually(lambda: not init.alive, 120)

    def start(self, *args, old=False):
        command = self.released.command if old else OWN_COMMAND
        variables = (self.released.environment if old else environment()) | self.variables
        log = self.site.folder / f"{args[0]}-{free_port()}.log"
        process = Process([*command, *map(str, args)], log, variables)
        self.site.cleanup.callback(process.stop)
        return process

    def serve(self, old=False):
        url = f"http://127.0.0.1:{(port := free_port())}"
        process = self.start("serve", "--port", port, "--processes", 1, old=old)
        process.wait_until(lambda: is_up(url), 120)
        return self.client(url, self.folder.credentials()["operator"])

    def client(self, url, secret):
        return self.site.cleanup.enter_context(closing(Client(url, secret, patience=0)))

    def lengths(self):
        return [self.redis.ask("XLEN", keys_of(shard).stream) for shard in (0, 1)]


def owe_a_credit(site, api, wallet):
    """Play a seamless hand whose payout cannot reach the wallet.

    Gives the payout, and a function that sends the bet again to a server, with its token and key.
    """
    token = api.post("/v1/sessions", player="sam", wallet="seamless", session="s")["token"]
    body = {"table": "ruby", "stake": 15, "client_seed": "x"}
    body = json.dumps(body | {"commitment": api.get(SAM)["commitment"]}).encode()
    headers = {"Content-Type": "application/json", "Idempotency-Key": "once"}

    def bet(url):
        return json.loads(site.client(url, token).send("POST", f"{SAM}/hands", headers, body=body))

    wallet.fail(WalletFault.DOWN, "credit")
    bet(api.url)
    return api.post(f"{SAM}/hands/1/cash-out", row=2)["hand"]["payout"], bet


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_the_earlier_release_is_shut_out_and_nothing_is_lost(released, kind, tmp_path, request):
    postgres = kind == "postgresql" and request.getfixturevalue("postgres")
    database_url = postgres and postgres.url(postgres.new_database())
    has_database = released.commit != "2b70c3e"  # and seamless play
    with running(Single, tmp_path) as servers, WalletOfBothReleases(10_000) as wallet:
        site = Deployment(servers, released, wallet, database_url)
        old = site.serve(old=True)
        old.post("/v1/players", id="ada")
        for n in range(120):
            old.post(f"{ADA}/deposits", amount=50, reference=f"d{n}")
        old.post(f"{ADA}/buy-ins", table="ruby", amount=2000)
        Seat(old, "ada").bet(15)
        if has_database:
            payout, bet = owe_a_credit(site, old, wallet)
            receipt = bet(old.url)["receipt"]
            worker = site.start("work", "--keep-events", 100, old=True)
            eventually(lambda: max(site.lengths()) == 100, 120)
            worker.stop()
        before, lengths = old.get(ADA), site.lengths()

        new = site.serve()
        with pytest.raises(Refused) as refused:
            old.post(f"{ADA}/hands/1/cash-out", row=2)
        assert refused.value.problem["status"] == 503
        late = site.start("serve", "--port", free_port(), old=True)
        eventually(lambda: not late.alive, 120)
        assert site.lengths() == lengths
        assert list(differences(before, new.get(ADA))) == []

        wallet.heal()
        site.start("work", *(["--keep-events", 100] if has_database else []))
        seat = Seat(new, "ada")
        assert seat.objection(seat.cash_out(seat.player["hand"])) is None
        if has_database:
            assert bet(new.url)["receipt"] == receipt
            eventually(lambda: new.get(SAM)["wallet"]["pending"] is None)
            assert wallet.accounts.balances["sam"] == 10_000 - 15 + payout

        ops = site.client(new.url, site.folder.credentials()["ops"])
        eventually(lambda: ops.get("/v1/reports/reconciliation")["status"] == "balanced", 120)
        new.post(f"{ADA}/deposits", amount=50, reference="d0")  # a repeat, which adds nothing
        assert (new.get(ADA)["purse"], ops.get("/v1/audit/findings")["items"]) == (4000, [])
        assert wallet.accounts.violations == []
        # A store that kept every event goes on doing so.
        eventually(lambda: max(site.lengths()) == 100 if has_database else site.lengths() > lengths)
