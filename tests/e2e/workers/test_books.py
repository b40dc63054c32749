"""Bots play for days while workers are killed and doubled. The reports must equal their books.

BOOKS_HANDS sets the number of hands: 100000 for the full run.
"""

import os
import random
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from service.domain.events.player import Adjusted, Deposited, Withdrawn
from service.domain.player import commands
from service.recovery.new_store import Charter
from service.store.database.cursors import positions
from tests import plant
from tests.chaos.nodes import kill
from tests.forks.process import Forked
from tests.stack import environment, eventually
from tests.world import World, ok

HANDS = int(os.environ.get("BOOKS_HANDS", "300"))
BOTS, STEPS, STEP_HOURS = 10, 10, 8
SECONDS_BETWEEN_KILLS = 2
PATIENCE_SECONDS = max(90, HANDS // 100)
FIGURES = ("deposits", "withdrawals", "adjustments", "hands", "stakes", "payouts", "jackpots")


class Bot:
    """Its books hold what it asked for and was told, by day and table."""

    def __init__(self, casino, name, table):
        self.casino, self.name, self.table = casino, name, table
        self.random, self.books, self.statement = random.Random(name), defaultdict(Counter), []
        self.do(commands.OpenAccount())

    def do(self, command):
        actor = "staff:ops" if isinstance(command, Adjusted) else "staff:operator"
        self.player = self.casino.players.execute(self.name, command, actor).player

    def note(self, table, **figures):
        self.books[self.casino.clock()[:10], table].update(figures)

    def visit(self, hands):
        """Each visit leaves a hand open, which the next settles: perhaps on another day."""
        for _ in range(hands):
            self.finish_hand()
            self.stake = self.table.min_stake * self.random.randint(1, 10)
            if self.player.stack < self.stake or self.random.random() < 0.03:
                self.see_the_cashier()
            self.do(
                commands.Bet(self.stake, str(self.random.random()), self.player.seed.commitment)
            )

    def finish_hand(self):
        stop_at = self.random.choice((2, 3, 4, 4, 5, 8))
        while hand := self.player.open_hand:
            row = hand.rows[-1].row
            self.do(
                commands.Deal(hand.number, row + 1)
                if row < stop_at
                else commands.CashOut(hand.number, row)
            )
            if end := self.player.hand.settled:
                won = int(end.outcome == "jackpot")
                self.note(
                    self.table.id, hands=1, stakes=self.stake, payouts=end.payout, jackpots=won
                )

    def see_the_cashier(self):
        if self.player.table:
            self.do(commands.Leave())
        if self.player.purse:
            self.transfer(Withdrawn, "withdrawal", self.player.purse)
        self.transfer(Deposited, "deposit", 2000)
        self.do(Adjusted(gift := self.random.randint(1, 9), f"a{len(self.statement)}", "Gift"))
        self.note("", adjustments=gift)
        self.do(commands.BuyIn(self.table.id, 2000))

    def transfer(self, command, kind, amount):
        reference = f"{self.name}-{len(self.statement)}"
        self.do(command(amount, reference, "acme"))
        self.note("", **{f"{kind}s": amount})
        self.statement.append(f"{self.casino.clock()},{reference},{self.name},{kind},{amount}\n")


class Workers:
    """Two at all times, on the world's clock."""

    def __init__(self, world, url, folder):
        self.world, self.clock, self.kills = world, folder / "clock", 0
        self.argv = [
            "tests.e2e.workers.clocked_worker",
            world.settings.data_dir,
            url,
            self.clock,
            str(STEPS * STEP_HOURS * 3600),
        ]
        self.advance()
        self.running = [self.start(), self.start()]

    def start(self):
        return Forked(self.argv, self.clock.with_name("workers.log"), environment())

    def advance(self, **span):
        self.world.clock.advance(**span)
        (draft := self.clock.with_suffix(".draft")).write_text(self.world.clock.now)
        draft.replace(self.clock)

    def kill_one_at_work(self):
        """As soon as a cursor moves, so that the kill is likely to land within a job."""
        log, deadline = self.world.casino.log, time.monotonic() + 10
        before = positions(log.database, "ledger")
        while (
            positions(log.database, "ledger") == before != log.sizes()
            and time.monotonic() < deadline
        ):
            time.sleep(0.005)
        self.running.append(self.start())
        kill(self.running.pop(random.randrange(2)))
        self.kills += 1


@pytest.fixture
def world(connection, tmp_path, clock):
    return World(connection, tmp_path / "data", clock, Charter(), house_seconds=0.5)


@pytest.fixture
def workers(world, redis_url, tmp_path):
    workers = Workers(world, redis_url, tmp_path)
    yield workers
    for process in workers.running:
        kill(process)


def play(bots, workers):
    with ThreadPoolExecutor(BOTS) as threads:
        for step in range(STEPS):
            visits = [threads.submit(bot.visit, HANDS // BOTS // STEPS) for bot in bots]
            while wait(visits, SECONDS_BETWEEN_KILLS).not_done:
                workers.kill_one_at_work()
            for visit in visits:
                visit.result()
            if step % 4 == 1:
                workers.kill_one_at_work()
            workers.advance(hours=STEP_HOURS)
    for bot in bots:
        bot.finish_hand()


def settled_report(world, workers):
    """Once every event is counted, and every balance compared since."""
    eventually(lambda: report(world)["lag"] == 0, PATIENCE_SECONDS)
    workers.advance(minutes=5)

    def if_settled():
        found = report(world)
        return (found["lag"], found["reconciled_at"]) == (0, world.clock.now) and found

    return eventually(if_settled, PATIENCE_SECONDS)


def report(world):
    return ok(world.ops.get("/v1/reports/reconciliation", **{"from": "2026-03-01"}))


def booked(bots, wanted):
    books = Counter()
    for bot in bots:
        for (day, table), figures in bot.books.items():
            books.update(figures if wanted(day, table) else {})
    return {name: books[name] for name in FIGURES}


def check_day(bots, step):
    day = step["start"][:10]
    assert {name: step[name] for name in FIGURES} == booked(bots, lambda d, _: d == day)
    for play in step["tables"]:
        own = booked(bots, lambda d, t, table=play["table"]: (d, t) == (day, table))
        assert {name: play.get(name, 0) for name in FIGURES} == own
    ever = booked(bots, lambda d, _: d <= day)
    owed = ever["deposits"] - ever["withdrawals"] + ever["adjustments"]
    assert step["closing"] == owed - ever["stakes"] + ever["payouts"]


def match(world, bots):
    file = "date,reference,player,type,amount\n" + "".join(
        line for bot in bots for line in bot.statement
    )
    query = {"provider": "acme", "to": world.clock.now[:10]}
    found = ok(world.ops.open("POST", "/v1/reports/statements", data=file, query_string=query))
    return [(each["kind"], each["amount"], each["player"]) for each in found["breaks"]]


def test_the_reports_equal_the_bots_books_and_each_planted_fault_is_its_break(world, workers):
    casino = world.casino
    tables = list(casino.house.current().tables.values())
    bots = [Bot(casino, f"bot-{n}", tables[n % len(tables)]) for n in range(BOTS)]
    play(bots, workers)

    found = settled_report(world, workers)
    assert found["breaks"] == []
    assert (found["status"], found["totals"]["hands"], match(world, bots)) == (
        "balanced",
        HANDS,
        [],
    )
    steps = ok(world.ops.get("/v1/reports/totals", **{"from": "2026-03-04"}))["items"]
    for step in steps:
        check_day(bots, step)
    eventually(lambda: casino.house.current().closed_through.get("main") == steps[-2]["start"][:10])
    closed = ok(world.ops.get("/v1/reports/days"))["items"][::-1]
    for day, step in zip(closed, steps[:-1], strict=True):
        assert all(day["totals"][name] == step[name] for name in (*FIGURES, "opening", "closing"))
    print(f"\n{workers.kills} workers killed; {len(steps)} days; {found['totals']}")

    bots[0].visit(1)
    plant.overpaid_cash_out(casino, "bot-0", 100)
    plant.edited_snapshot(casino, "bot-1", 200)
    plant.corrupted_total(casino, "day_totals", bots[2].table.id, 300)
    bots[3].do(Deposited(400, "never-seen", "acme"))
    breaks = settled_report(world, workers)["breaks"]
    assert sorted((b["amount"], b["kind"], b["player"], b["hand"]) for b in breaks) == [
        (100, "payout_differs", "bot-0", HANDS // BOTS + 1),
        (200, "balance_differs", "bot-1", None),
        (300, "total_differs", None, None),
    ]
    assert match(world, bots) == [("missing_in_statement", 400, "bot-3")]
