"""Text that staff wrote reaches no player's token, and the player can still check their history."""

import json
from itertools import product

import pytest

from ops.audit.exports import export_history
from ops.audit.verification import verify_export
from service.api.app import ROUTES
from service.domain.events.redaction import redact
from service.domain.house.decide import Enact
from service.domain.markets import Selection
from service.integrity.verify.hand_sheet import write_hands
from service.log.envelope import leaf_hash
from service.recovery.keys import next_log_key
from tests.e2e.cli.command import InProcess
from tests.faulty_wallet.server import WalletFault
from tests.seamless import SeamlessAccount, seamless_world
from tests.world import ALONE, Account, ok

SECRET = "AML-report-filed"
WHY = {"reason": SECRET}
FIELDS = {"amount": 100, "client_seed": "s", "commitment": "0" * 64, "days": 1, "kind": "loss"}
FIELDS |= {"period": "day", "reason": "my own", "row": 3, "stake": 15, "table": "ruby"}
BODIES = {(route.method.lower(), route.path): route.body_schema.fields for route in ROUTES}


@pytest.fixture
def world(connection, tmp_path, clock):
    with seamless_world(connection, tmp_path / "data", clock, **ALONE) as joined:
        yield joined


@pytest.fixture
def ada(world):
    """A player with a purse, whose last event is a suspension."""
    ok(world.operator.post("/v1/players", id="ada"))
    ada = Account(world, "ada")
    ok(world.operator.post(f"{ada.path}/deposits", amount=5000, reference="paid-in"))
    ok(ada.post("/buy-ins", table="ruby", amount=2000))
    ok(ada.bet(client_seed=ada.lucky_seed()))
    ok(world.ops.post(f"{ada.path}/hands/1/void", "void", **WHY))
    for key in "ab":
        ok(world.ops.post(f"{ada.path}/adjustments", key, amount=-3, reference=SECRET + key, **WHY))
    for booking in ("booked-deposits", "chargebacks"):
        typed = {"reference": SECRET, "provider": SECRET, **WHY}
        ok(world.ops.post(f"{ada.path}/{booking}", amount=7, **typed))
    ada.play()
    ok(ada.post("/limits", kind="loss", period="week", amount=900, reason="my own"))
    ok(world.operator.post(f"{ada.path}/limits", kind="loss", period="day", amount=500, **WHY))
    ok(world.operator.open("DELETE", f"{ada.path}/tokens", json=WHY))
    ada.renew_token()
    ok(world.operator.post(f"{ada.path}/self-exclusion", days=1, **WHY))
    for action in ("suspend", "reinstate", "permanent-exclusion", "suspend"):
        ok(world.ops.post(f"{ada.path}/{action}", **WHY))
    return ada


@pytest.fixture
def bob(world):
    """A seamless player, whose credit ops settled before closing the account."""
    bob = SeamlessAccount(world, "bob")
    world.wallet.fail(WalletFault.DOWN, "credit")
    bob.play()
    owed = bob.now["wallet"]["pending"]["id"]
    ok(world.ops.post(f"{bob.path}/wallet/settle", id=owed, **WHY))
    ok(world.ops.post(f"{bob.path}/wallet/lost-calls", id=SECRET, type="debit", amount=1, **WHY))
    ok(world.ops.post(f"{bob.path}/close", **WHY))
    return bob


def routes_that_tell(api, account):
    """Every route of the API's description is called, in CSV too, and with a body that it takes."""
    telling = set()
    paths = ok(api.get("/openapi.json"))["paths"]
    del paths["/v1/players/{id}/session"]  # it would end the token, and answers as any command
    for (path, methods), query in product(paths.items(), ("", "?format=csv")):
        url = path.format(
            id=account.id,
            n=1,
            shard=account.shard,
            table="ruby",
            break_id="b",
            round_id="r",
            reference="r",
        )
        for method in methods:
            body = {name: FIELDS[name] for name in BODIES[method, path] if name in FIELDS}
            answer = api.open(method.upper(), url + query, json=body or None)
            assert answer.status_code not in (401, 500), (path, answer.text)
            if SECRET in f"{answer.headers}{answer.text}":
                telling.add(path.removeprefix("/v1/players/{id}") + query)
    return telling


