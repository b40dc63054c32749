"""The tasks that keep the log honest: verify, sign, scrub, and sweep after a retired seed key."""

from service.casino import Casino
from service.retirement import Sweep
from service.store.scrub import scrub
from workers.tasks import JOB_SECONDS, Task, reading

_SCRUB_SECONDS = 3
_SCRUB_EVENTS = 6000  # so a million events are read again every eight minutes or so


def tasks(casino: Casino) -> list[Task]:
    notary, sweep = casino.notary, Sweep(casino)
    return [
        reading(casino.log, casino.verifier),
        Task("checkpoints", lambda: notary.sign(JOB_SECONDS), every=1, due=notary.is_due),
        Task("scrub", lambda: scrub(casino, _SCRUB_EVENTS), every=_SCRUB_SECONDS),
        Task("retire-seeds", lambda: sweep.run(JOB_SECONDS), every=1, due=sweep.is_due),
    ]
