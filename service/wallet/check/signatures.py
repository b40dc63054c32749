"""Calls that the game did not sign must be refused, and both secrets of a rotation accepted."""

from datetime import UTC, datetime, timedelta

from standardwebhooks.webhooks import Webhook

from service.wallet.check.probe import STAKE, Breach, Probe, told
from service.wallet.client import Accepted
from service.wallet.signing import WebhookSigner, new_secret


class _Unsigned(WebhookSigner):
    def headers(self, message_id: str, body: bytes) -> dict[str, str]:
        return {}


class _OtherBody(WebhookSigner):
    def headers(self, message_id: str, body: bytes) -> dict[str, str]:
        return super().headers(message_id, b"{}")


class _HourOld(WebhookSigner):
    def __init__(self, secret: str) -> None:
        self._stale = [Webhook(each) for each in secret.split()]

    def headers(self, message_id: str, body: bytes) -> dict[str, str]:
        then = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)
        signatures = (each.sign(message_id, then, body.decode()) for each in self._stale)
        return {
            "webhook-id": message_id,
            "webhook-timestamp": str(int(then.timestamp())),
            "webhook-signature": " ".join(signatures),
        }


def no_signature(probe: Probe) -> None:
    """A call without a signature is refused."""
    _refused(probe, _Unsigned(probe.secret), "with no signature")


def wrong_secret(probe: Probe) -> None:
    """A call signed with another secret is refused."""
    _refused(probe, WebhookSigner(new_secret()), "signed with another secret")


def changed_body(probe: Probe) -> None:
    """A call whose body was changed after signing is refused."""
    _refused(probe, _OtherBody(probe.secret), "with another body's signature")


def old_signature(probe: Probe) -> None:
    """A call signed an hour ago is refused."""
    _refused(probe, _HourOld(probe.secret), "signed an hour ago")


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
        with probe.signing_with(WebhookSigner(both)):
            if not isinstance(answer := probe.ask_balance(), Accepted):
                raise Breach(f"One right signature among several is enough. {told(answer)}")


def _refused(probe: Probe, signer: WebhookSigner, how: str) -> None:
    debit = probe.debit()
    probe.accept("A debit", debit, -STAKE)
    calls = (probe.debit(), probe.credit(debit), probe.rollback(debit))
    with probe.moving(f"Calls {how}", 0), probe.signing_with(signer):
        answers = {"balance": probe.ask_balance()}
        answers |= {call.kind: probe.send(call) for call in calls}
        if taken := [kind for kind, answer in answers.items() if isinstance(answer, Accepted)]:
            raise Breach(f"The wallet answered 200 to these calls {how}: {', '.join(taken)}.")


CHECKS = (no_signature, wrong_secret, changed_body, old_signature, wrong_type, two_signatures)
