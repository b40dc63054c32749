"""The house as its history leaves it, and `evolve`, which folds recorded facts and checks none."""

import re
from itertools import product
from typing import Protocol, assert_never

from msgspec import Struct, convert, to_builtins
from msgspec.structs import replace
from pyrsistent import PMap, PSet, PVector, pmap, pset, pvector

from service.clock import Instant
from service.domain.brands import MAIN, Brand, BrandCurrency
from service.domain.events import house as events
from service.domain.events.records import Entry, Record
from service.domain.game.tables import Table
from service.domain.money import Money
from service.log.envelope import CorruptLog, Head, head_of
from service.log.notes import VerifierKey
from service.refusals import NotFound

SEND_AGAIN = (
    "Send again that period's deposits, withdrawals, adjustments, exclusions, limits, suspensions,"
    " closed accounts, and settlements by other means."
)
_DOUBT = re.compile(r"\(in doubt since ([0-9TZ:.-]+)\)$")


# Earlier releases opened these tables in every store unasked, though a best player beats them.
_LOSING_DEFAULTS = ("emerald", "diamond", "diamond-high")
NO_EDGE = "The house has no edge at this table."


class TableNotFound(NotFound):
    """No table has this id."""


class BrandNotFound(NotFound):
    """No brand has this id."""


class Account(Protocol):
    """What `money_of` needs of a player, whose module this one may not import."""

    @property
    def currency(self) -> str | None: ...
    @property
    def decimals(self) -> int: ...


class Retirement(Struct, frozen=True):
    """When a seed key was retired, by the house's seq, and whether it was lost."""

    seq: int
    lost: bool


class House(Struct, frozen=True):
    """The state of the house after some event of its history.

    A Timeline keeps every past state. What grows without bound is therefore in persistent
    collections, so that each state shares its items with the one before.

    `unconfirmed_tables` are an earlier release's defaults that favour the player. They count as
    paused, with no event, until ops resumes them. The verifier ignores that, since old logs hold
    bets at them.
    """

    head: Head = Head()
    store: str = ""
    shards: int = 0
    demo: bool = False
    currency: str = ""
    decimals: int = 0
    epoch: int = 1
    log_keys: tuple[str, ...] = ()
    rotations: tuple[str, ...] = ()  # the signed note that brought in each log key but the first
    chain_starts: tuple[str, ...] = ()  # the first log key, and each that replaced a lost one
    seed_keys: PVector[str] = pvector()
    retired: PMap[str, Retirement] = pmap()  # the retired seed keys
    tables: dict[str, Table] = {}
    brands: dict[str, Brand] = {}  # always with the main brand
    currencies: dict[str, Money] = {}  # all that any brand ever had
    pauses: frozenset[tuple[str | None, str | None]] = frozenset()  # brand and table; None is all
    unconfirmed_tables: frozenset[str] = frozenset()
    held: bool = False  # a restore stops withdrawals until ops resumes the house
    in_doubt: tuple[str, Instant] = ("", "")  # the period whose events a restore may have lost
    staff: PMap[str, events.StaffKeyIssued] = pmap()  # by the key's hash
    staff_names: PMap[str, events.StaffKeyIssued] = pmap()
    revoked: PSet[str] = pset()  # the names of revoked staff keys
    tokens_revoked: PSet[str] = pset()  # those whose player tokens were revoked too
    closed_through: PMap[str, str] = pmap()  # each brand's last closed day
    closed_breaks: PMap[str, Record] = pmap()  # the event that closed each, by id

    @property
    def money(self) -> Money:
        """The store's own currency."""
        return Money(self.currency, self.decimals)

    def money_of(self, account: Account) -> Money:
        return Money(account.currency, account.decimals) if account.currency else self.money

    @property
    def auditors_key(self) -> str:
        """The log key that auditors need: the earliest from which rotations lead to the present."""
        return self.chain_starts[-1]

    @property
    def verifier_keys(self) -> list[VerifierKey]:
        return [VerifierKey.parse(key) for key in self.log_keys]

    @property
    def why_held(self) -> str:
        since, until = self.in_doubt
        return (
            f"The log was restored, and what happened from {since} to {until} may be lost."
            f" {SEND_AGAIN} Bets, withdrawals and wallet credits wait until ops resumes the house."
        )

    def table(self, table_id: str) -> Table:
        if table_id not in self.tables:
            known = ", ".join(self.tables)
            raise TableNotFound(f"There is no table {table_id!r}. The tables are: {known}.")
        return self.tables[table_id]

    def brand(self, brand_id: str) -> Brand:
        if brand_id not in self.brands:
            raise BrandNotFound(f"There is no brand {brand_id!r}.")
        return self.brands[brand_id]

    @property
    def paused(self) -> bool:
        """Whether the whole house is paused."""
        return (None, None) in self.pauses

    def has_pause(self, table_id: str | None, brand_id: str | None) -> bool:
        """Whether a pause in the log covers this table in this brand."""
        return not self.pauses.isdisjoint(product((None, brand_id), (None, table_id)))

    def is_paused(self, table_id: str | None, brand_id: str | None = None) -> bool:
        return self.has_pause(table_id, brand_id) or table_id in self.unconfirmed_tables

    def paused_tables(self, brand_id: str | None = None) -> set[str]:
        """The tables that are paused by name."""
        named = {table for brand, table in self.pauses if table and brand in (None, brand_id)}
        return named | self.unconfirmed_tables


