"""Which events the audit trail holds: every control, and all else that a staff key wrote."""

from service.domain.audit.rules.authority import STAFF
from service.domain.events.declaration import Scope
from service.domain.events.house import BrandConfigured, BreakClosed
from service.domain.events.records import STORED_TYPES, Event, Record
from service.domain.house.state import House
from service.domain.markets import Market, Selection
from service.log.envelope import player_of

SCOPES = {name: kind.trail for name, kind in STORED_TYPES.items()}


def scope_of(record: Record) -> Scope | None:
    """The narrowest scope that lists the event. None if it is not in the trail."""
    scope = record.data.trail
    return scope if scope is Scope.CONTROLS or record.actor.startswith(STAFF) else None


def brand_of(event: Event) -> str | None:
    """The one brand that a house event is about, if there is one."""
    return event.id if isinstance(event, BrandConfigured) else getattr(event, "brand", None)


def market_named(house: House, event: Event) -> Market | None:
    """The market of a house event about one brand. If it names no currency, the brand's first."""
    brand, currency = brand_of(event), getattr(event, "currency", None)
    markets = Selection(brand, currency).markets(house) if brand in house.brands else []
    return markets[0] if markets else None


def player_in(record: Record) -> str | None:
    """The player whose trail lists the event. A closed break is the house's, but may name one."""
    return record.data.player if isinstance(record.data, BreakClosed) else player_of(record.history)
