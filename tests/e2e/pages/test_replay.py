"""The replay page as it is served: with seeds alone, and with a store in euros behind it."""

import json
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect
from werkzeug.exceptions import BadGateway, ServiceUnavailable

from service.domain.game.shuffle import commitment_to
from service.domain.player import commands
from service.log.notes import Signer
from service.store.files.table_file import read_tables
from tests.brands import with_brands
from tests.e2e.pages.browsers import chromium_only, shared_page
from tests.e2e.pages.hand_files import (
    PROVEN,
    as_2b70c3e_saves,
    changed,
    file_of,
    gate_saves_row_3_and_row_5_falls,
    judge,
    records_of,
    rotate_log_key,
    signed_anew,
    store_in_euros,
)
from tests.e2e.pages.looks import barriers, button, expect_checks, fits_a_phone, save
from tests.e2e.pages.serving import served
from tests.world import Account, ok

SEED = "0123456789abcdef" * 4
SEEDS = {"server_seed": SEED, "client_seed": "lucky"}
FROM_SEEDS = [*PROVEN[:3], "Not checked"]
MISTAKES = [
    ({"server_seed": SEED[:-1]}, "Server seed: This needs 64 hex digits, and has 63."),
    ({"server_seed": "0g" + SEED[2:]}, "Server seed: “g”, character 2, is not a hex digit."),
    ({"client_seed": ""}, "Client seed: The replay cannot be drawn without it."),
    ({"cards": "H/44/51"}, "Cards: Give the Gate and then whole rows"),
    ({"cards": "H/49"}, "Cards: “9” is not a card"),
    ({"copies": "2"}, "A deck needs at least 36 cards"),
    ({"nonce": "1.5"}, "Hand number: “1.5” is not a whole number from 1"),
    ({"stake": "0.151"}, "Stake: “0.151” is not an amount. Type one such as 1250.00."),
    ({"log_keys": "secret"}, "Log key: A log key has three parts"),
    (
        {"server_seed": commitment_to(SEED), "commitment": SEED},
        "The commitment has been put where the server seed belongs",
    ),
]
AMOUNTS = [
    ({"stake": "1.500,00", "payout": "2600,0"}, "stake 1,500.00 EUR ÷ par 15 pays 2,600.00 EUR."),
    ({"stake": "1 500.0", "payout": "2,600.00"}, "stake 1,500.00 EUR ÷ par 15 pays 2,600.00 EUR."),
    ({"payout": "1"}, "The rules pay 2,600.00 EUR, not 1.00 EUR."),
]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return store_in_euros(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def url(world):
    with served(world.app) as address:
        yield address


@pytest.fixture(scope="module")
def ada(world):
    """She has two settled hands, with a rotation of the log key between them, and one open."""
    ada = world.seat()
    ada.play(1500, 3, ada.seed_for(gate_saves_row_3_and_row_5_falls))
    rotate_log_key(world)
    ada.play(15, 2, ada.seed_for(lambda tower: tower.rows[0].cards == (3, 6)))
    ok(ada.bet())
    world.casino.checkpoints.sign()
    return ada


@pytest.fixture(scope="module")
def tab(browser):
    with shared_page(browser) as page:
        yield page


@pytest.fixture
def page(tab):
    """Each test leaves the tab with no credential, and with no form for a link to reuse."""
    yield tab
    tab.evaluate("sessionStorage.clear()")
    tab.goto("about:blank")


def field(page, name):
    return page.locator(f"[name={name}]")


def type_in(page, **fields):
    for name, value in fields.items():
        field(page, name).fill(value)


def said_of_each(page, edits):
    """The page's visible text after each set of edits, which is then undone. In one call."""
    return page.evaluate(
        """async (edits) => {
            const [form, result] = ["claim", "result"].map((id) => document.getElementById(id));
            const said = [];
            for (const edit of edits) {
                const fields = Object.keys(edit).map((name) => form.elements[name]);
                const before = fields.map((field) => field.value);
                for (const field of fields) field.value = edit[field.name];
                fields[0].dispatchEvent(new Event("input", { bubbles: true }));
                while (result.ariaBusy === "true") await new Promise((go) => setTimeout(go));
                said.push(document.body.innerText);
                fields.forEach((field, at) => (field.value = before[at]));
            }
            return said;
        }""",
        edits,
    )


def follow(page, url, **link):
    page.goto(f"{url}/replay#{urlencode(link)}")


def unlock(page, credential):
    page.get_by_label("Token or key").fill(credential)
    page.keyboard.press("Enter")


def find(page, **fields):
    type_in(page, **fields)
    page.keyboard.press("Enter")


def test_seeds_alone_draw_the_tower_and_prove_nothing(site, page):
    page.goto(f"{site}/replay")
    type_in(page, **SEEDS)
    button(page, "Replay and check").click()
    expect_checks(page, *["Not checked"] * 4)
    expect(page.locator("#story")).to_contain_text("Row 8: 3, 4, 1, 7, 5, 5, 3, 2.")
    assert fits_a_phone(page)

    untidy = {"server_seed": f"  {SEED.upper()} ", "cards": " h / 44 / 5,1,7", "payout": " 26"}
    type_in(page, commitment=commitment_to(SEED), **untidy)
    expect_checks(page, *FROM_SEEDS)
    expect(page.locator("#story")).to_have_text("Row 3: 5, 1, 7.")
    button(page, "Next row").click()
    expect(page.locator("#story")).to_have_text("Declined, so never dealt. Row 4: 3, 4, 6, 3.")
    expect(page.locator("#working tbody tr")).to_have_text(
        ["5b6a268d68243", "8770a18b67354", "b07c835866456", "6da942a565273"]
    )
    page.get_by_label("Row shown").fill("2")
    expect(page.locator("#story")).to_contain_text("Row 2: 4, 4.")


def test_a_mistake_is_named_and_amounts_are_typed_in_the_stores_currency(url, page):
    follow(page, url, **SEEDS, cards="H/44/517", stake=150_000, payout=260_000)
    expect(page.get_by_label("Stake (EUR)")).to_have_value("1500.00")
    expect(page.locator("#standing")).to_contain_text("Currency not checked")
    edits, messages = zip(*MISTAKES, *AMOUNTS, strict=True)
    for said, message in zip(said_of_each(page, edits), messages, strict=True):
        assert message in said
    follow(page, url, **SEEDS, payout="lots")
    expect(page.get_by_role("alert")).to_contain_text("Payout: “lots” is not an amount")


def test_an_honest_tavern_hand_passes_as_dealt_and_as_the_tower_shows_it(world, url, page):
    bob = world.seat("bob", "tavern")
    hand = bob.play(15, 8, bob.seed_for(lambda t: t.outcome == "top" and t.rows[1].gate_at == 1))
    dealt, shown = (
        "/".join([str(hand["gate"]), *("".join(map(str, row[name])) for row in hand["rows"])])
        for name in ("dealt", "cards")
    )
    link = hand["fairness"] | {"payout": hand["payout"]}
    follow(page, url, **link, cards=dealt)
    expect(page.locator("[data-check=Cards]")).to_contain_text("a deck of 8 copies and 4 Heroes")
    field(page, "rules").select_option("tavern")
    expect_checks(page, *FROM_SEEDS)
    expect(field(page, "copies")).to_have_value("8")
    page.get_by_label("The house\N{RIGHT SINGLE QUOTATION MARK}s tables").select_option("ruby")
    expect(page.locator("[data-check=Cards] .check-status")).to_have_text("Failed")
    follow(page, url, **link, rules="tavern", cards=shown)
    expect_checks(page, *FROM_SEEDS)
    expect(field(page, "cards")).to_have_value(shown)


def test_an_auditor_finds_hands_and_walks_through_them(ada, world, url, page):
    alert, identity = page.get_by_role("alert"), page.locator("#identity")
    page.goto(f"{url}/replay")
    type_in(page, log_keys=world.credentials["log_key"])
    find(page, player=" ada ", hand="1")
    unlock(page, world.credentials["auditor"])
    expect_checks(page, *PROVEN)
    expect(page.locator("#story")).to_contain_text("Row 3:")
    expect(page.locator("#tower .fallen")).to_have_count(0)
    expect(button(page, "Previous hand")).to_be_disabled()
    assert barriers(page) == {}

    button(page, "Next hand").click()
    expect(identity).to_contain_text("ada · hand 2")
    expect_checks(page, *PROVEN)
    button(page, "Next hand").click()
    expect(alert).to_have_text("Hand 3 is still open, so its seed is secret until it ends.")
    expect(button(page, "Next hand")).to_be_disabled()
    expect(button(page, "Previous hand")).to_be_enabled()

    for number, name in [(1, "server_seed"), (2, "commitment")]:
        find(page, seed=ok(ada.get(f"/hands/{number}"))["fairness"][name].upper())
        expect(identity).to_contain_text(f"ada · hand {number}")
        expect_checks(page, *PROVEN)
    for link, words in [
        ({"player": "ada", "hand": "x"}, "Hand: “x” is not a whole number from 1"),
        ({"player": "ada", "hand": 9}, "ada has no hand 9. The latest is 3."),
        ({"player": "../house", "hand": 1}, "Player: “../house” is no id."),
        ({"player": "nobody", "hand": 1}, "nobody"),
        ({"hand": 1}, "give the id too"),
        ({"server_seed": SEED}, "No hand here has this server seed or commitment."),
    ]:
        follow(page, url, **link)
        expect(alert).to_contain_text(words)
    expect(page.locator("#result")).to_be_hidden()


def test_a_changed_card_or_link_fails_against_the_signed_log(ada, url, page):
    follow(page, url, player="ada", hand=2)
    unlock(page, ada.token)
    expect_checks(page, *PROVEN)
    page.locator("#tower [data-index='1']").click()
    expect_checks(page, "Passed", "Failed", "Failed", "Failed")
    expect(page.get_by_text("Card 1 of row 2 is 4, but the seeds draw 3.")).to_be_visible()
    button(page, "Put the cards back").click()
    expect_checks(page, *PROVEN)
    follow(page, url, player="ada", hand=2, payout=1000)
    expect_checks(page, "Passed", "Passed", "Failed", "Failed")


def test_a_strangers_token_opens_no_record_keeps_the_tower_and_signs_nobody_out(
    ada, world, url, page
):
    visitor, hand = world.seat("visitor"), ok(ada.get("/hands/2"))
    page.goto(f"{url}/#token={visitor.token}")
    expect(page.locator("#player-id")).to_have_text(visitor.id)
    follow(page, url, player="ada", hand=2, **hand["fairness"])
    unlock(page, world.seat("stranger").token)
    expect(page.get_by_role("alert")).to_have_text("That key or token may not read this hand.")
    expect_checks(page, "Passed", *["Not checked"] * 3)
    expect(page.locator("#tower .tower")).to_be_visible()
    page.goto(url)
    expect(page.locator("#player-id")).to_have_text(visitor.id)


def test_the_site_lends_a_file_its_rotations_and_currency_but_not_its_key(ada, world, url, page):
    file = file_of(ada)
    page.goto(f"{url}/replay")
    [seen] = judge(page, as_2b70c3e_saves(file))
    assert (seen["checks"], "15.00 EUR" in seen["facts"][1]) == (FROM_SEEDS, True)
    button(page, "Use this site").click()
    expect_checks(page, *PROVEN)
    expect(field(page, "log_keys")).to_have_value(world.credentials["log_key"])
    expect(page.locator("#standing .plain")).to_have_text("Currency not checked")
    newcomer = Signer(world.credentials["log_key"].split("+")[0], bytes(32))
    [seen] = judge(page, signed_anew(file, records_of(file), newcomer))
    assert seen["checks"] == [*PROVEN[:3], "Failed"]


def test_the_saved_verifier_proves_a_saved_hand_with_no_network(world, url, page, tmp_path):
    cy = world.seat("cy")
    cy.play()
    follow(page, url, player="cy")
    unlock(page, cy.token)
    expect(page.get_by_text("has not yet signed a checkpoint")).to_be_visible()
    world.casino.checkpoints.sign()
    # In this order: Firefox's driver reports a blob's download only after an ordinary one.
    verifier = save(page, page.get_by_role("link", name="Save the verifier"), tmp_path)
    hand_file = save(page, button(page, "Save this hand"), tmp_path)
    requests = []
    page.context.set_offline(True)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(verifier.as_uri())
    page.get_by_label("Log key").fill(world.credentials["log_key"])
    page.get_by_label("Open a hand file").set_input_files(hand_file)
    expect_checks(page, *PROVEN)
    page.context.set_offline(False)
    assert set(requests) <= {verifier.as_uri()}


def test_the_answer_to_a_button_at_the_foot_of_a_phone_comes_into_view(site, open_page):
    phone = open_page(viewport={"width": 390, "height": 720})
    phone.goto(f"{site}/replay")
    button(phone, "Show an example").click()
    expect_checks(phone, *FROM_SEEDS)
    expect(phone.locator("#verdict")).to_be_in_viewport()

    phone.evaluate("delete Crypto.prototype.subtle")
    button(phone, "Replay and check").click()
    expect(phone.get_by_text("only to pages served over HTTPS")).to_be_in_viewport()


@pytest.mark.parametrize("typed", ["9", "x"])
def test_a_find_that_fails_leaves_nothing_of_the_hand_before(ada, url, page, typed):
    follow(page, url, player="ada", hand=1)
    unlock(page, ada.token)
    expect_checks(page, *PROVEN)
    find(page, hand=typed)
    expect(page.get_by_role("alert")).to_contain_text(typed)
    button(page, "Replay and check").click()
    expect(page.get_by_role("alert")).to_contain_text("Server seed: The replay cannot be drawn")
    expect(page.locator("#result")).to_be_hidden()
    expect(field(page, "hand")).to_have_value(typed)


def test_a_payout_without_cards_is_never_called_paid_and_fails_if_no_row_pays_it(url, page):
    for payout, result in [(26, "Not checked"), (27, "Failed")]:
        follow(page, url, **SEEDS, payout=payout)
        expect(page.locator("#identity")).to_contain_text(f"payout of 0.{payout} EUR not confirmed")
        expect(page.locator("[data-check=Payout] .check-status")).to_have_text(result)


def test_the_tables_are_the_stores_own_and_a_link_may_name_one(page, tmp_path, monkeypatch):
    in_euros = read_tables(Path("ops/deploy/tables-eur.toml").read_bytes())
    monkeypatch.setattr("tests.world.shipped_tables", lambda: in_euros)
    world = store_in_euros(tmp_path / "data")
    hand = world.seat(table="emerald-16", stack=1600).play(160, 2)
    cards = "/".join([str(hand["gate"]), "".join(map(str, hand["rows"][0]["dealt"]))])
    link = hand["fairness"] | {"stake": 160, "payout": hand["payout"], "cards": cards}
    saved = tmp_path / "verifier.html"
    saved.write_bytes(world.anyone.get("/replay/offline").data)
    with served(world.app) as url:
        for address in (saved.as_uri(), f"{url}/replay"):
            page.goto(f"{address}#{urlencode(link | {'table': 'emerald-16'})}")
            expect_checks(page, *FROM_SEEDS)
            expect(page.locator("#preset")).to_have_value("emerald-16")
        follow(page, url, **link, table="opal")
        expect(page.locator("#problem")).to_contain_text("This page knows no table “opal”.")
        expect(page.locator("#result")).to_be_hidden()
        page.locator("#preset").select_option("emerald-16")
        expect_checks(page, *FROM_SEEDS)


def test_a_proof_that_cannot_be_reached_is_not_called_unsigned(ada, world, page):
    def behind_a_gateway(environ, start_response):
        is_down = down and environ["PATH_INFO"].endswith("/proof")
        return (ServiceUnavailable() if is_down else world.app)(environ, start_response)

    down = True
    with served(behind_a_gateway) as url:
        follow(page, url, player="ada", hand=1)
        unlock(page, ada.token)
        expect(page.locator("[data-check=Inclusion]")).to_contain_text("proof cannot be reached")
        down = False
        expect_checks(page, *PROVEN)


def test_an_outage_is_told_with_the_way_to_try_again(ada, world, page):
    def behind_a_gateway(environ, start_response):
        is_down = down and environ["PATH_INFO"].startswith("/v1/players")
        return (BadGateway() if is_down else world.app)(environ, start_response)

    down = True
    with served(behind_a_gateway) as url:
        follow(page, url, player="ada", hand=1)
        expect(page.get_by_role("alert")).to_have_text(
            "The record cannot be reached just now. Press Find to try again."
        )
        down = False
        button(page, "Find").click()
        unlock(page, ada.token)
        expect_checks(page, *PROVEN)


@chromium_only("see the download of a file that a script made")
def test_a_link_opens_a_free_hand_in_its_own_currency_with_no_key(world, url, page, tmp_path):
    def run(player_id, command):
        return world.casino.players.execute(player_id, command, "staff:operator").player

    def free_hand(player_id, currency):
        account = commands.EnsureAccount(brand="mt", currency=currency)
        grant = commands.GrantFreeRounds(
            "gift", "ruby", 1500, 1, "2027-01-01T00:00:00.000Z", account
        )
        commitment = run(player_id, grant).seed.commitment
        debit = run(player_id, commands.Bet(1500, "any", commitment, "ruby", free="gift")).wallet
        run(player_id, commands.PlaceBet(debit.pending.id, 0))
        run(player_id, commands.CashOut(1, 2))
        return Account(world, player_id)

    with_brands(world)
    yen, euros = file_of(free_hand("mt:1", "JPY")), file_of(free_hand("mt:2", "EUR"))
    link = ok(world.operator.post("/v1/players/mt:1/hands/1/link"))["replay_url"]
    page.goto(f"{url}/replay#{link.partition('#')[2]}")
    expect_checks(page, *PROVEN)
    expect(page.locator("#identity")).to_contain_text("1,500 JPY · free round")
    expect(button(page, "Next hand")).to_be_disabled()
    assert (
        json.loads(save(page, button(page, "Save this hand"), tmp_path).read_text())["hand"]
        == yen["hand"]
    )

    in_euros = changed(yen, "hand.currency", "EUR", "hand.decimals", 2)
    forged = [
        changed(yen, "hand.free", None),
        in_euros,
        changed(in_euros, "proof.account", euros["proof"]["account"]),
    ]
    page.get_by_label("Log key").fill(world.credentials["log_key"])
    *caught, unproved = judge(page, *forged, changed(in_euros, "proof.account", None))
    assert [each["checks"][-1] for each in caught] == ["Failed"] * 3
    assert "Currency not checked" in unproved["marks"]

    follow(page, url, link="damaged")
    expect(page.locator("#problem")).to_contain_text("This link has expired, or is not whole.")
    expect(page.locator("#unlock")).to_be_hidden()
