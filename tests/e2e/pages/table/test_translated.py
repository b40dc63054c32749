"""A hand in each language, from the launch to the saved verifier."""

import pytest
from playwright.sync_api import expect

from service.web.language import language_for
from tests.e2e.pages.looks import expect_checks, fits_a_phone
from tests.e2e.pages.table.lobby import launch
from tests.e2e.pages.table.visits import pays
from tests.seamless import SeamlessAccount


@pytest.mark.parametrize(
    ("language", "typed", "lost", "settled", "day"),
    [
        ("de-AT", "1,50", "0,60 EUR verloren", "4.3.2026, 21:00", "5. März 2026"),
        ("es", "1,5", "Has perdido 0,60 EUR", "4/3/2026, 21:00", "5 de marzo de 2026"),
        ("pt-BR", "1,50", "Perdeu 0,60 EUR", "04/03/2026, 21:00", "5 de março de 2026"),
        ("sv", "1,50", "Förlorade 0,60 EUR", "2026-03-04 21:00", "5 mars 2026"),
        ("ja", "\uff11\uff0e\uff15", "0.60 EURの負け", "2026/3/4 21:00", "2026年3月5日"),
    ],
)
def test_a_hand_is_played_and_replayed_in_the_sessions_language(
    framed_world, tab, tmp_path, language, typed, lost, settled, day
):
    world, texts = framed_world, language_for([language]).texts
    ada, passed = SeamlessAccount(world), texts["check.status.passed"]
    tab.goto(launch(ada, language=language))
    tab.locator("#typed-stake").fill(typed)
    tab.locator("#client-seed").fill(ada.seed_for(pays(9)))
    tab.locator("#place-bet").press("Enter")
    tab.locator("#cash-out:visible").press("Enter")
    expect(tab.locator("#move h2")).to_have_text(lost)
    expect(tab.locator("#move .hint")).to_contain_text(settled)
    tab.locator("#open-rules").press("Enter")
    expect(tab.locator("#rules")).to_contain_text(texts["rules.burns"])
    tab.keyboard.press("Escape")
    world.operator.post(f"{ada.path}/self-exclusion", days=1)
    tab.reload()
    expect(tab.locator("#standing")).to_contain_text(day)
    assert fits_a_phone(tab)

    world.casino.checkpoints.sign()
    tab.locator("#replay-link a").click()
    expect_checks(tab, *[passed] * 4)
    assert fits_a_phone(tab)
    saved = tmp_path / "verifier.html"
    saved.write_bytes(world.anyone.get(tab.locator("a[download]").get_attribute("href")).data)
    link = tab.evaluate("location.hash")
    tab.evaluate("sessionStorage.clear()")
    tab.goto(saved.as_uri() + link)
    expect_checks(tab, *[passed] * 3, texts["check.status.skipped"])


def test_an_address_made_from_the_token_alone_still_gets_the_sessions_language(framed_world, tab):
    url = launch(SeamlessAccount(framed_world), language="sv")
    tab.goto(url.replace("?language=sv", ""))
    expect(tab.locator("#place-bet")).to_have_text("Satsa")
