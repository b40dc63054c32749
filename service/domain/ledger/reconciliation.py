"""Comparing sources that were worked out apart from each other.

One cause gives one break. Where two sources differ a third decides which is wrong, and what
merely follows from that cause is not reported again.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import asdict, replace

from service.clock import is_real
from service.domain.audit.faults import Fault, FaultKind
from service.domain.events.house import DayClosed
from service.domain.ledger.breaks import Break, BreakKind
from service.domain.ledger.days import END, Days, DayTotals, with_added
from service.domain.ledger.period import DAY
from service.domain.ledger.postings import Book
from service.domain.ledger.totals import MOVES, WALLET_MOVES, ByTable, Totals, total
from service.domain.markets import Market
from service.domain.money import Money
from service.domain.player.state import Player

_HOLDINGS = ("purse", "stack", "stake in play")
_COUNTS = ("hands", "voids", "jackpots", "free_hands")  # the totals that are no amounts


def verifier_breaks(faults: Iterable[Fault], founded: str) -> Iterator[Break]:
    """One break for each hand, or other event, in which the verifier has found faults.

    A break bears its event's time, which no rebuild changes, or else the time `founded`.
    """
    grouped: dict[object, list[Fault]] = defaultdict(list)
    for fault in faults:
        place = (fault.player, fault.hand) if fault.hand else (fault.shard, fault.position)
        grouped[fault if fault.kind is FaultKind.IMPROBABLE else place].append(fault)
    for same, found in grouped.items():
        fault = next((each for each in found if each.amount), found[0])
        kind = BreakKind.PAYOUT_DIFFERS if fault.amount else BreakKind.VERIFICATION_FAILED
        at = fault.at if fault.at and is_real(fault.at) else None
        each = Break(
            kind, fault.amount or 0, fault.detail, fault.player, fault.hand, at and at[:DAY]
        )
        yield each.found(at or founded, same)


def holdings(player: Player) -> tuple[int, int, int]:
    return player.purse, player.stack, player.in_play


def balance_break(player: Player, logged: Book, money: Money) -> Break | None:
    """Compare the balances that the API serves with the log at the same seq."""
    live, due = holdings(player), logged.totals.holdings
    if live == due:
        return None
    differences = ", and ".join(
        f"a {name} of {money.words(served)} where the log gives {money.words(owed)}"
        for name, served, owed in zip(_HOLDINGS, live, due, strict=True)
        if served != owed
    )
    detail = f"At event {logged.seq} the API serves {differences}."
    hand = player.hands_played if live[2] != due[2] else None
    return Break(BreakKind.BALANCE_DIFFERS, sum(live) - sum(due), detail, player.id, hand or None)


def ledger_break(player_id: str, posted: Book, logged: Book, money: Money) -> Break | None:
    """Compare a player's part of the ledger with the log at the same seq."""
    if posted.totals == logged.totals:
        return None
    amount, words = _difference(posted.totals, logged.totals, money)
    detail = f"At event {logged.seq} the ledger has {words} by the log."
    return Break(BreakKind.LEDGER_DIFFERS, amount, detail, player_id)


def count_break(shard: int, posted: int, counted: int) -> Break | None:
    """Compare the events that a shard's books have `posted` with those its cursor has passed."""
    if posted == counted:
        return None
    detail = f"The ledger of shard {shard} holds {posted} events, and should hold {counted}."
    return Break(BreakKind.TOTAL_DIFFERS, 0, detail)


def totals_break(
    shard: int, days: Mapping[str, ByTable], players: Totals, market: Market
) -> Break | None:
    """Compare a shard's totals with the sum of its players' books."""
    found = total(totals for tables in days.values() for totals in tables.values())
    if found == players:
        return None
    amount, words = _difference(found, players, market.money)
    detail = f"The totals of shard {shard} have {words} by its players' accounts."
    return Break(BreakKind.TOTAL_DIFFERS, amount, detail, market=market)


