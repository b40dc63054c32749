import json
import re
from urllib.request import Request, urlopen

import yaml
from prometheus_client.parser import text_string_to_metric_families

from service.adapters.redis.keys import keys_of
from service.api.app import ROUTES
from tests import plant
from tests.stack import ROOT
from tests.world import ok, refusal

DEPLOY = ROOT / "ops" / "deploy"


def samples(text):
    families = text_string_to_metric_families(text)
    return {
        (s.name.removeprefix("fortunes_tower_"), *sorted(s.labels.values())): s.value
        for family in families
        for s in family.samples
    }


def scrape(world):
    return samples(world.auditor.get("/metrics").text)


def shipped_queries():
    groups = yaml.safe_load((DEPLOY / "alerts.yml").read_text())["groups"]
    panels = json.loads((DEPLOY / "grafana.json").read_text())["panels"]
    return [
        *(rule["expr"] for group in groups for rule in group["rules"]),
        *(target["expr"] for panel in panels for target in panel["targets"]),
    ]


def test_every_metric_label_and_route_that_the_alerts_and_dashboard_name_exists(world):
    ada = world.seat()
    ada.bet(stake=16)
    families = text_string_to_metric_families(world.auditor.get("/metrics").text)
    labels = {s.name: set(s.labels) for family in families for s in family.samples}
    for query in shipped_queries():
        named = set(re.findall(r"fortunes_tower_\w+", query))
        assert named <= labels.keys(), query
        used = re.findall(r"by \((\w+)\)", query) + re.findall(r"(\w+)=~", query)
        assert all(set(used) <= labels[name] for name in named), query
        for routes in re.findall(r'route=~"(.*?)"', query):
            assert set(routes.split("|")) <= {route.handler.__name__ for route in ROUTES}


def test_metrics_count_commands_refusals_and_their_time(world):
    ada, before = world.seat(), scrape(world)
    ada.play(stop_at=2)
    code = ada.bet(stake=16).json["code"]
    after = scrape(world)
    counted = [
        ("commands_total", "bet"),
        ("commands_total", "cash_out"),
        ("refusals_total", code),
        ("requests_total", "201", "bet"),
        ("request_seconds_count", "bet"),
    ]
    assert [after[key] - before.get(key, 0) for key in counted] == [1, 1, 1, 1, 2]


def test_metrics_show_lag_liability_findings_and_breaks(world):
    ada = world.seat()
    ok(ada.bet())
    world.run_workers()
    plant.overpaid_cash_out(world.casino, "ada", 100)
    world.clock.advance(seconds=40)
    behind = scrape(world)
    assert (behind["worker_lag_events", "ledger"], behind["worker_lag_seconds", "ledger"]) == (
        3,
        40,
    )
    assert [behind["liability", account] for account in ("purses", "stacks", "in_play")] == [
        3000,
        1985,
        15,
    ]
    world.run_workers()
    after = scrape(world)
    assert (after["open_breaks", "payout_differs"], after["findings",]) == (1, 1)
    assert after["worker_lag_events", "ledger"] == 0


def test_counts_are_those_of_all_the_server_s_processes(stack):
    def counted():
        headers = {"Authorization": f"Bearer {stack.credentials['auditor']}"}
        with urlopen(Request(f"{stack.url}/metrics", headers=headers)) as answer:
            return samples(answer.read().decode()).get(
                ("requests_total", "200", "get_readiness"), 0
            )

    before = counted()
    for _ in range(40):  # a new connection each, so that they spread over the processes
        urlopen(f"{stack.url}/readyz").close()
    assert [counted() - before for _ in range(6)] == [40] * 6


def test_a_server_is_not_ready_while_any_shard_cannot_take_commands(world):
    world.connection.call("DEL", keys_of(world.open("bob").shard).heads)
    assert refusal(world.anyone.get("/readyz")) == (503, "index_incomplete")
