"""The `watch` command, against the real API over HTTP."""

import json
import sys
from base64 import b64encode
from contextlib import closing
from functools import partial
from hashlib import sha256

import click
import pytest
from click.testing import CliRunner

from ops.audit.served_log import ServedLog
from ops.audit.watch.watcher import Trust, watching
from ops.cli import main
from ops.client.api import Client
from ops.terminal.watch_text import report_polls
from service.log.notes import VerifierKey
from tests.e2e.pages.serving import served


class Front:
    """A proxy, behind which the test can put another application."""

    def __init__(self, app):
        self.app = app

    def __call__(self, environ, start_response):
        return self.app(environ, start_response)


def bad_gateway(_, start_response):
    start_response("502 Bad Gateway", [("Content-Type", "text/html")])
    return [b"<h1>Bad Gateway</h1>"]


@pytest.fixture
def front(world):
    return Front(world.app)


@pytest.fixture
def url(front):
    with served(front) as address:
        yield address


@pytest.fixture
def watch(world, url, tmp_path):
    def run(*options, key=world.credentials["auditor"]):
        keys = ["--key", key, "--log-key", world.credentials["log_key"]]
        argv = ["watch", url, *keys, "--mirror", tmp_path / "mirror", *options]
        return CliRunner().invoke(main, list(map(str, argv)), catch_exceptions=False)

    return run


@pytest.fixture
def follow(world, url, tmp_path):
    """Polls as the command does, with each of `steps` in place of one pause, and then stops."""

    def run(*steps, as_json=False):
        pauses = iter([*steps, sys.exit])
        trust = Trust(VerifierKey.parse(world.credentials["log_key"]))
        with (
            closing(Client(url, world.credentials["auditor"])) as client,
            watching(tmp_path / "mirror", ServedLog(client), trust) as watcher,
        ):
            polls = partial(report_polls, watcher, lambda: next(pauses)(), False, as_json)
            return CliRunner().invoke(click.Command("", callback=polls), catch_exceptions=False)

    return run


def test_it_follows_play_through_an_outage_and_resumes(world, front, watch, follow):
    ada = world.seat()
    world.casino.checkpoints.sign()
    at_first = len(world.whole_log())

    def come_back():
        front.app = world.app
        ada.play()

    ran = follow(lambda: setattr(front, "app", bad_gateway), come_back, as_json=True)
    hand = len(world.whole_log()) - at_first
    polls = [json.loads(line) for line in ran.stdout.splitlines()]
    assert [(each["checked"], each["unsigned"]) for each in polls] == [(at_first, 0), (hand, hand)]
    assert (ran.exit_code, "will try again" in ran.stderr) == (0, True)
    world.casino.checkpoints.sign()
    again = watch("--once")
    assert again.exit_code == 0
    assert f"0 checked now, {at_first + hand} in the mirror, 0 not yet signed" in again.output


def test_it_exits_with_1_and_names_the_evidence_when_the_log_forks(world, front, follow, tmp_path):
    ada = world.seat()

    def rewrite_the_last_event(environ, start_response):
        body = b"".join(world.app(environ, start_response))
        return [body.replace(b'"amount":2000', b'"amount":2001')]

    def fork():
        ada.play()
        front.app = rewrite_the_last_event

    ran = follow(fork)
    (evidence,) = (tmp_path / "mirror").glob("evidence-*")
    assert ran.exit_code == 1
    assert "wrong_root" in ran.output
    assert f"FAILED: the log does not continue the mirror. Keep {evidence}." in ran.output


def test_it_says_when_an_outage_is_over_even_if_nothing_is_new(world, front, follow):
    swaps = [partial(setattr, front, "app", app) for app in (bad_gateway, world.app, world.app)]
    lines = follow(*swaps).output.splitlines()
    assert [line.split()[1] for line in lines] == ["Events:", "Not", "Events:"]


def test_another_log_key_is_not_called_a_fork(world, watch):
    world.casino.checkpoints.sign()
    name, public = world.credentials["log_key"].partition("+")[0], b"\1" + bytes(range(32))
    key_id = sha256(name.encode() + b"\n" + public).hexdigest()[:8]
    ran = watch("--once", "--log-key", f"{name}+{key_id}+{b64encode(public).decode()}")
    assert (ran.exit_code, "not signed by --log-key" in ran.output) == (1, True)


def test_a_concern_fails_it_only_when_strict(world, watch):
    ada = world.seat()
    ada.play(client_seed="the same")
    ada.play(client_seed="the same")
    ran = watch("--once")
    assert (ran.exit_code, "client_seed_reused" in ran.output) == (0, True)
    assert watch("--once", "--strict").exit_code == 1


def test_it_cannot_run_without_an_auditors_key_or_once_without_the_server(world, front, watch):
    ran = watch(key=world.credentials["operator"])
    assert (ran.exit_code, "Get an auditor's key" in ran.output) == (2, True)
    front.app = bad_gateway
    assert watch("--once").exit_code == 2
