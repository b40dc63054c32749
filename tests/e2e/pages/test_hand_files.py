"""The saved verifier's verdicts on hand files: none false, whoever made or changed the file."""

import json
import re
from copy import deepcopy
from functools import reduce
from operator import getitem

import pytest
from playwright.sync_api import expect

from service.domain.house.decide import Enact
from service.domain.player import commands
from service.log.notes import Signer, text_of
from service.recovery.keys import replace_lost_log_key
from tests.e2e.pages.browsers import shared_page
from tests.e2e.pages.hand_files import (
    PROVEN,
    Impostor,
    changed,
    file_of,
    gate_saves_row_3_and_row_5_falls,
    judge,
    leaves,
    records_of,
    retire_seed_key,
    rotate_log_key,
    signed_anew,
    store_in_euros,
)
from tests.e2e.pages.looks import button, expect_checks
from tests.forgery import FROZEN
from tests.world import Account, ok

UNSIGNED = [*PROVEN[:3], "Not checked"]
DISOWNED = [*PROVEN[:3], "Failed"]
NOT_SIGNED = "The checkpoint is not signed by the log key."
NOT_WHOLE = "The signed events do not hold this hand from commitment to payout."
STRANGERS_KEY = str(Signer("fortunes-tower/another", bytes(32)).key)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return store_in_euros(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def files(world):
    """Hand 1 as saved before a rotation of the log key, then hands 1 and 2 as saved after it."""
    ada = world.seat()
    ada.play(1500, 3, ada.seed_for(gate_saves_row_3_and_row_5_falls))
    before = file_of(ada)
    rotate_log_key(world)
    ada.play()
    return before, file_of(ada), file_of(ada, 2)


@pytest.fixture
def file(files):
    return files[1]


@pytest.fixture
def house(world):
    """The signer of the store's own present key."""
    return world.casino.vault.signer(world.casino.house.current())


@pytest.fixture(scope="module")
def saved_verifier(browser, world, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "verifier.html"
    path.write_bytes(world.anyone.get("/replay/offline").data)
    with shared_page(browser) as page:
        page.goto(path.as_uri())
        yield page


@pytest.fixture
def page(saved_verifier, world):
    """With the store's first log key pasted."""
    paste_key(saved_verifier, world.credentials["log_key"])
    return saved_verifier


def paste_key(page, key):
    page.locator("[name=log_keys]").fill(str(key))


def checks(page, *files):
    return [seen["checks"] for seen in judge(page, *files)]


def inclusions(page, *files):
    return [(seen["checks"][3], seen["details"][3]) for seen in judge(page, *files)]


def test_hands_from_both_sides_of_a_rotation_pass_with_the_first_key(page, files, file):
    untidy = "\N{BYTE ORDER MARK}" + json.dumps(file, indent=2).replace("\n", "\r\n")
    assert checks(page, *files, untidy) == [PROVEN] * 4
    [seen] = judge(page, file)
    paid = file["hand"]["payout"] / 100
    assert seen["facts"] == [
        "ada · hand 1 · ruby · 04/03/2026, 21:00:00 GMT+9",
        f"Cashed out · stake 15.00 EUR · paid {paid:.2f} EUR",
    ]
    assert (seen["green"], seen["marks"]) == (True, ["As the signed log has it"])


def test_a_later_key_does_not_accuse_an_earlier_file_but_another_stores_key_fails(page, files):
    paste_key(page, files[1]["log_keys"][1])
    assert checks(page, *files) == [UNSIGNED, PROVEN, PROVEN]
    paste_key(page, STRANGERS_KEY)
    expect_checks(page, *DISOWNED)
    expect(page.get_by_text(NOT_SIGNED)).to_contain_text("the key given is of store another")


def test_a_file_of_2b70c3e_is_not_checked_until_its_own_signer_is_given(page):
    text = (FROZEN / "hand.json").read_text(encoding="utf-8")
    first, signer = json.loads(text)["log_keys"]
    for key in ("", STRANGERS_KEY, first):
        paste_key(page, key)
        [seen] = judge(page, text)
        assert seen["checks"] == UNSIGNED
    assert f"give key {signer.split('+')[1]} itself" in seen["details"][3]
    paste_key(page, f'"{first}",\n"{signer}"')
    [seen] = judge(page, text)
    assert (seen["checks"], seen["facts"][1]) == (PROVEN, "Cashed out · stake 15 · paid 10")
    assert seen["marks"] == ["As the signed log has it", "Amounts in the smallest unit"]


def inflated(file, signer):
    """The stake and the payouts at 100 times their size, in the record and in its events."""

    def inflate(value):
        text = re.sub(r'("(?:stake|payout|stack_\w+)": [1-9]\d*)', r"\g<1>00", json.dumps(value))
        return json.loads(text)

    forged = signed_anew(inflate(file), inflate(records_of(file)), signer)
    return changed(forged, "proof.store", None)


def test_a_key_from_a_file_proves_nothing_and_is_not_kept(page, file, world):
    log_key = world.credentials["log_key"]
    impostor, newcomer = Impostor(log_key), Signer(log_key.split("+")[0], bytes(32))
    borrowed_id = inflated(file, impostor) | {"log_keys": [impostor.log_key]}
    own_id = inflated(file, newcomer) | {"log_keys": [str(newcomer.key)]}
    store = world.casino.house.current().store
    handover = newcomer.sign(f"fortunes-tower log key v1\n{store}\n{newcomer.key}\n")
    self_appointed = changed(own_id, "proof.rotations", [handover])
    assert checks(page, borrowed_id, own_id, self_appointed) == [DISOWNED, UNSIGNED, UNSIGNED]

    paste_key(page, "")
    assert checks(page, own_id, file, own_id, borrowed_id) == [*[UNSIGNED] * 3, DISOWNED]
    expect(page.get_by_text("has an id that is not its own")).to_be_visible()
    expect(page.locator("[name=log_keys]")).to_have_value("")
    paste_key(page, impostor.log_key)
    expect(page.get_by_role("alert")).to_contain_text("Log key: The id in its middle does not fit")
    paste_key(page, log_key)
    expect(page.get_by_text(NOT_SIGNED)).to_be_visible()


def test_a_signature_fails_whichever_character_is_changed(page, files):
    def spoiled(file, at):
        text, _, signature = file["proof"]["checkpoint"].rpartition(" ")
        other = "B" if signature[at] == "A" else "A"
        return changed(
            file, "proof.checkpoint", f"{text} {signature[:at]}{other}{signature[at + 1 :]}"
        )

    forged = [spoiled(file, at) for file in files for at in (0, 3, 40)]
    assert checks(page, *forged) == [DISOWNED] * len(forged)


def test_a_signer_that_no_rotation_from_the_given_key_leads_to_fails(page, file, world):
    newcomer = Signer(world.credentials["log_key"].split("+")[0], bytes(32))
    forged = inflated(file, newcomer) | {"log_keys": [*file["log_keys"], str(newcomer.key)]}
    assert checks(page, forged) == [DISOWNED]


def test_a_verdict_belongs_to_the_inputs_and_no_typo_drops_the_file_or_the_tower(page, file):
    judge(page, file)
    for name, text, results in [
        ("payout", "999", ["Passed", "Passed", "Failed", "Failed"]),
        ("payout", "", ["Passed", "Passed", "Not checked", "Passed"]),
        ("cards", "", ["Passed", "Not checked", "Not checked", "Passed"]),
        ("commitment", "", ["Not checked", *PROVEN[1:]]),
        ("server_seed", "0" * 64, ["Failed", "Failed", "Passed", "Failed"]),
        ("server_seed", "g", []),
        ("log_keys", "secret", UNSIGNED),
    ]:
        field = page.locator(f"[name={name}]")
        honest = field.input_value()
        field.fill(text)
        expect(page.locator("#result")).to_have_attribute("aria-busy", "false")
        assert page.locator(".check-status").all_text_contents() == results
        assert page.locator("#verdict").get_attribute("data-tone") != "good"
        assert page.locator("#tower .tower").is_visible()
        field.fill(honest)
    button(page, "Replay and check").click()
    expect_checks(page, *PROVEN)
    button(page, "Close it").click()
    expect(page.locator("#result")).to_be_hidden()


def another(path, value):
    """A value of the same kind, so that the file stays readable."""
    if isinstance(value, int):
        return (value + 1) % 8 if value < 8 else value + 1
    if not isinstance(value, str):
        return [1] if value == [] else 1
    if path[-1] in ("started_at", "settled_at"):
        return value.replace("2026", "2025")
    at = len(value) // 2
    return value[:at] + ("1" if value[at] == "0" else "0") + value[at + 1 :]


def test_a_change_to_any_field_is_caught_or_the_field_is_named_as_unchecked(page, file):
    fields = {".".join(map(str, path)): another(path, value) for path, value in leaves(file)}
    honest, *seen = judge(page, file, *(changed(file, *field) for field in fields.items()))
    assert len(fields) > 80
    green = {name: each for name, each in zip(fields, seen, strict=True) if each["green"]}
    assert green == {"hand.verification": honest}
    assert honest["unchecked"].endswith(": stack_before, stack_after, verification.")
    signed = [each["facts"] for each in seen if each["marks"] == honest["marks"]]
    assert all(facts == honest["facts"] for facts in signed)


def test_a_changed_field_fails_the_right_check_with_both_values(page, file):
    hand = file["hand"]
    two, three = (row["dealt"] for row in hand["rows"])
    cards, points = [two[0], (two[1] + 1) % 8], hand["rows"][0]["points"]
    row_2 = "Row 2: rows[0].{} is {}, but the {} give {}."
    logged = "In the record, {} is {}, but the logged events have {}."

    def listed(cards):
        return json.dumps(cards, separators=(",", ":"))

    cases = [
        (("rows.0.cards", cards), 1, row_2.format("cards", listed(cards), "seeds", listed(two))),
        (
            ("rows.0.dealt", [*two, three[0]], "hand.rows.1.dealt", three[1:]),
            1,
            row_2.format("dealt", listed([*two, three[0]]), "seeds", listed(two)),
        ),
        (("rows.0.points", 99), 2, row_2.format("points", 99, "rules", points)),
        (("outcome", "won"), 2, "These cards end as “cashed_out”, not “won”."),
        (("table", "diamond"), 3, logged.format("table", "“diamond”", "“ruby”")),
        (("number", 7), 3, logged.format("number", 7, 1)),
    ]
    forged = [changed(file, f"hand.{path}", *rest) for (path, *rest), _, _ in cases]
    for seen, (_, at, words) in zip(judge(page, *forged), cases, strict=True):
        assert seen["checks"] == ["Failed" if n in (at, 3) else "Passed" for n in range(4)]
        assert (seen["details"][at], seen["marks"][0]) == (words, "Not borne out by the signed log")
    two_stakes = changed(file, "hand.stake", 150_000, "hand.fairness.stake", 1500)
    words = logged.format("stake", "1,500.00 EUR", "15.00 EUR")
    assert inclusions(page, two_stakes) == [("Failed", words)]


def test_a_changed_gate_is_not_marked_as_the_signed_logs(page, file):
    gate, cards = file["hand"]["gate"], page.locator("[name=cards]")
    judge(page, file)
    honest = cards.input_value()
    cards.fill(f"{(gate + 1) % 8}{honest[1:]}")
    expect(page.locator("[data-check=Inclusion]")).to_contain_text("FailedIn the form, cards is")

    [seen] = judge(page, changed(file, "hand.gate", (gate + 1) % 8))
    assert seen["marks"][0] == "Not borne out by the signed log"
    cards.fill(honest)
    expect_checks(page, *DISOWNED)


def test_a_missing_field_is_told_in_words(page, file):
    def without(path):
        copy = deepcopy(file)
        del reduce(getitem, path[:-1], copy)[path[-1]]
        return copy

    named = {path[:n] for path, _ in leaves(file) for n in range(1, len(path) + 1)}
    paths = [path for path in named if isinstance(path[-1], str) and not {*path} & {*range(1, 9)}]
    for path, seen in zip(paths, judge(page, *map(without, paths)), strict=True):
        said = " ".join([*seen["details"], seen["problem"]])
        assert not re.search("undefined|NaN|payout give null", said), path


def test_a_forged_or_partial_proof_fails(page, file):
    events, note = file["proof"]["events"], file["proof"]["checkpoint"]
    outside = f"The event at position {events[-1]['position']} is not in the checkpoint."
    cases = [
        (changed(file, "proof.events", [*events[:-1], events[-1] | {"raw": "{}"}]), outside),
        (changed(file, "proof.checkpoint", "x" + note), NOT_SIGNED),
        (changed(file, "proof.events", None), "The proof is damaged"),
        (changed(file, "proof.store", file["proof"]), "The proof of the currency is not of"),
        *(
            (changed(file, "proof.events", events[:at] + events[at + 1 :]), NOT_WHOLE)
            for at in range(len(events))
        ),
    ]
    forged, expected = zip(*cases, strict=True)
    for (status, detail), words in zip(inclusions(page, *forged), expected, strict=True):
        assert (status, detail[: len(words)]) == ("Failed", words)


def test_a_file_that_cannot_be_read_is_told_apart_and_leaves_no_verdict(page, file):
    cases = [
        ("{}", "is not a hand file"),
        ("date,amount", "is not a hand file"),
        (" " * 1_000_001, "is over 1 MB"),
        (json.dumps(file)[:900], "is damaged: it is cut short"),
        (file | {"format": "fortunes-tower hand v2"}, "is of a later format"),
        (
            changed(file, "hand.settled_at", "noon"),
            'settled_at should be a UTC time, and is "noon"',
        ),
        (changed(file, "hand.fairness", {}), "commitment should be 64 hex digits, and is missing"),
        (changed(file, "hand.rows.1", None), "hand.rows[1].dealt should be a list of cards"),
        (changed(file, "hand.rules", "poker"), "Rules: This page knows classic and tavern, not"),
    ]
    _, *seen = judge(page, file, *(each for each, _ in cases))
    for each, (_, words) in zip(seen, cases, strict=True):
        assert (words in each["problem"], each["checks"]) == (True, []), each["problem"]


def test_an_unknown_event_or_field_is_not_checked_whatever_it_pays(page, file, house):
    *played, settled = records_of(file)
    refunded = settled | {"type": "HandRefunded", "data": settled["data"] | {"payout": 7}}
    later = [
        signed_anew(changed(file, "hand.payout", 7), [*played, refunded], house),
        signed_anew(file, [*played, settled | {"v": 2}], house),
        signed_anew(file, [*played, played[-1] | {"type": "constructor"}, settled], house),
        signed_anew(file, [*played, changed(settled, "data.tax", 7)], house),
        signed_anew(file, [*played, settled | {"undone": True}], house),
    ]
    assert checks(page, *later) == [["Passed", "Passed", "Not checked", "Not checked"]] * 5
    assert "does not know the event type HandRefunded" in inclusions(page, later[0])[0][1]
    unsigned = changed(file, "proof.events.5.raw", json.dumps(refunded))
    assert checks(page, signed_anew(file, [*played, settled], house), unsigned) == [
        PROVEN,
        DISOWNED,
    ]


def test_a_seamless_hand_is_checked_from_the_commitment_before_its_request(page, world, house):
    def run(command):
        world.casino.players.execute("sam", command, "staff:operator")

    def request():
        run(commands.Bet(1500, "any", sam.state.seed.commitment, "ruby"))
        return sam.state.wallet.pending.id

    run(commands.EnsureAccount(seamless=True))
    sam = Account(world, "sam")
    run(commands.FailBet(request(), "insufficient_funds", "too_little"))
    run(commands.PlaceBet(request(), 10_000))
    run(commands.CashOut(1, 2))
    file = file_of(sam)
    failure, requested, *rest = records = records_of(file)
    assert [record["type"] for record in records[:3]] == [
        "BetFailed",
        "BetRequested",
        "SeamlessBetPlaced",
    ]
    assert checks(page, file, changed(file, "hand.table", "tavern")) == [PROVEN, DISOWNED]
    crooked = [
        [requested, failure, *rest],
        [failure, *rest],
        [failure, changed(requested, "data.client_seed", "other"), *rest],
    ]
    forged = [signed_anew(file, each, house) for each in crooked]
    assert inclusions(page, *forged) == [("Failed", NOT_WHOLE)] * 3


def test_a_void_passes_and_says_when_its_last_row_is_not_proved_the_last(page, world):
    quiet, busy = world.seat("quiet"), world.seat("busy")
    ok(quiet.bet())
    ok(busy.bet())
    ok(world.operator.post(f"{busy.path}/deposits", amount=1, reference="during the hand"))
    retire_seed_key(world)
    world.casino.seed_retirement.run()
    seen = judge(page, file_of(quiet), file_of(busy))
    assert [(each["checks"], each["facts"][1][:4]) for each in seen] == [(PROVEN, "Void")] * 2
    assert ["more rows" in each["unchecked"] for each in seen] == [False, True]


def test_a_void_by_ops_names_its_row_so_none_can_be_left_out(page, world):
    stuck = world.seat("stuck")
    ok(stuck.bet(client_seed=stuck.lucky_seed()))
    ok(stuck.deal())
    ok(world.operator.post(f"{stuck.path}/deposits", amount=1, reference="during the hand"))
    ok(world.ops.post(f"{stuck.path}/hands/1/void", reason="stuck"))
    file = file_of(stuck)
    events = file["proof"]["events"]
    whole, short = judge(page, file, changed(file, "proof.events", [*events[:3], *events[4:]]))
    assert (whole["checks"], "more rows" in whole["unchecked"]) == (PROVEN, False)
    assert short["checks"] == DISOWNED


def test_a_redacted_void_passes_only_as_the_house_signed_it(page, world):
    voided = world.seat("voided")
    ok(voided.bet(client_seed=voided.lucky_seed()))
    ok(world.ops.post(f"{voided.path}/hands/1/void", reason="AML"))
    file = file_of(voided)
    raw = file["proof"]["events"][3]["raw"]
    note = json.loads(raw)["redacted"]
    by_impostor = Impostor(file["log_keys"][0]).sign(text_of(note))
    forged = [
        raw.replace("staff:ops", "staff:bob"),
        raw.replace(*(json.dumps(each, ensure_ascii=False) for each in (note, by_impostor))),
        raw[:-1] + ',"actor":"staff:bob"}',
    ]
    honest, *others = judge(page, file, *(changed(file, "proof.events.3.raw", x) for x in forged))
    assert ("AML" in json.dumps(file), honest["checks"]) == (False, PROVEN)
    assert "the house signs instead" in honest["unchecked"]
    assert [each["checks"] for each in others] == [DISOWNED] * 3


def test_a_hand_from_after_a_lost_log_key_passes_only_with_the_new_key(saved_verifier, tmp_path):
    world = store_in_euros(tmp_path)
    casino, backup = world.casino, world.casino.vault.load()
    rotate_log_key(world)
    casino.vault.save(backup)
    replaced = replace_lost_log_key(casino.vault, casino.house.current())
    casino.house.execute(Enact((replaced,)), "system:keys")
    (ada := world.seat()).play()
    paste_key(saved_verifier, world.credentials["log_key"])
    [(status, detail)] = inclusions(saved_verifier, file := file_of(ada))
    assert (status, "The chain of keys is broken" in detail) == ("Not checked", True)
    paste_key(saved_verifier, replaced.log_key)
    assert checks(saved_verifier, file) == [PROVEN]
