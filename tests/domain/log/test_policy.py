import pytest

from service.integrity.witnesses.policy_file import read_policy
from service.log.cosignatures import WitnessKey, cosignatures_in
from service.log.notes import InvalidNote, Signer, VerifierKey
from service.log.policy import parse_policy
from service.refusals import InvalidValue
from tests.witness import Cosigner

A, B, C, D = (Cosigner(name) for name in "abcd")
LOG = Signer("example.com/log", bytes(32))
TEXT = "example.com/log\n3\nroot\n"
NESTED = f"""# two of one organisation's three, and one other
log {LOG.key} https://example.com/log
witness a {A.vkey} https://a.example
\twitness  b\t{B.vkey}
witness c {C.vkey}

witness d {D.vkey}
group theirs 2 a b c
group both all theirs d
quorum both
"""


def key_of(cosigner):
    return WitnessKey.parse(cosigner.vkey)


@pytest.mark.parametrize(
    ("times", "met"),
    [
        ({A: 10, B: 30, C: 20, D: 5}, 20),
        ({A: 10, B: 30, D: 40}, 40),
        ({A: 1, B: 30, D: 1}, 30),
        ({A: 10, D: 5}, None),
        ({A: 10, B: 10, C: 10}, None),
    ],
)
def test_a_quorum_is_met_when_its_last_needed_member_cosigns(times, met):
    assert parse_policy(NESTED).quorum_time({key_of(w): at for w, at in times.items()}) == met


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "policy").write_bytes(NESTED.rstrip().replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_policy(tmp_path / "policy") == parse_policy(NESTED)


@pytest.mark.parametrize(
    ("groups", "is_refused"),
    [
        (["q any a b"], True),
        (["q 2 a b c d"], True),
        (["x any a b", "y any c d", "q all x y"], True),
        (["x any a b", "q 2 x c d"], True),
        (["x all a b", "y all c d", "q any x y"], True),
        (["q any a"], False),
        (["q 2 a b c"], False),
        (["q 3 a b c d"], False),
        (["x any a b c", "q all x d"], False),
        (["x all a b", "q 2 x c d"], False),
    ],
)
def test_an_auditors_policy_is_refused_if_two_logs_could_each_get_a_quorum(
    tmp_path, groups, is_refused
):
    lines = [f"witness {name} {each.vkey}" for name, each in zip("abcd", (A, B, C, D), strict=True)]
    text = "\n".join([*lines, *(f"group {each}" for each in groups), "quorum q"])
    (tmp_path / "policy").write_text(text)
    if is_refused:
        with pytest.raises(InvalidValue, match="cosign two different logs"):
            read_policy(tmp_path / "policy")
    else:
        assert read_policy(tmp_path / "policy") == parse_policy(text)


def test_quorum_none_needs_no_witness():
    assert parse_policy("quorum none\n").quorum is None


def test_a_policy_for_other_logs_is_refused_and_a_key_counts_under_any_name():
    policy = parse_policy(NESTED)
    policy.check_covers([VerifierKey("renamed", LOG.key.public)])
    with pytest.raises(InvalidValue, match="for other logs"):
        policy.check_covers([Signer("example.com/log", b"x" * 32).key])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "no `quorum` line"),
        ("quorum b", "Line 2 .* called b"),
        ("quorum a\nquorum a", "Line 3 .* only one"),
        ("quorum a # why", "no comment after it"),
        ("Quorum a", "must start with"),
        ("quorum\x00a", "control character"),
        (f"witness a {B.vkey}", "name a is taken"),
        (f"witness none {B.vkey}", "name none is taken"),
        (f"witness b {WitnessKey('other', key_of(A).public)}", "same public key"),
        (f"witness b {LOG.key}", "type 0x04"),
        (f"log {A.vkey}", "A log key reads"),
        (f"log {LOG.key}\nlog {VerifierKey('other', LOG.key.public)}", "same public key"),
        ("group g 0 a", "from 1 to 1"),
        ("group g 2 a", "from 1 to 1"),
        ("group g any", "must read `group"),
        ("group g any none", "called none"),
        ("group g any g", "called g"),
        ("group g 2 a a", "only once"),
        ("group g any a\ngroup h any a", "only once"),
    ],
)
def test_a_bad_policy_is_refused_with_its_line_and_cause(line, cause):
    with pytest.raises(InvalidValue, match=cause):
        parse_policy(f"witness a {A.vkey}\n{line}\n")


def test_only_known_witnesses_cosignatures_are_read():
    note = LOG.sign(TEXT) + A.cosign(TEXT, 1700) + B.cosign(TEXT, 1800)
    (found,) = cosignatures_in(note, [key_of(B), key_of(C)])
    assert (found.witness, found.time, found.line) == (key_of(B), 1800, B.cosign(TEXT, 1800))


@pytest.mark.parametrize(
    "line",
    [A.cosign("another text\n", 1700), A.cosign(TEXT, 0), A.cosign(TEXT, 2**63), "— a !\n"],
)
def test_a_false_or_undated_cosignature_spoils_the_note(line):
    with pytest.raises(InvalidNote):
        cosignatures_in(LOG.sign(TEXT) + line, [key_of(A)])
