"""What a reader sees and does on any page."""

from playwright.sync_api import expect


def button(within, name):
    return within.get_by_role("button", name=name)


def expect_checks(page, *results):
    """Commitment, cards, payout and, on the replay page, inclusion."""
    expect(page.locator(".check-status")).to_have_text(list(results))


def fits_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 640})
    return page.evaluate("document.documentElement.scrollWidth") == 320


def save(page, control, folder):
    with page.expect_download() as started:
        control.click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path
