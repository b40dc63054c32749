"""Calls that the game did not sign must be refused, and both secrets of a rotation accepted."""

from datetime import timedelta

from service.wallet.check.probe import STAKE, Breach, Probe, told
from service.wallet.client import Accepted
from service.wallet.signing import Sign, new_secret, signer


def no_signature(probe: Probe) -> None:
    """A call without a signature is refused."""
    _refused(probe, lambda *_: {}, "with no signature")


def wrong_secret(probe: Probe) -> None:
    """A call signed with another secret is refused."""
    _refused(probe, signer(new_secret()), "signed with another secret")


def changed_body(probe: Probe) -> None:
    """A call whose body was changed after signing is refused."""
    sign = signer(probe.secret)
    _refused(probe, lambda message_id, _: sign(message_id, b"{}"), "with another body's signature")


def old_signature(probe: Probe) -> None:
    """A call signed an hour ago is refused."""
    _refused(probe, signer(probe.secret, age=timedelta(hours=1)), "signed an hour ago")


def wrong_type(probe: Probe) -> None:
    """A call whose `type` is not that of its URL is refused."""
    debit = probe.debit()
    probe.accept("A debit", debit, -STAKE)
    credit, rollback = probe.credit(debit), probe.rollback(debit)
    for call, route in ((credit, "debit"), (credit, "rollback"), (rollback, "credit")):
        what = f"A signed {call.kind}, sent to /{route},"
        if isinstance(probe.send(call, route), Accepted):
            raise Breach(f"{what} got 200. The signature does not cover the URL: check `type`.")


def two_signatures(probe: Probe) -> None:
    """A call with two signatures, as during a rotation, is accepted."""
    for both in (f"{new_secret()} {probe.secret}", f"{probe.secret} {new_secret()}"):
        with probe.signing_with(signer(both)):
            if not isinstance(answer := probe.ask_balance(), Accepted):
                raise Breach(f"One right signature among several is enough. {told(answer)}")


def _refused(probe: Probe, sign: Sign, how: str) -> None:
    debit = probe.debit()
    probe.accept("A debit", debit, -STAKE)
    calls = (probe.debit(), probe.credit(debit), probe.rollback(debit))
    with probe.moving(f"Calls {how}", 0), probe.signing_with(sign):
        answers = {"balance": probe.ask_balance()}
        answers |= {call.kind: probe.send(call) for call in calls}
        if taken := [kind for kind, answer in answers.items() if isinstance(answer, Accepted)]:
            raise Breach(f"The wallet answered 200 to these calls {how}: {', '.join(taken)}.")


CHECKS = (no_signature, wrong_secret, changed_body, old_signature, wrong_type, two_signatures)
