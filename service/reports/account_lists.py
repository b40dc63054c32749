"""The back office's lists: players, open hands, transfers, and what each player was owed."""

from collections.abc import Mapping
from datetime import date

from service.casino import Casino
from service.domain.player.state import FOR_EVER
from service.http.paging import first_page
from service.log.envelope import PLAYER, history_of
from service.projections.histories import accounts
from service.projections.histories.accounts import AccountFilter
from service.projections.ledger import books as ledger
from service.reports.report import View
from service.reports.timeline_lists import records_at
from service.store.database import transfers
from service.store.database.timeline import Page, Window


def list_players(
    casino: Casino, wanted: AccountFilter, after: str | None, limit: int
) -> Page[View]:
    now, (balance, _, player) = casino.clock(), (after or "").partition("~")
    place = (int(balance), player) if after else None
    rows = accounts.matching(casino.database, wanted, now, place, limit + 1)
    rows, cursor = first_page(rows, limit, lambda row: f"{row.balance}~{row.player}")
    found = [row._asdict() for row in rows]
    for each in found:
        until = each["excluded_until"]
        each |= {"id": each.pop("player"), "excluded_until": until if now < until else None}
        each |= {"excluded_permanently": until == FOR_EVER}
        del each["shard"]
    return found, cursor


def list_open_hands(casino: Casino, after: str | None, limit: int) -> Page[View]:
    started_at, _, player = (after or "").partition("~")
    rows = accounts.open_hands(casino.database, (started_at, player) if after else None, limit + 1)
    rows, cursor = first_page(rows, limit, lambda row: f"{row.started_at}~{row.player}")
    return [row._asdict() for row in rows], cursor


def list_transfers(
    casino: Casino, wanted: Mapping[str, str], window: Window, limit: int
) -> Page[View]:
    """A page of transfers. Only an adjustment has a reason, which is read from its event."""
    shard = casino.log.keys(history_of(wanted["player"])).shard if "player" in wanted else None
    rows, cursor = transfers.latest(casino.database, wanted, shard, window, limit)
    places = [(row.shard, row.position) for row in rows if row.type == "adjustment"]
    reasons = {
        place: getattr(record.data, "reason", None)
        for place, record in zip(places, records_at(casino.log, places), strict=True)
    }
    found = [row._asdict() for row in rows]
    for each in found:
        each["reason"] = reasons.get((each.pop("shard"), each.pop("position")))
    return found, cursor


def list_balances(casino: Casino, day: date, after: str | None, limit: int) -> Page[View]:
    """A page of balances from the ledger's books, so that they add up to the day's `closing`."""
    start = history_of(after or "")
    books, last = ledger.owed_at_end(casino.database, str(day), start, limit)
    found = []
    for history, book in books:
        purse, stack, in_play = book.totals.holdings
        parts = {"purse": purse, "stack": stack, "in_play": in_play}
        found.append(
            {"player": history.removeprefix(PLAYER), **parts, "balance": sum(parts.values())}
        )
    return found, last and last.removeprefix(PLAYER)
