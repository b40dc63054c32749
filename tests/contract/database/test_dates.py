"""Python 3.12 deprecates the adapter by which sqlite3 would store a date."""

import sqlite3
from datetime import date

import pytest

from service.statements.tables import MATCHES
from service.store.database.connection import Upsert


@pytest.mark.on_both_databases
def test_a_date_is_stored_without_that_adapter(world, monkeypatch):
    monkeypatch.delitem(sqlite3.adapters, (date, sqlite3.PrepareProtocol), raising=False)
    day, database = date(2026, 3, 4), world.casino.database
    row = {"day": day, "player": "ada", "reference": "r", "first_day": day, "last_day": day}
    database.write([Upsert(MATCHES, [row])])
    assert [each._asdict() for each in database.find(MATCHES)] == [row]
