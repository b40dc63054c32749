"""The fork server. Its argument is a folder, in which it makes `socket` and `python`.

For each client it forks a keeper, which forks the program. The keeper sends the client the
program's pid and later its exit status, and ends the program if the client goes away.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import shlex
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from tests.forks import client

PRELOADED = (
    *("ops.cli._store", "service.api.app", "workers.worker"),
    *("alembic.command", "alembic.config", "granian", "sqlalchemy.dialects.sqlite"),
    *("psycopg", "sqlalchemy.dialects.postgresql"),
)


def main():
    status = [1]
    atexit.register(leave, status)  # the first to be registered is the last to run
    folder = Path(sys.argv[1])
    sys.executable = write_python(folder)  # so that the parts of an `up` are forks too
    gc.disable()
    for name in PRELOADED:
        importlib.import_module(name)
    gc.freeze()  # or each fork's first collection would copy every page
    gc.enable()
    link = await_client(folder / "socket")
    os.setsid()  # so that the keeper is still there to end its program when the server is stopped
    _, streams, _, _ = socket.recv_fds(link, 1, 3)
    with link.makefile() as lines:
        request = json.loads(lines.readline())
    if pid := os.fork():
        keep(pid, link, streams)
    become(link, streams, **request)
    try:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        status[0] = 0
    except SystemExit as end:
        status[0] = end.code if isinstance(end.code, int) else int(end.code is not None)
        raise


def write_python(folder):
    """A stand-in for Python, which has `-P -m MODULE` forked and runs anything else as usual."""
    forking = shlex.join([sys.executable, "-IS", client.__file__, str(folder / "socket")])
    (script := folder / "python").write_text(
        "#!/bin/sh\n"
        f'[ "$1 $2" = "-P -m" ] && shift 2 && exec {forking} "$@"\n'
        f'exec {shlex.quote(sys.executable)} "$@"\n'
    )
    script.chmod(0o700)
    return str(script)


def await_client(path):
    """Returns only in a fork, with the link to its client."""
    signal.signal(signal.SIGCHLD, reap)
    draft = path.with_suffix(".draft")  # so that the path appears only once it takes clients
    with socket.create_server(str(draft), family=socket.AF_UNIX) as listener:
        draft.rename(path)
        while True:
            link, _ = listener.accept()
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return link
            link.close()


def reap(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def keep(pid, link, streams):
    def end_it_with_the_client():
        with suppress(OSError):
            link.recv(1)
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGTERM)
            time.sleep(10)
            os.killpg(pid, signal.SIGKILL)

    for stream in streams:
        os.close(stream)
    threading.Thread(target=end_it_with_the_client, daemon=True).start()
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with suppress(OSError):
        link.sendall(b"%d\n" % status)
    os._exit(0)


def become(link, streams, argv, environment, folder, umask):
    os.setsid()
    with link:
        link.sendall(b"%d\n" % os.getpid())  # only now is there a process group to signal
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.umask(umask)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = argv


def leave(status):
    """End without freeing the modules, which would copy every page shared with the server."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status[0])


if __name__ == "__main__":
    main()
