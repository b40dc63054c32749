from base64 import b64decode
from hashlib import sha256

import pytest

from service.log import merkle
from service.log.envelope import leaf_hash
from service.log.merkle import Frontier, Milestones, is_consistent, is_included, root_of
from service.log.notes import InvalidNote, VerifierKey, open_note
from tests.vectors import load_vectors

LEAVES = [leaf_hash(bytes([number])) for number in range(40)]


@pytest.fixture(scope="module")
def vectors():
    return load_vectors("merkle.json")


def hashes(texts):
    return [bytes.fromhex(text) for text in texts]


def roots(leaves, spans):
    return [root_of(leaves[start:end]) for start, end in spans]


def by_definition(leaves):
    if len(leaves) < 2:
        return leaves[0] if leaves else sha256().digest()
    split = max(2**power for power in range(10) if 2**power < len(leaves))
    return sha256(b"\1" + by_definition(leaves[:split]) + by_definition(leaves[split:])).digest()


def test_the_public_roots(vectors):
    tree = vectors["tree"]
    leaves = [leaf_hash(leaf) for leaf in hashes(tree["leaves"])]
    assert leaves == hashes(tree["leaf_hashes"])
    assert [root_of(leaves[:size]) for size in range(9)] == hashes(tree["roots_by_size"])


def test_the_public_inclusion_proofs_are_judged_and_made(vectors):
    leaves = hashes(vectors["tree"]["leaf_hashes"])
    for case in vectors["inclusion"]:
        (leaf, root), proof = hashes([case["leaf_hash"], case["root"]]), hashes(case["proof"])
        assert is_included(leaf, case["index"], case["size"], root, proof) == case["valid"], case
        if case["valid"]:
            assert roots(leaves, merkle.inclusion_spans(case["index"], case["size"])) == proof


def test_the_public_consistency_proofs_are_judged_and_made(vectors):
    leaves = hashes(vectors["tree"]["leaf_hashes"])
    for case in vectors["consistency"]:
        old, new, proof = case["old_size"], case["new_size"], hashes(case["proof"])
        old_root, new_root = hashes([case["old_root"], case["new_root"]])
        assert is_consistent(old, old_root, new, new_root, proof) == case["valid"], case
        if case["valid"]:
            assert roots(leaves, merkle.consistency_spans(old, new)) == proof


def test_the_public_note_opens_and_no_changed_one_does(vectors):
    note, key = vectors["signed_note"]["note"], VerifierKey.parse(vectors["signed_note"]["vkey"])
    assert open_note(note, [key]) == "This is an example message.\n"
    for changed in (note.replace("example m", "example n"), note.replace("Uw2Q", "Uw2R"), ""):
        with pytest.raises(InvalidNote):
            open_note(changed, [key])


def test_another_logs_checkpoints_sign_our_roots(vectors):
    log = vectors["checkpoints"]
    leaves = [leaf_hash(leaf) for leaf in hashes(log["leaves"])]
    for each in log["notes"]:
        _, size, root = open_note(each["note"], [VerifierKey.parse(log["vkey"])]).splitlines()
        assert b64decode(root) == root_of(leaves[: int(size)])


def test_an_entry_of_a_real_public_log_is_proved(vectors):
    entry = vectors["real_log_entry"]
    root = open_note(entry["checkpoint"], [VerifierKey.parse(entry["vkey"])]).splitlines()[2]
    leaf, proof = bytes.fromhex(entry["leaf_hash"]), hashes(entry["proof"])
    assert is_included(leaf, entry["index"], entry["size"], b64decode(root), proof)


@pytest.mark.parametrize("step", [1, 3, 7, 16, 40])
def test_a_tree_grown_in_any_steps_has_the_roots_of_the_definition(step):
    frontier, milestones = Frontier(), Milestones(range(41))
    for first in range(0, 40, step):
        frontier.extend(LEAVES[first : first + step])
        milestones.extend(LEAVES[first : first + step])
        assert frontier.root == by_definition(LEAVES[: first + step])
    assert milestones.roots == {size: by_definition(LEAVES[:size]) for size in range(41)}


def test_every_proof_holds_for_its_own_tree_and_no_other():
    for size in range(1, 21):
        root = root_of(LEAVES[:size])
        for index in range(size):
            path = roots(LEAVES, merkle.inclusion_spans(index, size))
            assert is_included(LEAVES[index], index, size, root, path)
            assert not is_included(LEAVES[-1], index, size, root, path)
            old = index + 1
            proof = roots(LEAVES, merkle.consistency_spans(old, size))
            assert is_consistent(old, root_of(LEAVES[:old]), size, root, proof)
            assert not is_consistent(old, root_of(LEAVES[1 : old + 1]), size, root, proof)
