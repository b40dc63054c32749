"""`verify` on an export, beside the release's, and against only parsing and hashing its lines."""

import hashlib
import statistics
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import orjson

from ops.local.processes import OWN_COMMAND
from tests.bench.bench import Bench
from tests.bench.figures import Figure, cpu_seconds, median_seconds, speed_up

# A process's peak memory counts its parent's at the fork, so a small parent stands in between.
_PEAK_KB = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def measure(bench: Bench) -> Iterator[Figure]:
    rounds = bench.size(3, quick=1)
    for play, sample in bench.samples.items():
        argv = ("verify", sample.export, "--log-key", sample.log_key, "--processes=1")
        versions = bench.versions.values()
        taken = [[cpu_seconds(*argv, env=env) for env in versions] for _ in range(rounds)]
        yield speed_up("verify", 1.5, *map(statistics.median, zip(*taken, strict=True))).about(play)
    purse = bench.samples["purse"]
    yield from _against_parsing(purse.export, purse.log_key, rounds)


def _against_parsing(export: Path, log_key: str, rounds: int) -> Iterator[Figure]:
    peaks: dict[int, int] = {}

    def verify(processes: int) -> None:
        argv = [*OWN_COMMAND, "verify", export, "--log-key", log_key, f"--processes={processes}"]
        peaks[processes] = int(
            subprocess.check_output([sys.executable, "-c", _PEAK_KB, *map(str, argv)])
        )

    works = [partial(_parse_and_hash, export), partial(verify, 1), partial(verify, 2)]
    baseline, one, two = median_seconds(works, rounds)
    basis = f"{one:.1f} against {baseline:.1f} s"
    yield Figure("verify's time / parsing and hashing", one / baseline, "at most", 4.5, basis)
    yield Figure("MB of memory for verify", peaks[1] * 1024 / 10**6, "at most", 200, "on one core")
    basis = f"{two:.1f} against {one:.1f} s"
    yield Figure("verify's speed on two cores / on one", one / two, "at least", 1.7, basis)


def _parse_and_hash(export: Path) -> None:
    for path in export.glob("*.jsonl"):
        with path.open("rb") as lines:
            for line in lines:
                orjson.loads(line)
                hashlib.sha256(line).digest()
