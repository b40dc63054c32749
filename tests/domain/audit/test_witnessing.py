"""`verify --policy`, against a house that holds every key but the witnesses'."""

import copy

import pytest

from service.domain.audit.rules.witnessing import Witnessing
from service.domain.player.commands import OpenAccount
from service.log.cosignatures import signed_as_origin
from service.log.policy import parse_policy
from tests.keyholder import OPERATOR, KeyHolder
from tests.witness import Cosigner, Cosigning, policy_of

A, B, C = (Cosigner(name) for name in "abc")
TWO_OF_THREE = parse_policy(policy_of(A, B, C, threshold=2))


@pytest.fixture
def house():
    holder = KeyHolder()
    holder.seat("ada", "cy")
    return holder


@pytest.fixture
def notes(house):
    cosigning = Cosigning(house)
    cosigning.cosign(A, B, C)
    return cosigning


@pytest.fixture
def verify(house, notes, tmp_path):
    def run(policy=TWO_OF_THREE, holder=house):
        notes.write(tmp_path / "export")
        return holder.verify(tmp_path / "export", policy=policy)

    return run


def found(report):
    return sorted((fault.kind, fault.shard) for fault in report.faults)


def unvouched(report):
    return {each.kind: each.count for each in report.unvouched}


def test_a_quorum_bounds_how_long_after_its_date_each_event_was_written(house, notes, verify):
    house.play("cy")
    house.wait(seconds=20)
    notes.cosign(A)
    house.wait(seconds=25)
    notes.cosign(C)
    report = verify()
    assert (report.faults, report.concerns, report.unvouched) == ([], [], [])
    assert report.witnessing == Witnessing(report.events, "2026-03-04T12:00:45.000Z", 45)


def test_witnesses_that_cosign_different_sizes_make_a_quorum_for_the_shorter(house, notes, verify):
    house.play("cy")
    notes.cosign(A)
    before = len(house.shards[3])
    house.play("cy")
    notes.cosign(B)
    report = verify()
    assert report.ok
    assert unvouched(report) == {"unwitnessed_events": len(house.shards[3]) - before}


def test_only_the_last_minutes_may_lack_a_quorum(house, notes, verify):
    first = len(house.shards[3]) + 1
    house.play("cy")
    house.wait(minutes=10)
    house.play("ada")
    notes.cosign(A)
    assert verify().ok
    house.wait(seconds=1)
    house.play("ada")
    assert [(f.kind, f.file, f.line) for f in verify().faults] == [
        ("no_quorum", "shard-0003.jsonl", first)
    ]


def test_every_shard_needs_a_quorum_even_an_empty_one(notes, verify):
    notes.notes[1].clear()
    notes.cosign(A, A, Cosigner("a friend of the house"), shards=[1])
    assert found(verify()) == [("no_quorum", 1)]


def test_an_export_without_cosignatures_passes_only_quorum_none(house, tmp_path):
    assert found(house.verify(tmp_path, policy=TWO_OF_THREE)) == [
        ("no_quorum", n) for n in range(4)
    ]
    assert house.verify(tmp_path, policy=parse_policy("quorum none")).ok


def test_a_log_that_differs_from_what_the_witnesses_saw_fails(house, notes, verify):
    forked = copy.deepcopy(house)
    assert found(verify(holder=forked)) == []
    house.play("cy", "one seed")
    notes.cosign(A, B, C)
    assert found(verify(holder=forked)) == [("log_cut", 3)]
    for _ in range(3):
        forked.play("cy")
    assert found(verify(holder=forked)) == [("wrong_root", 3)]


def test_an_event_dated_after_the_quorum_saw_it_is_a_fault(house, notes, verify):
    house.wait(hours=1)
    before = len(house.shards[3])
    house.play("cy")
    notes.cosign(A, shards=[3], skew=-3000)
    notes.cosign(B, shards=[3], skew=-60)
    assert verify().ok
    notes.cosign(C, shards=[3], skew=-61)
    lines = range(before + 1, len(house.shards[3]) + 1)
    assert [(f.kind, f.line) for f in verify().faults] == [("postdated", n) for n in lines]


@pytest.mark.parametrize("hide_earlier_notes", [False, True])
def test_a_backdated_hand_is_a_concern(house, notes, verify, hide_earlier_notes):
    before = 0 if hide_earlier_notes else len(house.shards[3])
    if hide_earlier_notes:
        notes.notes[3].clear()
    house.play("cy")
    house.wait(days=30)
    notes.cosign(A, B, C)
    report = verify()
    (concern,) = report.concerns
    assert (concern.kind, concern.count) == ("witnessed_late", len(house.shards[3]) - before)
    assert "30 days" in concern.detail
    assert report.witnessing.longest_wait_seconds == 30 * 86400


def test_a_false_cosignature_and_another_shards_note_are_faults(notes, verify):
    notes.notes[0].append(notes.notes[1][0])
    notes.notes[3].append(notes.notes[3][0] + A.cosign("another text\n", 1))
    assert found(verify()) == [("bad_signature", 3), ("wrong_shard", 0)]


def test_a_restore_needs_a_new_quorum_and_shows_what_the_witnesses_saw_it_lose(
    house, notes, verify
):
    survivor = copy.deepcopy(house)
    house.play("cy")
    notes.cosign(A, B, C)
    survivor.restore()
    assert found(verify(holder=survivor)) == [("no_quorum", n) for n in range(4)]
    notes.holder = survivor
    notes.cosign(A, B)
    report = verify(holder=survivor)
    lost = len(house.shards[3]) - len(survivor.shards[3])
    assert (report.faults, [(c.kind, c.count) for c in report.concerns]) == (
        [],
        [("new_epoch", lost)],
    )


def test_the_old_origin_cannot_vouch_for_events_of_the_new_epoch(house, notes, verify):
    old = house.timeline
    house.restore()
    notes.cosign(A, B)
    before = len(house.shards[3])
    house.do("dee", OpenAccount(), OPERATOR)
    house.timeline, new = old, house.timeline
    notes.cosign(A, B, shards=[3])
    house.timeline = new
    assert unvouched(verify())["unwitnessed_events"] == len(house.shards[3]) - before


def test_a_checkpoint_as_a_witness_serves_it_can_be_held_against_the_export(house, tmp_path):
    note = signed_as_origin(house.checkpoint(3), [house.signer.key])
    text, _, _, as_origin, _ = note.rsplit("\n", 4)
    (tmp_path / "note").write_text(f"{text}\n\n{as_origin}\n", "utf-8")
    report = house.verify(tmp_path / "export", kept_files=[tmp_path / "note"])
    assert (report.ok, report.checkpoints) == (True, 1)
