"""A TCP proxy on loopback that can lose a reply, or hold back a request or a reply."""

import random
import socket
import threading
import time
from contextlib import suppress

from ops.local.processes import LOOPBACK


class Proxy:
    """`drop` and `delay` are the chances for each chunk. A dropped reply takes its link with it.

    `drop_next` more replies are dropped for certain. Changing `target_port` moves new links only.
    """

    def __init__(self, target_port: int, seed: int = 0) -> None:
        self.drop = self.delay = self.longest_delay = 0.0
        self.drop_next = self.dropped = self.delayed = 0
        self.target_port, self._chance = target_port, random.Random(seed)
        self._listener = socket.create_server((LOOPBACK, 0))
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        _hang_up(self._listener)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._join, args=[client], daemon=True).start()

    def _join(self, client: socket.socket) -> None:
        target = (LOOPBACK, self.target_port)
        with client, suppress(OSError), socket.create_connection(target) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            replies = threading.Thread(target=self._copy, args=[server, client, True], daemon=True)
            replies.start()
            self._copy(client, server, False)
            replies.join()

    def _copy(self, source: socket.socket, sink: socket.socket, replies: bool) -> None:
        with suppress(OSError):
            while (chunk := source.recv(1 << 16)) and not (replies and self._drops()):
                if self.delay and self._chance.random() < self.delay:
                    self.delayed += 1
                    time.sleep(self._chance.uniform(0, self.longest_delay))
                sink.sendall(chunk)
        _hang_up(sink)

    def _drops(self) -> bool:
        if self.drop_next or (self.drop and self._chance.random() < self.drop):
            self.drop_next = max(self.drop_next - 1, 0)
            self.dropped += 1
            return True
        return False


def _hang_up(end: socket.socket) -> None:
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
