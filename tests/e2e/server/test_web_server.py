"""Clients that stall, idle or break off, and requests that wait, against the real server."""

import asyncio
import json
import resource
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPConnection, HTTPResponse

import pytest
from flask import Flask, request

from ops.server.request_body import PIECE_BYTES, PIECE_SECONDS
from ops.server.wsgi_bridge import THREADS, UPLOADS, WsgiBridge

STATEMENTS = "/v1/reports/statements?provider=bank"


@pytest.fixture
def send(stack):
    """Opens a connection to the shared `up`, and sends a POST with as much body as is given."""
    with ExitStack() as opened:

        def send(path, framing, body, role="operator"):
            link = opened.enter_context(socket.create_connection(("127.0.0.1", stack.port), 10))
            link.sendall(
                f"POST {path} HTTP/1.1\r\nHost: test\r\n{framing}\r\n"
                f"Authorization: Bearer {stack.credentials.get(role)}\r\n"
                "Content-Type: application/json\r\n\r\n".encode()
                + body
            )
            return link

        yield send


def answer_on(link):
    with HTTPResponse(link) as answer:
        answer.begin()
        return answer.status, json.loads(answer.read()).get("code")


def open_account(send, player):
    body = json.dumps({"id": player}).encode()
    return answer_on(send("/v1/players", f"Content-Length: {len(body)}", body))


def test_500_stalled_uploads_and_10_000_idle_connections_delay_nobody(stack, send):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if 0 < most < 12_000:
        pytest.skip(f"this system lets a process open only {most} files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (12_000, most))
    for _ in range(250):
        send("/v1/players", "Content-Length: 100", b'{"id"')
        send(STATEMENTS, "Content-Length: 1000000", b"date,amount", "ops")
    with ExitStack() as idle:
        for _ in range(10_000):
            idle.enter_context(socket.create_connection(("127.0.0.1", stack.port), 10))
        started = time.monotonic()
        answers = [open_account(send, f"unhindered-{n}") for n in range(10)]
        assert time.monotonic() - started < PIECE_SECONDS / 3
    assert answers == [(201, None)] * 10


@pytest.mark.parametrize(
    ("framing", "body"),
    [
        ("Content-Length: 99", b'{"id": "cut-short"}'),
        ("Transfer-Encoding: chunked", b'13\r\n{"id": "cut-short"}\r\n'),
    ],
)
def test_a_body_that_is_cut_short_is_not_run(stack, send, framing, body):
    link = send("/v1/players", framing, body)
    link.shutdown(socket.SHUT_WR)
    assert not link.recv(100).startswith(b"HTTP/1.1 201")
    whole = send("/v1/players/cut-short/tokens", "Content-Length: 0", b"")
    assert answer_on(whole) == (404, "player_not_found")


def test_a_chunked_body_is_read_to_its_end_or_its_limit(send):
    chunked = "Transfer-Encoding: chunked"
    whole, end = b'6\r\n{"id":\r\na\r\n"chunked"}\r\n', b"0\r\n\r\n"
    just_too_long = whole + b"4400\r\n" + b" " * 0x4400 + b"\r\n" + end
    endless = whole + b"9000\r\n" + b" " * 0x9000
    bodies = (just_too_long, endless, whole + end)
    answers = [answer_on(send("/v1/players", chunked, body)) for body in bodies]
    assert answers == [(413, "too_large"), (413, "too_large"), (201, None)]


def test_a_file_is_refused_before_the_rest_of_it_is_sent(send):
    too_long = send(STATEMENTS, f"Content-Length: {10**12}", b"", "ops")
    unknown = send(STATEMENTS, "Content-Length: 1000000", b"x" * PIECE_BYTES, None)
    assert [answer_on(too_long), answer_on(unknown)] == [(413, "too_large"), (401, "unauthorized")]


def test_a_connection_serves_one_request_after_another(stack):
    link, statuses = HTTPConnection("127.0.0.1", stack.port, timeout=10), []
    for method, path, body in [
        ("POST", "/v1/replay", "{}"),
        ("HEAD", "/healthz", None),
        ("GET", "/v1/%74ables?limit=%31", None),
        ("GET", "/caf%C3%A9%FF", None),
    ]:
        link.request(method, path, body, {"Content-Type": "application/json"})
        with link.getresponse() as answer:
            statuses.append((answer.status, bool(answer.read()), answer.will_close))
    link.close()
    assert statuses == [
        (422, True, False),
        (200, False, False),
        (200, True, False),
        (404, True, False),
    ]


def run_async(coroutine):
    """In a thread of its own, since Playwright keeps a loop running in the main one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


async def call(bridge, path, pieces=(), length=0, headers=()):
    """What an ASGI server does. After its `pieces`, the client stalls."""
    pieces, sent = list(pieces), []
    scope = {"method": "POST", "raw_path": path.encode(), "query_string": b"", "scheme": "http"}
    scope |= {"client": ("::1", 1), "server": ("::1", 2), "http_version": "1.1"}
    scope["headers"] = [(b"content-length", b"%d" % length), *headers]

    async def receive():
        if not pieces:
            await asyncio.Future()
        return {"type": "http.request", "body": pieces.pop(0), "more_body": True}

    async def send(message):
        sent.append(message)

    await bridge(scope, receive, send)
    return sent[0]["status"], sent[1]["body"]


def bridge_to(piece_seconds=PIECE_SECONDS, **views):
    app = Flask(__name__)
    for name, view in views.items():
        app.add_url_rule(f"/{name}", name, view, methods=["POST"])
    return WsgiBridge(app, piece_seconds)


def test_a_stalled_body_meets_its_deadline_and_only_a_few_files_are_held():
    bridge, piece = bridge_to(0.3, echo=lambda: request.get_data()), b"x" * PIECE_BYTES

    async def upload():
        stalled = [call(bridge, "/echo", [piece], 10**6) for _ in range(UPLOADS + 2)]
        answers = await asyncio.gather(call(bridge, "/echo", [b"x"], 2), *stalled)
        assert sorted(status for status, _ in answers) == [408] * (1 + UPLOADS) + [429] * 2
        assert await call(bridge, "/echo", [piece] * 3, 3 * len(piece)) == (200, piece * 3)

    run_async(upload())


def test_requests_that_wait_leave_threads_for_others_up_to_a_limit():
    arrived, answered = threading.Semaphore(0), threading.Event()

    def wait():
        arrived.release()
        return str(answered.wait(30))

    bridge = bridge_to(wait=wait, quick=lambda: "quick")

    async def hang(count):
        calls = [asyncio.create_task(call(bridge, "/wait")) for _ in range(count)]
        assert await asyncio.to_thread(lambda: all(arrived.acquire(timeout=30) for _ in calls))
        return calls

    async def many_clients():
        waiting = await hang(THREADS - 1)
        assert await call(bridge, "/quick") == (200, b"quick")
        waiting += await hang(1)
        queued = asyncio.create_task(call(bridge, "/quick"))
        assert not (await asyncio.wait([queued], timeout=0.05))[0]
        answered.set()
        assert set(await asyncio.gather(queued, *waiting)) == {(200, b"quick"), (200, b"True")}

    run_async(many_clients())


def test_repeated_headers_are_joined_and_an_underscore_imitates_none():
    bridge = bridge_to(who=lambda: request.headers["X-Forwarded-For"])
    headers = [(b"x-forwarded-for", b"a"), (b"x-forwarded-for", b"b"), (b"x_forwarded_for", b"c")]
    assert run_async(call(bridge, "/who", headers=headers)) == (200, b"a,b")
