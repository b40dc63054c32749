"""Brands at the command line: their file, and the clients that play in them."""

from contextlib import closing

import pytest
from click.testing import CliRunner

from ops.admin.charter import refuse_unapplied_brands
from ops.admin.stores import create_store
from ops.client.api import Client
from ops.client.seat import Seat
from ops.errors import CouldNotRun
from ops.terminal.brand_text import brands_text
from ops.terminal.game import TerminalGame
from service.bootstrap import open_casino
from service.clock import now
from service.domain.house.decide import ApplyBrands
from service.recovery.new_store import Charter
from service.refusals import InvalidValue
from service.settings import Settings
from service.store.files.brand_file import read_brands
from tests.brands import BrandAccount, with_brands
from tests.databases import with_empty_tables
from tests.e2e.cli.command import run
from tests.e2e.pages.serving import served
from tests.seamless import seamless_world
from tests.stack import ROOT
from tests.world import StoppedClock, ok

BRITISH, MALTESE = (ROOT / f"ops/deploy/brands-{each}.toml" for each in ("uk", "mt"))
UK = BRITISH.read_text()
MAIN = '[[brands]]\nid = "main"\nname = "Tower"\n'
OTHER = '[[brands]]\nid = "other"\nname = "Other"\n[brands.currencies.USD]\n'


@pytest.fixture
def clock():
    return StoppedClock(now())


@pytest.fixture
def empty(connection, tmp_path, clock):
    settings = with_empty_tables(Settings(data_dir=tmp_path, redis_url="", house_seconds=0))
    with closing(open_casino(settings, connection, clock)) as opened:
        yield opened


@pytest.fixture
def casino(empty):
    create_store(empty, Charter(shards=1, currency="EUR"), None, BRITISH)
    return empty


def apply(casino, text):
    brands = read_brands(text.encode(), casino.house.current().currencies)
    casino.house.execute(ApplyBrands(brands), "system:brands")
    return casino.house.current()


def test_every_rule_is_put_in_words_with_the_stakes_that_each_table_leaves_out(casino):
    house = apply(casino, UK.replace("[10,", "[5, 10,").replace("1000000", "40000"))
    assert brands_text(house, ["uk"]).splitlines() == [
        "uk: Tower UK",
        "  Its days and limit periods follow Europe/London.",
        "  It offers ruby, tavern, and not emerald-16, diamond-16, diamond-high-16.",
        "  A bet waits until 5 seconds after the start of the last hand.",
        "  After 60 minutes of play, bets wait for a reality check.",
        "  Automatic cash-out is refused.",
        "  For limits and exclusion, the table links to https://uk.example/safer-gambling",
        "  These sites may frame the table: https://uk.example",
        "  GBP, with 2 decimals, has a max_payout of 400.00 GBP.",
        "    ruby takes 0.10, 0.20, 0.50, 1.00, 2.00, and pays up to 217.60 GBP.",
        "      It leaves out 0.05: rounding could take over a tenth.",
        "      It leaves out 5.00: a payout could pass max_payout.",
        "    tavern takes 0.10, 0.20, 0.50, 1.00, 2.00, 5.00, and pays up to 375.33 GBP.",
        "      It leaves out 0.05: rounding could take over a tenth.",
    ]


def test_the_rules_that_are_off_are_put_in_words_too(casino):
    assert brands_text(casino.house.current(), ["main"]).splitlines()[2:10] == [
        "  It offers every table, and any that opens later.",
        "  A hand has no least time.",
        "  No bet waits for a reality check.",
        "  Automatic cash-out is allowed.",
        "  The table has its own forms for limits and exclusion.",
        "  It names no site that may frame the table.",
        "  EUR, with 2 decimals, has no max_payout.",
        "    ruby takes multiples of 0.15 up to 15.00, and pays up to 1632.00 EUR.",
    ]


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ("Europe/London", "London", "time_zone"),
        ("Europe/London", "localtime", "time_zone"),
        ("Europe/London", "Europe/Dublin", "time_zone"),
        ('"ruby"', '"rubie"', "tables"),
        ('["ruby", "tavern"]', "[]", "tables"),
        ("min_hand_seconds = 5", "min_hand_seconds = 2.5", "min_hand_seconds"),
        ("min_hand_seconds", "min_hand_second", "min_hand_second"),
        ("= 60", "= 0", "reality_check_minutes"),
        ("= false", '= "false"', "auto_cash_out"),
        ('"https://uk.example/safer', '"javascript:safer', "protection_url"),
        ('uk.example"]', 'uk.example/lobby"]', "frame_origins.0"),
        ("[10,", "[0.10,", "currencies.GBP.stakes.0"),
        ("[10, 20, 50, 100, 200, 500]", "[1, 5]", "currencies.GBP.stakes"),
        ("1000000", "1087", "currencies.GBP.max_payout"),
        ("max_payout =", "decimals = 3\nmax_payout =", "currencies.GBP.decimals"),
        ("max_payout =", "min_hand_seconds =", "currencies.GBP.min_hand_seconds"),
        ("GBP]", "EUR]\ndecimals = 0", "currencies.EUR.decimals"),
        ("GBP]", "BTC]", "currencies.BTC.decimals"),
        ("GBP]", "BTC]\ndecimals = 9", "currencies.BTC.decimals"),
        ("GBP]", "gbp]\ndecimals = 2", "currencies.gbp"),
        ("[brands.currencies.GBP]", "[[brands.currencies]]", "currencies"),
        ("[brands.currencies.GBP]", "[brands.currencies]", "currencies.stakes"),
        ("1000000", f"1000000\n{UK}", "id"),
    ],
)
def test_a_faulty_file_names_the_brand_and_the_key_and_changes_nothing(casino, old, new, key):
    before = casino.house.current()
    with pytest.raises(InvalidValue, match=f"^Brand 'uk', {key}: "):
        apply(casino, OTHER + UK.replace(old, new))
    assert casino.house.current() == before


