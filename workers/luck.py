"""The luck tasks."""

from service.casino import Casino
from workers.tasks import Task


def tasks(casino: Casino) -> list[Task]:
    return []
