"""What the feed's items hold, and which cursors it takes."""

import base64
import random
import zlib
from contextlib import closing
from typing import get_args

from schemas.report_queries import LONGEST_CURSOR
from service.domain.events.player import TransferEvent
from service.domain.events.records import Event
from service.log.envelope import leaf_hash
from service.recovery.new_store import Charter
from service.reports.feed.cursor import FeedCursor, read_cursor
from tests.seamless import SeamlessAccount, seamless_world
from tests.stack import ROOT
from tests.world import World, ok, refusal

LABELS = (
    "id",
    "at",
    "player",
    "actor",
    "seq",
    "shard",
    "position",
    "brand",
    "currency",
    "decimals",
)


def feed(world, **query):
    world.casino.runner.catch_up()
    return ok(world.operator.get("/v1/feed", **query))


def test_each_type_of_item_has_its_fields(world, clock):
    ada = world.seat()
    hand = ada.play()
    ok(world.operator.post(f"{ada.path}/withdrawals", amount=7, reference="out", provider="bank"))
    ok(world.ops.post(f"{ada.path}/adjustments", amount=-2, reference="fix", reason="a slip"))
    ok(ada.post("/limits", kind="loss", period="day", amount=900))
    ok(world.ops.post(f"{ada.path}/suspend", reason="a doubt"))
    ok(world.ops.post(f"{ada.path}/reinstate", reason="cleared"))
    ok(ada.post("/self-exclusion", days=1))
    items = feed(world)["items"]
    played = {name: hand[name] for name in ("table", "stake", "payout", "outcome")}
    limit = {"kind": "loss", "period": "day", "amount": 900, "starts_at": clock(), "reason": None}
    assert [{k: v for k, v in item.items() if k not in LABELS} for item in items] == [
        {"type": "transfer.deposited", "amount": 5000, "reference": "first-ada", "provider": None},
        {"type": "hand.settled", "hand": 1, "debit": None, "free": None, **played},
        {"type": "transfer.withdrawn", "amount": 7, "reference": "out", "provider": "bank"},
        {"type": "transfer.adjusted", "amount": -2, "reference": "fix", "reason": "a slip"},
        {"type": "player.limit_set", **limit},
        {"type": "player.suspended", "reason": "a doubt", "alarm_at_hand": None},
        {"type": "player.reinstated", "reason": "cleared"},
        {"type": "player.self_excluded", "until": "2026-03-05T12:00:00.000Z", "reason": None},
    ]
    lines = world.lines(ada.shard)
    last = [leaf_hash(lines[-1]).hex(), clock(), "ada", "player:ada", ada.state.head.seq]
    assert [items[-1][name] for name in LABELS] == [*last, ada.shard, len(lines), "main", "gold", 0]


def test_a_void_an_exclusion_for_ever_and_a_closure_are_carried(world):
    ada, bob = world.seat(), world.open("bob", 0)
    ok(ada.bet(15, ada.lucky_seed()))
    after = feed(world)["next"]
    ok(world.ops.post(f"{ada.path}/hands/1/void", reason="stuck"))
    ok(world.ops.post(f"{bob.path}/permanent-exclusion", reason="asked"))
    ok(world.ops.post(f"{bob.path}/close", reason="left"))
    items = sorted(feed(world, after=after)["items"], key=lambda item: item["player"])
    assert [(item["type"], item.get("reason") or item["outcome"]) for item in items] == [
        ("hand.voided", "stuck"),
        ("hand.settled", "void"),
        ("player.permanently_excluded", "asked"),
        ("player.closed", "left"),
    ]


def test_a_seamless_hand_names_its_debit(connection, tmp_path, clock):
    with seamless_world(connection, tmp_path, clock) as world, closing(world):
        hand = SeamlessAccount(world).play(30)
        [item] = feed(world)["items"]
    assert (item["player"], item["debit"], item["stake"]) == ("brand:42", hand["debit"], 30)


def test_an_idle_feed_gives_a_cursor_to_poll_with(world):
    idle = feed(world)
    assert feed(world, after=idle["next"]) == {"items": [], "next": idle["next"], "more": False}
    world.open()
    assert [item["player"] for item in feed(world, after=idle["next"])["items"]] == ["ada"]


def test_a_busy_shard_does_not_starve_another(world):
    ada, cy = world.open("ada"), world.open("cy")
    assert ada.shard != cy.shard
    for account in (ada, cy, ada, cy):
        ok(
            world.ops.post(
                f"{account.path}/adjustments",
                amount=1,
                reference=f"{account.state.head.seq}",
                reason="r",
            )
        )
    first = feed(world, limit=1)
    second = feed(world, limit=1, after=first["next"])
    assert {page["items"][0]["player"] for page in (first, second)} == {"ada", "cy"}


def test_a_cursor_that_is_damaged_or_another_stores_is_refused(
    new_connection, world, tmp_path, clock
):
    good = feed(world)["next"]
    packed = [zlib.compress(each) for each in (b"\x91" * 10_000, bytes(10**6), b"\x94\x01")]
    odd = [base64.urlsafe_b64encode(each).decode() for each in packed]
    for bad in (good[:-2], good[1:], "é", "\0", "0", "A" * 9000, *odd):
        assert refusal(world.operator.get("/v1/feed", after=bad)) == (422, "invalid_value")
    for shards in (4, 1):
        other = World(new_connection(), tmp_path / f"{shards}", clock, Charter(shards))
        with closing(other):
            assert refusal(other.operator.get("/v1/feed", after=good)) == (409, "cursor_lost")


def test_the_cursor_of_1024_shards_fits_in_a_url():
    for events_a_shard, longest in ((10**7, 5400), (10**10, LONGEST_CURSOR)):
        positions = random.Random(1).sample(range(events_a_shard), 1024)
        cursor = FeedCursor(1, bytes(range(12)), 1023, positions)
        assert len(str(cursor)) < longest
        assert read_cursor(str(cursor)) == cursor


def test_the_docs_list_every_type_of_item():
    page = (ROOT / "docs/analysts.md").read_text()
    assert [each for each in get_args(Event) if each.feed and f"`{each.feed}`" not in page] == []


def test_a_transfer_that_the_feed_calls_adjusted_has_a_signed_amount():
    adjusted = [each for each in get_args(TransferEvent) if each.feed == "transfer.adjusted"]
    assert {each.counts_as for each in adjusted} == {"adjustment"}
