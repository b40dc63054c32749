import hashlib
import json

from service.log.notes import VerifierKey, open_note
from tests.api.lists import all_pages, pages
from tests.world import ok


def test_hands_are_paged_newest_first_and_read_back_as_they_were_answered(world):
    ada = world.seat()
    hands = [ada.play() for _ in range(3)]
    ok(ada.bet())
    ok(world.operator.post(f"{ada.path}/deposits", amount=1, reference="during a hand"))
    hands += [ok(ada.cash_out())["hand"], ok(ada.bet())["hand"]]
    assert pages(ada, "/hands", limit=2) == [hands[:2:-1], hands[2:0:-1], hands[:1]]
    assert ok(ada.get("/hands", after=1)) == {"items": [], "next": None}


def test_events_are_the_exact_chained_text_and_the_receipt_signs_the_last(world):
    ada = world.seat()
    ada.play()
    events = all_pages(ada, "/events", limit=4)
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
    found = pages(ada, "/transfers", limit=2)
    assert [[tuple(t[k] for k in shown) for t in page] for page in found] == [
        [
            ("adjustment", -3, None, "redacted", "staff:ops"),
            ("withdrawal", 7, "bank", None, "staff:operator"),
        ],
        [("deposit", 5000, None, None, "staff:operator")],
    ]
    assert ok(ada.get("/transfers", reference="none"))["items"] == []
