"""What a reader sees and does on any page."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

MARKUP = '<img src=x onerror="alert(1)"> é'


def button(within, name):
    return within.get_by_role("button", name=name)


def expect_checks(page, *results):
    """Commitment, cards, payout and, on the replay page, inclusion."""
    expect(page.locator(".check-status")).to_have_text(list(results))


def fits_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 640})
    return page.locator("html").evaluate("(root) => root.scrollWidth === root.clientWidth")


def barriers(page):
    """What axe-core finds wrong with the page as it stands: each broken rule, and where."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then((all) => all.violations)")
    return {rule["id"]: [node["target"] for node in rule["nodes"]] for rule in found}


def save(page, control, folder):
    with page.expect_download() as started:
        control.click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path
