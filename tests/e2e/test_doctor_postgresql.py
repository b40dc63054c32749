"""A PostgreSQL that could lose a commit, as seen by a user who is no superuser."""

import json
from contextlib import closing

import psycopg
import pytest
from click.testing import CliRunner

from ops.cli import main
from service.clock import now
from service.store.database.connection import DatabaseUnavailable
from service.store.database.migrations import migrate
from service.store.redis.clock_key import record_use
from tests.chaos.layouts import Single
from tests.contract.store.stores import in_redis
from tests.databases import opened
from tests.postgres_server import running_postgres
from tests.servers import connected, running
from tests.stack import eventually, run_command
from tests.world import StoppedClock, World


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with running(Single, folder) as servers, running_postgres() as postgres:
        postgres.run(f"CREATE USER plain PASSWORD '{postgres.password}'")
        postgres.run("CREATE DATABASE casino OWNER plain")
        url, redis = postgres.url("casino").replace("tower:", "plain:"), connected(servers)
        urls = {"redis_url": servers.url, "queue_url": servers.queue_url, "database_url": url}
        with opened(folder, url) as database:
            migrate(database)
        record_use(redis, now())
        with closing(World(redis, folder / "data", StoppedClock(), keep_events=1, **urls)) as world:
            world.postgres, world.urls = postgres, urls
            yield world


def options(site):
    urls = [f"--{name.replace('_', '-')}={url}" for name, url in site.urls.items()]
    return [f"--data-dir={site.settings.data_dir}", *urls]


def doctor(site, *args):
    """Its exit status, and the dangers that it found."""
    result = CliRunner().invoke(main, ["doctor", "--json", *options(site), *args])
    found = json.loads(result.stdout)["concerns"]
    return result.exit_code, [it["check"] for it in found if it["severity"] == "danger"]


@pytest.mark.parametrize("setting", ["fsync", "full_page_writes"])
def test_without_a_durable_commit_nothing_starts_or_is_trimmed_unless_waived(site, setting):
    site.seat(setting).play()
    site.casino.runner.catch_up()
    site.casino.checkpoints.sign()
    before = in_redis(site)
    site.postgres.set(setting, "off")
    try:
        assert doctor(site) == doctor(site, "--waive=standby") == (1, ["database"])
        assert doctor(site, "--waive=database") == (0, ["database"])
        refused = run_command("work", *options(site))
        assert (refused.returncode, "--waive database" in refused.stderr) == (2, True)
        with pytest.raises(DatabaseUnavailable, match=f"{setting} = off"):
            site.casino.trimmer.trim()
        assert in_redis(site) == before
        site.another_process(waived_checks=("database",)).trimmer.trim()
        assert max(in_redis(site)) == 1 < max(before)
    finally:
        site.postgres.set(setting, "on")


def test_a_standby_must_be_synchronous_and_is_never_the_database_to_name(site):
    postgres = site.postgres
    with psycopg.connect(postgres.url(), replication="database"):
        assert doctor(site) == (0, [])
    with running_postgres(primary=postgres) as standby:
        eventually(lambda: doctor(site) == (1, ["standby"]))
        assert doctor(site, "--waive=standby") == (0, ["standby"])
        postgres.set("synchronous_standby_names", "*")
        assert doctor(site) == (0, [])
        postgres.set("synchronous_standby_names", "")

        url = site.urls["database_url"].replace(f":{postgres.port}/", f":{standby.port}/")
        assert doctor(site, f"--database-url={url}", "--allow-unsafe-store") == (1, ["database"])
