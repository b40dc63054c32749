"""The fast path for plain hands must give exactly what checking each event gives."""

import json

import msgspec
import pytest

from service.domain.audit import auditor
from service.domain.audit.auditor import Auditor
from service.domain.audit.timing import Clocks
from service.domain.audit.whole_hands import after_plain_hand
from service.domain.events.house import Paused
from service.log.envelope import leaf_hash
from tests.keyholder import KeyHolder

NOW = "2026-06-01T00:00:00.000Z"
TIMES = ("2026-03-04T11:59:59.000Z", "2026-03-04T12:00:01.000Z", "2999-01-01T00:00:00.000Z")


@pytest.fixture
def accepted(monkeypatch):
    """What the fast path gave for each hand. While it is None, the fast path declines all."""
    given = {"players": []}

    def fast_path(*arguments):
        if given["players"] is not None:
            given["players"].append(after_plain_hand(*arguments))
            return given["players"][-1]
        return None

    monkeypatch.setattr(auditor, "after_plain_hand", fast_path)
    return given


def audit(house, lines):
    check = Auditor(house.timeline, 3, {}, Clocks(NOW))
    settled = check.check(check.read(range(1, len(lines) + 1), lines, map(leaf_hash, lines)))
    return check.histories, check.faults, check.conduct, settled


def both_ways(accepted, house, lines):
    accepted["players"] = None
    slowly = audit(house, lines)
    accepted["players"] = []
    return audit(house, lines), slowly


def test_honest_hands_of_every_ending_take_the_fast_path(accepted):
    house = KeyHolder()
    house.seat("cy", table="diamond")
    for number in range(150):
        house.wait(hours=5)
        house.play("cy", "mine" if number % 5 == 0 else None, stop_at=(2, 4, 8, 8)[number % 4])
    quickly, slowly = both_ways(accepted, house, house.shards[3])
    assert quickly == slowly
    endings = {player.hand.settled.outcome for player in accepted["players"]}
    assert (len(accepted["players"]), endings) == (
        150,
        {"cashed_out", "misfortune", "top", "jackpot"},
    )


def lies_in(event):
    """The event with each field changed in turn."""
    others = {"actor": "staff:ops", "command": "other"}
    yield from (event | {name: value} for name, value in others.items())
    yield from (event | {"at": at} for at in TIMES)
    for name, value in {"retired_at": None, **event["data"]}.items():
        if name != "retired_at" or event["type"] == "HandSettled":
            yield event | {"data": event["data"] | {name: changed(name, value)}}


def changed(name, value):
    if isinstance(value, list):
        return [*value[1:], 0] if value else [0]
    if isinstance(value, str):
        return {"rules": "tavern", "outcome": "top"}.get(name, value + "0")
    return (value or 0) + 1


def chained(events):
    lines, prev = [], None
    for seq, event in enumerate(events, 1):
        lines.append(msgspec.json.encode(event | {"seq": seq, "prev": prev}))
        prev = leaf_hash(lines[-1]).hex()
    return lines


@pytest.mark.parametrize("stop_at", [3, 8])
def test_no_changed_dropped_or_repeated_event_is_judged_differently(accepted, stop_at):
    house = KeyHolder()
    house.seat("cy")
    house.play("cy", stop_at=stop_at)
    events = [json.loads(line) for line in house.shards[3]]
    for at in range(4, len(events)):
        for middle in ([], [events[at]] * 2, *([lie] for lie in lies_in(events[at]))):
            lines = chained(events[:at] + middle + events[at + 1 :])
            quickly, slowly = both_ways(accepted, house, lines)
            assert quickly == slowly, middle
        quickly, slowly = both_ways(
            accepted, house, house.shards[3][:at] + house.shards[3][at + 1 :]
        )
        assert quickly == slowly


@pytest.mark.parametrize("change", ["retire", "rotate", "pause", "wait"])
def test_a_hand_that_outlasts_a_change_is_judged_alike(accepted, change):
    house = KeyHolder()
    house.seat("cy")
    stale = house.house
    if change == "pause":
        house.enact(Paused(None, "why"))
        house.wait(hours=1)
    house.bet("cy", house=stale)
    if change == "retire":
        house.retire()
    elif change == "rotate":
        house.enact(house.new_seed_key(), actor="system:keys")
    house.wait(days=90 if change == "wait" else 0.5)
    house.finish("cy", stop_at=2, house=stale)
    quickly, slowly = both_ways(accepted, house, house.shards[3])
    assert quickly == slowly
    assert quickly[1] or quickly[2]
