"""Whether the server could have written this event next, judged from the log alone.

A player who checks their own history has not the house's. `house` is then None, and the house is
supposed to have allowed whatever was done.
"""

from operator import attrgetter

from msgspec import convert
from msgspec.structs import asdict

from service.clock import later
from service.domain.audit.faults import FaultKind, Objection
from service.domain.audit.hands import check_settlement
from service.domain.audit.seamless import check_cause, check_wallet_event
from service.domain.events import player as events
from service.domain.events.house import HouseEvent
from service.domain.events.records import Entry, Record
from service.domain.game.tables import Table
from service.domain.game.tower import FIRST_ROW, LAST_ROW, Outcome, Rules, Terms
from service.domain.house import guards as house_guards
from service.domain.house.state import House, Retirement
from service.domain.house.timeline import Timeline
from service.domain.player import guards
from service.domain.player.decide import COOLING_OFF
from service.domain.player.limits import loosens
from service.domain.player.state import Hand, Player

_JudgedByHouse = events.Wager | events.BetFailed | events.BoughtIn
_terms = attrgetter(*Terms.__struct_fields__)


def check_event(player: Player, due: str | None, record: Record, house: Timeline | None) -> None:
    """Raise an Objection, or the Refusal that the command should have met.

    `due` is the type of event that must come next, if the last one left a command unfinished.
    """
    event = record.data
    if due is not None and type(event).__name__.removeprefix("Seamless") != due:
        raise _illegal(f"{record.type} stands where {due} belongs.")
    if record.at < player.head.at:
        raise _backwards(player.head.at, record)
    # Not `match`: every event comes here, and class patterns are several times slower.
    if type(event) is events.RowDealt:
        if not len(_open_hand(player, event.hand).rows) + FIRST_ROW == event.row <= LAST_ROW:
            raise _illegal(f"Row {event.row} is dealt out of turn.")
    elif type(event) is events.SeedCommitted:
        _check_commitment(player, event, house)
    elif type(event) is events.BetPlaced:
        _check_bet(player, event, _house_then(player, event, house), record.at)
    elif type(event) is events.HandSettled:
        if player.wallet is not None:
            raise _illegal("A seamless hand is paid into a stack.")
        _check_end(player, event, due, house)
    elif type(event) is events.CashedOut:
        if event.row != len(_open_hand(player, event.hand).rows) + 1:
            raise _illegal(f"The hand does not stand at row {event.row}, which is cashed out.")
    elif isinstance(event, events.WalletEvent):
        _check_seamless(player, event, due, record.at, house)
    else:
        _check_account(player, record, house)


def check_house_event(entry: Entry, house: Timeline | None) -> None:
    """`house` is the history that players' events are judged by. This event must be in it."""
    if house is None:
        return
    record = entry.record
    if [each.hash for each in house.entries[record.seq - 1 : record.seq]] != [entry.hash]:
        raise Objection(FaultKind.BROKEN_CHAIN, f"This is not event {record.seq} of the house.")
    before = house.states[record.seq - 1]
    if record.at < before.head.at:
        raise _backwards(before.head.at, record)
    if not isinstance(record.data, HouseEvent):
        raise _illegal(f"{record.type} does not belong in the house's history.")
    house_guards.check(before, record.data)


def due_after(record: Record) -> str | None:
    """The type of event that must follow `record`."""
    event = record.data
    if type(event) is events.RowDealt:
        return "HandSettled" if event.row >= LAST_ROW or (event.burned and event.fell) else None
    return _FOLLOWS.get(type(event))


_FOLLOWS: dict[type, str] = {
    events.AccountOpened: "SeedCommitted",
    events.BetPlaced: "RowDealt",
    events.CashedOut: "HandSettled",
    events.HandSettled: "SeedCommitted",
    events.SeamlessAccountOpened: "SeedCommitted",
    events.SeamlessBetPlaced: "RowDealt",
    events.SeamlessHandSettled: "SeedCommitted",
}


def _check_seamless(
    player: Player, event: events.WalletEvent, due: str | None, at: str, house: Timeline | None
) -> None:
    check_wallet_event(player, event, at)
    if isinstance(event, events.Wager):
        _check_bet(player, event, _house_then(player, event, house), at)
    elif isinstance(event, events.HandSettled):
        _check_end(player, event, due, house)
    elif isinstance(event, events.BetFailed) and house:
        check_cause(player, event, _house_then(player, event, house), at)
    elif isinstance(event, events.AccountOpened) and player.exists:
        raise _illegal("The account is opened a second time.")


