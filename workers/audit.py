"""The audit tasks."""

from service.casino import Casino
from workers.tasks import Task, reading


def tasks(casino: Casino) -> list[Task]:
    return [reading(casino.log, casino.verifier)]
