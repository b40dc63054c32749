"""A provider's statement against the transfers in the log, or a wallet's against its rounds."""

import glob
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from hashlib import sha256
from typing import Any

from msgspec.structs import asdict

from service.clock import Instant
from service.domain.brands import MAIN
from service.domain.house.state import House
from service.domain.ledger.period import Period
from service.domain.markets import Market, Selection, home_market
from service.domain.money import Money
from service.projections.lag import Lag, lag_at
from service.refusals import InvalidValue
from service.statements import tables
from service.statements.matching.entries import StatementLine
from service.statements.matching.follow_up import MOST_BREAKS
from service.statements.matching.matching import MARGIN_DAYS, Matching, compare, unknown_provider
from service.statements.matching.wallet_calls import with_our_ids
from service.statements.payments import read_payments
from service.statements.reading.cells import UnreadableStatement
from service.statements.reading.layouts import Layout
from service.statements.reading.reader import read_statement
from service.statements.rounds import read_calls
from service.statements.tables import ComparisonRecord
from service.statements.unindexed import MOST_UNINDEXED, unindexed
from service.store.database import transfers
from service.store.files.sheets import write_csv
from service.store.log import Log

SAMPLE_DAYS = 7
_SAMPLE_ERROR = 100


@dataclass(frozen=True)
class Comparer:
    """Compares statements with the log. A comparison is kept only if it has an `actor`."""

    log: Log
    house: House
    market_of: Callable[[str], Market]
    now: Instant
    actor: str | None
    most_breaks: int = MOST_BREAKS
    most_unindexed: int = MOST_UNINDEXED

    def compare(
        self, file: bytes, asked: Mapping[str, Any], wallet: Market | None = None
    ) -> dict[str, Any]:
        """Compare a provider's file, or this `wallet`'s. `asked` is the route's loaded query."""
        database, home = self.log.database, home_market(self.house)
        market = wallet or home
        zone = self.house.brand(market.brand).time_zone
        first, last, provider = asked.get("first"), asked.get("last"), asked.get("provider")
        given, stated = _layout_in(asked, wallet), Period(first, last) if first and last else None
        saved = tables.layouts(database, given.provider)
        lines, preview, layout = read_statement(file, market.money, given, saved, stated, zone)
        period = _period({line.date for line in lines}, first, last)
        matching, counted = self._match(lines, period.in_zone(zone), provider, wallet)
        # Unlike a break in the books, a mismatch may be no more than a transfer not yet counted.
        behind = (
            counted.events > 0 and counted.as_of < period.widened(MARGIN_DAYS).in_zone(zone).end
        )
        result: dict[str, Any] = {
            "id": secrets.token_hex(8) if self.actor else None,
            "sha256": sha256(file).hexdigest(),
            "status": "behind" if behind else "breaks" if matching.breaks else "balanced",
            "compared": all(each.kind != "not_compared" for each in matching.breaks),
            "of_wallet": wallet is not None,
            "provider": provider,
            "rows": matching.rows,
            "matched": len(matching.agreed),
            "ignored": matching.ignored,
            "outside_period": matching.outside_period,
            "mismatches": len(matching.breaks),
        }
        if self.actor:
            about: dict[str, Any] = {"at": self.now, "by": self.actor, "market": wallet}
            record = ComparisonRecord(period=period, breaks=[], **about, **result)
            is_said = given != _layout_in({"provider": given.provider}, wallet)
            tables.keep(
                database, home, record, matching, layout if is_said else None, self.most_breaks
            )
        return result | {
            **asdict(market),
            "as_of": counted.as_of,
            "lag": counted.events,
            "from": period.first,
            "to": period.last,
            "breaks": matching.breaks,
            "preview": preview,
        }

    def _match(
        self,
        lines: list[StatementLine],
        period: Period,
        provider: str | None,
        wallet: Market | None,
    ) -> tuple[Matching, Lag]:
        log = self.log
        with log.database.snapshot():
            recent, stopped_at = unindexed(log, self.most_unindexed)
            if wallet:
                lines = with_our_ids(lines)
                everyones = read_calls(log, recent, period, lines, wallet, self.market_of)
            else:
                everyones = read_payments(log, recent, period, lines)
        wanted = provider and provider.casefold()
        ours = [t for t in everyones if not wanted or wanted == (t.provider or "").casefold()]
        elsewhere = tables.matched_by_neighbours(log.database, period)
        matching = compare(lines, ours, period, (wallet or self.house).money, elsewhere)
        if provider and not ours and not stopped_at:
            known = {
                *transfers.providers(log.database),
                *(t.provider for t in everyones if t.provider),
            }
            if provider.casefold() not in map(str.casefold, known):
                matching.breaks.insert(0, unknown_provider(provider, sorted(known)))
        lag = lag_at(log, stopped_at, log.sizes(), self.now) if stopped_at else Lag(0, self.now, 0)
        return matching, lag


def wallet_market(house: House, selection: Selection) -> Market:
    """The market of a wallet's file: by default main, in its only currency or the store's."""
    markets = Selection(selection.brand or MAIN, selection.currency).markets(house)
    usual = [each for each in markets if len(markets) == 1 or each.currency == house.currency]
    if not usual:
        codes = ", ".join(house.brand(selection.brand or MAIN).currencies)
        raise InvalidValue(f"Name the file's currency, which for this brand is one of: {codes}.")
    return usual[0]


def sample_statement(log: Log, money: Money, today: date) -> bytes:
    """The last week's transfers, with one amount changed."""
    week = Period(today - timedelta(SAMPLE_DAYS - 1), today)
    with log.database.snapshot():
        ours = read_payments(log, unindexed(log)[0], week)
    ours.sort(key=lambda each: (each.at, each.reference))
    rows: list[dict[str, Any]] = [
        asdict(each) | {"date": each.date} | vars(money) for each in ours if each.date in week
    ]
    if rows:
        rows[len(rows) // 2]["amount"] += _SAMPLE_ERROR
    return write_csv(("date", "reference", "player", "type", "amount"), rows)


def _layout_in(asked: Mapping[str, Any], wallet: Market | None) -> Layout:
    """What the query says of the file, as a layout.

    A wallet's is saved under a name with a capital, which no provider's has.
    """
    words: dict[str, list[str]] = {}
    for word, meaning in dict(pair.split(":", 1)[::-1] for pair in asked.get("word", ())).items():
        words.setdefault(meaning, []).append(glob.escape(word))
    return Layout(
        provider=f"Wallet {wallet.brand}" if wallet else asked.get("provider", "").casefold(),
        columns=dict(pair.split(":", 1) for pair in asked.get("column", ())),
        words=words,
        date_order=asked.get("date_order"),
        decimal_mark=asked.get("decimal_mark"),
        of_wallet=wallet is not None,
    )


def _period(days: set[date], first: date | None, last: date | None) -> Period:
    """The period to compare. An end that was not given is the file's first or last day."""
    known = [*days, *filter(None, (first, last))]
    if not known:
        raise UnreadableStatement("The statement lists no transfers. Give its period: from and to.")
    return Period(first or min(known), last or max(known))
