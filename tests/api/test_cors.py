import click
import pytest
from click.testing import CliRunner
from flask import Flask

from ops.cli import main
from ops.cli._settings import api_options
from service.api.cors import CrossOrigin
from tests.world import World


@pytest.mark.parametrize(
    ("typed", "admitted", "refused"),
    [
        ("https://a.test", ["https://a.test"], ["https://axtest", "https://a.test.evil.test", ""]),
        ("https://a.test/", ["https://a.test"], ["http://a.test", "https://a.test:444"]),
        (" HTTPS://A.test:443 ", ["https://a.test"], ["null"]),
        ("https://bücher.test", ["https://xn--bcher-kva.test"], []),
        ("https://Straße.test", ["https://xn--strae-oqa.test"], ["https://strasse.test"]),
        ("https://ΟΔΟΣ.test", ["https://xn--pxavbq.test"], []),
        ("https://my_site.भारत", ["https://my_site.xn--h2brj9c"], []),
        (
            "https://*.a.test",
            ["https://b.a.test", "https://c.b.a.test"],
            [
                "https://a.test",
                "https://xa.test",
                "https://b.a.test.evil.test",
                "https://x/.a.test",
            ],
        ),
        (
            "http://localhost:*",
            ["http://localhost:3000", "http://localhost"],
            ["http://localhost.x"],
        ),
        ("http://[::1]:3000", ["http://[::1]:3000"], ["http://1:3000"]),
        ("capacitor://localhost", ["capacitor://localhost"], []),
        ("*", ["https://a.test", "null"], [""]),
    ],
)
def test_an_origin_admits_what_it_names_and_nothing_else(typed, admitted, refused):
    app = Flask(__name__)
    app.after_request(CrossOrigin(["https://other.test", typed]))
    answers = (app.test_client().get(headers={"Origin": each}) for each in admitted + refused)
    allowed = [answer.headers.get("Access-Control-Allow-Origin") for answer in answers]
    assert allowed == admitted + [None] * len(refused)


@pytest.mark.parametrize(
    "typed", ["a.test", "https://a.test/lobby", "https://a*.test", "https://.*"]
)
def test_what_could_match_no_origin_is_refused_at_the_start(typed):
    result = CliRunner().invoke(main, ["serve", "--cors-origin", typed])
    assert (result.exit_code, f"{typed!r} is not an origin" in result.output) == (2, True)


def test_an_empty_origin_names_no_site_as_in_the_first_release():
    @click.command()
    @api_options
    def show(cors_origins, **_others):
        click.echo(repr(cors_origins))

    result = CliRunner().invoke(show, ["--cors-origin", "", "--cors-origin", "https://a.test/"])
    assert (result.exit_code, result.output) == (0, "('https://a.test',)\n")


def test_a_page_may_send_our_headers_and_read_a_refusal(connection, tmp_path, clock):
    world = World(connection, tmp_path, clock, cors_origins=("https://a.test",))
    origin = {"Origin": "https://a.test"}
    asks = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,idempotency-key",
    }
    preflight = world.anyone.open("OPTIONS", "/v1/players/ada/hands", origin | asks).headers
    assert preflight["Access-Control-Allow-Headers"] == "authorization,idempotency-key"
    assert "POST" in preflight["Access-Control-Allow-Methods"]
    refused = world.anyone.open("GET", "/v1/players/ada", origin).headers
    assert (refused["Access-Control-Allow-Origin"], refused["Vary"]) == ("https://a.test", "Origin")
    assert "Idempotent-Replayed" in refused["Access-Control-Expose-Headers"]
