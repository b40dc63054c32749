"""Run every check, putting the balance back after each so that one breach spoils no other."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec import Struct

from service.refusals import InvalidValue
from service.wallet.check import rounds, signatures
from service.wallet.check.probe import STAKE, Breach, Probe

LEAST_BALANCE = 10 * STAKE

Check = Callable[[Probe], None]
_EVERY_CHECK = (*rounds.CHECKS, *signatures.CHECKS)


class CheckResult(Struct, frozen=True):
    """One check's result. `problem` says how the wallet broke the `rule`, if it did."""

    name: str
    rule: str
    problem: str | None


class WalletReport(Struct, frozen=True):
    """The result of `wallet check`. `balance_after` is None if the wallet stopped giving it."""

    ok: bool
    checks: list[CheckResult]
    balance_before: int
    balance_after: int | None


def check_wallet(probe: Probe, checks: Sequence[Check] = _EVERY_CHECK) -> WalletReport:
    before, after = _opening_balance(probe), None
    results = [_run(check, probe, before) for check in checks]
    with suppress(Breach):
        after = probe.balance()
    ok = after == before and not any(result.problem for result in results)
    return WalletReport(ok, results, before, after)


def _opening_balance(probe: Probe) -> int:
    money = probe.money
    try:
        balance = probe.balance()
    except Breach as breach:
        raise InvalidValue(
            f"{breach} Check the URL, the secret, that the wallet knows the player, and that it"
            f" takes --currency {money.currency} with --decimals {money.decimals}."
        ) from None
    if balance < LEAST_BALANCE:
        has, needs = money.words(balance), money.words(LEAST_BALANCE)
        raise InvalidValue(f"The player has {has}, and the check needs {needs}.")
    return balance


def _run(check: Check, probe: Probe, balance: int) -> CheckResult:
    problem = None
    try:
        check(probe)
    except Breach as breach:
        problem = str(breach)
    finally:
        with suppress(Breach):  # the verdict compares the balances at the end
            probe.put_back(balance)
    return CheckResult(check.__name__, check.__doc__ or "", problem)
