"""What a player does at the table page.

These steps run hundreds of times, so they use `wait_for`, which looks again sooner than `expect`.
"""

import re

from playwright.sync_api import expect

CASH_OUT = re.compile(r"Cash out \d")  # and not "Cash out at"
VERIFIED = ["Passed"] * 3
PHONE = {"width": 390, "height": 720}


def visit(page, account):
    page.goto(f"{account.world.url}/#token={account.token}")
    page.locator("#player-id", has_text=account.id).wait_for()
    return account


def press(within, name):
    """By keyboard, which need not wait for the shield that follows a click."""
    within.locator("button:enabled:visible", has_text=name).press("Enter")


def bet(page, client_seed=None):
    if client_seed:
        page.get_by_label("Your client seed").fill(client_seed)
    press(page, "Bet")
    page.locator("#deal", has_text="Deal row 3").wait_for()


def deal_through(page, last_row):
    for row in range(3, last_row + 1):
        press(page, f"Deal row {row}")


def lose_a_hand(page, account):
    bet(page, account.seed_for(falls_at_once))
    deal_through(page, 3)


def sit_down(page, table="Ruby"):
    press(page.get_by_role("form", name=table, exact=True), "Sit down")


def catch_up(page):
    """Makes the page read the state now, as it does every 30 seconds."""
    page.evaluate("dispatchEvent(new Event('online'))")


def expect_in_view(page, *selectors):
    for selector in selectors:
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.99)


def falls_at_once(tower):
    return tower.rows[1].fell


def pays(amount):
    return lambda tower: tower.rows[0].payout == amount