def with_doubt(reason: str, since: Instant) -> str:
    """A restore's reason, with the time in doubt. Older verifiers would refuse a new field."""
    return f"{reason} (in doubt since {since})"


def evolve(house: House, entry: Entry) -> House:
    event = entry.record.data
    if not isinstance(event, events.HouseEvent):
        raise CorruptLog(f"{entry.record.type} does not belong in the house's history.")
    house = replace(house, head=head_of(entry))
    match event:
        case events.StoreCreated(store, shards, demo, currency, decimals, log_key):
            house = House(house.head, store, shards, demo, currency, decimals)
            main = Brand(id=MAIN, name="Main", currencies={currency: BrandCurrency(decimals)})
            return replace(_with_brand(house, main), log_keys=(log_key,), chain_starts=(log_key,))
        case events.BrandConfigured():
            return _with_brand(house, convert(to_builtins(event), Brand))
        case events.TableConfigured():
            if _is_losing_default(house, event):
                house = replace(house, unconfirmed_tables=house.unconfirmed_tables | {event.id})
            table = convert(to_builtins(event), Table)
            return replace(house, tables=house.tables | {table.id: table})
        case events.Paused(table_id, reason, brand):
            if (reason, brand) == (NO_EDGE, None):  # the pause is now in the log, like any other
                house = replace(house, unconfirmed_tables=house.unconfirmed_tables - {table_id})
            return replace(house, pauses=house.pauses | {(brand, table_id)})
        case events.Resumed(table_id, _, brand):
            held = house.held and (brand, table_id) != (None, None)
            return replace(house, pauses=house.pauses - {(brand, table_id)}, held=held)
        case events.StaffKeyIssued():
            names = house.staff_names.set(event.name, event)
            return replace(house, staff=house.staff.set(event.hash, event), staff_names=names)
        case events.StaffKeyRevoked(name):
            return replace(house, revoked=house.revoked.add(name))
        case events.StaffTokensRevoked(name):
            return replace(house, tokens_revoked=house.tokens_revoked.add(name))
        case events.SeedKeyAdded(key):
            return replace(house, seed_keys=house.seed_keys.append(key))
        case events.SeedKeyRetired(key, lost):
            return replace(house, retired=house.retired.set(key, Retirement(house.head.seq, lost)))
        case events.LogKeyRotated(log_key, note, lost):
            log_keys, rotations = (*house.log_keys, log_key), (*house.rotations, note)
            starts = (*house.chain_starts, log_key) if lost else house.chain_starts
            return replace(house, log_keys=log_keys, rotations=rotations, chain_starts=starts)
        case events.DayClosed(day):
            return replace(house, closed_through=house.closed_through.set(event.brand, day))
        case events.BreakClosed():
            return replace(house, closed_breaks=house.closed_breaks.set(event.id, entry.record))
        case events.LogRestored(epoch):
            named = _DOUBT.search(event.reason)
            since = named[1] if named else "its backup"
            doubt = min(since, house.in_doubt[0]) if house.held else since, entry.record.at
            pauses = house.pauses | {(None, None)}
            return replace(house, epoch=epoch, pauses=pauses, held=True, in_doubt=doubt)
        case _:
            assert_never(event)


def _with_brand(house: House, brand: Brand) -> House:
    currencies = {code: Money(code, each.decimals) for code, each in brand.currencies.items()}
    return replace(
        house, brands=house.brands | {brand.id: brand}, currencies=house.currencies | currencies
    )


def _is_losing_default(house: House, event: events.TableConfigured) -> bool:
    """Only an earlier release's `init` opened a table that has no house edge and gave no reason."""
    is_default = event.id in _LOSING_DEFAULTS and event.reason is None
    return is_default and event.player_edge and not house.demo
