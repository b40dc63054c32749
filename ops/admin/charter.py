"""Refuse a later start that asks for another store than the one that was created."""

from collections.abc import Mapping
from pathlib import Path

from ops.errors import CouldNotRun
from service.domain.events.house import TableConfigured
from service.domain.house.decide import brand_changes, configured
from service.domain.house.timeline import Timeline
from service.store.files.brand_file import read_brands
from service.store.files.table_file import read_tables


def refuse_other_charter(house: Timeline, asked: Mapping[str, object]) -> None:
    """Refuse options that contradict what was fixed when the store was created."""
    for name, value in asked.items():
        if str(value).casefold() != str(fixed := getattr(house.latest, name)).casefold():
            raise CouldNotRun(
                f"This store was created with {name} = {fixed}, and that never changes. Leave out"
                f" --{name}, or choose another --data-dir."
            )


def refuse_unapplied_tables(house: Timeline, table_file: Path) -> None:
    """Refuse a file with a table that the store never had. Ops may have changed it since."""
    known = [each for entry in house.entries if type(each := entry.record.data) is TableConfigured]
    for table in read_tables(table_file.read_bytes()):
        if not any(each == configured(table, each.reason) for each in known):
            raise CouldNotRun(
                f"--tables only sets up a new store, and this one lacks the file's {table.id!r}."
                f" Run `fortunes-tower tables apply {table_file}`, or leave the option out."
            )


def refuse_unapplied_brands(house: Timeline, brand_file: Path) -> None:
    """Refuse a file with a brand that the store never had. Later changes are left as they are."""
    for brand in read_brands(brand_file.read_bytes(), house.latest.currencies):
        if all(brand_changes(then, [brand]) for then in house.states):
            raise CouldNotRun(
                f"--brands only sets up a new store, and this one lacks the file's {brand.id!r}."
                f" Start without the option, and run `fortunes-tower brands apply {brand_file}`."
            )
