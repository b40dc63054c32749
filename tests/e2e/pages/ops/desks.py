"""What ops does on the dashboard."""

import json
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.e2e.pages.looks import button


def sign_in(page, world, role="ops", **view):
    """The key is put in place first, so that only the view that is wanted gets loaded."""
    world.run_workers()
    page.goto(f"{world.url}/assets/icon.svg")
    key = json.dumps(world.credentials[role])
    page.evaluate("(key) => sessionStorage.setItem('fortunes-tower.key', key)", key)
    page.goto(f"{world.url}/ops#{urlencode(view)}")
    expect(page.locator("#freshness")).to_contain_text("Live.")
    return page


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def go(page, section):
    page.get_by_label("Sections").get_by_role("link", name=section, exact=True).click()


def find(page, text):
    page.get_by_label("Player, wallet id, seed or commitment").fill(text)
    button(page, "Find").click()


def confirm(page, reason):
    page.get_by_label("Reason").fill(reason)
    button(page, "Confirm").click()
    expect(page.get_by_role("dialog")).to_be_hidden()


def await_refresh(page):
    page.clock.fast_forward(5000)


def match(page, text):
    file = {"name": "statement.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("as CSV or Excel").set_input_files(file)
    page.get_by_role("button", name="Match", exact=True).click()
