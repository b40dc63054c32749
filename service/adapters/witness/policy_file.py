"""Read a C2SP tlog-policy file, also as Windows saves it."""

from pathlib import Path

from service.log.policy import Policy, parse_policy
from service.refusals import InvalidValue

MAX_BYTES = 1 << 20


def read_policy(path: Path) -> Policy:
    if path.stat().st_size > MAX_BYTES:
        raise InvalidValue(f"{path} is no policy: it is over {MAX_BYTES:,} bytes.")
    # The format takes bytes that are not UTF-8, and compares names that hold them exactly.
    return parse_policy(path.read_text("utf-8-sig", errors="backslashreplace"))
