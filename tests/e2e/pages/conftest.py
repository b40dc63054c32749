"""A real headless browser. A page that throws, or breaks its own policy, fails the test."""

from contextlib import ExitStack

import pytest
from flask import Flask
from playwright.sync_api import expect, sync_playwright

from service.web.pages import blueprint
from tests.e2e.pages.browsers import launch
from tests.e2e.pages.serving import served

PATIENCE_MS = 30_000


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def open_page(browser):
    """Opens a page in a browser profile of its own. It takes Playwright's context options."""
    faults = []

    def opened(**options):
        context = contexts.enter_context(browser.new_context(reduced_motion="reduce", **options))
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(error.error.message))
        context.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        return context.new_page()

    with ExitStack() as contexts:
        yield opened
    assert faults == []


@pytest.fixture
def page(open_page):
    return open_page()


@pytest.fixture(scope="session")
def site():
    """The address of the pages with no API behind them."""
    app = Flask(__name__)
    app.register_blueprint(blueprint)
    with served(app) as url:
        yield url
