"""Conduct that is lawful event by event, and that an auditor should still ask about."""

from collections.abc import Iterable
from enum import StrEnum
from itertools import groupby, islice

from msgspec import Struct

MOST_CONCERNS_OF_A_KIND = 100


class ConcernKind(StrEnum):
    NEW_EPOCH = "new_epoch"
    WITNESSED_LATE = "witnessed_late"
    BAD_LUCK = "bad_luck"
    GOOD_LUCK = "good_luck"
    CASH_OUTS_ON_WINNERS = "cash_outs_on_winners"
    VOIDS_ON_WINNERS = "voids_on_winners"
    FAILURES_ON_WINNERS = "failures_on_winners"
    FALSE_RETURN = "false_return"
    VOIDED_BY_OPS = "voided_by_ops"
    SEED_WITHHELD = "seed_withheld"
    EARLY_CASH_OUT = "early_cash_out"
    SETTLED_OTHERWISE = "settled_otherwise"
    HAND_LEFT_OPEN = "hand_left_open"
    FUTURE_EVENT = "future_event"
    CLIENT_SEED_REUSED = "client_seed_reused"


class Concern(Struct, frozen=True):
    """Something to ask the house about.

    Only a statistical concern has a `probability`: fair play gives evidence this strong at most
    that often, however long it goes on and however often it is tested.
    """

    kind: ConcernKind
    detail: str
    count: int  # how many hands, bets or events it is about
    probability: float | None = None
    player: str | None = None
    table: str | None = None
    hand: int | None = None
    at: str | None = None  # when the latest of them happened


def listed(concerns: Iterable[Concern]) -> list[Concern]:
    """The concerns by kind, strongest first, with a limit so that no kind crowds out another."""
    kinds = groupby(sorted(concerns, key=_rank), key=lambda concern: concern.kind)
    return [each for _, of_kind in kinds for each in islice(of_kind, MOST_CONCERNS_OF_A_KIND)]


def _rank(concern: Concern) -> tuple[int, float, int, str, str]:
    kind = list(ConcernKind).index(concern.kind)
    return kind, concern.probability or 0, -concern.count, concern.player or "", concern.detail
