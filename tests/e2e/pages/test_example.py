"""The example lobby, started by its one command, with the game in its frame."""

import re
import sqlite3
import sys
from contextlib import closing

import pytest
from playwright.sync_api import expect

from ops.local.processes import Process, free_port, is_free
from tests.e2e.pages.table.visits import CASH_OUT, PHONE, press
from tests.stack import environment


@pytest.fixture
def lobby(tmp_path):
    port, game_port, log = free_port(), free_port(), tmp_path / "example.log"
    options = [f"--data-dir={tmp_path}", f"--port={port}", f"--game-port={game_port}"]
    example = Process([sys.executable, "-P", "-m", "ops.example", *options], log, environment())
    example.wait_until(lambda: "Ctrl-C stops them" in log.read_text(), 180)
    yield f"http://localhost:{port}/"
    example.stop(60)
    assert is_free(game_port)


def test_a_hand_played_through_the_lobby_is_paid_into_its_wallet(lobby, open_page, tmp_path):
    page = open_page(viewport=PHONE)
    page.goto(lobby)
    page.get_by_label("Your name").fill("<b>Ada</b>")
    page.get_by_role("button", name="Play at Tavern").click()
    news, balance = page.locator("#news"), page.locator("#balance")
    expect(news).to_have_text("The game is ready")
    expect(page.locator("header")).to_contain_text("<b>Ada</b>")

    game = page.frame_locator("#game")
    press(game, "Bet")
    expect(news).to_have_text("Hand 1 staked 0.15 EUR")
    expect(balance).to_have_text("999.85 EUR")
    press(game, CASH_OUT)
    expect(news).to_contain_text("Hand 1 paid")
    payout = int(re.sub(r"\D", "", news.inner_text().removeprefix("Hand 1")))
    expect(balance).to_have_text(f"{(99_985 + payout) / 100:.2f} EUR")
    with closing(sqlite3.connect(tmp_path / "example-wallet.db")) as wallet:
        assert wallet.execute("SELECT balance FROM players").fetchall() == [(99_985 + payout,)]
        assert wallet.execute("SELECT stake FROM rounds WHERE closed_by > ''").fetchall() == [(15,)]

    # A reload goes on with the session, and a launch in another tab ends it, with a word.
    net = game.locator("#net").inner_text()
    page.reload()
    expect(news).to_have_text("The game is ready")
    expect(game.locator("#net")).to_have_text(net)
    other = open_page()
    other.goto(page.url)
    expect(other.locator("#news")).to_have_text("The game is ready")
    press(game, "Bet")
    expect(news).to_have_text("Your session has ended.")
    page.get_by_role("link", name="Play on").click()
    expect(news).to_have_text("The game is ready")

    game.get_by_role("link", name="Back to the lobby").click()
    expect(page.get_by_label("Your name")).to_be_visible()

    page.get_by_role("link", name="Brand uk, in GBP").click()
    page.get_by_label("Your name").fill("<b>Ada</b>")
    page.get_by_role("button", name="free rounds").click()
    expect(news).to_have_text("The game is ready")
    expect(balance).to_have_text("1000.00 GBP")
    press(game, "Play a free round")
    expect(news).to_have_text("Hand 1 is a free round")
    press(game, CASH_OUT)
    expect(news).to_contain_text("Hand 1 paid")
    payout = int(re.sub(r"\D", "", news.inner_text().removeprefix("Hand 1")))
    expect(balance).to_have_text(f"{(100_000 + payout) / 100:.2f} GBP")
