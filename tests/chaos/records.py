"""What the clients write down, and what a run can find wrong."""

from enum import StrEnum
from typing import Any

from msgspec import Struct


class Fate(StrEnum):
    ANSWERED = "answered"
    REFUSED = "refused"
    FAILED = "failed"  # a seamless bet that was logged, and not placed
    UNKNOWN = "unknown"  # the client gave up after a 503, or no answer


class Request(Struct, frozen=True, gc=False):
    """`event` is the type of the first event that it should write; a read has none."""

    player: str
    key: str
    event: str | None
    path: str
    body: dict[str, Any]


class ClientRecord(Struct, frozen=True, gc=False):
    """`receipt` is a seq and its hash; `shown` the seq, purse and stack that the answer gave."""

    request: Request
    fate: Fate
    receipt: tuple[int, str] | None = None
    shown: tuple[int, int, int] | None = None


class Violation(Struct, frozen=True):
    kind: str
    detail: str
