"""The luck tasks."""

from service.app.casino import Casino
from service.projections.luck import LuckMonitor
from workers.tasks import Task, reading


def tasks(casino: Casino) -> list[Task]:
    return [reading(casino.log, LuckMonitor(casino.log))]
