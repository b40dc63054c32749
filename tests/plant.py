"""Faults that no code of ours commits, planted for reconciliation to find."""

from msgspec.json import decode, encode
from msgspec.structs import replace

from service.adapters.redis.indexes import fold
from service.domain.player import commands
from service.domain.player.dealer import Dealer
from service.domain.player.decide import decide
from service.log.envelope import history_of, seal
from service.log.origins import origin_of
from service.projections.ledger.layout import ledger_keys, read_book, read_totals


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
    casino.log.append(entries, fold(casino.log.keys(history), player, entries)[1])


def edited_snapshot(casino, player_id, extra):
    history = history_of(player_id)

    def edit(stored):
        player = decode(stored)
        return player | {"purse": player["purse"] + extra}

    _edit(casino, casino.log.keys(history).snapshots, history, edit)


def corrupted_total(casino, shard, span, table, extra):
    def edit(stored):
        totals = read_totals(stored)
        totals[table].payouts += extra
        return totals

    _edit(casino, ledger_keys(shard).totals, span, edit)


def corrupted_book(casino, player_id, extra):
    history = history_of(player_id)

    def edit(stored):
        book = read_book(stored)
        book.totals.deposits += extra
        return book

    _edit(casino, ledger_keys(casino.log.keys(history).shard).books, history, edit)


def _edit(casino, key, field, edit):
    call = casino.log.connection.call
    call("HSET", key, field, encode(edit(call("HGET", key, field))))
