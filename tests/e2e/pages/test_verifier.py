"""The browser's shuffle, rules and proofs, held to the server's and to public vectors."""

import hashlib
import json
from collections import Counter

import msgspec
import pytest
from msgspec.structs import astuple

from service.domain.events.player import BetFailed, BetRequested, HandEvent, SeedCommitted
from service.domain.events.records import STORED_TYPES
from service.domain.game.shuffle import commitment_to, shuffle
from service.domain.game.tower import Row, Rules, Terms, build, ending
from tests.notation import read_cards
from tests.vectors import load_vectors

MODULES = ["checks", "events", "merkle", "notation", "notes", "rules", "shuffle"]

# Each hand comes back as its SHA-256, since carrying 10,000 whole towers out of the
# browser takes longer than dealing them.
PLAY = """async (claim) => {
    const deck = (await js.shuffle(claim, claim)).map((pick) => pick.card);
    const rows = js.buildTower(claim, deck);
    const scored = rows.map((row) => FIELDS.map((name) => row[name]));
    const text = JSON.stringify([await js.commitmentTo(claim.server_seed), deck, scored]);
    return [await js.commitmentTo(text), js.ending(rows)];
}"""


@pytest.fixture(scope="module")
def each(browser, site):
    """Maps a JavaScript function over cases. It sees the verifier's exports as `js`."""
    page = browser.new_page()
    page.goto(f"{site}/replay")

    def run(function, cases):
        script = f"""async ([names, cases]) => {{
            const modules = names.map((name) => import(`/assets/js/verifier/${{name}}.js`));
            const js = Object.assign({{}}, ...(await Promise.all(modules)));
            const [waiting, results] = [JSON.parse(cases), []];
            while (waiting.length) {{
                results.push(...(await Promise.all(waiting.splice(0, 100).map({function}))));
            }}
            return JSON.stringify(results);
        }}"""
        return json.loads(page.evaluate(script, [MODULES, json.dumps(cases)]))

    yield run
    page.close()


def claim_number(n):
    """Seeds and terms that vary with n. The odd decks make sets and jackpots common."""
    copies, heroes = [(10, 4), (9, 4), (8, 4), (5, 1), (6, 0), (4, 12), (100, 100)][n % 7]
    return {
        "server_seed": hashlib.sha256(str(n).encode()).hexdigest(),
        "client_seed": ["lucky", "héros:7", " 塔 🃏 ", '"<&>\\', "x" * 64][n % 5],
        "nonce": n + 1,
        "rules": ["classic", "tavern"][n % 2],
        "copies": copies,
        "heroes": heroes,
        "par": [15, 16, 7][n % 3],
        "stake": [15, 100, 1500, 10**12 - 1][n // 2 % 4],
    }


def as_the_server_plays(claim):
    terms = Terms(Rules(claim["rules"]), claim["copies"], claim["heroes"], claim["par"])
    deck = shuffle(terms, claim["server_seed"], claim["client_seed"], claim["nonce"])
    rows = build(terms, claim["stake"], deck)
    played = [commitment_to(claim["server_seed"]), deck, [astuple(row) for row in rows]]
    return [hashlib.sha256(msgspec.json.encode(played)).hexdigest(), ending(rows)]


def test_the_browser_and_the_server_agree_on_ten_thousand_seeds(each):
    claims = [claim_number(n) for n in range(10_000)]
    played = each(PLAY.replace("FIELDS", json.dumps(Row.__struct_fields__)), claims)
    for claim, in_browser in zip(claims, played, strict=True):
        assert in_browser == as_the_server_plays(claim), claim
    ends = Counter((claim["rules"], hand[-1]) for claim, hand in zip(claims, played, strict=True))
    assert len(ends) == 6, "each way to end must be met under each rule set"
    assert min(ends.values()) >= 100


def test_the_browser_knows_exactly_the_event_types_that_take_part_in_a_hand(each):
    of_a_hand = SeedCommitted | BetRequested | BetFailed | HandEvent
    in_hands = {name: issubclass(kind, of_a_hand) for name, kind in STORED_TYPES.items()}
    in_hands["SeamlessAccountOpened"] = True  # it proves a hand's currency
    known = each("(type) => js.unknownIn([{ v: 1, type, data: {} }]) === null", list(in_hands))
    assert dict(zip(in_hands, known, strict=True)) == in_hands


def test_the_draw_reproduces_the_public_vectors(each):
    vectors = load_vectors("shuffle.json")["vectors"]
    drawn = each(
        """async (vector) => {
            const pool = Array(vector.pool).keys();
            const picks = await js.draw(pool, js.words(vector), vector.drawn.length);
            return picks.map((pick) => pick.card);
        }""",
        vectors,
    )
    for vector, cards in zip(vectors, drawn, strict=True):
        order = sorted if vector["sorted"] else list
        assert order(cards) == order(vector["drawn"])


def test_a_word_that_would_bias_the_draw_is_passed_over(each):
    draw = "(words) => js.draw([1, 2, 3], words.map((word) => ({ word })), 1)"
    [picks] = each(draw, [[0, 2**32 - 1]])
    assert picks == [{"word": 2**32 - 1, "among": 3, "index": 2, "card": 3}]


def test_inclusion_proofs_are_judged_as_the_public_vectors_say(each):
    vectors = load_vectors("merkle.json")["inclusion"]
    judge = "async (v) => v.root === (await js.rootFrom(v.leaf_hash, v.index, v.size, v.proof))"
    assert each(judge, vectors) == [vector["valid"] for vector in vectors]


def test_a_note_is_signed_only_by_its_key_and_only_as_it_stands(each):
    vectors = load_vectors("merkle.json")
    note, key = vectors["signed_note"]["note"], vectors["signed_note"]["vkey"]
    real = vectors["real_log_entry"]
    cases = [
        [note, key],
        [real["checkpoint"], real["vkey"]],
        [note.replace("message", "massage"), key],
        [note, real["vkey"]],
    ]
    assert each("(pair) => js.isSignedBy(...pair)", cases) == [True, True, False, False]


@pytest.mark.parametrize(
    ("cards", "outcome", "payout", "status"),
    [
        ("3/34/567", "cashed_out", 18, "passed"),
        ("3/34/567", "cashed_out", 17, "failed"),
        ("3/34/567", "jackpot", 18, "failed"),
        ("3/34/362", "misfortune", 0, "passed"),
        ("3/34/567", "misfortune", 0, "failed"),
        ("3/34/362/1111", "misfortune", 0, "failed"),
        ("2/36", "void", 15, "passed"),
        ("2/36", "void", 9, "failed"),
        ("3/34/567", "void", 18, "passed"),
        ("3/34/567", "void", 15, "failed"),
    ],
)
def test_the_payout_must_be_what_the_recorded_cards_earn(each, cards, outcome, payout, status):
    recorded = {"cards": read_cards(cards), "outcome": outcome, "payout": payout}
    claim = claim_number(0) | {"commitment": None} | recorded
    assert each("async (claim) => (await js.checkClaim(claim)).checks.Payout.status", [claim]) == [
        status
    ]
