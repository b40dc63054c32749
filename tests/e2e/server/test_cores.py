import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux binds to a core")

PROCESS = """
import os, pathlib, sys
from ops.server.cores import take_a_core
take_a_core(pathlib.Path(sys.argv[1]), int(sys.argv[2]))
print(*os.sched_getaffinity(0), flush=True)
sys.stdin.read()
"""


@pytest.fixture
def start(tmp_path):
    with ExitStack() as running:

        def started(processes):
            argv = [sys.executable, "-c", PROCESS, str(tmp_path), str(processes)]
            process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            running.enter_context(process)
            return process, set(map(int, process.stdout.readline().split()))

        yield started


def test_each_process_takes_its_own_core_and_a_successor_takes_the_freed_one(start):
    cores = os.sched_getaffinity(0)
    started = [start(len(cores)) for _ in cores]
    assert [taken for _, taken in started] == [{core} for core in sorted(cores)]
    last, freed = started[-1]
    last.kill()
    last.wait()
    assert start(len(cores))[1] == freed


def test_no_core_is_taken_unless_there_is_one_for_each_process(start):
    cores = os.sched_getaffinity(0)
    assert start(len(cores) + 1)[1] == cores
