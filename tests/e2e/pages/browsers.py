"""The browser under test: the system's Chromium, or its Firefox with PAGES_BROWSER=firefox.

Playwright drives a stock Firefox over WebDriver BiDi. That lacks a few things which it can do in
Chromium, and a test that needs one says which with `chromium_only`.
"""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import Locator

NAME = os.environ.get("PAGES_BROWSER", "chromium")
PATIENCE_MS = 30_000
PROGRAMS = {"chromium": ["chromium", "chromium-browser"], "firefox": ["firefox-esr", "firefox"]}

# For each new context, Chromium would start renderers for its address bar and one to spare. They
# cost more than the page under test. This list replaces Playwright's, hence the last two.
UNUSED_FEATURES = [
    "InitialWebUI",
    "SpareRendererForSitePerProcess",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
    "WebUIReloadButton",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
]
CHROMIUM_ARGS = [
    f"--disable-features={','.join(UNUSED_FEATURES)}",
    "--disable-gpu",
    "--disable-quic",
    "--disable-software-rasterizer",
]
FIREFOX_PREFERENCES = {
    # The driver waits in vain for a page that comes back from the back/forward cache to load.
    "browser.sessionhistory.max_total_viewers": 0,
    "dom.ipc.processPrelaunch.enabled": False,
    # The driver's clicks do not reach a frame that has a process of its own.
    "fission.webContentIsolationStrategy": 0,
    "ui.prefersReducedMotion": 1,
}


def chromium_only(lack):
    return pytest.mark.skipif(NAME != "chromium", reason=f"in Firefox the driver cannot {lack}")


def launch(playwright):
    program = next(filter(None, map(shutil.which, PROGRAMS[NAME])), None)
    if program is None:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"the pages are tested in a browser, and there is no `{NAME}` on PATH")
    if NAME == "chromium":
        return playwright.chromium.launch(executable_path=program, args=CHROMIUM_ARGS)
    Locator.fill = _clear_and_fill
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=program, firefox_user_prefs=FIREFOX_PREFERENCES
    )


@contextmanager
def watched_page(browser, faults, **options):
    """A page that adds to `faults` whenever it throws, or breaks its own policy."""
    with browser.new_context(reduced_motion="reduce", **options) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(error.error.message))
        context.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        yield context.new_page()


@contextmanager
def shared_page(browser):
    """One watched page in Tokyo for a module's tests. A small page has less to paint."""
    faults, viewport = [], {"width": 480, "height": 480}
    with watched_page(browser, faults, viewport=viewport, timezone_id="Asia/Tokyo") as page:
        yield page
    assert faults == []


def _clear_and_fill(field, value, fill=Locator.fill):
    """In Firefox the driver's `fill` appends to a number field, where it should replace."""
    if field.get_attribute("type") == "number":
        fill(field, "")
    fill(field, value)
