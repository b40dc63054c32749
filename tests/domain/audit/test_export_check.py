import json
import random
from codecs import BOM_UTF8
from typing import get_args

import pytest

from ops.audit.verification import verify_export
from service.domain.events.records import Event
from service.domain.game.tower import Outcome
from service.domain.house.keyring import log_signer
from service.integrity import export_files
from service.refusals import InvalidValue
from tests.forgery import (
    EXPORT,
    FORGERIES,
    KEYRING,
    LOG_KEY,
    RECEIPTS,
    STORE,
    TAMPERINGS,
    Forgery,
)


@pytest.fixture
def log():
    return Forgery()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "export"


def kinds(report):
    return [fault.kind for fault in report.faults]


def unvouched(report):
    return {each.kind: each.count for each in report.unvouched}


def test_the_frozen_export_verifies_and_says_what_it_cannot_vouch_for():
    report = verify_export(EXPORT, LOG_KEY, [RECEIPTS, EXPORT])
    assert (report.ok, report.store, report.faults) == (True, STORE, [])
    assert (report.events, report.players, report.hands) == (129, 5, 9)
    assert (report.receipts, report.checkpoints) == (9, 4)
    assert unvouched(report) == {"open_hands": 1, "lost_seeds": 1}


def test_the_frozen_export_holds_every_event_and_outcome_of_format_1(log):
    events = [json.loads(line) for lines in log.shards for line in lines]
    assert {event["type"] for event in events} <= {event.__name__ for event in get_args(Event)}
    assert len({event["type"] for event in events}) == 28
    assert {event["data"].get("outcome") for event in events} == {None, *Outcome}


@pytest.mark.parametrize("name", TAMPERINGS)
def test_tampering_is_caught_and_placed(log, out, name):
    tamper, (kind, player, seq) = TAMPERINGS[name]
    line = seq and log.line_of("ada", seq)
    tamper(log)
    report = verify_export(log.write(out), LOG_KEY)
    first = report.faults[0]
    assert (report.ok, first.kind, first.player) == (False, kind, player)
    assert first.file.endswith(".jsonl")
    assert line in (None, first.line)
    assert "bob" not in {fault.player for fault in report.faults}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_is_caught_though_signed_with_the_real_key(log, out, name):
    forge, (kind, hand) = FORGERIES[name]
    forge(log)
    report = verify_export(log.write(out, signed=True), LOG_KEY)
    first = report.faults[0]
    assert (first.kind, first.hand, first.file) == (kind, hand, "shard-0000.jsonl")
    assert first.line == log.line_of("ada", first.seq)
    assert {fault.player for fault in report.faults} == {"ada"}


def test_signing_again_changes_nothing_by_itself(log, out):
    log.rewrite("ada")
    assert verify_export(log.write(out, signed=True), LOG_KEY, [RECEIPTS, EXPORT]).ok


def test_a_mismatch_names_the_first_thing_that_differs(log, out):
    log.rewrite("ada", 7, 8, dealt=[1, 1, 1])
    (fault,) = verify_export(log.write(out, signed=True), LOG_KEY).faults
    assert fault.detail == "Row 3 has 111; the seeds give 544."


def test_a_bet_above_the_limit_of_its_time_is_caught(log, out):
    bet = max(seq for seq in range(1, 14) if log.event("dee", seq)["type"] == "BetPlaced")
    log.rewrite("dee", bet, stake=165)
    first = verify_export(log.write(out, signed=True), LOG_KEY).faults[0]
    assert first.detail.endswith("from 15 gold to 150 gold, not 165 gold.")


def test_one_bad_event_does_not_hide_another_players_fault(log, out):
    log.rewrite("bob", 3, amount=1)
    log.change_bytes("ada", 1, b"{", b"[")
    report = verify_export(log.write(out, signed=True), LOG_KEY)
    assert ("illegal_event", "bob") in {(fault.kind, fault.player) for fault in report.faults}


def test_a_house_event_that_the_rules_forbid_is_caught(log, out):
    (seq,) = (n for n in range(11, 20) if log.event("house", n)["type"] == "TableConfigured")
    log.rewrite("house", seq, par=14)
    first = verify_export(log.write(out, signed=True), LOG_KEY).faults[0]
    assert (first.kind, first.line) == ("illegal_event", log.line_of("house", seq))


