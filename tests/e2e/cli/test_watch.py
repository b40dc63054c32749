"""`watch --once`, run again and again after a fork, as cron would."""

import json
from datetime import timedelta
from pathlib import Path

import pytest

from service.clock import later, now
from tests.e2e.cli.command import run
from tests.e2e.pages.serving import served


@pytest.fixture
def edits():
    """Bytes that the server's answers have in place of others."""
    return {}


@pytest.fixture
def watch(world, edits, tmp_path):
    def edited(environ, start_response):
        body = b"".join(world.app(environ, start_response))
        for true, shown in edits.items():
            body = body.replace(true, shown)
        return [body]

    def once(*options):
        keys = ["--key", world.credentials["auditor"], "--log-key", world.credentials["log_key"]]
        mirror = ["--mirror", tmp_path / "mirror"]
        ran = run("watch", url, *keys, *mirror, "--once", "--json", *options)
        return ran.exit_code, json.loads(ran.stdout)["evidence"]

    with served(edited) as url:
        yield once


@pytest.fixture
def ada(world, watch, edits):
    """The mirror holds her buy-in, unsigned, and the server now shows another."""
    ada = world.seat()
    assert watch() == (0, None)
    edits[b'"amount":2000'] = b'"amount":2001'
    ada.play()
    return ada


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_strict_fails_while_an_old_event_is_unsigned(world, watch):
    world.clock.now = later(now(), -timedelta(minutes=11))
    world.seat()
    assert (watch(), watch("--strict")) == ((0, None), (1, None))
    world.casino.checkpoints.sign()
    world.clock.now = now()
    world.seat("bob")
    assert watch("--strict") == (0, None)


def test_one_fork_gets_one_folder_while_the_other_log_grows(world, ada, watch, tmp_path):
    world.casino.checkpoints.sign()
    _, evidence = watch()
    saved = contents(evidence)
    ada.play()
    world.casino.checkpoints.sign()
    assert watch() == (1, evidence)
    assert [str(path) for path in (tmp_path / "mirror").iterdir() if path.is_dir()] == [evidence]
    assert contents(evidence) == saved


def test_a_checkpoint_that_signs_the_other_side_is_new_evidence(world, ada, watch):
    _, unsigned = watch()
    world.casino.checkpoints.sign()
    _, signed = watch()
    assert (signed != unsigned, watch()) == (True, (1, signed))


def test_an_earlier_difference_is_new_evidence(ada, watch, edits):
    _, first = watch()
    edits[b'"amount":5000'] = b'"amount":5001'
    assert watch()[1] not in (None, first)


def test_a_fork_is_remembered_after_the_house_goes_back_to_the_true_log(ada, watch, edits):
    assert watch()[0] == 1
    edits.clear()
    assert watch() == (1, None)
