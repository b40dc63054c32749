"""Read a C2SP tlog-policy file, also as Windows saves it."""

from pathlib import Path

from schemas.origins import can_be_called
from service.log.policy import Policy, Witness, parse_policy
from service.refusals import InvalidValue

MAX_BYTES = 1 << 20


def read_policy(path: Path) -> Policy:
    return parse_policy(policy_text(path))


def policy_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InvalidValue(f"{path} is no policy: it is over {MAX_BYTES:,} bytes.")
    # The format takes bytes that are not UTF-8, and compares names that hold them exactly.
    return path.read_text("utf-8-sig", errors="backslashreplace")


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
