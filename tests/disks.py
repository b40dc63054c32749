"""A disk with no room, without the right to mount one."""

import resource
from contextlib import contextmanager


@contextmanager
def full_disk():
    """Every write to a file by this process fails, while making and renaming files still works."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
