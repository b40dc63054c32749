from playwright.sync_api import expect

from service.domain.events.house import StaffRole
from service.domain.house.decide import Enact
from service.recovery.new_store import new_staff_key
from tests import plant
from tests.brands import BrandAccount, with_brands
from tests.e2e.pages.looks import button
from tests.e2e.pages.ops.desks import confirm, find, go, region, sign_in
from tests.e2e.pages.serving import served
from tests.seamless import seamless_world

PAST_A_DOUBLE = 2**53 + 1


def test_each_market_is_shown_in_its_own_currency_to_the_last_digit(
    connection, tmp_path, clock, page
):
    with seamless_world(connection, tmp_path, clock) as world, served(world.app) as world.url:
        with_brands(world)
        BrandAccount(world, "mt:1", currency="BTC").play(150)
        BrandAccount(world, "mt:2", currency="JPY").play(1500)
        world.run_workers()
        world.run_workers = lambda: None  # they would report the planted sum
        rows = "UPDATE day_totals SET payouts = :payout WHERE currency = 'BTC'"
        plant.run_sql(world.casino, rows, payout=PAST_A_DOUBLE)
        sign_in(page, world)
        brands = region(page, "Brands")
        expect(brands).to_contain_text("0.00000150 BTC")
        expect(brands).to_contain_text("1,500 JPY")
        page.get_by_label("Brand and currency").select_option("mt:BTC")
        expect(page.get_by_label("From (Europe/Malta)")).to_be_visible()
        expect(page.get_by_label("Payouts 90,071,992.54740993")).to_be_visible()
        go(page, "Hands")
        expect(region(page, "Hands")).to_contain_text("0.00000150")
        expect(region(page, "Hands")).not_to_contain_text("mt:2")
        find(page, "mt:2")
        expect(region(page, "Player mt:2")).to_contain_text("0 JPY")


def test_a_brand_s_key_sees_and_pauses_its_brand(connection, tmp_path, clock, page):
    with seamless_world(connection, tmp_path, clock) as world, served(world.app) as world.url:
        BrandAccount(with_brands(world)).play(150)
        world.credentials["uk"], issued = new_staff_key("uk-ops", StaffRole.OPS, "uk")
        world.casino.house.execute(Enact((issued,)), "system:keys")
        sign_in(page, world, "uk")
        button(page, "Pause uk").click()
        confirm(page, "A doubt")
        expect(region(page, "Brands")).to_contain_text("uk, GBP Paused")
        assert world.casino.house.current().pauses == {("uk", None)}
        for section in page.get_by_label("Sections").get_by_role("link").all_inner_texts():
            go(page, section)
            expect(page.locator("#view-title")).to_have_text(section)
            expect(page.locator("#freshness")).to_contain_text("Live.")
            expect(page.locator(".notice.bad:visible")).to_have_count(0)
