"""What is served, with no browser."""

import gzip
import re

import pytest

from service.web.scripts import STATIC, modules_of


@pytest.mark.parametrize("path", ["/", "/replay", "/ops"])
def test_a_page_admits_nothing_inline_and_no_other_host(world, path):
    answer = world.anyone.get(path)
    directives = [each.split() for each in answer.headers["Content-Security-Policy"].split(";")]
    policy = {name: sources for name, *sources in directives}
    assert policy["default-src"] == policy["frame-ancestors"] == ["'none'"]
    sources = {source for each in policy.values() for source in each}
    assert sources == {"'none'", "'self'", "'script'"}
    for asset in re.findall(r'(?:href|src)="(/assets/[^"]+)"', answer.text):
        with world.anyone.get(asset) as fetched:
            assert fetched.status_code == 200, asset


@pytest.mark.parametrize("asset", ["/assets/table.js", "/assets/table.css"])
def test_a_browser_keeps_an_asset_but_asks_whether_it_has_changed(world, asset):
    first = world.anyone.get(asset)
    again = world.anyone.open("GET", asset, {"If-None-Match": first.headers["ETag"]})
    assert (first.headers["Cache-Control"], again.status_code) == ("no-cache", 304)


@pytest.mark.parametrize("path", ["/", "/assets/table.js", "/assets/table.css"])
def test_a_file_is_compressed_only_for_a_browser_that_accepts_that(world, path):
    packed, plain = (
        world.anyone.open("GET", path, {"Accept-Encoding": accepted})
        for accepted in ("gzip, br", "gzip;q=0")
    )
    assert (packed.content_encoding, plain.content_encoding) == ("gzip", None)
    assert gzip.decompress(packed.data) == plain.data
    assert "Accept-Encoding" in packed.vary
    assert packed.headers["ETag"] != plain.headers["ETag"]


def test_every_module_belongs_to_a_page():
    used = {
        name for page in ("table", "replay", "ops") for name in modules_of(f"js/{page}/main.js")
    }
    assert used == {path.relative_to(STATIC).as_posix() for path in STATIC.rglob("*.js")}


def test_the_verifier_stands_apart_from_the_pages():
    needed = modules_of("js/verifier/inclusion.js")
    assert [name for name in needed if not name.startswith("js/verifier/")] == ["js/language.js"]
