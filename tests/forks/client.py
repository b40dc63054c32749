"""Ask the fork server for a process. As a script, `client.py SOCKET MODULE ARG...` stands in for
`python -m MODULE ARG...` in a shell: it passes signals on, and ends as the fork does."""

import json
import os
import signal
import socket
import sys


def fork(path, argv, environment, streams):
    """The fork's pid, and a link on which its exit status will arrive."""
    os.umask(umask := os.umask(0o077))
    folder = os.getcwd()  # noqa: PTH109 - importing pathlib would slow every start
    request = {"argv": argv, "environment": environment, "folder": folder, "umask": umask}
    link = socket.socket(socket.AF_UNIX)
    link.connect(str(path))
    socket.send_fds(link, [b"."], streams)
    link.sendall(json.dumps(request).encode() + b"\n")
    return read_number(link), link


def read_number(link):
    with link.makefile("rb", buffering=0) as lines:
        return int(lines.readline())


if __name__ == "__main__":
    pid, link = fork(sys.argv[1], sys.argv[2:], dict(os.environ), [0, 1, 2])
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: os.kill(pid, number))
    status = read_number(link)
    sys.exit(status if status >= 0 else 128 - status)