def _check_account(player: Player, record: Record, house: Timeline | None) -> None:
    match event := record.data:
        case events.AccountOpened() if player.exists:
            raise _illegal("The account is opened a second time.")
        case events.Deposited(amount):
            guards.check_deposit(player, amount, record.at)
        case events.Withdrawn(amount):
            guards.check_withdrawal(player, amount)
        case events.Adjusted(amount):
            guards.check_adjustment(player, amount)
        case events.BoughtIn(table, amount):
            then = _house_then(player, event, house)
            guards.check_buy_in(player, then, table, amount, record.at)
        case events.LeftTable(table, amount):
            if (table, amount) != (guards.check_seat(player), player.stack):
                raise _illegal(f"The stack is {player.stack} at {player.table}, not {amount}.")
        case events.LimitSet(kind, period, amount):
            waits = loosens(player.limits, kind, period, amount, record.at)
            if event.starts_at != (later(record.at, COOLING_OFF) if waits else record.at):
                raise _illegal("A looser limit waits 24 hours, and a tighter one starts at once.")
        case events.SelfExcluded(until):
            guards.check_exclusion(player, until)


def _check_commitment(player: Player, event: events.SeedCommitted, house: Timeline | None) -> None:
    if event.hand != player.hands_played + 1:
        raise _wrong_nonce(player, event.hand)
    if player.open_hand or (player.seed and house and player.seed.key not in house.latest.retired):
        raise Objection(FaultKind.WRONG_SEED, "A commitment that still held was replaced.")
    if player.wallet and player.wallet.request:
        raise Objection(FaultKind.WRONG_SEED, "The seed of a requested bet was replaced.")
    if player.hand and player.hand.commitment == event.commitment:
        raise Objection(FaultKind.WRONG_SEED, "The seed just revealed is committed to again.")
    if house and event.key not in house.latest.seed_keys:
        raise Objection(FaultKind.WRONG_SEED, f"The house has no seed key {event.key!r}.")


def _check_bet(player: Player, bet: events.Wager, house: House, at: str) -> None:
    if bet.hand != player.hands_played + 1:
        raise _wrong_nonce(player, bet.hand)
    if player.seed is None or player.seed.hand != bet.hand or player.seed.key in house.retired:
        raise Objection(FaultKind.WRONG_SEED, "No valid commitment came before the bet.")
    if type(bet) is events.BetPlaced:
        table = guards.check_bet(player, house, bet.stake, at)
    else:
        table = guards.check_seamless_bet(player, house, bet.table, bet.stake, at)
    if bet.table != table.id or _terms(bet) != _terms(table):
        raise _illegal(f"The bet is not on the terms of {table.id}, where the player sits.")


def _check_end(
    player: Player, event: events.HandSettled, due: str | None, house: Timeline | None
) -> None:
    hand = _open_hand(player, event.hand)
    if event.outcome is Outcome.VOID:
        retirement = _retirement(player, event, house)
        if due or retirement is None or retirement.seq != event.retired_at:
            raise _illegal("The hand is void, but its seed key was not retired while it was open.")
        may_lack_seed = retirement.lost
    elif due is None:
        raise _illegal("The hand is settled, though it neither ended nor was cashed out.")
    else:
        may_lack_seed = False
    if event.server_seed is None and not may_lack_seed:
        raise Objection(FaultKind.WRONG_SEED, "The hand is settled without revealing its seed.")
    check_settlement(hand, event)


def _retirement(
    player: Player, void: events.HandSettled, house: Timeline | None
) -> Retirement | None:
    if house is None:
        return Retirement(void.retired_at or 0, lost=True)
    return house.latest.retired.get(player.seed.key) if player.seed else None


def _open_hand(player: Player, number: int) -> Hand:
    hand = player.hand
    if hand is None or hand.settled or hand.bet.hand != number:
        raise _illegal(f"Hand {number} is not open.")
    return hand


def _house_then(player: Player, event: _JudgedByHouse, house: Timeline | None) -> House:
    then = house.at(event.house_seq) if house else _lenient_house(event)
    if then is None or event.house_seq < player.house_seq:
        raise _illegal(f"house_seq {event.house_seq} runs backwards, or past the house's history.")
    return then


def _lenient_house(event: _JudgedByHouse) -> House:
    terms = event.terms if isinstance(event, events.Wager) else Terms(Rules.CLASSIC, 0)
    most = guards.MAX_GOLD
    limits = {"min_stake": 1, "max_stake": most, "min_buy_in": 1, "max_buy_in": most}
    table = convert({"id": event.table, "name": "", **asdict(terms), **limits}, Table)
    return House(tables={table.id: table})


def _backwards(since: str, record: Record) -> Objection:
    return _illegal(f"Time runs backwards, from {since} to {record.at}.")


def _wrong_nonce(player: Player, number: int) -> Objection:
    return Objection(FaultKind.WRONG_NONCE, f"Hand {number} follows hand {player.hands_played}.")


def _illegal(detail: str) -> Objection:
    return Objection(FaultKind.ILLEGAL_EVENT, detail)
