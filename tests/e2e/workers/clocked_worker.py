"""A real worker whose clock is a file. Its arguments are DIR URL FILE ALLOWANCE.

When that clock jumps, an event that is on its way looks late by the whole jump. So the verifier's
ALLOWANCE, in seconds, must cover the jumps that can fall within one write.
"""

import sys
from pathlib import Path

from service.bootstrap import open_casino
from service.settings import Settings
from workers.worker import work

if __name__ == "__main__":
    data_dir, url, clock, allowance = sys.argv[1:]
    settings = Settings(data_dir=Path(data_dir), redis_url=url, clock_allowance=int(allowance))
    work(open_casino(settings, clock=Path(clock).read_text))
