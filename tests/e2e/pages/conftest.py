"""A real headless browser. A page that throws, or breaks its own policy, fails the test."""

from contextlib import ExitStack

import pytest
from flask import Flask
from playwright.sync_api import expect, sync_playwright

from service.store.files.table_file import standard_tables
from service.web.pages import blueprint
from tests.e2e.pages.browsers import PATIENCE_MS, launch, watched_page
from tests.e2e.pages.serving import served


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def open_page(browser):
    """Opens a page in a browser profile of its own. It takes Playwright's context options."""
    faults = []
    with ExitStack() as pages:
        yield lambda **options: pages.enter_context(watched_page(browser, faults, **options))
    assert faults == []


@pytest.fixture
def page(open_page):
    return open_page()


@pytest.fixture(scope="module")
def _kept_page(browser):
    faults = []
    with watched_page(browser, faults, timezone_id="Asia/Tokyo") as kept:
        yield kept, faults


@pytest.fixture
def tab(_kept_page):
    """A page in Tokyo that a module's tests share, which costs half of what a new one does.

    Its storage and size are reset. A test that sets a clock, route or listener takes `page`.
    """
    kept, faults = _kept_page
    size = kept.viewport_size
    faults.clear()
    yield kept
    for other in kept.context.pages[1:]:
        other.close()
    if kept.url.startswith("http"):
        kept.evaluate("localStorage.clear(), sessionStorage.clear()")
    if kept.viewport_size != size:
        kept.set_viewport_size(size)
    assert faults == []


@pytest.fixture(scope="session")
def site():
    """The address of the pages with no API behind them."""
    app = Flask(__name__)
    app.config.update(FRAME_ORIGINS=(), READ_BRANDS=dict, READ_TABLES=standard_tables)
    app.register_blueprint(blueprint)
    with served(app) as url:
        yield url
