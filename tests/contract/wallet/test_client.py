"""The wallet client against real servers on loopback, most of which misbehave."""

import socket
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from urllib.parse import urlsplit

import pytest
from msgspec.structs import replace

from ops.local.processes import LOOPBACK, free_port
from schemas.origins import read_frame_origin, read_public_url, read_wallet_url
from service.domain.game.tower import Outcome
from service.domain.money import Money
from service.domain.player.dealer import uuid_of
from service.domain.player.state import Transaction, TransactionKind
from service.http_pool import pool_for
from service.refusals import InvalidValue
from service.wallet.client import (
    Accepted,
    CallSlots,
    ClosedBefore,
    DebitRefused,
    NoAnswer,
    WalletClient,
)
from service.wallet.signing import signer
from tests.faulty_wallet.server import FaultyWallet, WalletFault
from tests.world import described

EUR = Money("EUR", 2)
OTHER_SECRET = "whsec_" + "A" * 43 + "="
DEBIT = Transaction(TransactionKind.DEBIT, uuid_of("d"), uuid_of("d"), 15, "ruby", 1, "é", 1, "")
CREDIT = replace(DEBIT, kind=TransactionKind.CREDIT, id=uuid_of("c"), outcome=Outcome.TOP)
ROLLBACK = replace(DEBIT, kind=TransactionKind.ROLLBACK, id=uuid_of("r"))


@pytest.fixture
def wallet():
    with FaultyWallet(100) as running:
        yield running


def client_of(url, secrets=OTHER_SECRET, seconds=3):
    return closing(WalletClient(url, secrets, seconds))


@contextmanager
def answering(status, body, headers=""):
    """The URL of a server that gives one request this answer."""

    def serve():
        with listener.accept()[0] as link, suppress(ConnectionError):
            while not link.recv(65536).endswith(b"}"):
                pass
            head = f"HTTP/1.1 {status} -\r\n{headers}Content-Length: {len(body)}\r\n\r\n"
            link.sendall(head.encode() + body.encode())

    with socket.create_server((LOOPBACK, 0)) as listener:
        (server := threading.Thread(target=serve)).start()
        yield f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        server.join()


def test_each_call_is_as_described_and_passes_the_stock_library_under_either_secret(wallet):
    with client_of(wallet.url + "/", f"{OTHER_SECRET} {wallet.secret}") as client:
        answers = [client.send("ada", sent, EUR) for sent in (DEBIT, CREDIT, CREDIT, ROLLBACK)]
        assert client.balance("ada", None, EUR) == Accepted(100)
    assert answers == [Accepted(85), Accepted(100), Accepted(100), ClosedBefore()]
    for call, body in wallet.calls:
        described(f"{call.title()}Call").validate(body)
    with client_of(wallet.url) as stranger:
        assert "401" in stranger.send("ada", DEBIT, EUR).reason


@pytest.mark.parametrize(
    ("sent", "status", "body", "expected"),
    [
        (DEBIT, 200, '{"balance": -5, "more": 1}', Accepted(-5)),
        (DEBIT, 402, f'{{"id": "{DEBIT.id}", "code": 17}}', DebitRefused(402, "17")),
        (
            DEBIT,
            403,
            f'{{"id": "{DEBIT.id}", "code": "a\\n{"b" * 99}"}}',
            DebitRefused(403, "a" + "b" * 63),
        ),
        (DEBIT, 402, f'{{"id": "{DEBIT.id.upper()}", "code": "x"}}', DebitRefused(402, "x")),
        (DEBIT, 403, '{"code": "blocked by a firewall"}', NoAnswer),
        (
            CREDIT,
            401,
            '{"code": "bad_signature"}',
            NoAnswer("The wallet answered 401 with the code 'bad_signature'."),
        ),
        (DEBIT, 402, '{"id": "another", "code": "x"}', NoAnswer),
        (DEBIT, 402, f'{{"id": "{DEBIT.id}"}}', NoAnswer),
        (DEBIT, 409, '{"code": "already_closed"}', NoAnswer),
        (DEBIT, 201, '{"balance": 5}', NoAnswer),
        (DEBIT, 200, '{"balance": 12.5}', NoAnswer),
        (DEBIT, 200, '{"balance": "5"}', NoAnswer),
        (DEBIT, 200, f'{{"balance": {10**19}}}', NoAnswer),
        (DEBIT, 200, '{"x": ' + "[" * 50_000, NoAnswer),
        (DEBIT, 200, '{"balance": 5}' + " " * 70_000, NoAnswer),
        (CREDIT, 409, '{"code": "busy"}', NoAnswer),
        (CREDIT, 403, f'{{"id": "{CREDIT.id}", "code": "barred"}}', NoAnswer),
    ],
    ids=lambda value: str(value)[:24] if isinstance(value, str | int) else "",
)
def test_only_an_answer_that_the_contract_names_counts(sent, status, body, expected):
    with answering(status, body) as url, client_of(url) as client:
        answer = client.send("ada", sent, EUR)
    assert expected in (answer, type(answer))


