import threading
from contextlib import closing

import pytest

from service.integrity.witnesses.client import NotCosigned, WitnessClient, WitnessDown
from service.log.checkpoints import Checkpoint
from service.log.cosignatures import signed_as_origin
from service.log.envelope import leaf_hash
from service.log.merkle import consistency_spans, root_of
from service.log.notes import Signer, VerifierKey, text_of
from service.log.policy import parse_policy
from tests.witness import Cosigner, SpecWitness, policy_of

SIGNER, ORIGIN = Signer("fortunes-tower/s", bytes(32)), "fortunes-tower/s/1/0"
LEAVES = [leaf_hash(bytes([n])) for n in range(40)]


@pytest.fixture
def witness():
    with SpecWitness("a", clock=lambda: 1700) as running:
        running.register(ORIGIN, str(VerifierKey(ORIGIN, SIGNER.key.public)))
        yield running


def note_of(leaves):
    note = Checkpoint("s", 1, 0, len(leaves), root_of(leaves)).sign(SIGNER).note
    return signed_as_origin(note, [SIGNER.key])


def send(witness, leaves, old=0, timeout=30):
    def prove(size):
        return [root_of(leaves[start:end]) for start, end in consistency_spans(size, len(leaves))]

    (entry,) = parse_policy(policy_of(witness)).witnesses
    with closing(WitnessClient(entry, timeout)) as client:
        return client.add_checkpoint(note_of(leaves), old, prove)


def test_a_growing_log_is_cosigned_at_every_size(witness):
    sizes = [0, 0, 1, 2, 3, 3, 8, 13, 40]
    for old, size in zip([0, *sizes], sizes, strict=False):
        cosignature = send(witness, LEAVES[:size], old)
        assert cosignature.line == witness.cosign(text_of(note_of(LEAVES[:size])), 1700)
    assert witness.statuses == [200] * len(sizes)


def test_the_witness_corrects_a_size_that_we_forgot(witness):
    send(witness, LEAVES[:5])
    assert send(witness, LEAVES[:9]).time == 1700
    assert witness.statuses == [200, 409, 200]


def test_a_witness_may_know_the_key_by_the_stores_name(witness):
    witness.keys.clear()
    witness.register(ORIGIN, str(SIGNER.key))
    assert send(witness, LEAVES).time == 1700


@pytest.mark.parametrize(
    ("leaves", "cause"),
    [(LEAVES[1:], "does not extend"), (LEAVES[:4], "cosigned 5 events .* only 4")],
)
def test_a_forked_or_shrunken_log_gets_no_cosignature(witness, leaves, cause):
    send(witness, LEAVES[:5])
    with pytest.raises(NotCosigned, match=cause):
        send(witness, leaves)


def test_an_origin_that_is_not_registered_is_named(witness):
    witness.keys.clear()
    with pytest.raises(NotCosigned, match=f"404 for {ORIGIN}: .* Register"):
        send(witness, LEAVES)


@pytest.mark.parametrize(
    "answer",
    [
        (200, ""),
        (200, "<html>Welcome</html>"),
        (200, "x" * 200_000),
        (200, Cosigner("b").cosign(text_of(note_of(LEAVES)), 1700)),
        (200, Cosigner("a").cosign(text_of(note_of(LEAVES[:2])), 1700)),
        (302, ""),
        (409, "many\n"),
        (503, ""),
    ],
    ids=lambda answer: f"{answer[0]}-{len(answer[1])}",
)
def test_an_answer_that_is_no_true_cosignature_is_never_taken(witness, answer):
    witness.fault = lambda: answer
    with pytest.raises(WitnessDown):
        send(witness, LEAVES)


def test_a_silent_witness_is_given_up(witness):
    released = threading.Event()
    witness.fault = lambda: (released.wait(30), (503, ""))[1]
    with pytest.raises(WitnessDown, match="No answer"):
        send(witness, LEAVES, timeout=0.05)
    released.set()
