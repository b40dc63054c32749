"""Today's code on a folder that an earlier release left, with a hand open. It must answer the same.

An answer may gain fields, a CSV may gain columns at its end, a report may list further `readers`
at the end, and a `detail` may be reworded.
"""

import csv
import io
import re

import pytest
import urllib3

from ops.client.seat import Seat
from tests.stack import Stack, eventually, run_command

pytestmark = pytest.mark.install

ADA, BOB = "/v1/players/ada", "/v1/players/bob"
VARIABLES = {"id": "ada", "n": 1, "shard": 0}
QUERIES = {
    "/v1/checkpoints/{shard}/inclusion": "position=1&size=5",
    "/v1/checkpoints/{shard}/consistency": "from=2&to=5",
}
HEADERS = ("Content-Type", "Idempotent-Replayed", "Next-Cursor", "Content-Disposition")
# Free to differ in value: the wording of a refusal, and the times at which a report was made.
MAY_DIFFER = {"detail", "as_of", "reconciled_at"}


class Visit:
    """Requests to one server, as (who, method, path, body, idempotency key)."""

    def __init__(self, stack, keys):
        self.url, self.keys = stack.url, stack.credentials | keys

    def send(self, who, method, path, body=None, key=None):
        headers = {"Authorization": f"Bearer {self.keys[who]}"}
        headers |= {"Idempotency-Key": key} if key else {}
        content = {"body": body} if isinstance(body, str) else {"json": body}
        answer = urllib3.request(method, self.url + path, headers=headers, timeout=60, **content)
        kept = {name: answer.headers[name] for name in HEADERS if name in answer.headers}
        return {"status": answer.status, "headers": kept, "body": _body(answer)}

    def get(self, path):
        return self.send("ops", "GET", path)["body"]


def _body(answer):
    kind = answer.headers["Content-Type"]
    if "csv" in kind:
        rows = csv.DictReader(io.StringIO(answer.data.decode()))
        return {"columns": dict(enumerate(rows.fieldnames)), "rows": list(rows)}
    if "text/plain" in kind:  # metrics: the values are counts since the process started
        return dict.fromkeys(re.findall(r"^# TYPE (.*)", answer.data.decode(), re.MULTILINE))
    return answer.json() if kind.endswith(("/json", "+json")) else answer.data


def differences(old, new, at=""):
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old:
            if name not in new:
                yield f"{at}/{name} is gone"
            elif name == "low" and at.endswith("/best_return"):
                continue  # it now allows for rounding
            elif name == "readers":
                yield from differences(old[name], new[name][: len(old[name])], f"{at}/{name}")
            elif name not in MAY_DIFFER or type(old[name]) is not type(new[name]):
                yield from differences(old[name], new[name], f"{at}/{name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{at}/{index}")
    elif (type(old), old) != (type(new), new):
        yield f"{at} was {old!r:.200} and is {new!r:.200}"


def play(visit):
    """Use every kind of command, and leave a hand open. Returns the commands, to send again."""
    sent = []

    def command(who, path, method="POST", **body):
        sent.append((who, method, path, body, f"key-{len(sent)}"))
        answer = visit.send(*sent[-1])
        assert answer["status"] < 300, answer
        return answer["body"]

    def bet():
        commitment = visit.get(ADA)["commitment"]
        return command("ada", f"{ADA}/hands", stake=30, client_seed="é", commitment=commitment)

    for player in ("ada", "bob"):
        path = f"/v1/players/{player}"
        command("operator", "/v1/players", id=player)
        command("operator", f"{path}/deposits", amount=5000, reference=player, provider="bank")
        visit.keys[player] = visit.send("operator", "POST", f"{path}/tokens")["body"]["token"]
        command("operator", f"{path}/buy-ins", table="ruby", amount=2000)
    command("operator", f"{BOB}/leave")
    command("operator", f"{BOB}/withdrawals", amount=700, reference="out", provider="bank")
    command("operator", f"{BOB}/self-exclusion", days=30)
    command("operator", f"{BOB}/tokens", "DELETE")
    command("ops", f"{ADA}/adjustments", amount=-5, reference="slip", reason="a slip")
    for path in (f"{BOB}/suspend", f"{BOB}/reinstate", "/v1/house/pause", "/v1/house/resume"):
        command("ops", path, reason="drill")
    for table in ("tavern", "emerald", "diamond", "diamond-high"):  # an upgrade pauses the last 3
        command("ops", f"/v1/tables/{table}/pause", reason="drill")
    command("ops", "/v1/tables/ruby/limits", max_stake=300, reason="risk")
    for amount in (1000, 2000):
        command("ada", f"{ADA}/limits", kind="loss", period="week", amount=amount)
    for last_row in (2, 3, 5, 8, 8):
        hand = bet()["hand"]
        while hand["status"] == "open":
            row = hand["rows"][-1]["row"]
            move, row = ("deal", row + 1) if row < last_row else ("cash-out", row)
            hand = command("ada", f"{ADA}/hands/{hand['number']}/{move}", row=row)["hand"]
    bet()
    return sent