def cache_break(
    shard: int, cached: Days, days: Mapping[str, ByTable], market: Market
) -> Break | None:
    """The earliest row of a shard's cache that differs from the totals that it was made from."""
    due, nothing, money = with_added({}, days.items()), DayTotals(Totals(), Totals()), market.money
    rows = {(day, table) for each in (cached, due) for table in each for day in each[table]}
    for day, table in sorted(rows):
        found, right = (each.get(table, {}).get(day, nothing) for each in (cached, due))
        if found.within != right.within:
            span, (amount, words) = "of", _difference(found.within, right.within, money)
        elif found.earlier != right.earlier:
            span, (amount, words) = "before", _difference(found.earlier, right.earlier, money)
        else:
            continue
        what = "The running totals" if day == END else f"The totals {span} {day}"
        detail = f"{what} in shard {shard} have {words} for {table or 'transfers'}."
        return Break(
            BreakKind.TOTAL_DIFFERS, amount, detail, day=None if day == END else day, market=market
        )
    return None


def _difference(found: Totals, due: Totals, money: Money) -> tuple[int, str]:
    """The first amount of gold that differs, and every difference in words."""
    have, want = asdict(found), asdict(due)
    names = [name for name in have if have[name] != want[name]]
    amount = next((have[name] - want[name] for name in names if name in MOVES), 0)
    return amount, ", ".join(
        f"{name} {_figure(name, have, money)} instead of {_figure(name, want, money)}"
        for name in names
    )


def _figure(name: str, totals: Mapping[str, int], money: Money | None) -> str:
    is_amount = name in totals and name not in _COUNTS
    return money.words(totals[name]) if money and is_amount else str(totals.get(name))


def closed_day_breaks(
    days: Iterable[tuple[DayClosed, dict[str, int]]], market: Market
) -> Iterator[Break]:
    """Compare one market's closed days, oldest first, with their totals as they are now.

    A change moves every later day's balances too. That is the same break, so a day is judged by
    its own moves, and only the first by its opening balance as well.
    """
    for number, (closed, totals) in enumerate(days):
        recorded = closed.currencies.get(market.currency, closed.totals)
        then, now = (
            dict.fromkeys((*WALLET_MOVES, "free_payouts"), 0) | each for each in (recorded, totals)
        )
        judged = (*MOVES, "hands", "opening") if number == 0 else (*MOVES, "hands")
        if changed := [name for name in judged if now[name] != then.get(name)]:
            inherited = 0 if number == 0 else now["opening"] - then.get("opening", 0)
            amount = now["closing"] - then.get("closing", 0) - inherited
            mark = "" if recorded is closed.totals else f"{market.brand} {market.currency}"
            # Notes in the log close these breaks by id, and the id is a hash of this sentence with
            # raw figures. So `_changes` must never be reworded.
            raw = _changes(closed.day, changed, then, now, None)
            found = Break(BreakKind.CLOSED_DAY_CHANGED, amount, raw, day=closed.day).found("", mark)
            detail = _changes(closed.day, changed, then, now, market.money)
            yield replace(found, detail=detail, market=market)


def _changes(
    day: str, names: list[str], then: Mapping[str, int], now: Mapping[str, int], money: Money | None
) -> str:
    words = ", ".join(
        f"{name} from {_figure(name, then, money)} to {_figure(name, now, money)}" for name in names
    )
    return f"Since {day} was closed, late events have changed its {words}."


def return_breaks(player: Player, money: Money) -> Iterator[Break]:
    """A deposit that must be paid back is a break until the money has left the purse."""
    if player.to_return:
        detail = (
            f"{money.words(player.to_return)} arrived that the player could not deposit. Pay it"
            " back, and post that as a withdrawal."
        )
        yield Break(BreakKind.DEPOSIT_TO_RETURN, player.to_return, detail, player.id)
