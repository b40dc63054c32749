"""The model must pass a true record, and name each way in which a record and a log can differ."""

import msgspec
import pytest
from msgspec.structs import replace

from tests.chaos.model import Model
from tests.chaos.records import ClientRecord, Fate, Request
from tests.world import ok


@pytest.fixture
def played(world):
    """The lines, records and live state of a player who has played one hand."""
    records = []

    def send(event, path, **body):
        request = Request("ada", f"key-{len(records)}", event, f"/v1/players{path}", body)
        answer = ok(world.operator.post(request.path, request.key, **body))
        player, receipt = answer["player"], answer["receipt"]
        shown = (player["seq"], player["purse"], player["stack"])
        records.append(
            ClientRecord(request, Fate.ANSWERED, (receipt["seq"], receipt["hash"]), shown)
        )
        return player

    send("AccountOpened", "", id="ada")
    send("Deposited", "/ada/deposits", amount=500, reference="r")
    seen = send("BoughtIn", "/ada/buy-ins", table="ruby", amount=100)["commitment"]
    send("BetPlaced", "/ada/hands", stake=15, client_seed="c", commitment=seen)
    live = send("CashedOut", "/ada/hands/1/cash-out", row=2)
    return [entry.raw for entry in world.casino.log.follow("player:ada")], records, live


def kinds(lines, records, live=None):
    return {violation.kind for violation in Model().check(lines, records, live)}


def test_a_true_record_passes_and_is_totalled(played):
    lines, _, live = played
    model, payout = Model(), msgspec.json.decode(lines[-2])["data"]["payout"]
    assert list(model.check(*played)) == []
    closing = live["purse"] + live["stack"]
    totals = {"deposits": 500, "stakes": 15, "hands": 1, "payouts": payout, "closing": closing}
    assert (dict(model.totals), model.stored_commands) == (totals, 5)


def test_a_command_of_unknown_fate_may_be_there_or_not(played):
    lines, records, _ = played
    unsure = [*records[:-1], ClientRecord(records[-1].request, Fate.UNKNOWN)]
    assert kinds(lines, unsure) == kinds(lines[:-3], unsure) == set()


def test_each_difference_is_named(played):
    lines, records, live = played
    *earlier, last = records
    second_bet = replace(records[3], request=replace(records[3].request, key="another"))
    other_row = replace(last, request=replace(last.request, body={"row": 3}))
    whole = replace(records[3].request, body=records[3].request.body | {"cash_out_at": {"row": 2}})
    assert kinds(lines, [*records[:3], replace(records[3], request=whole), last]) == {"off-target"}
    assert kinds(lines[:-3], records) == {"lost", "gold"}
    assert kinds([*lines[:-1], lines[-1] + b" "], records) == {"lost"}
    assert kinds([*lines, lines[2]], records) == {"doubled"}
    assert kinds(lines, [*earlier, ClientRecord(last.request, Fate.REFUSED)]) == {
        "refused-but-stored"
    }
    assert kinds(lines, earlier) == kinds(lines, [*earlier, other_row]) == {"unasked"}
    assert kinds([*lines, lines[-2]], records) == {"seed-reused"}
    assert kinds(lines, [*records, second_bet]) == {"seed-reused", "lost"}
    assert kinds(lines, records, live | {"purse": 401}) == {"gold"}
