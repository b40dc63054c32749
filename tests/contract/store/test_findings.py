from contextlib import suppress

import pytest

from service.domain.events.records import ReaderTooOld
from service.projections.lag import lag_of
from service.refusals import Unavailable
from service.store.redis.keys import keys_of
from tests.contract.store.stores import frozen_world
from tests.forgery import FORGERIES, TAMPERINGS, Forgery, Revived
from tests.plant import run_sql
from tests.world import ok


@pytest.fixture
def world(copy_of):
    return copy_of(frozen_world)


@pytest.fixture
def revive(connection, tmp_path):
    return lambda forgery: Revived(connection, tmp_path / "data", forgery)


def verifications(world, player):
    hands = ok(world.auditor.get(f"/v1/players/{player}/hands"))["items"]
    return {hand["number"]: hand["verification"] for hand in hands}


def audit(world):
    """As the workers do, where one task's failure does not stop the next."""
    world.casino.scrubber.scrub(10_000)
    with suppress(Unavailable):
        world.casino.runner.catch_up(["verifier"])


def test_an_honest_log_has_no_findings(world):
    audit(world)
    assert world.findings() == []
    assert verifications(world, "dee") == {1: "unverifiable", 2: "verified", 3: "pending"}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forged_hand_fails_and_no_other_players_does(revive, name):
    forge, (kind, hand) = FORGERIES[name]
    forge(log := Forgery())
    world = revive(log)
    first, *_ = findings = world.findings()
    assert (first["kind"], first["hand"]) == (kind, hand)
    assert {finding["player"] for finding in findings} == {"ada"}
    assert set(verifications(world, "bob").values()) == {"verified"}
    if hand in range(1, 5):
        assert verifications(world, "ada")[hand] == "failed"
        assert ok(world.auditor.get(f"/v1/players/ada/hands/{hand}/trace"))["mismatch"]


@pytest.mark.parametrize("name", TAMPERINGS)
def test_tampering_behind_the_readers_becomes_a_finding_once(world, name):
    TAMPERINGS[name][0](log := Forgery())
    world.take(log)
    audit(world)
    findings = world.findings()
    assert {finding["kind"] for finding in findings} & {"wrong_root", "log_cut"}
    audit(world)
    assert world.findings() == findings


def test_the_scrub_has_the_verifier_say_what_was_changed(world):
    log = Forgery()
    log.rewrite("ada", 10, payout=114)
    world.take(log)
    audit(world)
    (payout,) = (each for each in world.findings() if each["kind"] == "wrong_payout")
    assert (payout["player"], payout["hand"], payout["amount"]) == ("ada", 1, 100)
    assert verifications(world, "ada")[1] == "failed"


def test_an_event_deleted_in_place_becomes_a_finding(world):
    world.connection.call("XDEL", keys_of(3).stream, "20-0")
    audit(world)
    assert [(each["kind"], each["position"]) for each in world.findings()] == [("tampered", 20)]


def test_a_changed_tree_becomes_a_finding(world):
    run_sql(world.casino, "UPDATE tree_nodes SET nodes = :new WHERE tile = 1", new=bytes(64))
    audit(world)
    assert "wrong_root" in {finding["kind"] for finding in world.findings()}


@pytest.mark.parametrize("damage", [lambda log: log.swap(0, 3), lambda log: log.shards[0].clear()])
def test_findings_are_shown_though_the_house_cannot_be_read(world, damage):
    damage(log := Forgery())
    world.take(log)
    audit(world)
    assert world.findings()
    assert world.anyone.get("/v1/audit/findings").status_code == 401
    assert world.operator.get("/v1/players/ada").status_code == 503


def test_findings_are_paged_across_shards(revive):
    log = Forgery()
    log.rewrite("ada", 10, 15, payout=1)
    log.rewrite("eve", 8, payout=1)
    world, paged, after = revive(log), [], {}
    while after is not None:
        page = ok(world.auditor.get("/v1/audit/findings", limit=1, **after))
        paged += page["items"]
        after = page["next"] and {"after": page["next"]}
    assert [(each["player"], each["hand"]) for each in paged] == [
        ("ada", 1),
        ("ada", 2),
        ("eve", 1),
    ]


def test_the_scrub_keeps_its_place_and_comes_round_to_every_event(world):
    log = Forgery()
    log.change_bytes("ada", 21, b'"actor":"p', b'"actor":"P')
    world.take(log)

    def found_after_a_turn():
        world.casino.scrubber.scrub(1, page=16)
        return {each["position"] for each in world.findings()}

    assert any(log.line_of("ada", 21) in found_after_a_turn() for _ in range(200))


def test_an_event_of_a_later_version_waits_for_a_newer_verifier(world):
    log = Forgery()
    log.shards[2].append(log.shards[2][-1].replace(b'"v":1', b'"v":2'))
    world.take(log)
    world.connection.call("HINCRBY", keys_of(2).heads, "length", 1)
    with pytest.raises(ReaderTooOld):
        world.casino.runner.catch_up(["verifier"])
    assert (
        world.findings(),
        lag_of(world.casino.log, "verifier", world.casino.clock()).events,
    ) == ([], 1)


def test_a_signed_event_whose_type_was_changed_stops_nothing(world):
    log = Forgery()
    log.change_bytes("ada", 7, b"RowDealt", b"RowDealT")
    world.take(log)
    audit(world)
    assert {"wrong_root", "unreadable"} <= {each["kind"] for each in world.findings()}
    assert lag_of(world.casino.log, "verifier", world.casino.clock()).events == 0
