"""What a wallet's statement should hold for our rounds.

A call that the wallet may or may not hold is expected only if the statement has it. So neither is
a mismatch, and its player, type and amount are still compared.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from uuid import UUID
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from service.clock import Instant
from service.domain.ledger.rounds import Round, RoundStatus
from service.domain.player.state import TransactionKind
from service.statements.matching.entries import LoggedTransfer, StatementLine, Way
from service.statements.matching.pairing import loose

_CLOSED_ANOTHER_WAY = (RoundStatus.ALREADY_CLOSED, RoundStatus.SETTLED_BY_OTHER_MEANS)
_OUR_ID = re.compile("[0-9a-f-]{36}").fullmatch
_Held = dict[str, StatementLine]  # the completed lines, by id


def with_our_ids(lines: Sequence[StatementLine]) -> list[StatementLine]:
    return [x if _OUR_ID(x.reference) else replace(x, reference=our_id(x.reference)) for x in lines]


def our_id(written: str) -> str:
    """A UUID as we write it. A wallet may print it in capitals, in braces or without hyphens."""
    with suppress(ValueError):
        return str(UUID(written.lstrip("'")))
    return written


def expected_calls(
    rounds: Sequence[Round],
    booked: Sequence[LoggedTransfer],
    lines: Sequence[StatementLine],
    zone: str,
) -> list[LoggedTransfer]:
    """The calls that the wallet's file should list, with those that ops has `booked` as lost."""
    held = {line.reference: line for line in lines if line.status == "completed"}
    calls = [call for each in rounds for call in _calls_of(each, held, zone)]
    known = {call.reference for call in (*calls, *booked)}
    strays = [line for line in held.values() if line.reference not in known]
    return [*calls, *booked, *_other_closings(rounds, strays, held, zone)]


def _calls_of(round_: Round, held: _Held, zone: str) -> Iterator[LoggedTransfer]:
    debited, closing = round_.id in held, held.get(round_.closing_id or "")
    closed = round_.status is RoundStatus.CLOSED
    amount = round_.closing_amount or 0
    if round_.closing is TransactionKind.ROLLBACK:
        # The debit may never have arrived. The wallet then notes the rollback, and pays nothing.
        needs_debit, needs_closing = bool(closing and closing.amount), closed and debited
        amount = amount if debited or needs_debit else 0
    else:
        needs_debit = round_.status not in (RoundStatus.REQUESTED, RoundStatus.REFUSED)
        needs_closing = closed
    if debited or (needs_debit and round_.cost):
        yield _call(round_, "debit", round_.id, round_.cost, round_.requested_at, zone)
    if round_.closing and round_.closing_id and (closing or (needs_closing and amount)):
        at = round_.closed_at or round_.requested_at
        yield _call(round_, round_.closing.value, round_.closing_id, amount, at, zone)


def _other_closings(
    rounds: Sequence[Round], strays: Sequence[StatementLine], held: _Held, zone: str
) -> Iterator[LoggedTransfer]:
    """For each round closed under another id, the player's stray closing nearest its debit.

    If that paid less than we owed, ops may have paid the rest with a second one.
    """
    closings = defaultdict(list)
    for line in strays:
        if line.type in ("credit", "rollback"):
            closings[line.player and loose(line.player)].append(line)
    unclosed = (r for r in rounds if r.status in _CLOSED_ANOTHER_WAY and r.closing_id not in held)
    for each in sorted(unclosed, key=lambda each: each.requested_at):
        if own := closings[loose(each.player)] or closings[None]:
            row = held[each.id].row if each.id in held else 0
            nearest = min(own, key=lambda line: abs(line.row - row))
            short = (each.closing_amount or 0) - nearest.amount
            rest = [line for line in own if line is not nearest and line.amount == short]
            for line in (nearest, *rest[:1]):
                own.remove(line)
                yield _call(each, line.type, line.reference, line.amount, each.requested_at, zone)


def _call(
    round_: Round, kind: Way, id_: str, amount: int, at: Instant, zone: str
) -> LoggedTransfer:
    moment = datetime.fromisoformat(at).astimezone(ZoneInfo(zone))
    refused = round_.status is RoundStatus.REFUSED
    return LoggedTransfer(moment, id_, round_.player, kind, amount, None, refused)
