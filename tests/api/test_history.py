import hashlib
import json

import pytest

from service.log.notes import VerifierKey, open_note
from tests.notation import read_cards
from tests.world import ok, refusal

SEEDS = {"server_seed": "0123456789abcdef" * 4, "client_seed": "lucky", "nonce": 1}


def pages(api, path, limit):
    found, query = [], {"limit": limit}
    while True:
        page = ok(api.get(path, **query))
        found.append(page["items"])
        if page["next"] is None:
            return found
        query["after"] = page["next"]


@pytest.mark.on_both
def test_hands_are_paged_newest_first_and_read_back_as_they_were_answered(world):
    ada = world.seat()
    hands = [ada.play() for _ in range(3)]
    ok(ada.bet())
    ok(world.operator.post(f"{ada.path}/deposits", amount=1, reference="during a hand"))
    hands += [ok(ada.cash_out())["hand"], ok(ada.bet())["hand"]]
    assert pages(ada, "/hands", 2) == [hands[:2:-1], hands[2:0:-1], hands[:1]]
    assert ok(ada.get("/hands", after=1)) == {"items": [], "next": None}


@pytest.mark.on_both
def test_events_are_the_exact_chained_text_and_the_receipt_signs_the_last(world):
    ada = world.seat()
    ada.play()
    events = [event for page in pages(ada, "/events", 4) for event in page]
    previous = None
    for seq, event in enumerate(events, 1):
        raw, record = event["raw"].encode(), json.loads(event["raw"])
        assert world.lines(event["shard"])[event["position"] - 1] == raw
        assert event["hash"] == hashlib.sha256(b"\0" + raw).hexdigest()
        assert (record["seq"], record["prev"]) == (seq, previous)
        previous = event["hash"]

    receipt, house = ada.now["receipt"], ok(world.anyone.get("/v1/house"))
    assert (receipt["position"], receipt["hash"]) == (events[-1]["position"], previous)
    text = open_note(receipt["note"], [VerifierKey.parse(world.credentials["log_key"])])
    assert text == (
        f"fortunes-tower receipt v1\n{house['store']}/1\nplayer:ada\n{len(events)}\n{previous}\n"
    )


def test_transfers_are_paged_newest_first(world):
    ada = world.open()
    ok(world.operator.post(f"{ada.path}/withdrawals", amount=7, reference="w", provider="bank"))
    ok(world.ops.post(f"{ada.path}/adjustments", amount=-3, reference="a", reason="typo"))
    shown = ("type", "amount", "provider", "reason", "actor")
    assert [[tuple(t[k] for k in shown) for t in page] for page in pages(ada, "/transfers", 2)] == [
        [
            ("adjustment", -3, None, "typo", "staff:ops"),
            ("withdrawal", 7, "bank", None, "staff:operator"),
        ],
        [("deposit", 5000, None, None, "staff:operator")],
    ]
    assert ok(ada.get("/transfers", reference="none"))["items"] == []


def test_the_five_tables_ship(world):
    shown = (
        "id",
        "rules",
        "copies",
        "heroes",
        "min_stake",
        "max_stake",
        "min_buy_in",
        "max_buy_in",
    )
    tables = [table for page in pages(world.anyone, "/v1/tables", 2) for table in page]
    assert [tuple(table[name] for name in shown) for table in tables] == [
        ("ruby", "classic", 10, 4, 15, 1500, 100, 2000),
        ("emerald", "classic", 9, 4, 15, 1500, 100, 2000),
        ("diamond", "classic", 8, 4, 15, 1500, 100, 2000),
        ("diamond-high", "classic", 8, 4, 100, 2000, 100, 2000),
        ("tavern", "tavern", 8, 4, 15, 1500, 100, 2000),
    ]


def test_a_replay_takes_a_table_or_its_terms_and_a_pasted_seed(world):
    tower = ok(world.anyone.post("/v1/replay", table="ruby", **SEEDS))
    pasted = SEEDS | {"server_seed": f" {SEEDS['server_seed'].upper()}\n"}
    assert ok(world.anyone.post("/v1/replay", rules="classic", copies=10, **pasted)) == tower
    assert (tower["gate"], tower["rows"][1]["dealt"]) == (0, [5, 1, 7])
    assert tower["commitment"].startswith("a8ae6e6e")


def test_a_replay_scores_given_cards(world):
    asked = {"rules": "tavern", "copies": 8, "stake": 30, "cards": read_cards("1/12/444")}
    tower = ok(world.anyone.post("/v1/replay", **asked))
    assert [row["payout"] for row in tower["rows"]] == [6, 72]
    assert (tower["commitment"], tower["gate"], tower["outcome"]) == (None, 1, None)


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        (SEEDS, "invalid_value"),
        (SEEDS | {"table": "ruby", "copies": 8}, "invalid_value"),
        (SEEDS | {"rules": "classic", "copies": 4}, "invalid_value"),
        (SEEDS | {"table": "ruby", "cards": [1, 2, 3]}, "invalid_value"),
        (SEEDS | {"table": "pearl"}, "table_not_found"),
        ({"table": "ruby", "nonce": 1}, "invalid_value"),
        ({"table": "ruby", "cards": [1, 2, 3, 4]}, "invalid_value"),
        ({"table": "ruby", "cards": [0, 0, 0, 0, 0, 1]}, "impossible_cards"),
    ],
)
def test_a_replay_needs_one_game_and_one_hand(world, asked, code):
    assert refusal(world.anyone.post("/v1/replay", **asked))[1] == code
