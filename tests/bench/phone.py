"""The table's first load on a slow phone link: from a launch link, until a bet can be placed."""

import statistics
from collections.abc import Iterator

from playwright.sync_api import Browser, sync_playwright

from tests.bench.bench import Bench
from tests.bench.figures import Figure
from tests.bench.paced import joined_site
from tests.bench.site import TABLE
from tests.e2e.pages.browsers import launch

_BYTES_A_SECOND = 1_600_000 // 8
_LINK = {
    "offline": False,
    "latency": 150,
    "downloadThroughput": _BYTES_A_SECOND,
    "uploadThroughput": _BYTES_A_SECOND,
}
_PHONE = {"viewport": {"width": 390, "height": 720}, "is_mobile": True, "has_touch": True}
# The page notes the time itself, so that the driver's delays do not count.
_STOPWATCH = """
window.playable = new Promise((resolve) => {
  (function look() {
    if (document.querySelector("#place-bet:enabled")?.offsetParent) resolve(performance.now());
    else requestAnimationFrame(look);
  })();
});
"""
_FETCHED = "performance.getEntries().map((entry) => entry.transferSize).filter(Boolean)"


def measure(bench: Bench) -> Iterator[Figure]:
    with joined_site(bench.folder, 0) as (site, port), sync_playwright() as playwright:
        operator, browser = site.client(port, "operator"), launch(playwright)
        loads = []
        for number in range(bench.size(5, quick=1)):
            session = {"player": f"brand:{number}", "wallet": "seamless", "session": "sitting"}
            url = operator.post("/v1/sessions", **session, table=TABLE, language="en")["url"]
            loads.append(_load(browser, url))
    taken, requests, size = map(statistics.median, zip(*loads, strict=True))
    basis = f"{size / 1000:.0f} KB in {requests:.0f} requests, at 1.6 Mbit/s and 150 ms"
    yield Figure("seconds until the table is playable", taken, "at most", 2, basis)


def _load(browser: Browser, url: str) -> tuple[float, int, int]:
    """The seconds, requests and bytes that it takes. A new context has an empty cache."""
    with browser.new_context(**_PHONE) as context:
        page = context.new_page()
        page.add_init_script(_STOPWATCH)
        devtools = context.new_cdp_session(page)
        devtools.send("Network.enable")
        devtools.send("Network.emulateNetworkConditions", _LINK)
        page.goto(url)
        page.locator("#place-bet:enabled").wait_for()
        sizes = page.evaluate(_FETCHED)
        return page.evaluate("playable") / 1000, len(sizes), sum(sizes)
