"""The faults of seamless play: of the operator's wallet, and between the steps of a round."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

import msgspec

from ops.client.api import Client
from service.wallet.client import TIMEOUT_SECONDS
from tests.chaos.clients import Bystanders
from tests.chaos.scene import Scene
from tests.chaos.waiting import Stuck, wait_for
from tests.faulty_wallet.server import WalletFault

_RACING_BETS = 50
_SLOW_SECONDS = 0.5


def spoil_wallet_replies(scene: Scene) -> None:
    """Each call is applied. Its reply is lost, a 502, or an HTML page."""
    for fault in (WalletFault.LOST, WalletFault.DROPPED, WalletFault.BAD_GATEWAY, WalletFault.HTML):
        with _failing(scene, fault):
            scene.hold(0.5)


def delay_wallet_replies(scene: Scene) -> None:
    """Each call is applied. Its reply comes later than we wait."""
    with _failing(scene, WalletFault.LATE):
        time.sleep(TIMEOUT_SECONDS + 0.5)


def overtake_debits(scene: Scene) -> None:
    with _failing(scene, WalletFault.OVERTAKEN, "debit"):
        scene.hold()


def stop_wallet(scene: Scene) -> None:
    """Open hands finish meanwhile. `--hold 600` makes it last about half an hour."""
    with _failing(scene, WalletFault.DOWN):
        scene.hold(3)


def hang_wallet(scene: Scene) -> None:
    """Neither a purse nor the other brand may notice."""
    clients = scene.clients
    clients.bystanders = fared = Bystanders()  # without requests that met the fault before
    with _failing(scene, WalletFault.HANG):
        time.sleep(TIMEOUT_SECONDS + 0.5)
    if fared.slowest >= TIMEOUT_SECONDS:
        clients.complain("slow", f"A bystander waited {fared.slowest:.1f} s while the wallet hung.")
    if fared.failed_bets:
        clients.complain("wallet", "A bet of the other brand failed while the wallet hung.")


def forget_connections(scene: Scene) -> None:
    scene.wallet.forget_connections()
    scene.hold()


def owe_without_database(scene: Scene) -> None:
    """What the wallet missed must reach it while the database still takes no write."""
    wallet = scene.wallet
    with scene.database.stuck():
        scene.hold(3)
        with _failing(scene, WalletFault.DOWN, "credit"):
            first = len(wallet.calls)
            wait_for("a credit", lambda: any(call == "credit" for call, _ in wallet.calls[first:]))
        missed = {body["debit"] for call, body in wallet.calls[first:] if call == "credit"}
        wait_for(
            "credits without the database", lambda: missed <= wallet.accounts.closed.keys(), 20
        )


def race_bets(scene: Scene) -> None:
    with _slow_wallet(scene):
        scene.clients.race(_RACING_BETS, scene.chance)


def kill_mid_round(scene: Scene) -> None:
    """An API server and a worker die while calls that the wallet has applied await their reply."""
    product = scene.product
    names = scene.chance.choice(list(product.ports)), scene.chance.choice(product.workers)
    with _slow_wallet(scene):
        for name in names:
            product.kill(name)
    product.start(*names)


def interrupt_rounds(scene: Scene) -> None:
    """A pause, an exclusion and a retired seed key. Idle cash-outs go on throughout a run."""
    product = scene.product
    ops = Client(product.url, product.folder.credentials()["ops"])
    with _slow_wallet(scene), closing(ops):
        ops.post("/v1/house/pause", reason="chaos")
        ops.post("/v1/house/resume", reason="chaos")
        scene.clients.exclude_one(scene.chance)
        keys = msgspec.json.decode(product.command("keys", "list", "--json").stdout)
        newest = [key["name"] for key in keys["items"] if key["kind"] == "seed"][-1]
        if (retired := product.command("keys", "retire", newest)).returncode:
            raise Stuck(f"`keys retire` failed: {retired.stderr}")


WALLET_FAULTS = (
    *(spoil_wallet_replies, delay_wallet_replies, overtake_debits, stop_wallet, hang_wallet),
    *(forget_connections, owe_without_database, race_bets, kill_mid_round, interrupt_rounds),
)


@contextmanager
def _failing(scene: Scene, fault: WalletFault, *calls: str) -> Iterator[None]:
    scene.wallet.fail(fault, *calls)
    try:
        yield
    finally:
        scene.wallet.heal()


@contextmanager
def _slow_wallet(scene: Scene) -> Iterator[None]:
    """So that at any moment several rounds stand between two steps."""
    scene.wallet.delay = _SLOW_SECONDS
    try:
        time.sleep(_SLOW_SECONDS)
        yield
    finally:
        scene.wallet.delay = 0