def test_a_body_in_broken_chunks_is_no_answer():
    chunked = answering(200, "-5\r\nabc", "Transfer-Encoding: chunked\r\n")
    with chunked as url, client_of(url) as client:
        assert isinstance(client.send("ada", DEBIT, EUR), NoAnswer)


@pytest.mark.parametrize("status", [100, 102, 103])
def test_each_call_gets_its_own_answer_after_interim_ones(status):
    def serve():
        with listener.accept()[0] as link:
            for balance in (1, 2):
                while (read := link.recv(65536)) and not read.endswith(b"}"):
                    pass
                link.sendall(f"HTTP/1.1 {status} -\r\nLink: </a>\r\n\r\n".encode() * 2)
                link.sendall(
                    b'HTTP/1.1 200 -\r\nContent-Length: 13\r\n\r\n{"balance":%d}' % balance
                )

    with socket.create_server((LOOPBACK, 0)) as listener:
        url = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        (server := threading.Thread(target=serve)).start()
        with client_of(url) as client:
            answers = [client.send(player, DEBIT, EUR) for player in ("ada", "bob")]
        server.join()
    assert answers == [Accepted(1), Accepted(2)]


def test_a_redirect_is_not_followed(wallet):
    moved = answering(307, "", f"Location: {wallet.url}/debit\r\n")
    with moved as url, client_of(url, wallet.secret) as client:
        assert "307" in client.send("ada", DEBIT, EUR).reason
    assert wallet.calls == []


@pytest.mark.parametrize("fault", [WalletFault.HANG, WalletFault.DRIP])
def test_the_time_limit_is_for_the_whole_call_and_the_next_gets_its_own_answer(wallet, fault):
    wallet.fail(fault, "debit")
    with client_of(wallet.url, wallet.secret, 0.3) as client:
        started = time.monotonic()
        assert "within 0.3 seconds" in client.send("ada", DEBIT, EUR).reason
        assert time.monotonic() - started < 3
        wallet.heal()
        assert client.balance("bob", None, EUR) == Accepted(100)


def test_the_time_limit_covers_looking_up_the_name(monkeypatch):
    over = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: over.wait(10) and [])
    with client_of("http://wallet.invalid", seconds=0.05) as client:
        started = time.monotonic()
        assert "within 0.05 seconds" in client.send("ada", DEBIT, EUR).reason
    over.set()
    assert time.monotonic() - started < 3


def test_a_port_that_is_closed_is_no_answer():
    with client_of(f"http://{LOOPBACK}:{free_port()}") as client:
        assert client.send("ada", DEBIT, EUR) == NoAnswer("The wallet could not be reached.")


def test_https_needs_a_trusted_certificate_and_keeps_its_connection(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    request = "openssl req -x509 -nodes -subj /CN=w -newkey ed25519 -addext subjectAltName=IP:"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*(request + LOOPBACK).split(), *files], check=True, capture_output=True)
    context, wallet = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), FaultyWallet(100)
    context.load_cert_chain(certificate, key)
    wallet.socket = context.wrap_socket(wallet.socket, server_side=True)
    url, connections = wallet.url.replace("http", "https"), set()
    wallet.meanwhile = lambda *_: connections.add(threading.current_thread())
    with wallet:
        with client_of(url, wallet.secret) as client:
            assert client.balance("ada", None, EUR) == untrusted("self-signed certificate")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with client_of(url.replace(LOOPBACK, "localhost"), wallet.secret) as client:
            assert client.balance("ada", None, EUR) == untrusted("hostname mismatch")
        with client_of(url, wallet.secret) as client:
            assert [client.balance("ada", None, EUR) for _ in "12"] == [Accepted(100)] * 2
            assert len(connections) == 1
            wallet.forget_connections()
            assert client.balance("ada", None, EUR) == Accepted(100)


