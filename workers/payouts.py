"""The tasks that get players their money. They need only the log's Redis and the wallet.

Each has a thread of its own in every worker. As RQ jobs they would wait behind one that hangs on
the database, and stop with the queue. Each is safe to run in several workers at once.
"""

import threading
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial

import structlog

from service.casino import Casino
from service.clock import later
from service.play import idle_hands
from service.refusals import Unavailable
from service.wallet.courier import STEP_SECONDS
from workers.schedule import rest_after

Task = Callable[[], bool | None]
"""Does what is due. True if there is more to do at once."""


def payout_tasks(casino: Casino) -> dict[str, tuple[Task, float]]:
    """Each task by its name, with the seconds between two runs."""
    return {
        "replace_retired_seeds": (partial(_replace_retired_seeds, casino), 1),
        "cash_out_idle_hands": (partial(cash_out_idle_hands, casino), 1),
        "fail_expired_bets": (lambda: casino.bets.fail_expired(casino.clock()), 1),
        "deliver_to_wallet": (casino.settlement.courier(casino.clock).step, STEP_SECONDS),
    }


def start_payouts(casino: Casino, stop: threading.Event) -> None:
    for name, (task, every) in payout_tasks(casino).items():
        threading.Thread(target=_repeat, args=[name, task, every, stop], daemon=True).start()


def _repeat(name: str, task: Task, every: float, stop: threading.Event) -> None:
    while not stop.is_set():
        started = time.thread_time()
        try:
            if not task():
                stop.wait(rest_after(time.thread_time() - started, every))
        except Unavailable as error:
            cause = type(error).__name__
            structlog.get_logger().error("job failed", job=name, cause=cause, detail=str(error))
            stop.wait(1)
        except Exception:  # noqa: BLE001 - nothing else would start this thread again
            structlog.get_logger().exception("job failed", job=name)
            stop.wait(1)


def cash_out_idle_hands(casino: Casino) -> None:
    patience = timedelta(seconds=casino.shared.current().idle_seconds)
    idle_hands.cash_out_idle_hands(casino.log, casino.players, later(casino.clock(), -patience))


def _replace_retired_seeds(casino: Casino) -> None:
    for player, detail in casino.seed_retirement.run().stuck.items():
        structlog.get_logger().error("seed not replaced", player=player, detail=detail)