def test_a_revealed_seed_given_to_another_player_is_caught(log, out):
    log.rewrite("eve", 9, commitment=log.event("ada", 2)["data"]["commitment"])
    (fault,) = verify_export(log.write(out, signed=True), LOG_KEY).faults
    assert (fault.kind, fault.player, fault.line) == ("seed_reused", "eve", 9)
    assert fault.detail == "The seed is that of hand 1 of player:ada."


def test_a_reference_used_twice_by_one_player_is_caught_and_by_two_is_not(log, out):
    (seq,) = (n for n in range(1, 20) if log.event("cy", n)["type"] == "Withdrawn")
    log.rewrite("cy", seq, reference="first-cy")
    log.rewrite("eve", 3, reference="first-cy")
    (fault,) = verify_export(log.write(out, signed=True), LOG_KEY).faults
    assert (fault.kind, fault.player, fault.seq) == ("reference_reused", "cy", seq)


@pytest.mark.parametrize(
    ("forge", "by_checkpoint"),
    [
        (lambda log: log.drop("ada", after=24), "log_cut"),
        (lambda log: log.drop("eve"), "log_cut"),
        (lambda log: log.rewrite("eve", 3, amount=4000), "wrong_root"),
    ],
)
def test_only_what_was_kept_shows_a_lawful_log_that_the_key_holder_made(
    log, out, forge, by_checkpoint
):
    forge(log)
    log.write(out, signed=True)
    assert verify_export(out, LOG_KEY).ok
    assert set(kinds(verify_export(out, LOG_KEY, [RECEIPTS]))) == {"receipt_denied"}
    assert kinds(verify_export(out, LOG_KEY, [EXPORT])) == [by_checkpoint]


def test_a_cut_is_caught_inside_a_command_or_before_a_size_that_the_house_recorded(log, out):
    log.drop("ada", after=29)
    log.shards[3].clear()
    report = verify_export(log.write(out, signed=True), LOG_KEY)
    assert [(fault.kind, fault.shard) for fault in report.faults] == [
        ("log_cut", 0),
        ("log_cut", 3),
    ]


def test_events_past_an_older_checkpoint_are_checked_and_not_vouched_for(log, out, tmp_path):
    log.drop("ada", after=24)
    older = log.write(tmp_path / "older", signed=True)
    Forgery().write(out)
    (older / "shard-0000.checkpoint").replace(out / "shard-0000.checkpoint")
    report = verify_export(out, LOG_KEY, [older])
    assert (report.ok, report.events, report.unsigned) == (True, 122, 7)
    assert unvouched(report)["unsigned_events"] == 7


@pytest.mark.parametrize("shard", range(4))
@pytest.mark.parametrize("suffixes", [["jsonl"], ["checkpoint"], ["jsonl", "checkpoint"]])
def test_a_missing_file_is_caught(log, out, shard, suffixes):
    names = [f"shard-{shard:04}.{suffix}" for suffix in suffixes]
    log.write(out)
    for name in names:
        (out / name).unlink()
    faults = verify_export(out, LOG_KEY).faults
    assert [fault.file for fault in faults if fault.kind == "missing_shard"] == names
    assert not any(fault.player for fault in faults)


@pytest.mark.parametrize("pair", [(0, 3), (1, 2)])
def test_shards_swapped_with_their_checkpoints_are_caught(log, out, pair):
    log.swap(*pair)
    log.write(out)
    one, other = (out / f"shard-{shard:04}.checkpoint" for shard in pair)
    notes = one.read_bytes(), other.read_bytes()
    other.write_bytes(notes[0])
    one.write_bytes(notes[1])
    wrong = {f.file for f in verify_export(out, LOG_KEY).faults if f.kind == "wrong_shard"}
    assert {one.name, other.name} <= wrong


def test_a_key_that_was_replaced_or_is_a_strangers_vouches_for_nothing(log, out):
    assert (
        kinds(verify_export(log.write(out, signed=True, key=0), LOG_KEY)) == ["bad_signature"] * 4
    )
    assert (
        kinds(verify_export(EXPORT, str(log_signer(STORE, bytes(32)).key))) == ["bad_signature"] * 4
    )
    assert kinds(verify_export(EXPORT, str(log_signer("other", bytes(32)).key))) == [
        "bad_signature"
    ]


