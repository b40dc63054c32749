"""What the reports answer."""

from marshmallow import Schema, fields

from schemas.answer_fields import (
    InMarket,
    boolean,
    date,
    integer,
    list_of,
    nested,
    one_of,
    string,
    time,
)
from schemas.answers import OUTCOMES
from schemas.odds import Alarm
from schemas.table_file import BestReturnSchema

BOOK_STATUSES = ("balanced", "breaks", "behind")


class Period(Schema):
    first = date(key="from")
    last = date(key="to")


class _Books(Period):
    status = one_of(*BOOK_STATUSES)
    as_of = time()
    lag = integer()
    behind = boolean()
    reconciled_at = time(null=True)


class _Hands(Schema):
    hands = integer()
    stakes = integer()
    payouts = integer()
    free_hands = integer()
    free_stakes = integer()
    free_payouts = integer()


class _Transfers(Schema):
    deposits = integer()
    withdrawals = integer()
    adjustments = integer()


class _Play(_Hands):
    ggr = integer()
    actual_return = fields.Float(required=True, allow_none=True)
    voids = integer()
    jackpots = integer()
    largest_win = integer()
    in_play = integer()


class HouseTotals(_Play, _Transfers):
    opening = integer()
    closing = integer()
    purses = integer()
    debts = integer()
    stacks = integer()
    wallet_net = integer()
    owed_to_wallets = integer()


class TableTotals(_Play):
    table = string()


class TableReport(TableTotals):
    name = string()
    best_return = nested(BestReturnSchema, null=True)
    player_edge = boolean()
    paused = boolean()


class SettledHand(InMarket):
    player = string()
    number = integer()
    table = string()
    stake = integer()
    payout = integer()
    outcome = one_of(*OUTCOMES)
    settled_at = time()
    free = string(null=True)


class BreakClosure(Schema):
    at = time()
    by = string()
    reason = string()


class Break(InMarket):
    brand = string(null=True)
    id = string()
    kind = string()
    amount = integer()
    player = string(null=True)
    hand = integer(null=True)
    day = date(null=True)
    detail = string()
    found_at = time()
    status = one_of("open", "closed")
    acknowledged = nested(BreakClosure, null=True)
    closed = nested(BreakClosure, null=True)


class ReaderLag(Schema):
    name = string()
    lag = integer()
    seconds = fields.Float(required=True)


class BrandReport(InMarket):
    """One brand in one currency. `exposure` is the most that its open hands could still pay."""

    totals = nested(HouseTotals)
    exposure = integer()
    time_zone = string()
    paused = boolean()
    paused_tables = list_of(string())


class Report(_Books):
    """Across several currencies only `by_brand` has amounts: the others are null or empty."""

    currency = string(null=True)
    decimals = integer(null=True)
    by_brand = list_of(nested(BrandReport))
    exposure = integer(null=True)
    open_breaks = integer()
    breaks = list_of(nested(Break))
    totals = nested(HouseTotals, null=True)
    tables = list_of(nested(TableReport))
    largest_wins = list_of(nested(SettledHand))
    readers = list_of(nested(ReaderLag))
    findings = integer()
    luck_alarms = list_of(nested(Alarm))


class SeriesStep(HouseTotals, InMarket):
    start = time()
    tables = list_of(nested(TableTotals))


class Series(_Books):
    interval = one_of("hour", "day", "month")
    items = list_of(nested(SeriesStep))


class ClosedDay(InMarket):
    day = date()
    closed_at = time()
    seq = integer()
    totals = fields.Dict(fields.String(), integer(), required=True)


class StaffAction(InMarket):
    brand = string(null=True)
    at = time()
    actor = string()
    type = string()
    history = string()
    seq = integer()
    player = string(null=True)
    reason = string(null=True)
    data = fields.Dict(required=True)


class PlayerTotals(_Hands, _Transfers):
    wallet_net = integer()


class PlayerStatementLine(Schema):
    seq = integer()
    at = time()
    type = string()
    amount = integer()
    purse = integer()
    stack = integer()
    in_play = integer()
    table = string(null=True)
    hand = integer(null=True)
    reference = string(null=True)


class PlayerStatement(Period, InMarket):
    player = string()
    opening = integer()
    closing = integer()
    totals = nested(PlayerTotals)
    items = list_of(nested(PlayerStatementLine))
    next = string(null=True)
