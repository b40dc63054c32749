import json
import os
import re
from urllib.request import Request, urlopen

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from service.api.app import ROUTES
from service.integrity.witnesses.cosignatures import WitnessStatus, save_status
from service.store.database.connection import DatabaseUnavailable
from service.store.files.checkpoint_folder import CheckpointsUnusable
from service.store.redis.keys import keys_of
from tests import plant
from tests.disks import full_disk
from tests.stack import ROOT
from tests.world import ok, refusal

DEPLOY = ROOT / "ops" / "deploy"


def own_labels(sample):
    """A store with one market needs no brand or currency to tell its samples apart."""
    return sorted(v for name, v in sample.labels.items() if name not in ("brand", "currency"))


def samples(text):
    families = text_string_to_metric_families(text)
    return {
        (s.name.removeprefix("fortunes_tower_"), *own_labels(s)): s.value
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
    save_status(world.casino.database, "its key", WitnessStatus("a witness"))
    families = text_string_to_metric_families(world.auditor.get("/metrics").text)
    labels = {s.name: set(s.labels) for family in families for s in family.samples}
    for query in shipped_queries():
        named = set(re.findall(r"fortunes_tower_\w+", query))
        assert named <= labels.keys(), query
        used = re.findall(r"by \((\w+)\)", query) + re.findall(r"(\w+)=~", query)
        assert all(set(used) <= labels[name] for name in named), query
        for routes in re.findall(r'route=~"(.*?)"', query):
            assert set(routes.split("|")) <= {route.handler.__name__ for route in ROUTES}


def test_a_redis_that_is_made_unsafe_under_a_running_server_shows(world, redis_url):
    world.restart(redis_url=redis_url)
    before = scrape(world)["redis_safe",]
    world.connection.call("CONFIG", "SET", "appendfsync", "everysec")
    try:
        assert (before, scrape(world)["redis_safe",]) == (1, 0)
    finally:
        world.connection.call("CONFIG", "SET", "appendfsync", "always")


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


def test_a_disk_with_no_room_for_checkpoints_shows_and_collects_no_files(world):
    ada, folder = world.open(), world.settings.data_dir / "checkpoints"
    world.run_workers()
    ok(world.operator.post(f"{ada.path}/deposits", amount=1, reference="r"))
    world.casino.runner.catch_up(["tree"])
    files, gauges = set(folder.iterdir()), [("checkpoints_unwritable",), ("unsigned_events",)]
    (draft := folder / ".a1b2c3d4").touch()
    os.utime(draft, (0, 0))
    with full_disk():
        with pytest.raises(CheckpointsUnusable, match="cannot be saved"):
            world.casino.checkpoints.sign_hashed(wait=False)
        unready, measured = world.anyone.get("/readyz"), scrape(world)
    assert refusal(unready) == (503, "checkpoints_unusable")
    assert ([measured[name] for name in gauges], set(folder.iterdir())) == ([1, 1], files)
    world.run_workers()
    ok(world.anyone.get("/readyz"))
    assert [scrape(world)[name] for name in gauges] == [0, 0]


def test_without_its_database_a_server_stays_ready_and_says_so_in_its_metrics(world, monkeypatch):
    def away(**_):
        raise DatabaseUnavailable("away")

    world.open()
    assert scrape(world)["database_up",] == 1
    monkeypatch.setattr(world.casino.database, "connection", away)
    ok(world.anyone.get("/readyz"))
    measured = scrape(world)
    assert (measured["database_up",], ("findings",) in measured) == (0, False)
    assert measured["unsigned_events",] == len(world.whole_log())
