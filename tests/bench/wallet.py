"""A wallet that agrees to every call, after a delay. As a program: `SECONDS --port PORT`.

An operator's wallet would run on other cores than ours, so this one does as little as it can.
"""

import asyncio
import sys
from contextlib import closing, suppress

import uvloop

from ops.local.processes import LOOPBACK

_BODY = b'{"balance": 1000000000}'
_ANSWER = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(_BODY), _BODY)


async def read_message(reader: asyncio.StreamReader) -> tuple[bytes, bytes]:
    """The head, in lower case, and the body of an HTTP request or answer."""
    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    length = head.partition(b"content-length:")[2].partition(b"\r")[0]
    return head, await reader.readexactly(int(length or 0))


async def _serve(delay: float, port: int) -> None:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head, _ = await read_message(reader)
                if delay and head.startswith(b"post"):  # a health check does not wait
                    await asyncio.sleep(delay)
                if writer.is_closing():
                    return
                writer.write(_ANSWER)

    await (await asyncio.start_server(answer, LOOPBACK, port, backlog=1024)).serve_forever()


if __name__ == "__main__":
    uvloop.run(_serve(float(sys.argv[1]), int(sys.argv[-1])))
