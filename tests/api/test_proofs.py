import pytest

from service.domain.audit.rules.trust import successors
from service.domain.house.decide import Enact
from service.log.checkpoints import open_checkpoint, read_checkpoint
from service.log.envelope import leaf_hash
from service.log.merkle import is_consistent, is_included
from service.log.notes import VerifierKey
from service.recovery.keys import next_log_key
from tests.forgery import Forgery, Revived
from tests.world import Account, ok, refusal

SEED = Forgery().event("ada", 10)["data"]["server_seed"]
COMMITMENT = Forgery().event("ada", 2)["data"]["commitment"]


@pytest.fixture(scope="module")
def frozen(new_connection, tmp_path_factory):
    return Revived(new_connection(), tmp_path_factory.mktemp("data"))


def nodes(answer):
    return [bytes.fromhex(node) for node in answer["proof"]]


def checkpoint(world, shard):
    return read_checkpoint(ok(world.anyone.get("/v1/checkpoints"))["items"][shard]["note"])


def test_a_player_proves_a_hand_and_anyone_that_the_log_only_grew(world):
    ada = world.seat()
    world.casino.checkpoints.sign()
    old, hand = checkpoint(world, ada.shard), ada.play()
    assert refusal(ada.get("/hands/1/proof")) == (409, "not_yet_checkpointed")
    assert ok(ada.get("/proof"))["inclusion"] is None
    world.casino.checkpoints.sign()
    proof = ok(ada.get("/hands/1/proof"))
    new = read_checkpoint(proof["checkpoint"])
    assert len(proof["events"]) == len(hand["seqs"])
    for event in proof["events"]:
        leaf = leaf_hash(event["raw"].encode())
        assert is_included(leaf, event["position"] - 1, new.size, new.root, nodes(event))
    path = f"/v1/checkpoints/{ada.shard}"
    grew = ok(world.anyone.get(f"{path}/consistency", **{"from": old.size}))
    assert is_consistent(old.size, old.root, grew["to"], new.root, nodes(grew))
    then = ok(world.anyone.get(f"{path}/inclusion", position=3, size=old.size))
    assert is_included(bytes.fromhex(then["hash"]), 2, old.size, old.root, nodes(then))


def test_a_hands_proof_leads_from_the_first_log_key_to_the_currency(world):
    ada, casino = world.seat(), world.casino
    ada.play()
    rotation = next_log_key(casino.vault, casino.house.current())
    casino.house.execute(Enact((rotation,)), "system:keys")
    casino.checkpoints.sign()
    proof = ok(ada.get("/hands/1/proof"))
    assert proof["rotations"] == ok(world.anyone.get("/v1/house"))["rotations"] == [rotation.note]
    keys = successors(VerifierKey.parse(world.credentials["log_key"]), proof["rotations"])
    assert open_checkpoint(proof["checkpoint"], keys).shard == ada.shard
    tree, [created] = open_checkpoint(proof["store"]["checkpoint"], keys), proof["store"]["events"]
    assert '"currency":"gold","decimals":0' in created["raw"]
    assert is_included(leaf_hash(created["raw"].encode()), 0, tree.size, tree.root, nodes(created))


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("4/inclusion?position=1", (404, "shard_not_found")),
        ("0/inclusion?position=0", (422, "invalid_value")),
        ("0/inclusion?position=82", (409, "not_yet_checkpointed")),
        ("0/inclusion?position=5&size=4", (422, "invalid_value")),
        ("0/inclusion?position=5&size=82", (409, "not_yet_checkpointed")),
        ("1/inclusion?position=1", (409, "not_yet_checkpointed")),
        ("1/consistency?from=0", (200, None)),
        ("0/consistency?from=0&to=0", (200, None)),
        ("0/consistency?from=9&to=8", (422, "invalid_value")),
        ("0/consistency", (422, "invalid_value")),
    ],
)
def test_nothing_is_proved_that_is_not_signed(frozen, path, answer):
    assert refusal(frozen.anyone.get(f"/v1/checkpoints/{path}")) == answer


def test_checkpoints_are_paged(frozen):
    first = ok(frozen.anyone.get("/v1/checkpoints", limit=3))
    rest = ok(frozen.anyone.get("/v1/checkpoints", after=first["next"]))
    assert ([each["shard"] for each in first["items"] + rest["items"]], rest["next"]) == (
        [0, 1, 2, 3],
        None,
    )


@pytest.mark.parametrize(
    "query",
    [
        {"server_seed": SEED},
        {"server_seed": f" {SEED.upper()}\n"},
        {"commitment": f"{COMMITMENT} "},
    ],
)
def test_a_seed_finds_its_hand_step_by_step(frozen, query):
    (trace,) = ok(frozen.auditor.get("/v1/audit/hands", **query))["items"]
    assert (trace["player"], trace["number"], trace["mismatch"]) == ("ada", 1, None)
    assert [
        (
            step["action"],
            step["row"] and step["row"]["row"],
            step["stack_before"],
            step["stack_after"],
        )
        for step in trace["steps"]
    ] == [
        ("commit", None, 300, 300),
        ("bet", None, 300, 285),
        ("deal", 2, 285, 285),
        ("deal", 3, 285, 285),
        ("deal", 4, 285, 285),
        ("cash_out", None, 285, 285),
        ("settle", None, 285, 299),
    ]
    seeds = {"server_seed": SEED, "client_seed": "0", "nonce": 1}
    tower = ok(frozen.anyone.post("/v1/replay", table="ruby", **seeds))
    assert trace["unplayed"] == tower["rows"][3:] != []


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ({"server_seed": COMMITMENT}, (422, "commitment_as_seed")),
        ({"commitment": SEED}, (422, "seed_as_commitment")),
        ({"server_seed": SEED, "commitment": COMMITMENT}, (422, "invalid_value")),
        ({"server_seed": SEED[1:]}, (422, "invalid_value")),
        ({}, (422, "invalid_value")),
    ],
)
def test_a_mix_up_is_named(frozen, query, answer):
    assert refusal(frozen.auditor.get("/v1/audit/hands", **query)) == answer


def test_a_commitment_that_only_starts_like_a_hands_finds_nothing(frozen):
    assert ok(frozen.auditor.get("/v1/audit/hands", commitment=COMMITMENT[:60] + "0000")) == {
        "items": [],
        "next": None,
    }


def test_a_trace_has_the_limits_of_its_time_and_gives_away_nothing_of_an_open_hand(frozen):
    dee = Account(frozen, "dee")
    answer = dee.get("/hands/3/trace")
    trace = ok(answer)
    assert (trace["gate"], trace["unplayed"], trace["limits"]["max_stake"]) == (None, [], 150)
    assert dee.server_seed() not in answer.text


def test_a_mismatch_names_the_first_card_that_differs(connection, tmp_path):
    log = Forgery()
    log.rewrite("ada", 7, 8, dealt=[1, 1, 1])
    found = Revived(connection, tmp_path, log).auditor.get("/v1/audit/hands", server_seed=SEED)
    assert ok(found)["items"][0]["mismatch"] == {
        "kind": "wrong_card",
        "detail": "Row 3 has 111; the seeds give 544.",
    }
