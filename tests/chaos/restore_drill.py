"""The last fault of a run: a restore that loses the log's last seconds, and then the runbook.

It comes after the verdict, since it loses answered commands on purpose.
"""

from collections.abc import Iterator
from contextlib import closing

import msgspec

from ops.client.api import Client, Json
from tests.chaos.records import Violation
from tests.chaos.scene import Scene
from tests.chaos.verdict import caught_up
from tests.chaos.waiting import wait_for
from tests.faulty_wallet.accounts import WalletAccounts

_LOST_CALLS = 20


def restore_drill(scene: Scene) -> Iterator[Violation]:
    """Nothing may be paid twice, and each debit left open must be one that the log lacks."""
    product, wallet = scene.product, scene.wallet
    _lose_the_last_seconds(scene)
    with closing(Client(product.url, product.folder.credentials()["ops"])) as ops:
        called = len(wallet.calls)
        scene.hold(3)
        if len(wallet.calls) > called:
            yield Violation("wallet", "The wallet was called before the house had resumed.")
        ops.post("/v1/house/resume", reason="chaos")
        caught_up(ops)
        wait_for("what is owed to be delivered", lambda: _all_answered(ops))
        caught_up(ops)
        disputed = {owed["debit"] for owed in ops.items("/v1/reports/owed")}
        breaks = [each["kind"] for each in ops.items("/v1/reports/breaks")]
        logged = {debit for player in scene.clients.seamless for debit in _debits(ops, player)}
        players = [ops.get(f"/v1/players/{player}") for player in scene.clients.players]
    if breaks != ["wallet_already_closed"] * len(disputed):
        yield Violation("wallet", f"{len(disputed)} debits were closed before. Breaks: {breaks}.")
    yield from _check(wallet.accounts, logged)
    for player in players:
        if any(grant["left"] for grant in player["free_rounds"]):
            yield Violation("doubled", f"{player['id']} could play a lost free round again.")


def _lose_the_last_seconds(scene: Scene) -> None:
    product, wallet = scene.product, scene.wallet
    backup = product.folder.path / "export"  # the verdict's, so that only the new events are read
    wallet.delay = 0.2  # so that the backup finds rounds between their steps
    with scene.clients.playing_on():
        scene.run("export", "--out", backup)
        wanted = len(wallet.calls) + _LOST_CALLS
        wait_for("more play", lambda: len(wallet.calls) >= wanted)
        product.stop()
    wait_for("the wallet to fall quiet", lambda: not wallet.at_once)
    for node in scene.servers.primaries():
        node.ask("FLUSHALL")
    scene.run("restore", backup, "--ignore-database")
    product.start(*product.ports, *product.workers)


def _check(accounts: WalletAccounts, logged: set[str]) -> Iterator[Violation]:
    """The wallet closes a debit once, so only an id that is reused could pay twice."""
    for detail in accounts.violations:
        yield Violation("wallet", detail)
    for debit in accounts.open_debits & logged:
        yield Violation("wallet", f"The restored log has the debit {debit}, and left it open.")
    if accounts.taken.keys() <= logged:
        yield Violation("wallet", "The restore lost no debit, so the drill has shown nothing.")


def _debits(ops: Client, player: str) -> Iterator[str]:
    for line in ops.items(f"/v1/players/{player}/events", limit=1000):
        event: Json = msgspec.json.decode(line["raw"])
        if event["type"] == "BetRequested":
            yield event["data"]["debit"]


def _all_answered(ops: Client) -> bool:
    return all(owed["already_closed"] for owed in ops.items("/v1/reports/owed"))
