"""Whether a player's history could have taken this event next, judged from the log alone.

A player who checks their own history does not have the house's history. `house` is then None, and
the house is assumed to have allowed whatever was done.
"""

from typing import assert_never

from msgspec import convert
from msgspec.structs import asdict

from service.domain.audit.faults import FaultKind, NotInHouse, Objection, illegal
from service.domain.audit.rules import seamless
from service.domain.audit.rules.hands import check_settlement
from service.domain.brands import MAIN, Brand, BrandCurrency
from service.domain.events import player as events
from service.domain.events.house import HouseEvent
from service.domain.events.records import Record
from service.domain.game.tables import Table
from service.domain.game.tower import FIRST_ROW, LAST_ROW, Outcome, Rules, Terms
from service.domain.house.state import House, Retirement
from service.domain.house.timeline import Timeline
from service.domain.money import Money
from service.domain.player.commands import EnsureAccount
from service.domain.player.guards import account, bets, controls, seats, transfers
from service.domain.player.opening import opening
from service.domain.player.state import Hand, Player

_AtATable = events.Wager | events.BetFailed | events.BoughtIn | events.FreeRoundsGranted
_LONGEST_CLIENT_SEED = 64
_ALWAYS_DUE = {
    events.AccountOpened: "SeedCommitted",
    events.BetPlaced: "RowDealt",
    events.CashedOut: "HandSettled",
    events.HandVoided: "HandSettled",
    events.HandSettled: "SeedCommitted",
}


def check_event(
    player: Player, due: str | None, record: Record, house: Timeline | None, money: Money
) -> None:
    """Raise an Objection, or the Refusal that the command should have met.

    `due` is the type of event that must come next, if the last one left a command unfinished.
    """
    event, at = record.data, record.at
    if player.currency:
        money = Money(player.currency, player.decimals)
    if due is not None and type(event).__name__ != due:
        raise illegal(f"{record.type} stands where {due} belongs.")
    if at < player.head.at:
        raise backwards(player.head.at, record)
    if player.closed and player.is_closed_to(event.after_closing):
        raise illegal(f"{record.type} comes after the account was closed.")
    match event:  # cases are tried in turn, so the commonest come first
        case events.RowDealt():
            if not len(_open_hand(player, event.hand).rows) + FIRST_ROW == event.row <= LAST_ROW:
                raise illegal(f"Row {event.row} is dealt out of turn.")
        case events.SeedCommitted():
            _check_commitment(player, event, house)
        case events.BetPlaced():
            if event.debit is None:
                seats.check_seat(player)
            else:
                seamless.check_as_requested(player, event)
            if not seamless.is_unchanged_since_request(player, event, at):
                _check_wager(player, event, _house_then(player, event, house, money), at)
        case events.HandSettled():
            _check_end(player, event, due, house, money)
        case events.CashedOut():
            _check_row(player, event, "cashed out")
        case events.BetRequested():
            seamless.check_request(player, event, at)
            _check_wager(player, event, _house_then(player, event, house, money), at)
        case events.WalletConfirmed() | events.SettledByOtherMeans():
            seamless.check_delivery(event, account.check_seamless(player).owed)
        case events.HandVoided():
            _check_row(player, event, "voided")
        case events.BetFailed():
            seamless.check_failure(player, event, record)
            if house:
                seamless.check_cause(player, event, _house_then(player, event, house, money), at)
        case events.WalletConfirmedLate():
            seamless.check_delivery(event, account.check_seamless(player).settled_otherwise)
        case events.WalletAlreadyClosed():
            seamless.check_delivery(event, account.check_seamless(player).awaiting(event.id))
        case events.WalletBalanceReported():
            account.check_seamless(player)

        case events.AccountOpened():
            if player.exists:
                raise illegal("The account is opened a second time.")
            if house:
                _check_opening(player, event, house)
        case events.Transfer():
            transfers.check(player, event, at, money)
        case events.BoughtIn(table, amount):
            seats.check_buy_in(player, _house_then(player, event, house, money), table, amount, at)
        case events.LeftTable(table, amount):
            if (table, amount) != (seats.check_seat(player), player.stack):
                held, taken = money.words(player.stack), money.words(amount)
                raise illegal(f"The stack is {held} at {player.table}, not {taken} at {table}.")
        case events.FreeRoundsGranted():
            then = _house_then(player, event, house, money)
            bets.check_grant(player, then, event, at)
            if house and event.epoch != then.epoch:
                raise illegal(f"The grant names epoch {event.epoch}, and is made in {then.epoch}.")
        case events.FreeRoundsCancelled(reference, left):
            if (grant := player.grants.find(reference)) is None or grant.unplayed != left:
                raise illegal(f"The grant {reference!r} does not have {left} rounds to cancel.")
        case events.Control():
            controls.check(player, event, at, money)
        case _ if isinstance(event, HouseEvent):
            raise illegal(f"{record.type} does not belong in a player's history.")
        case _:
            assert_never(event)


def due_after(record: Record) -> str | None:
    """The type of event that must follow `record`. Most events end their command."""
    event = record.data
    if type(event) is events.RowDealt:
        return "HandSettled" if event.row >= LAST_ROW or event.fell else None
    if type(event) is events.ChargedBack:
        return "LeftTable" if event.unseats else None
    return _ALWAYS_DUE.get(type(event))


def backwards(since: str, record: Record) -> Objection:
    return illegal(f"Time runs backwards, from {since} to {record.at}.")


