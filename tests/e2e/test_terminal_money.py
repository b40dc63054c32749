import re

import click
from click.testing import CliRunner

from ops.cli import main
from ops.terminal.amounts import read_amount
from service.domain.money import Money
from service.recovery.new_store import Charter
from tests.amounts import DECIMALS, READINGS
from tests.e2e.pages.serving import served
from tests.world import World


def test_the_terminal_game_shows_and_takes_amounts_in_the_store_s_currency(
    connection, tmp_path, clock
):
    world = World(connection, tmp_path, clock, Charter(shards=1, currency="EUR", decimals=2))
    ada = world.open(gold=1250)
    typed = ["ruby", "1,500", "15.00", "ruby", "3,5", "0.15", "c", "30", "0,3", "c", "0"]
    with served(world.app) as url:
        options = ["--url", url, "--token", ada.token, "--receipts", str(tmp_path / "kept")]
        said = CliRunner().invoke(main, ["play", *options], "\n".join([*typed, ""])).output
    for words in (
        "with 12.50 EUR in your purse",
        "stakes 0.15 EUR to",
        "The mark in 1,500 could be for thousands or decimals. Type 1500, or 1.50.",
        "A purse of 12.50 EUR does not cover 15.00 EUR.",
        "Stack 3.50 EUR.",
        "stakes 1.00 EUR to 20.00 EUR, returns 104.78% to 105.64%",
        "Return to a best player at this stake: 99.33% to 99.45%.",
        "Type 30.00, or 0.30.",
        "That is 0.30 EUR.",
        f"You leave with {ada.now['purse'] / 100:.2f} EUR",
    ):
        assert words in said
    assert sorted(hand["stake"] for hand in ada.get("/hands").json["items"]) == [15, 30]
    assert re.search(r"cashed out: paid 0\.\d\d EUR, net [-+]0\.\d\d EUR", said)


def test_an_amount_is_read_as_it_was_meant_or_refused():
    def read(text, decimals):
        try:
            return read_amount(Money("EUR", decimals), text)
        except click.UsageError:
            return None

    assert {text: tuple(read(text, each) for each in DECIMALS) for text in READINGS} == READINGS
