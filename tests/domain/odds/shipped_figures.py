"""Every shipped best_return must come out of its own command again.

Run `python -m tests.domain.odds.shipped_figures`.
"""

import json
import sys

from service.store.files.shipped_tables import shipped_tables
from service.store.files.table_file import read_tables
from tests.stack import ROOT, run_command

WIDEST = 0.0025
DRIFT = 0.0005  # another version of NumPy may draw another sample


def main():
    tables = shipped_tables() + read_tables((ROOT / "ops/deploy/tables.toml").read_bytes())
    faults = 0
    for stated in dict.fromkeys(table.best_return for table in tables):
        done = run_command(*stated.command.split()[1:], "--json")
        found = json.loads(done.stdout)["best_return"]
        drift = max(abs(found["low"] - stated.low), abs(found["high"] - stated.high))
        holds = drift <= DRIFT and found["high"] - found["low"] <= WIDEST
        faults += not holds
        print(f"{stated.command}: {found['low']} to {found['high']}", "ok" if holds else "DIFFERS")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
