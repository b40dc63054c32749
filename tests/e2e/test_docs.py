"""The docs' examples run, their links lead somewhere, and their list of errors is whole."""

import json
import re

import pytest

import service.api.app  # noqa: F401 - defines every refusal that the API can give
from ops.local.processes import free_port
from service.http.errors import status_of
from service.refusals import Refusal
from tests.examples import run_examples
from tests.stack import ROOT, Stack, seat_a_player

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_examples_run_against_a_real_demo(stack, tmp_path):
    (tmp_path / "tower-data").symlink_to(stack.data_dir)
    assert '"verified"' in run_examples("README.md", tmp_path, stack.url)
    for page in ("analysts", "clients", "rules"):
        assert run_examples(f"docs/{page}.md", tmp_path, stack.url)


def test_the_auditors_examples_run_against_a_real_store(tmp_path):
    with Stack(tmp_path / "tower-data", "--processes=1", "--shards=4") as stack:
        seat = seat_a_player(stack.client("operator"))
        seat.cash_out(seat.bet(15))
        printed = run_examples("docs/auditors.md", tmp_path, stack.url)
        notes = stack.client().items("/v1/checkpoints")
        origins = [each["note"].partition("\n")[0] for each in notes]
    public = stack.credentials["log_key"].split("+", 2)[2]
    assert re.findall(r"^(\S+) \1\+[0-9a-f]{8}\+(\S+)$", printed, re.M) == [
        (origin, public) for origin in origins
    ]


def test_the_integrators_guide_leads_from_nothing_to_a_played_hand(tmp_path):
    game = f"http://127.0.0.1:{free_port()}"
    lines = run_examples("docs/integration.md", tmp_path, game, free_port()).splitlines()
    hand, wallet = (json.loads(line) for line in lines if line.startswith("{"))
    assert hand["balance"] == wallet["at_the_wallet"] == 100_000 - 15 + hand["payout"]
    assert "The balance is 1000.00 EUR, as it was." in lines
    assert lines[-1] == "The name is nowhere."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}


def refusals(family=Refusal):
    for refusal in family.__subclasses__():
        if not refusal.__name__.startswith("_"):  # a private one never leaves its module
            yield refusal
        yield from refusals(refusal)


def test_the_clients_page_lists_every_code_with_its_status():
    page = (ROOT / "docs" / "clients.md").read_text()
    listed = {code: int(status) for status, code in re.findall(r"\| (\d{3}) \| `(\w+)`", page)}
    own = (refusal for refusal in refusals() if refusal.__module__.startswith("service."))
    assert {refusal.code: status_of(refusal) for refusal in own}.items() <= listed.items()
