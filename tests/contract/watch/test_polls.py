"""`watch` against a house that holds every key, and may show anything that it likes."""

import copy
import json
from contextlib import ExitStack
from pathlib import Path

import pytest

from ops.audit.verification import verify_export
from ops.audit.watch.watcher import KeyRefused, Trust, watching
from ops.client.api import Refused, ServerAway
from ops.errors import CouldNotRun
from service.domain.events.house import LogKeyRotated
from service.domain.events.player import Adjusted, Deposited
from service.domain.house.keyring import log_signer, rotation_text
from service.log.checkpoints import ExportBounds, SignedCheckpoint, read_checkpoint
from service.log.envelope import leaf_hash
from service.log.merkle import consistency_spans, root_of
from service.log.notes import VerifierKey
from service.log.policy import parse_policy
from service.refusals import InvalidValue
from tests.keyholder import KEYS, OPERATOR, KeyHolder, created_with
from tests.witness import Cosigner, Cosigning, policy_of

A, B = Cosigner("a"), Cosigner("b")


class Shown:
    """What ServedLog would get from `house`. With `notes`, those are its checkpoints."""

    def __init__(self, house):
        self.house, self.notes, self.refusal = house, None, None
        self.cosigning, self.lines_served = Cosigning(house), 0

    def checkpoints(self):
        notes = self.notes or map(self.house.checkpoint, range(len(self.house.shards)))
        return [
            SignedCheckpoint(n, read_checkpoint(note).size, note) for n, note in enumerate(notes)
        ]

    def bounds(self):
        if self.refusal:
            raise Refused({"status": self.refusal, "code": "refused", "detail": "No."})
        return ExportBounds([len(lines) for lines in self.house.shards], tuple(self.checkpoints()))

    def lines(self, shard, after, count):
        lines = self.house.shards[shard][after : after + count]
        self.lines_served += len(lines)
        return b"".join(line + b"\n" for line in lines)

    def consistency(self, shard, old, new):
        leaves = [leaf_hash(line) for line in self.house.shards[shard]]
        return [root_of(leaves[start:end]) for start, end in consistency_spans(old, new)]

    def cosigned(self, shard, epoch, size):
        notes = {note: read_checkpoint(note) for note in self.cosigning.notes[shard]}
        return [note for note, c in notes.items() if (c.epoch, c.size) >= (epoch, size)]


class Auditor:
    def __init__(self, folder, shown):
        self.folder, self.shown, self._open = folder, shown, ExitStack()
        self.log_key = shown.house.credentials["log_key"]

    def start(self, **trust):
        """As a new process would."""
        self.stop()
        trusted = Trust(VerifierKey.parse(self.log_key), **trust)
        opened = watching(self.folder, self.shown, trusted, lambda: self.shown.house.now)
        self.poll = self._open.enter_context(opened).poll
        return self.poll()

    def stop(self):
        self._open.close()

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.glob("shard-*")}


@pytest.fixture
def house():
    holder = KeyHolder()
    holder.seat("ada", "cy")
    holder.play("cy")
    return holder


@pytest.fixture
def shown(house):
    return Shown(house)


@pytest.fixture
def auditor(tmp_path, shown):
    watcher = Auditor(tmp_path / "mirror", shown)
    assert found(watcher.start()) == []
    yield watcher
    watcher.stop()


def found(outcome):
    return [(fault.kind, fault.shard) for fault in outcome.faults]


def events_of(house):
    return sum(map(len, house.shards))


def test_a_poll_fetches_and_checks_only_what_is_new_across_a_restart(house, shown, auditor):
    for _ in range(100):
        house.play("cy")
    assert auditor.poll().events == events_of(house) > 2 * 256
    old = auditor.folder / "shard-0003.jsonl"  # a poll that read this event again would object
    old.write_bytes(old.read_bytes().replace(b"{", b"[", 1))
    for next_poll in (auditor.poll, auditor.start):
        before, shown.lines_served = events_of(house), 0
        house.play("cy")
        outcome, new = next_poll(), events_of(house) - before
        assert (outcome.faults, outcome.checked, shown.lines_served) == ([], new, new + 1)
    assert (auditor.poll().checked, shown.lines_served) == (0, new + 1)
    auditor.stop()
    (auditor.folder / "watch.db").unlink()
    house.play("cy")
    assert found(auditor.start()) == [("wrong_root", 3)]


def test_the_mirror_is_an_export_and_an_export_starts_a_mirror(house, shown, auditor, tmp_path):
    assert verify_export(auditor.folder, auditor.log_key).events == events_of(house)
    second, shown.lines_served = Auditor(house.export(tmp_path / "export"), shown), 0
    assert (second.start().checked, shown.lines_served) == (events_of(house), 0)
    second.stop()
    assert second.files() == auditor.files()


