"""A demo's past week: real hands through the real engine, on a clock that starts a week ago."""

import random
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

from service.bootstrap import with_clock
from service.casino import Casino
from service.clock import Instant, later
from service.domain.brands import MAIN
from service.domain.events.declaration import Who
from service.domain.events.player import DEMO_PROVIDER, Deposited, Withdrawn
from service.domain.game.tower import spent_gate
from service.domain.house.offers import Offer, offers
from service.domain.player import commands
from service.domain.player.refusals import InsufficientStack, RealityCheckDue, TooSoon
from service.domain.player.state import Player

DEMO_DAYS = 7
DEMO_BOTS = 12
_WORTH_KEEPING = 10  # points
_HANDS_A_VISIT = (6, 18)
_LAST_VISIT_HOUR = 23  # a visit takes under an hour, so the week ends before now


def play_a_week(casino: Casino, start: Instant, count: int) -> None:
    """Let `count` bots play, each in a thread, so that Redis syncs their writes together."""
    bots = [_Regular(casino, f"demo-{number:02}", start) for number in range(1, count + 1)]
    with ThreadPoolExecutor(count) as threads:
        list(threads.map(_Regular.play_week, bots))


class _Regular:
    """A bot that visits once a day, and lives on its own clock."""

    def __init__(self, casino: Casino, player_id: str, start: Instant) -> None:
        self._id, self._start, self._now = player_id, start, start
        self._casino = with_clock(casino, lambda: self._now)
        self._player = Player(player_id)

    def play_week(self) -> None:
        self._do(commands.OpenAccount())
        house = self._casino.house.current()
        tables = offers(house, house.brands[MAIN], house.currency)
        for day in range(DEMO_DAYS):
            hours = random.uniform(0, _LAST_VISIT_HOUR)
            self._now = later(self._start, timedelta(days=day, hours=hours))
            self._visit(random.choice(tables), f"{self._id}-{day + 1}")

    def _visit(self, offer: Offer, reference: str) -> None:
        table = offer.table
        if (short := table.max_buy_in - self._player.purse) > 0:
            self._do(Deposited(short, f"in-{reference}", DEMO_PROVIDER))
        self._do(commands.BuyIn(table.id, table.max_buy_in))
        for _ in range(random.randint(*_HANDS_A_VISIT)):
            with suppress(InsufficientStack, RealityCheckDue, TooSoon):
                self._play_hand(random.choice(offer.stakes[:3]), random.choice((15, 20, 30, 60)))
        self._do(commands.Leave())
        if (won := self._player.purse - table.max_buy_in) > 0:
            self._do(Withdrawn(won, f"out-{reference}", DEMO_PROVIDER))

    def _play_hand(self, stake: int, goal: int) -> None:
        """Deal on towards `goal` points while the Gate can still save a row."""
        commitment = self._player.seed.commitment if self._player.seed else ""
        self._do(commands.Bet(stake, secrets.token_hex(8), commitment))
        while hand := self._player.open_hand:
            last = hand.rows[-1]
            if last.points < (goal if spent_gate(hand.rows) is None else _WORTH_KEEPING):
                self._do(commands.Deal(hand.number, last.row + 1))
            else:
                self._do(commands.CashOut(hand.number, last.row))

    def _do(self, command: commands.PlayerCommand) -> None:
        self._now = later(self._now, timedelta(seconds=random.uniform(2, 12)))
        self._player = self._casino.players.execute(self._id, command, Who.DEMO.value).player
