"""Open and closed breaks. Every break is kept, with how it ended.

A note from ops ends a break about a past event. A balance, ledger or total that differs, or money
owed to the wallet, stays open for as long as that is so: a note only acknowledges it.
"""

from collections.abc import Sequence

from msgspec import Struct, convert
from msgspec.structs import asdict

from service.clock import Clock
from service.domain.events.house import BreakClosed
from service.domain.house.decide import Enact
from service.domain.house.state import House
from service.domain.ledger.breaks import LASTING, OF_STATEMENTS, OWED, Break, BreakKind
from service.domain.ledger.reconciliation import verifier_breaks
from service.domain.markets import Market, Selection, home_market
from service.play.players import Players
from service.reconciliation import break_table as stored
from service.reconciliation.wallet import WalletBreaks
from service.refusals import NotFound
from service.store.database.connection import Database
from service.store.database.findings import read_findings
from service.store.house import HouseStore

VERIFIER = "verifier"  # the source of the breaks that are findings
_GONE = ("system:reconcile", "The check that found it no longer does.")


class BreakNotFound(NotFound):
    """No break has this id."""


class Closure(Struct, frozen=True):
    at: str
    by: str
    reason: str


class Tracked(Struct, frozen=True):
    """A break, the note that `acknowledged` it while it lasted, and how it was `closed`.

    A break with no `market` is about the whole store.
    """

    found: Break
    market: Market | None
    acknowledged: Closure | None = None
    closed: Closure | None = None

    def is_in(self, selection: Selection) -> bool:
        return selection.admits(self.market) if self.market else selection == Selection()

    @property
    def order(self) -> str:
        return f"{self.found.found_at}{self.found.id}"


class Breaks:
    def __init__(
        self,
        database: Database,
        house: HouseStore,
        players: Players,
        wallet_breaks: WalletBreaks,
        clock: Clock,
    ) -> None:
        self._database, self._house, self._wallet_breaks = database, house, wallet_breaks
        self._players, self._clock = players, clock

    def keep(self, source: str, found: Sequence[Break]) -> None:
        """Record all that `source` finds now. Its other, earlier breaks have gone."""
        earlier, ids = stored.lasting(self._database, source), {each.id for each in found}
        gone = (each for each in earlier if each.id not in ids)
        changed = set(found).difference(earlier)
        self._database.write([stored.saved(source, changed), stored.ended(gone, self._clock())])

    def found_by_verifier(self) -> list[Break]:
        founded = self._house.refresh().entries[0].record.at
        return list(verifier_breaks(read_findings(self._database), founded))

    def found_at_wallet(self) -> list[Break]:
        return self._wallet_breaks.find()

    def open(self) -> list[Tracked]:
        """The open breaks, newest first. The verifier's and the wallet's need no sweep to show."""
        return [each for each in self._tracked(with_gone=False) if not each.closed]

    def closed(self) -> list[Tracked]:
        """The closed breaks, newest first."""
        return [each for each in self._tracked(with_gone=True) if each.closed]

    def close(
        self, break_id: str, reason: str, actor: str, key: str | None
    ) -> tuple[Tracked, bool]:
        """The break as the note leaves it, and whether `key` had written the note before."""
        tracked = self._by_id(break_id)
        fields, market = asdict(tracked.found), tracked.market
        del fields["market"]
        if market and market != home_market(self._house.current()):
            fields |= {"brand": market.brand, "currency": market.currency}
        event = BreakClosed(**fields, reason=reason)
        _, replayed = self._house.execute(Enact((event,)), actor, key)
        return self._by_id(break_id), replayed

    def _by_id(self, break_id: str) -> Tracked:
        for each in self._tracked(with_gone=True):
            if each.found.id == break_id:
                return each
        raise BreakNotFound(f"There is no break {break_id}.")

    def _tracked(self, with_gone: bool) -> list[Tracked]:
        """A break that has a note is shown as the note records it."""
        house = self._house.refresh().latest
        swept = (each for each in stored.lasting(self._database) if each.kind not in OWED)
        lasting = {b.id: b for b in (*swept, *self.found_by_verifier(), *self.found_at_wallet())}
        gone = stored.gone(self._database) if with_gone else {}
        ends = {each.id: Closure(at, *_GONE) for each, at in gone.items() if each.id not in lasting}
        known = {
            each.id: Tracked(each, self._market_of(house, each), None, ends.get(each.id))
            for each in (*gone, *lasting.values())
        }
        for break_id, record in house.closed_breaks.items():
            noted = asdict(record.data)
            found, note = convert(noted, Break), Closure(record.at, record.actor, noted["reason"])
            brand, currency = noted["brand"], noted["currency"]
            if break_id in known:
                market = known[break_id].market
            elif named := brand and Selection(brand, currency).markets(house):
                market = named[0]
            else:
                market = self._market_of(house, found)
            if found.kind in LASTING and break_id in known:
                known[break_id] = Tracked(found, market, note, ends.get(break_id))
            else:
                known[break_id] = Tracked(found, market, None, note)
        return sorted(known.values(), key=lambda each: each.order, reverse=True)

    def _market_of(self, house: House, found: Break) -> Market | None:
        """A statement names its players as its provider likes, and is always about purses."""
        if found.market:
            return found.market
        if found.kind in OF_STATEMENTS or found.kind is BreakKind.CLOSED_DAY_CHANGED:
            return home_market(house)
        return self._players.market_of(found.player) if found.player else None