def test_a_checkpoint_that_lags_or_is_stale_is_held_to_its_own_size(house, shown, auditor):
    stale = [each.note for each in shown.checkpoints()]
    for _ in range(50):
        house.play("cy")
    lagging, signed = [each.note for each in shown.checkpoints()], events_of(house)
    house.play("cy")
    for shown.notes in (stale, lagging, stale):
        outcome = auditor.poll()
        assert outcome.faults == []
    assert outcome.unsigned == events_of(house) - signed


def test_a_crash_in_the_middle_of_a_line_or_a_lost_index_loses_nothing(house, auditor):
    auditor.stop()
    house.play("cy")
    with (auditor.folder / "shard-0003.jsonl").open("ab") as file:
        file.write(b'{"v":1,"histo')
    assert found(auditor.start()) == []
    auditor.stop()
    (auditor.folder / "watch.db").unlink()
    outcome = auditor.start()
    assert (outcome.faults, outcome.checked) == ([], events_of(house))
    assert auditor.files()["shard-0003.jsonl"].splitlines() == house.shards[3]


def test_a_download_that_breaks_off_goes_on_in_the_next_poll(house, shown, auditor, monkeypatch):
    house.play("ada")
    house.play("cy")

    def away_for_shard_3(shard, *more):
        if shard == 3:
            raise ServerAway("away")
        return Shown.lines(shown, shard, *more)

    with monkeypatch.context() as patch, pytest.raises(ServerAway):
        patch.setattr(shown, "lines", away_for_shard_3)
        auditor.poll()
    outcome = auditor.poll()
    assert (outcome.faults, outcome.events) == ([], events_of(house))


def test_an_unlawful_event_is_reported_once_and_counted_for_ever(house, auditor):
    house.record("cy", Adjusted(500, "gift", "none"), actor="staff:nobody")
    assert found(auditor.poll()) == [("wrong_actor", 3)]
    outcome = auditor.start()
    assert (outcome.faults, outcome.fault_count) == ([], 1)


def test_a_reference_from_an_earlier_poll_cannot_come_again(house, auditor):
    house.do("cy", Deposited(5, "first", None), OPERATOR)
    assert found(auditor.start()) == [("reference_reused", 3)]


def test_concerns_add_up_over_polls(house, auditor):
    house.play("cy", "the same")
    assert auditor.poll().concerns == []
    house.play("cy", "the same")
    assert [(c.kind, c.player) for c in auditor.start().concerns] == [("client_seed_reused", "cy")]


def test_evidence_beyond_chance_is_a_fault_and_is_reported_once(house, auditor):
    def grind(hands):
        for _ in range(hands):
            house.bet("cy", "mine")
            house.grind("cy", "mine", lambda tower: tower.rows[1].fell)
        return {fault.kind for fault in auditor.poll().faults}

    assert [grind(4), grind(40), grind(4)] == [set(), {"improbable"}, set()]


def test_a_rotated_log_key_is_followed_and_the_old_one_then_refused(house, auditor):
    old, new = house.signer, log_signer(house.house.store, bytes(32))
    note = old.sign(rotation_text(house.house.store, str(new.key)))
    house.enact(LogKeyRotated(str(new.key), note), actor=KEYS)
    house.signer = new
    assert found(auditor.poll()) == []
    house.signer = old
    assert found(auditor.poll()) == [("bad_signature", shard) for shard in range(4)]


@pytest.mark.parametrize(("hands", "kind"), [(0, "log_cut"), (5, "wrong_root")])
def test_a_shrunken_or_forked_log_leaves_the_mirror_and_saves_evidence(
    house, shown, auditor, hands, kind, tmp_path
):
    forked, shared = copy.deepcopy(house), len(house.shards[3])
    house.play("cy", "seen by the auditor")
    auditor.poll()
    held = auditor.files()
    forked.play("ada")
    for _ in range(hands):
        forked.play("cy")
    shown.house = forked
    outcome = auditor.poll()
    evidence = Path(outcome.evidence)
    assert (found(outcome), auditor.files()) == ([(kind, 3)], held)
    for side, log in (("held", house), ("served", forked)):
        lines = (evidence / side / f"shard-0003.from-{shared + 1}.jsonl").read_bytes()
        assert lines.splitlines() == log.shards[3][shared:]
        assert (evidence / side / "shard-0003.checkpoint").read_text("utf-8") == log.checkpoint(3)
    assert json.loads((evidence / "report.json").read_bytes())["faults"][0]["kind"] == kind
    assert found(forked.verify(tmp_path / "theirs", kept_files=[evidence / "held"])) == [(kind, 3)]
    assert found(auditor.start()) == [(kind, 3)]


def test_a_change_deep_in_the_log_shows_in_the_next_checkpoint(house, auditor):
    house.shards[3][1] = house.shards[3][1].replace(b'"salt":"', b'"salt":"0')
    outcome = auditor.poll()
    assert found(outcome) == [("wrong_root", 3)]
    assert (Path(outcome.evidence) / "served" / "shard-0003.from-2.jsonl").exists()


