"""Open and closed breaks. Every break is kept, with how it ended.

A note from ops ends a break about a past event. A balance, ledger or total that differs, or money
owed to the wallet, stays open for as long as that is so: a note only acknowledges it.
"""

from collections.abc import Iterable

from msgspec import Struct, convert
from msgspec.structs import asdict

from service.clock import Instant
from service.domain.audit.trail import market_named
from service.domain.events.declaration import Who
from service.domain.events.house import BreakClosed
from service.domain.events.records import Record
from service.domain.house.decide import Enact
from service.domain.house.state import House
from service.domain.ledger.breaks import LASTING, OF_STATEMENTS, Break, BreakKind
from service.domain.ledger.reconciliation import verifier_breaks
from service.domain.ledger.wallet_breaks import late_answer_breaks
from service.domain.markets import Market, Selection, home_market
from service.play.players import Players
from service.projections.histories.late_answers import read_late_answers
from service.reconciliation import break_table as stored
from service.reconciliation.wallet import WalletBreaks
from service.refusals import NotFound
from service.store.database.connection import Database
from service.store.database.findings import read_findings
from service.store.house import HouseStore

_GONE = "The check that found it no longer does."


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
        self, database: Database, house: HouseStore, players: Players, wallet: WalletBreaks
    ) -> None:
        self._database, self._house, self._players, self.wallet = database, house, players, wallet

    def of_past_events(self) -> list[Break]:
        """The verifier's findings, and the wallet's late answers."""
        late = late_answer_breaks(read_late_answers(self._database), self._players.market_of)
        if faults := list(read_findings(self._database)):
            return [*verifier_breaks(faults, self._house.refresh().entries[0].record.at), *late]
        return list(late)

    def open(self, owed: Iterable[Break] | None = None) -> list[Tracked]:
        """The open breaks, newest first. `owed` are the wallet's, if the caller has read them."""
        house = self._house.refresh().latest
        tracked = (self._tracked(house, each) for each in self._lasting(owed))
        return _newest_first(each for each in tracked if not each.closed)

    def closed(self) -> list[Tracked]:
        """The closed breaks, newest first."""
        return _newest_first(each for each in self._all().values() if each.closed)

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
        if tracked := self._all().get(break_id):
            return tracked
        raise BreakNotFound(f"There is no break {break_id}.")

    def _lasting(self, owed: Iterable[Break] | None = None) -> Iterable[Break]:
        """The breaks whose cause remains: the sweeps', past events', and those of money owed."""
        owed = self.wallet.find()[0] if owed is None else owed
        found = (*stored.lasting(self._database), *self.of_past_events(), *owed)
        return {each.id: each for each in found}.values()

    def _all(self) -> dict[str, Tracked]:
        """Every break by id. One that a lost database left only a note of counts as closed."""
        house, gone = self._house.refresh().latest, stored.gone(self._database)
        known = {each.id: self._tracked(house, each, at) for each, at in gone.items()}
        known |= {each.id: self._tracked(house, each) for each in self._lasting()}
        for break_id in house.closed_breaks.keys() - known.keys():
            found, note = _noted(record := house.closed_breaks[break_id])
            market = market_named(house, record.data) or self._market_of(house, found)
            known[break_id] = Tracked(found, market, None, note)
        return known

    def _tracked(self, house: House, found: Break, gone_at: Instant | None = None) -> Tracked:
        """The break with its note and closure. If it has a note, it is shown as that records it."""
        market = self._market_of(house, found)
        ended = Closure(gone_at, Who.RECONCILE.value, _GONE) if gone_at else None
        if (record := house.closed_breaks.get(found.id)) is None:
            return Tracked(found, market, None, ended)
        found, note = _noted(record)
        if found.kind in LASTING:
            return Tracked(found, market, note, ended)
        return Tracked(found, market, None, note)

    def _market_of(self, house: House, found: Break) -> Market | None:
        """The break's market. A statement's is the home market, whatever player it names."""
        if found.market:
            return found.market
        if found.kind in OF_STATEMENTS or found.kind is BreakKind.CLOSED_DAY_CHANGED:
            return home_market(house)
        return self._players.market_of(found.player) if found.player else None


def _noted(record: Record) -> tuple[Break, Closure]:
    """The break as a BreakClosed records it, and its note."""
    noted = asdict(record.data)
    return convert(noted, Break), Closure(record.at, record.actor, noted["reason"])


def _newest_first(breaks: Iterable[Tracked]) -> list[Tracked]:
    return sorted(breaks, key=lambda each: each.order, reverse=True)
