"""Read a C2SP tlog-policy file, also as Windows saves it."""

from pathlib import Path

from service.log.policy import Policy, parse_policy
from service.refusals import InvalidValue

MAX_BYTES = 1 << 20


def read_policy(path: Path) -> Policy:
    """An auditor's policy. The format allows quorums that would show nothing about forks."""
    policy = parse_policy(policy_text(path))
    if policy.has_disjoint_quorums:
        raise InvalidValue(
            f"Two sets of witnesses with none in common could each make the quorum of {path}, and"
            " so cosign two different logs. Demand more than half of the group's members."
        )
    return policy


def policy_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InvalidValue(f"{path} is no policy: it is over {MAX_BYTES:,} bytes.")
    # The format takes bytes that are not UTF-8, and compares names that hold them exactly.
    return path.read_text("utf-8-sig", errors="backslashreplace")
