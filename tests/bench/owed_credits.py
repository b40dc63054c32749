"""160 credits that are owed to a wallet which takes 1.1 s a call, delivered by one worker.

Another 40 are owed to players whose calls the wallet never answers.
"""

from collections.abc import Iterator

from tests.bench.bench import Bench
from tests.bench.figures import Figure, seconds
from tests.faulty_wallet.server import FaultyWallet, WalletFault
from tests.seamless import open_hand, seamless_stack
from tests.stack import eventually

_WALLET_SECONDS = 1.1


def measure(bench: Bench) -> Iterator[Figure]:
    owed, failing = bench.size(160, quick=8), bench.size(40, quick=2)
    with FaultyWallet() as wallet:
        taken = _run(bench, wallet, owed, failing)
    name = f"seconds for {owed} credits, beside {failing} that always hang"
    yield Figure(name, taken, "at most", 18, f"{wallet.most_at_once} calls at once at most")


def _run(bench: Bench, wallet: FaultyWallet, owed: int, failing: int) -> float:
    players = [f"brand:{number}" for number in range(failing + owed)]
    with seamless_stack(bench.folder / "data", wallet) as stack:
        operator = stack.client("operator")
        debits = [open_hand(operator, player)["debit"] for player in players]
        wallet.fail(WalletFault.DOWN, "credit")
        for player in players:
            operator.post(f"/v1/players/{player}/hands/1/cash-out", row=2)
        wallet.heal()
        wallet.always_fails = dict.fromkeys(players[:failing], WalletFault.HANG)
        wallet.delay, waiting = _WALLET_SECONDS, set(debits[failing:])
        closed = wallet.accounts.closed.keys()  # the wallet notes a call, and then takes its time
        return seconds(lambda: eventually(lambda: waiting <= closed, 300)) + _WALLET_SECONDS
