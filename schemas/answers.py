"""What the API answers. Answers are built directly, for speed; tests hold them to these."""

from marshmallow import Schema, fields

from schemas.answer_fields import (
    InMarket,
    boolean,
    card,
    integer,
    list_of,
    nested,
    one_of,
    string,
    time,
)
from schemas.limits import RULE_SETS
from schemas.requests import LIMIT_KINDS, PERIODS
from schemas.table_file import BestReturnSchema

OUTCOMES = ("cashed_out", "misfortune", "top", "jackpot", "void")
VERIFICATIONS = ("pending", "verified", "failed", "unverifiable")


class Row(Schema):
    row = integer()
    dealt = list_of(card())
    cards = list_of(card())
    gate_at = integer(null=True)
    burned = list_of(integer())
    offer = integer()
    multiplier = integer()
    points = integer()
    payout = integer()


class Fairness(Schema):
    commitment = string()
    client_seed = string()
    nonce = integer()
    server_seed = string(null=True)


class Terms(Schema):
    rules = one_of(*RULE_SETS)
    copies = integer()
    heroes = integer()
    par = integer()


class Hand(Terms, InMarket):
    player = string()
    number = integer()
    table = string()
    stake = integer()
    status = one_of("open", "settled")
    rows = list_of(nested(Row))
    outcome = one_of(*OUTCOMES, null=True)
    payout = integer(null=True)
    gate = card(null=True)
    started_at = time()
    settled_at = time(null=True)
    expires_at = time(null=True)
    ended_by = string(null=True)
    stack_before = integer()
    stack_after = integer(null=True)
    debit = string(null=True)
    free = string(null=True)
    fairness = nested(Fairness)
    verification = one_of(*VERIFICATIONS)
    seqs = list_of(integer())


class PendingLimit(Schema):
    amount = integer(null=True)
    starts_at = time()


class Limit(Schema):
    kind = one_of(*LIMIT_KINDS)
    period = one_of(*PERIODS)
    amount = integer()
    used = integer()
    left = integer()
    resets_at = time()
    pending = nested(PendingLimit, null=True)


class Pending(Schema):
    type = one_of("debit", "credit", "rollback")
    id = string()
    debit = string()
    amount = integer()
    table = string()
    hand = integer()
    session = string(null=True)
    since = time()
    already_closed = boolean()


class Wallet(Schema):
    balance = integer(null=True)
    pending = nested(Pending, null=True)


class FreeRounds(Schema):
    reference = string()
    table = string()
    stake = integer()
    count = integer()
    left = integer()
    won = integer()
    expires_at = time()


class Player(InMarket):
    id = string()
    seq = integer()
    purse = integer()
    to_return = integer()
    table = string(null=True)
    stack = integer()
    hand = nested(Hand, null=True)
    hands_played = integer()
    commitment = string(null=True)
    suspended = boolean()
    excluded_until = time(null=True)
    excluded_permanently = boolean()
    closed = boolean()
    limits = list_of(nested(Limit))
    max_stake = integer(null=True)
    next_bet_at = time(null=True)
    net = integer()
    wallet = nested(Wallet, null=True)
    free_rounds = list_of(nested(FreeRounds))


class Receipt(Schema):
    history = string()
    seq = integer()
    shard = integer()
    position = integer()
    hash = string()
    note = string()


class PlayerWithReceipt(Player):
    receipt = nested(Receipt)


class Result(Schema):
    player = nested(Player)
    hand = nested(Hand, null=True)
    receipt = nested(Receipt)


class Token(Schema):
    token = string()
    expires_at = time()


class Guest(Result, Token):
    pass


class Transfer(Schema):
    seq = integer()
    at = time()
    type = one_of("deposit", "withdrawal", "adjustment")
    amount = integer()
    reference = string()
    provider = string(null=True)
    reason = string(null=True)
    actor = string()


class Event(Schema):
    shard = integer()
    position = integer()
    hash = string()
    raw = string()


class Table(Terms):
    id = string()
    name = string()
    stakes = fields.List(integer(), required=True, allow_none=True)
    min_stake = integer()
    max_stake = integer()
    min_buy_in = integer()
    max_buy_in = integer()
    paused = boolean()
    best_return = nested(BestReturnSchema, null=True)
    unrounded_return = nested(BestReturnSchema, null=True)
    largest_payout = integer()
    volatility = fields.Float(required=True, allow_none=True)
    player_edge = boolean()
    allow_player_edge = boolean()
    show_odds = boolean()


class House(Schema):
    store = string()
    epoch = integer()
    shards = integer()
    demo = boolean()
    currency = string()
    decimals = integer()
    paused = boolean()
    paused_tables = list_of(string())
    log_key = string()
    log_keys = list_of(string())
    rotations = list_of(string())


class HouseResult(Schema):
    house = nested(House)
    table = nested(Table, null=True)
    receipt = nested(Receipt)


class Session(Schema):
    id = string()
    table = string(null=True)
    lobby_url = string(null=True)
    cashier_url = string(null=True)
    language = string(null=True)
    reality_check_minutes = integer(null=True)
    started_at = time()
    expires_at = time()
    seconds = integer()
    net_before = integer()
    net = integer()


class BrandRules(Schema):
    name = string()
    time_zone = string()
    min_hand_seconds = integer(null=True)
    reality_check_minutes = integer(null=True)
    auto_cash_out = boolean()
    protection_url = string(null=True)


class Market(InMarket):
    time_zone = string()


class Caller(Schema):
    role = one_of("player", "operator", "auditor", "ops")
    name = string()
    brand = fields.String()
    markets = fields.List(fields.Nested(Market))
    rules = fields.Nested(BrandRules)
    session = fields.Nested(Session)
    missed_hand = fields.Nested(Hand)


class Replay(Schema):
    commitment = string(null=True)
    gate = card()
    rows = list_of(nested(Row))
    outcome = one_of(*OUTCOMES, null=True)


class Health(Schema):
    status = one_of("ok")


class StatementPreview(Schema):
    """A statement's column names and first rows, each field's column, and any known `layout`."""

    names = list_of(string())
    rows = list_of(list_of(string()))
    columns = fields.Dict(fields.String(), string(), required=True)
    layout = string(null=True)


class UnknownWord(Schema):
    field = string()
    word = string()


class FailedBet(Schema):
    hand = integer()
    debit = string()
    wallet_code = string(null=True)
    wallet_message = fields.String()
    server_seed = string(null=True)


class Problem(Schema):
    title = string()
    status = integer()
    code = string()
    detail = string()
    player = fields.Nested(Player)
    retry_after = fields.Float()
    playing_since = fields.AwareDateTime()
    failed_bet = fields.Nested(FailedBet)
    preview = fields.Nested(StatementPreview)
    unknown_word = fields.Nested(UnknownWord)