def test_a_file_that_is_applied_again_records_nothing(casino):
    text = MAIN + MALTESE.read_text() + UK
    assert apply(casino, text).head == apply(casino, text).head


def test_a_currency_that_is_left_out_is_withdrawn_but_for_the_stores_own(casino):
    house = apply(casino, f"{MAIN}[brands.currencies.USD]\n{UK.replace('GBP', 'JPY')}")
    offered = {brand.id: brand.offered_currencies for brand in house.brands.values()}
    assert offered == {"main": ["EUR", "USD"], "uk": ["JPY"]}
    assert house.brands["uk"].currencies["GBP"].withdrawn


def test_only_a_new_store_can_give_main_a_time_zone(empty, tmp_path):
    (file := tmp_path / "brands.toml").write_text(f'{UK}{MAIN}time_zone = "Asia/Kathmandu"')
    create_store(empty, Charter(shards=1), None, file)
    assert empty.house.current().brands["main"].time_zone == "Asia/Kathmandu"
    with pytest.raises(InvalidValue, match="Brand 'main', time_zone"):
        apply(empty, MAIN)


def test_a_faulty_file_creates_no_store_and_the_mended_one_then_does(empty, tmp_path):
    (file := tmp_path / "brands.toml").write_text(UK.replace("ruby", "rubie"))
    with pytest.raises(InvalidValue, match="Brand 'uk', tables"):
        create_store(empty, Charter(shards=1), None, file)
    create_store(empty, Charter(shards=1), None, BRITISH)
    assert list(empty.house.current().brands) == ["main", "uk"]


def test_a_later_start_neither_ignores_another_file_nor_undoes_a_change(casino):
    apply(casino, UK.replace("= 60", "= 30"))
    refuse_unapplied_brands(casino.house.refresh(), BRITISH)
    with pytest.raises(CouldNotRun, match="brands apply"):
        refuse_unapplied_brands(casino.house.refresh(), MALTESE)


def test_a_demos_past_week_keeps_the_rules_of_main(empty, tmp_path):
    rules = "min_hand_seconds = 20\nreality_check_minutes = 2\n[brands.currencies.gold]\n"
    (file := tmp_path / "brands.toml").write_text(f"{MAIN}{rules}stakes = [45]")
    create_store(empty, Charter(shards=1, demo=True), None, file, demo_bots=1)
    assert empty.players.get("demo-01")[0].hand.bet.stake == 45


def test_the_command_records_a_file_once_and_a_dry_run_never(casino, redis_url):
    store = ["--data-dir", casino.settings.data_dir, "--redis-url", redis_url]
    runs = [run("brands", "apply", MALTESE, *store, *more) for more in (["--dry-run"], [], [])]
    no_wallet = "mt has no wallet yet. Start the servers with FORTUNES_TOWER_WALLET_URL_MT"
    assert [each.stdout.splitlines()[-2:] for each in runs] == [
        [done, f"{no_wallet} and its secret."]
        for done in ("Would record mt.", "Recorded mt.", "Nothing to change.")
    ]
    assert brands_text(casino.house.current(), ["uk", "mt"]) in run("brands", "list", *store).stdout


@pytest.fixture
def british(connection, tmp_path, clock):
    with seamless_world(connection, tmp_path, clock) as world:
        apply(with_brands(world).casino, UK)
        yield world


def test_the_terminal_waits_out_the_least_time_and_asks_before_it_goes_on(british):
    account, waits = BrandAccount(british), []

    def sleep(seconds):
        waits.append(seconds)
        british.clock.advance(minutes=40)

    with served(british.app) as url, closing(Client(url, account.token)) as client:
        seat = Seat(client, client.get("/v1/me")["name"], sleep=sleep)
        tables = {table["id"]: table for table in client.items("/v1/tables", brand="uk")}
        game = TerminalGame(seat, tables, demo=False)
        with CliRunner().isolation("ruby\n0.10\nc\n0.20\nc\n0.50\ny\n1.00\nc\n0\n") as streams:
            game.play(None)
            shown = streams[0].getvalue().decode()
    assert (game.fair, waits, shown.count("Go on?")) == (True, [5, 5], 1)
    assert [hand["stake"] for hand in ok(account.get("/hands"))["items"]] == [100, 20, 10]
    assert f"You leave with {account.balance / 100:.2f} GBP in your wallet." in shown


def test_bots_play_in_a_brands_currency(british):
    bots = ["--key", british.credentials["operator"], "--players", 1, "--hands", 2]
    with served(british.app) as url:
        market = ["--brand", "mt", "--currency", "jpy"]
        played = run("bots", "--url", url, *bots, *market, "--allow-made-up-money")
    assert (played.exit_code, played.stdout.partition(",")[0]) == (0, "2 hands: staked 30 JPY")
