"""A real worker whose clock is a file. Run it as a module, with the arguments DIR URL FILE."""

import sys
from pathlib import Path

from service.bootstrap import open_casino
from service.settings import Settings
from workers.worker import work

if __name__ == "__main__":
    data_dir, url, clock = sys.argv[1:]
    settings = Settings(data_dir=Path(data_dir), redis_url=url)
    work(open_casino(settings, clock=Path(clock).read_text))
