"""What a wallet must do with debits, credits and rollbacks. A check's docstring is its rule."""

from msgspec.structs import replace

from service.domain.player.state import Transaction
from service.wallet.check.probe import PAYOUT, STAKE, Breach, Probe, told
from service.wallet.client import ClosedBefore, DebitRefused


def won_hand(probe: Probe) -> None:
    """A debit takes the stake, and a credit pays."""
    probe.accept("A credit", probe.credit(_staked(probe)), PAYOUT)


def credit_of_zero(probe: Probe) -> None:
    """A credit of 0, for a lost hand, closes its debit."""
    debit = _staked(probe)
    probe.accept("A credit of 0", probe.credit(debit, 0), 0)
    _closed_before(probe, "A rollback after a credit of 0", probe.rollback(debit))


def rollback(probe: Probe) -> None:
    """A rollback returns the stake."""
    probe.accept("A rollback", probe.rollback(_staked(probe)), STAKE)


def rollback_first(probe: Probe) -> None:
    """A rollback may come before its debit, which is then refused."""
    debit = probe.debit()
    early = probe.rollback(debit)
    probe.accept("A rollback of a debit that has not come", early, 0)
    _refused(probe, "A debit after its own rollback", debit, (402, 403))
    probe.accept("That rollback, sent again,", early, 0)


def repeated_ids(probe: Probe) -> None:
    """A repeated id gets 200 and moves nothing."""
    paid, returned = _staked(probe), _staked(probe)
    probe.accept("A repeated debit", paid, 0)
    for closing, change in ((probe.credit(paid), PAYOUT), (probe.rollback(returned), STAKE)):
        probe.accept(f"A {closing.kind}", closing, change)
        probe.accept(f"A repeated {closing.kind}", closing, 0)
    probe.accept("A debit repeated after its credit", paid, 0)


def racing_ids(probe: Probe) -> None:
    """Copies of a call that arrive together are applied once."""
    debit = probe.debit()
    probe.accept_at_once("Copies of one debit", debit, -STAKE)
    probe.accept_at_once("Copies of one credit", probe.credit(debit), PAYOUT)
    probe.accept_at_once("Copies of one rollback", probe.rollback(_staked(probe)), STAKE)


def second_closing(probe: Probe) -> None:
    """A second closing under another id gets 409 `already_closed`."""
    for first, change in ((probe.credit, PAYOUT), (probe.rollback, STAKE)):
        debit = _staked(probe)
        closing = first(debit)
        probe.accept(f"A {closing.kind}", closing, change)
        for second in (probe.credit(debit), probe.rollback(debit)):
            _closed_before(probe, f"A {second.kind} after a {closing.kind}", second)


def repeated_hand(probe: Probe) -> None:
    """A new debit with an earlier one's `hand` is a new round."""
    failed = _staked(probe)
    probe.accept("A rollback", probe.rollback(failed), STAKE)
    again = replace(probe.debit(), hand=failed.hand)
    probe.accept("A new debit for the same `hand`", again, -STAKE)
    probe.accept("Its credit", probe.credit(again), PAYOUT)


def too_little_money(probe: Probe) -> None:
    """A debit above the balance gets 402, and its rollback moves nothing."""
    debit = probe.debit(probe.balance() + 1)
    _refused(probe, "A debit above the balance", debit, (402,))
    # The game sends this rollback whenever the 402 is lost or late.
    probe.accept("A rollback of a refused debit", probe.rollback(debit), 0)


def free_round(probe: Probe) -> None:
    """A free round's debit is of 0. Its credit pays, and its rollback moves nothing."""
    for close, change in ((probe.credit, PAYOUT), (probe.rollback, 0)):
        debit = replace(probe.debit(0), free="wallet-check")
        probe.accept("A debit of 0 with `free`", debit, 0)
        closing = close(debit)
        probe.accept(f"A free round's {closing.kind}", closing, change)
        probe.accept(f"A free round's {closing.kind}, sent again,", closing, 0)


def _staked(probe: Probe) -> Transaction:
    debit = probe.debit()
    probe.accept("A debit", debit, -STAKE)
    return debit


def _refused(probe: Probe, what: str, debit: Transaction, statuses: tuple[int, ...]) -> None:
    with probe.moving(what, 0):
        answer = probe.send(debit)
    if not (isinstance(answer, DebitRefused) and answer.status in statuses):
        wanted = f"{' or '.join(map(str, statuses))}, and JSON with its `id` and a `code`"
        raise Breach(f"{what} must get {wanted}. {told(answer)}")


def _closed_before(probe: Probe, what: str, closing: Transaction) -> None:
    with probe.moving(what, 0):
        answer = probe.send(closing)
    if not isinstance(answer, ClosedBefore):
        raise Breach(f"{what} must get 409 with the `code` already_closed. {told(answer)}")


CHECKS = (
    won_hand,
    credit_of_zero,
    rollback,
    rollback_first,
    repeated_ids,
    racing_ids,
    second_closing,
    repeated_hand,
    too_little_money,
    free_round,
)