def untrusted(cause):
    return NoAnswer(f"TLS with the wallet failed: its certificate is not trusted: {cause}.")


def test_a_proxy_in_the_environment_is_not_used(wallet, monkeypatch):
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, f"http://{LOOPBACK}:{free_port()}")
    with client_of(wallet.url, wallet.secret) as client:
        assert client.balance("ada", None, EUR) == Accepted(100)


def test_a_pool_full_of_forgotten_connections_fails_no_call(wallet):
    together = threading.Barrier(3)
    wallet.meanwhile = lambda call, _: call == "balance" and together.wait(10)
    with client_of(wallet.url, wallet.secret) as client, ThreadPoolExecutor() as threads:
        list(threads.map(lambda player: client.balance(player, None, EUR), "abc"))
        wallet.forget_connections()
        answers = [client.send("ada", sent, EUR) for sent in (DEBIT, CREDIT)]
    assert answers == [Accepted(85), Accepted(100)]


@pytest.mark.parametrize(("idle_seconds", "connections"), [(0, 2), (10, 1)])
def test_a_connection_that_was_long_idle_is_not_used_again(wallet, idle_seconds, connections):
    threads, path = set(), f"{urlsplit(wallet.url).path}/balance"
    wallet.meanwhile = lambda *_: threads.add(threading.current_thread())
    body = b'{"type":"balance","player":"ada","session":null,"currency":"EUR","decimals":2}'
    with pool_for(wallet.url, 3, 1, idle_seconds=idle_seconds) as pool:
        for name in "12":
            assert pool.urlopen("POST", path, body, signer(wallet.secret)(name, body)).status == 200
    assert len(threads) == connections


@pytest.mark.parametrize(
    ("amount", "drops", "expected"),
    [
        (15, 1, Accepted(85)),
        (15, 9, NoAnswer("The connection to the wallet failed (ProtocolError).")),
        (
            101,
            1,
            NoAnswer(
                "The wallet answered 402 with the code 'too_little'."
                " An earlier copy of this debit got no answer."
            ),
        ),
    ],
)
def test_a_debit_is_sent_twice_at_most_and_only_its_first_copy_can_be_refused(
    wallet, amount, drops, expected
):
    wallet.fail(WalletFault.DROPPED, times=drops)
    with client_of(wallet.url, wallet.secret) as client:
        answer = client.send("ada", replace(DEBIT, amount=amount), EUR)
    assert (answer, len(wallet.calls)) == (expected, 2)


def test_a_call_beyond_the_cap_fails_at_once(wallet):
    client = WalletClient(wallet.url, wallet.secret, 10, slots=CallSlots(4))
    arrived = threading.Barrier(3)
    wallet.meanwhile = lambda *_: arrived.wait(10)
    wallet.fail(WalletFault.LATE)
    with closing(client), ThreadPoolExecutor() as threads:
        waiting = [threads.submit(client.balance, "ada", None, EUR) for _ in "12"]
        arrived.wait(10)
        assert "waiting already" in client.balance("ada", None, EUR).reason
        wallet.heal()
        assert [each.result() for each in waiting] == [Accepted(100)] * 2
        assert not client.is_busy


@pytest.mark.parametrize("secrets", ["", "hunter2", "whsec_c2hvcnQ=", f"{OTHER_SECRET},x"])
def test_a_secret_that_is_missing_or_malformed_is_named_and_not_shown(secrets):
    with pytest.raises(InvalidValue, match="FORTUNES_TOWER_WALLET_SECRET") as refused:
        signer(secrets)
    assert not secrets or secrets not in str(refused.value)


def test_addresses_are_read_as_operators_type_them():
    assert read_public_url(" HTTPS://Games.Example:443/") == "https://games.example"
    assert read_frame_origin("https://*.casino.example/") == "https://*.casino.example"
    for read, wrong in {
        read_public_url: ["games.example", "https://*.example", "https://a.example/games"],
        read_frame_origin: ["null", "https://a.example; script-src *"],
        read_wallet_url: [
            *("a.example", "ftp://a", "https://u:p@a.example", "https://a.example?k=1"),
            *("https://%HOST%/wallet", "https://wallet_é.example"),
        ],
    }.items():
        for text in wrong:
            with pytest.raises(ValueError, match=r"Write|origin"):
                read(text)
