"""A worker's cost for a batch must not grow with the log."""

import re

from sqlalchemy import event

from service.integrity.reuse import find_reuse

_SMALL = re.compile(r"\b(cursors|identity|json_each|uses_to_compare)\b")


def test_no_query_of_a_batch_reads_all_of_a_table_or_of_a_shard(world):
    ada, database, ran = world.seat("ada"), world.casino.database, {}
    world.casino.runner.catch_up()
    for _ in range(5):
        ada.play()
    with database.connection() as connection:

        @event.listens_for(connection, "before_cursor_execute", named=True)
        def note(statement, parameters, executemany, **_):
            if statement.startswith(("SELECT", "UPDATE")):
                ran[statement] = parameters[0] if executemany else parameters

        world.casino.runner.catch_up()
        find_reuse(world.casino.log)
        steps = {
            row.detail
            for statement, values in list(ran.items())
            for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", values)
        }
    large = {step for step in steps if not _SMALL.search(step)}
    assert {step for step in large if re.search(r"^SCAN|\(shard=\?( AND \w+<\?)?\)", step)} == set()
    assert ["day>?" in step for step in large if "day_totals" in step] == [True]