def reads(visit):
    """Every GET that the release describes: whole, as CSV, and page by page with its own cursor."""
    seed = visit.get(f"{ADA}/hands/1")["fairness"]["server_seed"]
    queries = QUERIES | {"/v1/audit/hands": f"server_seed={seed}"}
    for route, methods in visit.get("/openapi.json")["paths"].items():
        if "get" not in methods:
            continue
        path = f"{route.format_map(VARIABLES)}?{queries.get(route, '')}"
        path = path.replace("/1/odds", "/6/odds")
        answer = visit.send("ops", "GET", path)
        assert answer["status"] == 200 or answer["body"]["code"] == "no_sample", (path, answer)
        yield path
        takes = {parameter["name"] for parameter in methods["get"]["parameters"]}
        if "format" in takes:
            yield f"{path}&format=csv" + ("&limit=1000" if "limit" in takes else "")
        if "after" in takes and isinstance(page := visit.get(f"{path}&limit=2"), dict):
            yield f"{path}&limit=2"
            if page["next"]:
                yield f"{path}&limit=2&after={page['next']}"
    yield from (BOB, f"{ADA}/hands/6", f"{ADA}/hands/7", "/v1/players/nobody", "/v1/nothing")


def other_requests(visit):
    """Refusals, and the POSTs that record nothing."""
    seeds = visit.get(f"{ADA}/hands/1")["fairness"]
    del seeds["commitment"]
    repeated = {"amount": 700, "reference": "out", "provider": "bank"}
    today = visit.get(f"{ADA}/hands/1")["settled_at"][:10]
    statement = f"date,reference,type,amount\n{today},ada,deposit,50\n{today},x,deposit,1\n"
    return [
        ("ada", "GET", "/v1/me"),
        ("ada", "GET", BOB),
        ("bob", "GET", BOB),
        ("ada", "POST", f"{ADA}/leave"),
        ("ada", "POST", f"{ADA}/hands/6/deal", {"row": 5}),
        ("ada", "POST", f"{ADA}/hands/1/cash-out", {"row": 2}),
        ("ada", "POST", f"{ADA}/hands", {"stake": "15"}),
        ("ada", "POST", "/v1/replay", {"table": "ruby", "stake": 30, **seeds}),
        ("operator", "POST", "/v1/players", {"id": "ada"}),
        ("operator", "POST", f"{ADA}/deposits", {"amount": 1, "reference": "other"}, "key-1"),
        ("operator", "POST", f"{BOB}/deposits", {"amount": 1, "reference": "new"}),
        ("operator", "POST", f"{ADA}/deposits", {"amount": 1, "reference": "ada"}),
        ("operator", "POST", f"{BOB}/withdrawals", repeated),
        # As an auditor, since the mismatches of an ops key would become breaks in the reports.
        (
            "auditor",
            "POST",
            f"/v1/reports/statements?provider=bank&from={today}&to={today}",
            statement,
        ),
    ]


def wait_for_the_workers(stack):
    """Until they have counted and signed every event, closed the past days and reconciled."""
    ops = stack.client("ops")

    def done():
        metrics = ops.send("GET", "/metrics").decode()
        left = re.findall(r"^\w+_(?:lag_events\S*|days_to_close) (\S+)$", metrics, re.MULTILINE)
        log = ops.get("/v1/audit/shards")
        signed = [checkpoint["size"] for checkpoint in log["checkpoints"]]
        reconciled = "reconciled_timestamp_seconds 0.0" not in metrics
        return set(left) == {"0.0"} and signed == log["sizes"] and reconciled

    eventually(done, 180)


@pytest.mark.parametrize(
    "options", [["--demo"], ["--currency", "EUR", "--decimals", "2"]], ids=["demo", "euros"]
)
def test_every_answer_is_the_same_after_an_upgrade_and_the_open_hand_goes_on(
    released, options, tmp_path
):
    folder, options = tmp_path / "data", ["--idle-seconds", "86400", *options]
    with released.up(folder, "--rate-limit", "10000", *options) as stack:
        old = Visit(stack, {})
        requests = play(old)
        wait_for_the_workers(stack)
        requests += [*other_requests(old), *(("ops", "GET", path) for path in reads(old))]
        before = [old.send(*request) for request in requests]

    with Stack(folder, "--rate-limit", "10000", *options) as stack:
        new = Visit(stack, old.keys)
        if released.commit == "2b70c3e":  # whose tokens name no issuer, and so end
            new.keys["ada"] = new.send("operator", "POST", f"{ADA}/tokens")["body"]["token"]
        wait_for_the_workers(stack)
        changes = [
            f"{request[1]} {request[2]}: {change}"
            for request, answer in zip(requests, before, strict=True)
            for change in differences(answer, new.send(*request))
        ]
        assert not changes, "\n".join(changes)

        seat = Seat(stack.client(new.keys["ada"]), "ada")
        assert seat.objection(seat.cash_out(seat.player["hand"])) is None
        assert seat.objection(seat.cash_out(seat.bet(15))) is None
        eventually(lambda: new.get(f"{ADA}/hands/6")["verification"] == "verified")

    assert run_command("export", "--data-dir", folder, "--out", tmp_path / "log").returncode == 0
    for run in (run_command, released.run):  # the release reads format 1 and nothing else
        verified = run("verify", tmp_path / "log", "--log-key", old.keys["log_key"])
        assert verified.returncode == 0, verified.stdout + verified.stderr


def test_only_a_gained_field_and_a_reworded_detail_pass_as_the_same():
    old = {"a": [1, {"b": None}], "detail": "x"}
    assert not [*differences(old, {"a": [1, {"b": None, "c": 2}], "detail": "y", "d": 3})]
    for changed in ([1, {}], [1.0, {"b": None}], [1, {"b": 0}], [1, {"b": None}, 2]):
        assert len([*differences(old, old | {"a": changed})]) == 1
