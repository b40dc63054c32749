"""Whether the server could have written this event next, judged from the log alone."""

from service.audit.faults import FaultKind, Objection
from service.audit.hands import check_settlement
from service.clock import later
from service.game.tower import FIRST_ROW, LAST_ROW, Outcome, ending
from service.house.state import House
from service.house.timeline import Timeline
from service.log.records import Record
from service.player import events, guards
from service.player.decide import COOLING_OFF
from service.player.limits import loosens
from service.player.state import Hand, Player


def check_event(player: Player, due: str | None, record: Record, house: Timeline) -> None:
    """Raise an Objection, or the Refusal that the command should have met.

    `due` is the type of event that must come next, if the last one left a command unfinished.
    """
    if due is not None and record.type != due:
        raise _illegal(f"{record.type} stands where {due} belongs.")
    if record.at < player.head.at:
        raise _illegal(f"Time runs backwards, from {player.head.at} to {record.at}.")
    match event := record.data:
        case events.RowDealt():
            _check_row(_open_hand(player, event.hand), event)
        case events.SeedCommitted():
            _check_commitment(player, event, house.latest)
        case events.BetPlaced():
            _check_bet(player, event, _house_then(player, event.house_seq, house), record.at)
        case events.HandSettled():
            _check_end(player, event, due, house.latest)
        case events.CashedOut():
            if event.row != len(_open_hand(player, event.hand).rows) + 1:
                raise _illegal(f"The hand does not stand at row {event.row}, which is cashed out.")
        case _:
            _check_account(player, record, house)


def due_after(record: Record, player: Player) -> str | None:
    """The type of event that must follow `record`, which `player` includes."""
    if isinstance(record.data, events.RowDealt):
        return "HandSettled" if player.hand and ending(player.hand.rows) else None
    return _FOLLOWS.get(type(record.data))


_FOLLOWS: dict[type, str] = {
    events.AccountOpened: "SeedCommitted",
    events.BetPlaced: "RowDealt",
    events.CashedOut: "HandSettled",
    events.HandSettled: "SeedCommitted",
}


def _check_account(player: Player, record: Record, house: Timeline) -> None:
    match event := record.data:
        case events.AccountOpened() if player.exists:
            raise _illegal("The account is opened a second time.")
        case events.Deposited(amount):
            guards.check_deposit(player, amount, record.at)
        case events.Withdrawn(amount):
            guards.check_withdrawal(player, amount)
        case events.Adjusted(amount):
            guards.check_adjustment(player, amount)
        case events.BoughtIn(table, amount, house_seq):
            then = _house_then(player, house_seq, house)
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


def _check_row(hand: Hand, event: events.RowDealt) -> None:
    if event.row != len(hand.rows) + FIRST_ROW or event.row > LAST_ROW:
        raise _illegal(f"Row {event.row} is dealt out of turn.")


def _check_commitment(player: Player, event: events.SeedCommitted, house: House) -> None:
    if event.hand != player.hands_played + 1:
        raise _wrong_nonce(player, event.hand)
    if player.open_hand or (player.seed and player.seed.key not in house.retired):
        raise Objection(FaultKind.WRONG_SEED, "A commitment that still held was replaced.")
    if player.hand and player.hand.commitment == event.commitment:
        raise Objection(FaultKind.WRONG_SEED, "The seed just revealed is committed to again.")
    if event.key not in house.seed_keys:
        raise Objection(FaultKind.WRONG_SEED, f"The house has no seed key {event.key!r}.")


def _check_bet(player: Player, bet: events.BetPlaced, house: House, at: str) -> None:
    if bet.hand != player.hands_played + 1:
        raise _wrong_nonce(player, bet.hand)
    if player.seed is None or player.seed.hand != bet.hand or player.seed.key in house.retired:
        raise Objection(FaultKind.WRONG_SEED, "No valid commitment came before the bet.")
    table = guards.check_bet(player, house, bet.stake, at)
    if (bet.table, bet.terms) != (table.id, table.terms):
        raise _illegal(f"The bet is not on the terms of {table.id}, where the player sits.")


def _check_end(player: Player, event: events.HandSettled, due: str | None, house: House) -> None:
    hand = _open_hand(player, event.hand)
    if event.outcome is Outcome.VOID:
        retirement = house.retired.get(player.seed.key) if player.seed else None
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


def _open_hand(player: Player, number: int) -> Hand:
    hand = player.open_hand
    if hand is None or hand.number != number:
        raise _illegal(f"Hand {number} is not open.")
    return hand


def _house_then(player: Player, house_seq: int, house: Timeline) -> House:
    then = house.at(house_seq)
    if then is None or house_seq < player.house_seq:
        raise _illegal(f"house_seq {house_seq} runs backwards, or past the house's history.")
    return then


def _wrong_nonce(player: Player, number: int) -> Objection:
    return Objection(FaultKind.WRONG_NONCE, f"Hand {number} follows hand {player.hands_played}.")


def _illegal(detail: str) -> Objection:
    return Objection(FaultKind.ILLEGAL_EVENT, detail)
