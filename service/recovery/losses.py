"""What a restore may have lost, and the part of that which it puts back itself."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import chain
from math import ceil
from operator import le

from msgspec.structs import replace

from service.clock import Instant, later, unix_time
from service.domain.audit.rules.timing import CLOCK_ALLOWANCE
from service.domain.events import player as events
from service.domain.events.declaration import Who
from service.domain.events.house import BrandConfigured, DayClosed, LogRestored
from service.domain.events.records import Record, decode
from service.domain.house.decide import ApplyBrands, supposing
from service.domain.house.guards import InvalidBrand
from service.domain.player import commands
from service.domain.player.refusals import PlayerNotFound
from service.domain.player.state import FOR_EVER
from service.log.envelope import PLAYER, CorruptLog
from service.play.players import Players
from service.recovery.choice import LogCopy
from service.refusals import Conflict, InvalidValue, NotFound
from service.store.database import displaced
from service.store.database.connection import Database
from service.store.house import HouseStore

_REASON = "Recorded again after a restore"
_EXCLUSIONS = (events.AccountOpened, events.SelfExcluded, events.PermanentlyExcluded)
_PUT_BACK = (*_EXCLUSIONS, BrandConfigured, events.SettledByOtherMeans)


def complete_until(log: LogCopy, exported: LogCopy | None) -> Instant:
    """A time before which the log has lost nothing.

    A shard is whole up to its last event. All are whole up to the export's newest event, and up to
    the last time that the house counted sizes which they still reach.
    """
    house = list(_records(raw for _, raw in log.shards[0].house_lines))
    times = [house[0].at, min(_last_times(log))]
    for record in house:
        if isinstance(counted := record.data, DayClosed | LogRestored):
            times += [record.at] if all(map(le, counted.sizes, log.sizes)) else []
    times += _last_times(exported) if exported else []
    return later(max(times), -timedelta(seconds=CLOCK_ALLOWANCE))


def lost_records(database: Database, log: LogCopy, exported: LogCopy | None) -> list[Record]:
    """The lost events that a restore can record again, from the database or the export."""
    aside = (raw for _, _, raw in displaced.all_events(database))
    lost = _records(chain(aside, exported.missing_from(log) if exported else ()))
    return [record for record in lost if isinstance(record.data, _PUT_BACK)]


def add_markets_again(house: HouseStore, lost: list[Record]) -> None:
    """Record again each brand or currency that only the `lost` events have.

    Their accounts could not be excluded again otherwise. A brand that the log has keeps its rules,
    since the lost events are unproven.
    """
    records = sorted(lost, key=lambda r: r.at)
    latest = {r.data.id: r.data for r in records if isinstance(r.data, BrandConfigured)}
    for event in latest.values():
        present = house.refresh().latest
        found = supposing(present, event).brands[event.id]
        brand = present.brands.get(event.id, found)
        brand = replace(
            brand,
            currencies=found.currencies | brand.currencies,
            tables=brand.tables and tuple(each for each in brand.tables if each in present.tables),
        )
        with suppress(InvalidBrand):
            house.execute(ApplyBrands((brand,), _REASON), Who.RESTORE.value)


def exclude_again(players: Players, lost: list[Record], currency: str, now: Instant) -> int:
    """Record again each exclusion among the `lost` events that is not in force. Gives how many.

    If the account was lost too it is opened again, or the player could open it afresh and play.
    `currency` is the store's.
    """
    opened, ends = dict[str, commands.EnsureAccount](), dict[str, Instant]()
    for record in lost:
        player = record.history.removeprefix(PLAYER)
        match record.data:
            case events.AccountOpened(seamless, brand, code):
                opened[player] = commands.EnsureAccount(seamless, brand, code or currency)
            case events.SelfExcluded(until) if until > now:
                ends[player] = max(until, ends.get(player, until))
            case events.PermanentlyExcluded():
                ends[player] = FOR_EVER
    return sum(_exclude(players, p, opened.get(p), until, now) for p, until in ends.items())


def settle_again(players: Players, lost: list[Record]) -> int:
    """Record again each `lost` settlement by other means whose round is owed. Gives how many.

    A round is known by its debit, since a hand that the restore voided is owed under a new id.
    """
    settled = 0
    for record in lost:
        if isinstance(record.data, events.SettledByOtherMeans):
            player_id = record.history.removeprefix(PLAYER)
            with suppress(PlayerNotFound):
                wallet = players.get(player_id)[0].wallet
                if wallet and wallet.owed and wallet.owed.debit == record.data.debit:
                    command = commands.SettleByOtherMeans(wallet.owed.id, _REASON)
                    players.execute(player_id, command, Who.RESTORE.value)
                    settled += 1
    return settled


def _exclude(
    players: Players,
    player_id: str,
    opening: commands.EnsureAccount | None,
    until: Instant,
    now: Instant,
) -> bool:
    actor, days = Who.RESTORE.value, ceil((unix_time(until) - unix_time(now)) / 86_400)
    with suppress(Conflict, InvalidValue, NotFound):  # it exists, or its brand is withdrawn
        players.execute(player_id, opening or commands.EnsureAccount(), actor)
    try:
        player, _ = players.get(player_id)
    except PlayerNotFound:
        return False
    if player.closed or player.excluded_until >= until:
        return False
    if until == FOR_EVER:
        players.execute(player_id, events.PermanentlyExcluded(_REASON), actor)
    else:
        players.execute(player_id, commands.SelfExclude(days, _REASON), actor)
    return True


def _last_times(log: LogCopy) -> list[Instant]:
    lasts = (_records([copy.at(copy.size) or b""]) for copy in log.shards)
    return [next((record.at for record in last), "") for last in lasts]


def _records(lines: Iterable[bytes]) -> Iterator[Record]:
    for raw in lines:
        with suppress(CorruptLog):
            yield decode(raw)
