"""The replay page: with seeds alone, with a real `up`, and as a file with no network."""

import json

import pytest
from playwright.sync_api import expect

from service.domain.game.shuffle import commitment_to
from service.log.notes import Signer
from tests.e2e.pages.looks import button, expect_checks, fits_a_phone, save
from tests.e2e.pages.players import Player

SEED = "0123456789abcdef" * 4
PROVEN = ["Passed"] * 4
FORGERIES = [
    (lambda proof: proof["events"][-1].update(raw="{}"), "The event at position"),
    (lambda proof: proof["events"].pop(0), "The signed events do not hold this hand"),
    (lambda proof: proof.update(checkpoint="x" + proof["checkpoint"]), "The checkpoint is not"),
    (lambda proof: proof.pop("events"), "The proof is damaged"),
]


def paste(page, site, **fields):
    page.goto(f"{site}/replay")
    for name, value in ({"server_seed": SEED, "client_seed": "lucky"} | fields).items():
        page.locator(f"[name={name}]").fill(value)
    button(page, "Replay and check").click()


def open_hand(page, player):
    page.goto(f"{player.stack.url}/replay#player={player.id}&hand=1")
    page.get_by_label("Token or key").fill(player.token)
    button(page, "Open the record").click()


def test_seeds_alone_draw_the_tower_and_prove_nothing(site, page):
    paste(page, site)
    expect_checks(page, *["Not checked"] * 4)
    expect(page.locator("#story")).to_contain_text("Row 8: 3, 4, 1, 7, 5, 5, 3, 2.")
    assert fits_a_phone(page)


def test_untidy_values_give_the_same_result_as_clean_ones(site, page):
    untidy = {"server_seed": f"  {SEED.upper()} ", "cards": " h / 44 / 5,1,7", "payout": "26"}
    paste(page, site, commitment=commitment_to(SEED), **untidy)
    expect_checks(page, "Passed", "Passed", "Passed", "Not checked")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"server_seed": SEED[:-1]}, "Server seed: This needs 64 hex digits"),
        ({"cards": "H/44/51"}, "Cards: Give the Gate and then whole rows"),
        ({"cards": "H/49"}, "Cards: “9” is not a card"),
        ({"copies": "2"}, "A deck needs at least 36 cards"),
        ({"nonce": "1.5"}, "Hand number: Please"),
        ({"log_keys": "secret"}, "Log key: A log key has three parts"),
        (
            {"server_seed": commitment_to(SEED), "commitment": SEED},
            "The commitment has been put where the server seed belongs",
        ),
    ],
)
def test_a_mistake_is_named(site, page, fields, message):
    paste(page, site, **fields)
    expect(page.get_by_text(message)).to_be_visible()


def test_the_reader_steps_through_the_declined_rows_and_their_bytes(site, page):
    paste(page, site, cards="H/44/517")
    page.get_by_label("Row shown").fill("3")
    expect(page.locator("#story")).to_have_text("Row 3: 5, 1, 7.")
    button(page, "Next row").click()
    expect(page.locator("#story")).to_have_text("Declined, so never dealt. Row 4: 3, 4, 6, 3.")
    expect(page.locator("#working tbody tr")).to_have_text(
        ["5b6a268d68243", "8770a18b67354", "b07c835866456", "6da942a565273"]
    )


def test_a_changed_card_fails_until_it_is_put_back(stack, page):
    player = Player(stack)
    player.play(player.seed_for(lambda tower: tower.rows[0].cards == (3, 6)))
    open_hand(page, player)
    expect_checks(page, *PROVEN)
    page.locator("#tower [data-index='1']").click()
    expect_checks(page, "Passed", "Failed", "Failed", "Failed")
    expect(page.get_by_text("Card 1 of row 2 is 4, but the seeds draw 3.")).to_be_visible()
    button(page, "Put the cards back").click()
    expect_checks(page, *PROVEN)


def test_a_link_that_disagrees_with_the_signed_log_fails(stack, page):
    player = Player(stack)
    player.play()
    open_hand(page, player)
    expect_checks(page, *PROVEN)
    page.goto(f"{page.url}&payout=1000")
    expect_checks(page, "Passed", "Passed", "Failed", "Failed")


def test_a_strangers_token_opens_no_record_and_signs_nobody_out(stack, page):
    player = Player(stack)
    player.play()
    visitor = Player(stack)
    page.goto(visitor.link)
    expect(page.locator("#player-id")).to_have_text(visitor.id)
    player.token = Player(stack).token
    open_hand(page, player)
    expect(page.get_by_role("alert")).to_have_text("That key or token may not read this hand.")
    page.goto(stack.url)
    expect(page.locator("#player-id")).to_have_text(visitor.id)


def test_the_saved_verifier_proves_a_saved_hand_with_no_network(stack, page, tmp_path):
    player = Player(stack)
    player.play()
    open_hand(page, player)
    hand_file = save(page, button(page, "Save this hand"), tmp_path)
    verifier = save(page, page.get_by_role("link", name="Save the verifier"), tmp_path)
    genuine, requests = hand_file.read_text(), []
    page.context.set_offline(True)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(verifier.as_uri())

    def load(text):
        hand_file.write_text(text, encoding="utf-8")
        page.get_by_label("Open a hand file").set_input_files(hand_file)

    def expect_inclusion(words):
        expect(page.locator("[data-check=Inclusion]")).to_contain_text(words)

    load("\N{BYTE ORDER MARK}" + genuine.replace("\n", "\r\n"))
    expect_checks(page, *PROVEN)
    for forge, words in FORGERIES:
        evidence = json.loads(genuine)
        forge(evidence["proof"])
        load(json.dumps(evidence))
        expect_inclusion(f"Failed{words}")
    load("{}")
    expect(page.get_by_role("alert")).to_contain_text("is not a hand file")

    page.get_by_label("Log key").fill(str(Signer("another", bytes(32)).key))
    load(genuine)
    expect_inclusion("FailedThe checkpoint is not signed by the log key")
    assert requests == [verifier.as_uri()]