def _check_opening(player: Player, opened: events.AccountOpened, house: Timeline) -> None:
    """Check an account against its brand. Without a `house_seq`, `timing` checks its id."""
    if seq := opened.house_seq:
        asked = EnsureAccount(opened.seamless, opened.brand, opened.currency)
        lawful = opening(player.id, asked, _in_order(player, seq, house.at(seq)))
    else:
        zone = house.latest.brands[MAIN].time_zone
        lawful = events.AccountOpened(opened.seamless, time_zone=zone)
    if opened != lawful:
        raise illegal("The account's currency, decimals or time zone are not its brand's.")


def _check_commitment(player: Player, event: events.SeedCommitted, house: Timeline | None) -> None:
    hand = player.hand
    if event.hand != (hand.bet.hand if hand else 0) + 1:
        raise _wrong_nonce(player, event.hand)
    if hand and not hand.settled:
        raise Objection(FaultKind.WRONG_SEED, "A commitment that still held was replaced.")
    if player.wallet and player.wallet.request:
        raise Objection(FaultKind.WRONG_SEED, "The seed of a requested bet was replaced.")
    if hand and hand.commitment == event.commitment:
        raise Objection(FaultKind.WRONG_SEED, "The seed just revealed is committed to again.")
    if house:
        latest = house.latest
        if player.seed and player.seed.key not in latest.retired:
            raise NotInHouse(FaultKind.WRONG_SEED, "A commitment that still held was replaced.")
        if event.key not in latest.seed_keys:
            raise NotInHouse(FaultKind.WRONG_SEED, f"The house has no seed key {event.key!r}.")


def _check_wager(player: Player, bet: events.Wager, house: House, at: str) -> None:
    if bet.hand != player.hands_played + 1:
        raise _wrong_nonce(player, bet.hand)
    if player.seed is None or player.seed.hand != bet.hand or player.seed.key in house.retired:
        raise Objection(FaultKind.WRONG_SEED, "No valid commitment came before the bet.")
    table = bets.check_bet(player, house, bet, at)
    if bet.table != table.id or bet.terms != table.terms:
        raise illegal(f"The bet is not on the terms of {table.id}, where the player sits.")
    if not 0 < len(bet.client_seed) <= _LONGEST_CLIENT_SEED:
        raise illegal(f"A client seed has 1 to {_LONGEST_CLIENT_SEED} characters.")


def _check_row(player: Player, event: events.CashedOut | events.HandVoided, done: str) -> None:
    if event.row != len(_open_hand(player, event.hand).rows) + 1:
        raise illegal(f"The hand does not stand at row {event.row}, which is {done}.")


def _check_end(
    player: Player, event: events.HandSettled, due: str | None, house: Timeline | None, money: Money
) -> None:
    hand, may_lack_seed = _open_hand(player, event.hand), False
    seamless.check_credit(hand, event)
    if hand.voided_by_ops:
        if event.outcome is not Outcome.VOID or event.retired_at is not None:
            raise illegal("A hand that ops ended is settled as a void, which names no retirement.")
        may_lack_seed = True  # the log cannot show that the key was missing, so this is a concern
    elif event.outcome is Outcome.VOID:
        if due:
            raise illegal("The hand is void, though it had ended or was cashed out.")
        retirement = _retirement(player, event, house)
        if retirement is None or retirement.seq != event.retired_at:
            detail = "The hand is void, but its seed key was not retired while it was open."
            raise NotInHouse(FaultKind.ILLEGAL_EVENT, detail)
        may_lack_seed = retirement.lost
    elif due is None:
        raise illegal("The hand is settled, though it neither ended nor was cashed out.")
    elif event.retired_at is not None:
        raise illegal("Only a void names a retirement.")
    if event.server_seed is None and not may_lack_seed:
        raise Objection(FaultKind.WRONG_SEED, "The hand is settled without revealing its seed.")
    check_settlement(hand, event, money)


def _retirement(
    player: Player, void: events.HandSettled, house: Timeline | None
) -> Retirement | None:
    if house is None:
        return Retirement(void.retired_at or 0, lost=True)
    return house.latest.retired.get(player.seed.key) if player.seed else None


def _open_hand(player: Player, number: int) -> Hand:
    hand = player.hand
    if hand is None or hand.settled or hand.bet.hand != number:
        raise illegal(f"Hand {number} is not open.")
    return hand


def _house_then(player: Player, event: _AtATable, house: Timeline | None, money: Money) -> House:
    """The house as it stood at the event's `house_seq`."""
    then = house.at(event.house_seq) if house else _lenient_house(player, event, money)
    return _in_order(player, event.house_seq, then)


def _in_order(player: Player, house_seq: int, then: House | None) -> House:
    if then is None or house_seq < player.house_seq:
        raise illegal(f"house_seq {house_seq} runs backwards, or past the house's history.")
    return then


def _lenient_house(player: Player, event: _AtATable, money: Money) -> House:
    """A stand-in for an unknown house, whose one table allows whatever the event did."""
    terms = event.terms if isinstance(event, events.Wager) else Terms(Rules.CLASSIC, 0)
    most = transfers.MAX_BALANCE
    limits = {"min_stake": 1, "max_stake": most, "min_buy_in": 1, "max_buy_in": most}
    table = convert({"id": event.table, "name": "", **asdict(terms), **limits}, Table)
    currencies = {money.currency: BrandCurrency(money.decimals)}
    brands = {player.brand: Brand(id=player.brand, name="", currencies=currencies)}
    return House(
        currency=money.currency, decimals=money.decimals, tables={table.id: table}, brands=brands
    )


def _wrong_nonce(player: Player, number: int) -> Objection:
    return Objection(FaultKind.WRONG_NONCE, f"Hand {number} follows hand {player.hands_played}.")