def test_a_restore_that_loses_nothing_is_a_concern_and_the_watch_goes_on(house, shown, auditor):
    house.restore()
    shown.refusal = 401
    with pytest.raises(KeyRefused) as refused:
        auditor.poll()
    assert (refused.value.concern.kind, refused.value.concern.count) == ("new_epoch", 0)
    shown.refusal = None
    outcome = auditor.start()
    assert (outcome.faults, [c.kind for c in outcome.concerns]) == ([], ["new_epoch"])
    assert auditor.poll().concerns == []


@pytest.mark.parametrize("refusal", [None, 401])
def test_a_restore_is_reported_with_the_signed_events_that_it_lost(house, shown, auditor, refusal):
    survivor = copy.deepcopy(house)
    house.play("cy")
    house.play("ada")
    auditor.poll()
    lost = len(house.shards[3]) - len(survivor.shards[3])
    if refusal is None:  # without a key, what was replaced in shard 0 cannot be counted
        lost += len(house.shards[0]) - len(survivor.shards[0])
    survivor.restore()
    for _ in range(10):
        survivor.do("ada", Deposited(5, survivor.fresh(), None), OPERATOR)
    shown.house, shown.refusal = survivor, refusal
    outcome = auditor.poll()
    assert found(outcome) == [("wrong_root", 0), ("log_cut", 3)]
    assert [(c.kind, c.count) for c in outcome.concerns] == [("new_epoch", lost)]


def test_a_restore_s_loss_counts_in_a_shard_that_has_regained_its_size(house, shown, auditor):
    survivor = copy.deepcopy(house)
    house.play("cy")
    house.play("ada")
    auditor.poll()
    lost = events_of(house) - events_of(survivor)
    survivor.restore()
    while len(survivor.shards[3]) < len(house.shards[3]):
        survivor.do("cy", Deposited(5, survivor.fresh(), None), OPERATOR)
    while len(survivor.shards[0]) <= len(house.shards[0]):
        survivor.do("ada", Deposited(5, survivor.fresh(), None), OPERATOR)
    shown.house = survivor
    outcome = auditor.poll()
    assert found(outcome) == [("wrong_root", 0), ("wrong_root", 3)]
    assert [(c.kind, c.count) for c in outcome.concerns] == [("new_epoch", lost)]


def test_a_quorum_is_demanded_of_all_but_the_last_minutes(house, shown, auditor):
    policy = parse_policy(policy_of(A, B))
    assert found(auditor.start(policy=policy)) == [("no_quorum", shard) for shard in range(4)]
    shown.cosigning.cosign(A, B)
    outcome = auditor.poll()
    assert (outcome.fault_count, outcome.witnessing.events) == (0, events_of(house))
    house.play("cy")
    shown.cosigning.cosign(A)
    assert found(auditor.poll()) == []
    house.wait(minutes=11)
    assert found(auditor.start(policy=policy)) == [("no_quorum", 3)]
    shown.cosigning.cosign(B)
    outcome = auditor.poll()
    assert (outcome.fault_count, [c.kind for c in outcome.concerns]) == (0, ["witnessed_late"])
    assert (
        verify_export(auditor.folder, auditor.log_key, policy=policy).witnessing
        == outcome.witnessing
    )


def test_a_missing_quorum_says_so_if_the_cosignatures_were_not_served(shown, auditor):
    def refuse(*_):
        raise Refused({"status": 503, "code": "database_unavailable", "detail": "It is away."})

    shown.cosigned = refuse
    fault = auditor.start(policy=parse_policy(policy_of(A))).faults[0]
    assert (fault.kind, "It is away." in fault.detail) == ("no_quorum", True)


def test_a_wrong_key_server_or_folder_is_no_evidence_against_the_house(shown, auditor):
    with pytest.raises(CouldNotRun, match="Another `watch`"):
        Auditor(auditor.folder, shown).start()
    shown.house = KeyHolder(seed=1)
    with pytest.raises(CouldNotRun, match="The server has store"):
        auditor.poll()
    auditor.log_key = shown.house.credentials["log_key"]
    with pytest.raises(CouldNotRun, match="holds store"):
        auditor.start()
    assert list(auditor.folder.glob("evidence-*")) == []


def test_a_mirror_that_was_cut_is_refused(house, auditor):
    for _ in range(50):
        house.play("cy")
    auditor.poll()
    auditor.stop()
    (auditor.folder / "shard-0003.jsonl").write_bytes(b"")
    with pytest.raises(InvalidValue, match="shorter than"):
        auditor.start()


def test_a_log_that_names_another_key_than_the_one_that_signs_it_is_not_followed(tmp_path):
    house = created_with(log_key=KeyHolder(seed=1).credentials["log_key"])
    auditor = Auditor(tmp_path / "mirror", Shown(house))
    outcome = auditor.start()
    auditor.stop()
    assert found(outcome) == [("bad_signature", 0)]
