"""Faults that no code of ours commits, planted for reconciliation to find."""

from msgspec.structs import replace
from sqlalchemy import text

from service.domain.events.records import seal
from service.domain.markets import home_market
from service.domain.player import commands
from service.domain.player.dealer import Dealer
from service.domain.player.decide import decide
from service.log.envelope import history_of
from service.log.origins import origin_of
from service.projections.ledger import books as ledger
from service.store.redis.indexes import fold
from service.store.redis.snapshots import save_snapshot


def overpaid_cash_out(casino, player_id, extra):
    """Cash out the open hand as a faulty server would: the log and the snapshot both overpay."""
    (player, _), history, now = casino.players.get(player_id), history_of(player_id), casino.clock()
    command = commands.CashOut(player.hand.number, player.hand.rows[-1].row)
    dealer = Dealer(
        casino.house.current(), now, casino.vault.seed_key, lambda: f"{player.head.seq:020}"
    )
    cashed_out, settled, committed = decide(player, command, dealer)
    events = [cashed_out, replace(settled, payout=settled.payout + extra), committed]
    origin = origin_of(history, command, history, None)
    entries = seal(history, player.head, now, origin, events)
    casino.log.append(
        entries, fold(casino.log.streams, casino.log.keys(history), player, entries)[1]
    )


def edited_snapshot(casino, player_id, extra):
    """Raise a purse as a faulty fold would: the snapshot is wrong, and has the right tag."""
    player, keys = casino.players.get(player_id)[0], casino.log.keys(history_of(player_id))
    save_snapshot(casino.log.streams, keys, replace(player, purse=player.purse + extra))


def corrupted_total(casino, sql_table, table, extra):
    """Raise the payouts of one row, the earliest."""
    time = "start" if sql_table == "quarter_totals" else "day"
    row = f"SELECT shard, {time}, table_id FROM {sql_table} WHERE table_id = :id ORDER BY 2 LIMIT 1"
    change = f"UPDATE {sql_table} SET payouts = payouts + {extra}"
    run_sql(casino, f"{change} WHERE (shard, {time}, table_id) = ({row})", id=table)


def corrupted_book(casino, player_id, extra):
    shard = casino.log.keys(history := history_of(player_id)).shard
    books = ledger.load_books(casino.database, shard, [history])
    books[history].totals.deposits += extra
    casino.database.write(ledger.saved_books(shard, home_market(casino.house.current()), books, []))


def run_sql(casino, statement, **values):
    with casino.database.connection() as connection:
        connection.execute(text(statement), values)
