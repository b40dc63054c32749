"""The luck tasks."""

from service.casino import Casino
from service.store.luck import LuckMonitor
from workers.tasks import Task, reading


def tasks(casino: Casino) -> list[Task]:
    return [reading(casino.log, LuckMonitor(casino.log))]