def test_the_present_key_serves_as_well_as_the_first():
    present = str(log_signer(STORE, KEYRING.log_keys[-1]).key)
    assert verify_export(EXPORT, f" {present}\n", [RECEIPTS]).ok


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: BOM_UTF8 + data,
        lambda data: data.removesuffix(b"\n"),
        lambda data: BOM_UTF8 + data.replace(b"\n", b"\r\n").removesuffix(b"\r\n"),
        lambda data: data + b"\r\n\n",
    ],
)
def test_files_that_passed_through_windows_verify_as_usual(log, out, resave):
    (log.write(out) / "receipts").write_bytes(RECEIPTS.read_bytes())
    for file in out.iterdir():
        stored = file.read_bytes()
        file.write_bytes(resave(stored))
        if file.suffix == ".jsonl":
            assert [*export_files.read_lines(file, chunk_bytes=333)] == stored.splitlines()
    assert verify_export(out, LOG_KEY, [out / "receipts", out]) == verify_export(
        EXPORT, LOG_KEY, [RECEIPTS, EXPORT]
    )


@pytest.mark.parametrize(
    "keep",
    [
        lambda receipts: "".join(receipt["note"] for receipt in receipts),
        lambda receipts: "\r\n".join(receipt["note"] for receipt in receipts),
        lambda receipts: json.dumps(receipts, indent=2),
        lambda receipts: "".join(json.dumps({"receipt": each}, indent=1) for each in receipts),
    ],
)
def test_receipts_are_read_however_they_were_kept(tmp_path, keep):
    receipts = [json.loads(line) for line in RECEIPTS.read_text().splitlines()]
    (tmp_path / "kept").write_text(keep(receipts), "utf-8")
    report = verify_export(EXPORT, LOG_KEY, [tmp_path / "kept"])
    assert (report.ok, report.receipts) == (True, 9)


def test_a_receipt_that_the_house_did_not_sign_is_no_evidence_against_it(tmp_path):
    (tmp_path / "kept").write_text(RECEIPTS.read_text().replace(r"player:eve\n9", r"player:eve\n8"))
    (fault,) = verify_export(EXPORT, LOG_KEY, [tmp_path / "kept"]).faults
    assert (fault.kind, fault.file, fault.line) == ("bad_signature", str(tmp_path / "kept"), 5)


@pytest.mark.parametrize("text", ["", "hello", "{}", '{"note": ', "[" * 10**5])
def test_a_file_without_receipts_is_refused_rather_than_passed(tmp_path, text):
    (tmp_path / "kept").write_text(text)
    with pytest.raises(InvalidValue):
        verify_export(EXPORT, LOG_KEY, [tmp_path / "kept"])


def test_no_changed_byte_passes_or_crashes_the_check(tmp_path):
    chance = random.Random(3)
    for attempt in range(40):
        log = Forgery()
        lines = log.shards[chance.choice((0, 0, 3))]
        number = 0 if attempt < 10 else chance.randrange(len(lines))
        at = chance.randrange(len(lines[number]))
        byte = chance.choice([each for each in b'0129a"\n\r\0' if each != lines[number][at]])
        lines[number] = lines[number][:at] + bytes([byte]) + lines[number][at + 1 :]
        assert not verify_export(log.write(tmp_path / str(attempt)), LOG_KEY).ok, lines[number]


def test_faults_are_all_counted_and_one_player_cannot_crowd_out_the_rest(log, out):
    log.splice("ada", 26, lambda event, following: [event] * 2001 + [following])
    log.rewrite("bob", 3, amount=1)
    report = verify_export(log.write(out, signed=True), LOG_KEY)
    assert (report.fault_count, len(report.faults)) == (2001, 11)


def test_several_processes_give_the_same_report(log, out):
    log.swap(2, 3)
    log.write(out)
    assert verify_export(out, LOG_KEY, [RECEIPTS], 2) == verify_export(out, LOG_KEY, [RECEIPTS])
