"""An account has one brand and one currency, for ever."""

import pytest
from msgspec.structs import replace

from service.domain.brands import MAIN, Brand, BrandCurrency
from tests.brands import MT, UK, BrandAccount, with_brands
from tests.seamless import SeamlessAccount, seamless_world
from tests.world import ok, refusal


@pytest.fixture
def world(connection, tmp_path, clock):
    with seamless_world(connection, tmp_path, clock) as world:
        yield with_brands(world)


def launch(world, **body):
    return world.operator.post("/v1/sessions", session="sitting", **body)


def market(view):
    return view["brand"], view["currency"], view["decimals"]


def test_a_player_and_their_hands_name_their_brand_and_currency(world):
    account = BrandAccount(world, "mt:7", currency="BTC")
    views = [account.play(), account.now, *ok(account.get("/hands"))["items"]]
    assert list(map(market, views)) == [("mt", "BTC", 8)] * 3
    assert market(world.open().now) == ("main", "EUR", 2)


@pytest.mark.parametrize(
    ("body", "refused"),
    [
        ({"player": "42", "brand": "uk"}, (422, "invalid_player_id")),
        ({"player": "uk:", "brand": "uk"}, (422, "invalid_player_id")),
        ({"player": "mt:42", "brand": "uk"}, (422, "invalid_player_id")),
        ({"player": "uk:42", "wallet": "seamless"}, (422, "invalid_player_id")),
        ({"player": "uk:42", "brand": "uk", "wallet": "purse"}, (409, "wrong_wallet")),
        ({"player": "uk:42", "brand": "uk", "currency": "EUR"}, (422, "invalid_currency")),
        ({"player": "mt:42", "brand": "mt"}, (422, "invalid_currency")),
        ({"player": "se:42", "brand": "se"}, (404, "brand_not_found")),
        ({"player": "mt:7", "brand": "mt", "currency": "EUR"}, (409, "wrong_currency")),
        ({"player": "mt:7", "brand": "uk"}, (409, "wrong_brand")),
        ({"player": "mt:7", "language": "en GB"}, (422, "invalid_value")),
        ({"player": "mt:7", "cashier_url": "javascript:pay()"}, (422, "invalid_value")),
    ],
)
def test_a_launch_that_does_not_fit_the_brand_or_the_account_stores_nothing(world, body, refused):
    BrandAccount(world, "mt:7", currency="JPY")
    before = world.whole_log()
    assert (refusal(launch(world, max_stake=15, **body)), world.whole_log()) == (refused, before)


def test_a_table_that_the_brand_does_not_offer_launches_only_for_a_hand_that_is_open_there(world):
    playing, idle = BrandAccount(world, "uk:1"), BrandAccount(world, "uk:2")
    ok(playing.bet())
    with_brands(world, replace(UK, tables=("tavern",)))
    before = world.whole_log()
    for player in (idle.id, "uk:new"):
        refused = launch(world, player=player, brand="uk", table="ruby")
        assert (refusal(refused), world.whole_log()) == ((409, "not_offered"), before)
    ok(launch(world, player=idle.id, table="tavern"))
    playing.renew_token(table="ruby")
    ok(playing.cash_out())


def test_an_account_that_is_older_than_a_brand_stays_in_main(world):
    old = SeamlessAccount(world, "se:1")
    with_brands(world, replace(UK, id="se"))
    old.renew_token()
    assert market(old.play()) == ("main", "EUR", 2)
    assert refusal(launch(world, player="se:1", brand="se")) == (409, "wrong_brand")
    assert refusal(world.operator.post("/v1/players", id="se:2")) == (422, "invalid_player_id")


def test_main_has_purses_in_the_stores_currency_alone(world):
    with_brands(world, Brand(id=MAIN, name="Main", currencies={"USD": BrandCurrency(2)}))
    ok(launch(world, player="bob", currency="USD"))
    deposit = world.operator.post("/v1/players/bob/deposits", amount=5, reference="a")
    assert (refusal(deposit), market(world.open().now)) == ((409, "wrong_wallet"), (MAIN, "EUR", 2))


def test_the_page_learns_the_brands_rules_and_the_sessions_wishes(world):
    rules = {"min_hand_seconds": 5, "auto_cash_out": False, "protection_url": "https://uk.example"}
    with_brands(world, replace(UK, reality_check_minutes=60, **rules))
    wishes = {"language": "pt-BR", "cashier_url": "https://uk.example/pay"}
    me = ok(BrandAccount(world, reality_check_minutes=90, **wishes).api.get("/v1/me"))
    named = {"name": "Tower UK", "time_zone": "Europe/London", "reality_check_minutes": 60}
    assert (me["rules"], wishes.items() <= me["session"].items()) == (rules | named, True)


def test_a_page_may_be_framed_by_its_own_brands_sites_alone(world):
    with_brands(world, *(replace(b, frame_origins=(f"https://{b.id}.example",)) for b in (UK, MT)))
    world.restart(frame_origins=("https://main.example",))

    def framers(url):
        policy = world.anyone.client.get(url).headers["Content-Security-Policy"]
        return policy.partition("frame-ancestors ")[2]

    launched = ok(launch(world, player="uk:1", brand="uk"))["url"].partition("#")[0]
    pages = [launched, "/replay?brand=mt", "/", "/?brand=se", "/ops?brand=uk"]
    sites = [f"https://{brand}.example" for brand in ("uk", "mt", "main")]
    assert list(map(framers, pages)) == [*sites, "'none'", "'none'"]
    assert 'href="/?brand=mt"' in world.anyone.client.get("/replay?brand=mt").text


def test_a_lobby_gets_each_tables_stakes_largest_payout_return_and_volatility(world):
    pounds = {"GBP": BrandCurrency(2, (5, 10, 200, 500), max_payout=40_000)}
    with_brands(world, replace(UK, tables=("ruby", "tavern"), currencies=pounds))
    shown = ("id", "stakes", "min_stake", "max_stake", "largest_payout", "volatility")
    tables = ok(world.anyone.get("/v1/tables", brand="uk"))["items"]
    assert [tuple(table[name] for name in shown) for table in tables] == [
        ("ruby", [10, 200], 10, 200, 21_760, 0.98),
        ("tavern", [10, 200, 500], 10, 500, 37_533, 0.94),
    ]
    assert tables[0]["best_return"]["low"] == 0.9266  # 0.9933, less a fifteenth for rounding
    assert refusal(world.anyone.get("/v1/tables", brand="mt")) == (422, "invalid_currency")


def test_max_payout_cuts_a_tables_own_stakes_short(world):
    euros = {"EUR": BrandCurrency(2, max_payout=10_100)}
    with_brands(world, Brand(id=MAIN, name="Main", currencies=euros))
    ruby, account = ok(world.anyone.get("/v1/tables"))["items"][0], world.seat()
    assert (ruby["stakes"], ruby["max_stake"], ruby["largest_payout"]) == (None, 90, 9792)
    assert (refusal(account.bet(105)), account.bet(90).status_code) == ((422, "invalid_stake"), 201)


def test_a_store_that_names_no_brand_opens_accounts_as_it_always_did(world):
    SeamlessAccount(world, "bob")
    (opened,) = (raw for raw in world.whole_log() if b"AccountOpened" in raw)
    assert b'"data":{}' in opened
