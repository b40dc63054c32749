"""The `add-checkpoint` call of C2SP tlog-witness. Nothing that a witness answers is trusted."""

import re
from base64 import b64encode
from collections.abc import Callable, Sequence
from urllib.parse import urlsplit

import urllib3

from schemas.origins import can_be_called
from service.http_pool import pool_for
from service.log.checkpoints import read_checkpoint
from service.log.cosignatures import Cosignature, cosignatures_in
from service.log.notes import InvalidNote, text_of
from service.log.policy import Witness, parse_policy
from service.refusals import InvalidValue

Prove = Callable[[int], Sequence[bytes]]  # the consistency proof from a size to the checkpoint's

TIMEOUT_SECONDS = 10
_MAX_ANSWER_BYTES = 128 * 1024  # room for 16 post-quantum cosignatures
_TRIES = 3  # the first may only learn the witness's size, and another worker may then move it
_REFUSALS = {
    400: "it cannot read the request",
    403: "it does not know the origin or the log key. Register what `witnesses` prints",
    404: "it does not know the origin. Register what `witnesses` prints",
    422: "it has cosigned a checkpoint that this log does not extend",
}


class NotCosigned(Exception):
    """The witness gave no cosignature for this checkpoint."""


class WitnessDown(NotCosigned):
    """The witness is away or busy, so it is no use to send it other checkpoints now."""


def witnesses_to_ask(text: str) -> list[Witness]:
    """The policy's witnesses that have a URL. It is refused if they could never make its quorum."""
    policy = parse_policy(text)
    witnesses = [witness for witness in policy.witnesses if witness.url]
    for witness in witnesses:
        if not can_be_called(witness.url or ""):
            raise InvalidValue(
                f"The URL of the witness {witness.name} must start with http(s)://, and name a host"
                " that can be looked up."
            )
    if policy.quorum and policy.quorum_time({witness.key: 0 for witness in witnesses}) is None:
        raise InvalidValue("Too few of the policy's witnesses have a URL to make its quorum.")
    return witnesses


class WitnessClient:
    def __init__(self, witness: Witness, timeout: float = TIMEOUT_SECONDS) -> None:
        url = witness.url or ""
        self._key, self._pool = witness.key, pool_for(url, timeout, size=1)
        self._path = f"{urlsplit(url).path.rstrip('/')}/add-checkpoint"

    def add_checkpoint(self, note: str, old: int, prove: Prove) -> Cosignature:
        """Get a note cosigned. If the witness does not have the size `old`, retry from its own."""
        checkpoint = read_checkpoint(note)
        for _ in range(_TRIES):
            if old > checkpoint.size:
                raise NotCosigned(
                    f"It has cosigned {old} events of {checkpoint.origin}, and the log has signed"
                    f" only {checkpoint.size}."
                )
            proof = "".join(f"{b64encode(node).decode()}\n" for node in prove(old))
            status, answer = self._post(f"old {old}\n{proof}\n{note}")
            if status == 200:
                return self._cosignature(note, answer)
            if status in _REFUSALS:
                raise NotCosigned(
                    f"It answers {status} for {checkpoint.origin}: {_REFUSALS[status]}."
                )
            if status != 409 or not re.fullmatch(r"[0-9]{1,20}\n", answer):
                raise WitnessDown(f"It answers {status}, and not as a witness does.")
            old = int(answer)
        raise NotCosigned(f"Its size of {checkpoint.origin} changed at each of {_TRIES} tries.")

    def close(self) -> None:
        self._pool.close()

    def _post(self, body: str) -> tuple[int, str]:
        try:
            with self._pool.urlopen(
                "POST", self._path, body.encode(), redirect=False, preload_content=False
            ) as answer:
                return answer.status, answer.read(_MAX_ANSWER_BYTES).decode(errors="replace")
        except (urllib3.exceptions.HTTPError, ValueError) as error:  # a chunk of negative size
            raise WitnessDown(f"No answer: {error}") from None

    def _cosignature(self, note: str, answer: str) -> Cosignature:
        # A blank line in the answer would make what stands before it part of the note's text.
        lines = "".join(f"{line}\n" for line in answer.splitlines() if line)
        try:
            cosignatures = cosignatures_in(f"{text_of(note)}\n{lines}", [self._key])
        except InvalidNote as error:
            raise WitnessDown(f"Its answer is no cosignature. {error}") from None
        if not cosignatures:
            raise WitnessDown("Its answer has no cosignature by the key in the policy.")
        return cosignatures[0]