def test_no_route_tells_a_player_what_staff_wrote(world, ada, bob):
    for path in ("house/pause", "house/resume", "tables/ruby/pause", "house/pause"):
        ok(world.ops.post(f"/v1/{path}", **WHY))
    ok(world.ops.post("/v1/tables/tavern/limits", max_buy_in=10**6, **WHY))
    world.run_workers()
    own = {"/events", "/transfers", "/proof", "/hands/{n}/proof", "/statement?format=csv"}
    assert own <= routes_that_tell(world.auditor, ada)
    assert [routes_that_tell(each.api, each) for each in (ada, bob)] == [set(), set()]


def test_a_player_cannot_try_a_guess_at_what_staff_wrote(world, ada):
    stored, shown = (
        [each for each in ok(api.get(f"{ada.path}/events"))["items"] if "Adjusted" in each["raw"]]
        for api in (world.ops, ada.api)
    )
    hidden = [json.loads(stored[0]["raw"])[name] for name in ("command", "request")]
    assert [each in shown[0]["raw"] for each in hidden] == [False, False]
    assert ok(ada.get("/transfers", reference=f"{SECRET}a"))["items"] == []
    assert len(ok(world.ops.get(f"{ada.path}/transfers", reference=f"{SECRET}a"))["items"]) == 1


def test_a_player_still_reads_their_own_words_and_payments(ada):
    assert '"reason":"my own"' in "".join(each["raw"] for each in ok(ada.get("/events"))["items"])
    assert ok(ada.get("/transfers", reference="paid-in"))["items"][0]["amount"] == 5000


def test_a_damaged_event_is_not_shown_to_its_player():
    assert redact(f'{{"reason":"{SECRET}"'.encode(), None) == b""


@pytest.fixture
def mine(world, ada, tmp_path):
    world.casino.checkpoints.sign()
    export_history(InProcess(ada.api), "ada", tmp_path / "mine")
    return tmp_path / "mine"


def test_a_redacted_history_verifies_and_gives_its_hands(world, ada, mine, tmp_path):
    report = verify_export(mine, world.credentials["log_key"])
    unvouched = {each.kind: each.count for each in report.unvouched}
    assert (report.faults, report.hands, report.events) == ([], 2, ada.state.head.seq)
    assert unvouched == {"redacted_events": 12, "no_house": 1}
    assert write_hands(mine, tmp_path / "hands.csv", Selection()).hands == 2


def test_a_redacted_history_grows_across_a_new_log_key(world, ada, mine):
    casino = world.casino
    casino.house.execute(
        Enact((next_log_key(casino.vault, casino.house.current()),)), "system:keys"
    )
    ok(world.ops.post(f"{ada.path}/reinstate", **WHY))
    casino.checkpoints.sign()
    assert export_history(InProcess(ada.api), "ada", mine).added == 1
    assert verify_export(mine, world.credentials["log_key"]).faults == []


def test_a_change_to_a_redacted_event_is_a_fault(world, mine):
    history = mine / "history.jsonl"
    history.write_bytes(history.read_bytes().replace(b'"amount":-3', b'"amount":-4', 1))
    report = verify_export(mine, world.credentials["log_key"])
    assert report.fault_counts == {"bad_signature": 1}


def test_the_house_may_redact_only_events_that_have_staff_text(world, mine):
    history = mine / "history.jsonl"
    deposit = next(line for line in history.read_bytes().splitlines() if b"paid-in" in line)
    shown = deposit.replace(b"5000", b"4000")
    text = f"fortunes-tower redaction v1\n{leaf_hash(deposit).hex()}\n{leaf_hash(shown).hex()}\n"
    note = world.casino.vault.signer(world.casino.house.current()).sign(text)
    line = shown[:-1] + f',"redacted":{json.dumps(note)}}}'.encode()
    history.write_bytes(history.read_bytes().replace(deposit, line))
    assert verify_export(mine, world.credentials["log_key"]).fault_counts == {"bad_signature": 1}
