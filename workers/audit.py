"""The tasks that keep the log honest: verify, sign, scrub, and sweep after a retired seed key."""

from contextlib import suppress

import structlog

from service.app.casino import Casino
from service.app.scrub import scrub
from service.app.seed_retirement import SeedRetirement
from workers.tasks import JOB_SECONDS, Task, reading

_SCRUB_SECONDS = 3
_SCRUB_EVENTS = 6000  # so a million events are read again every eight minutes or so


def tasks(casino: Casino) -> list[Task]:
    sweep = SeedRetirement(casino)
    return [
        reading(casino.log, casino.verifier),
        Task("checkpoints", lambda: _sign(casino), 1, casino.checkpoints.is_due, casino.tree),
        Task("scrub", lambda: scrub(casino, _SCRUB_EVENTS), every=_SCRUB_SECONDS),
        Task("retire-seeds", lambda: _sweep(sweep), every=1, due=sweep.is_due),
    ]


def _sign(casino: Casino) -> None:
    with suppress(BlockingIOError):  # a twin is signing
        for shard, error in casino.checkpoints.sign(JOB_SECONDS).items():
            structlog.get_logger().error("shard not signed", shard=shard, detail=str(error))


def _sweep(sweep: SeedRetirement) -> None:
    for player, detail in sweep.run(JOB_SECONDS).stuck.items():
        structlog.get_logger().error("seed not replaced", player=player, detail=detail)
