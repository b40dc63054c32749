"""The manual's commands for a PostgreSQL backup work as they are printed."""

import os
import re
import subprocess
from contextlib import closing

import pytest
from msgspec.structs import replace

from service.bootstrap import open_casino
from tests.postgres_server import running_postgres
from tests.stack import ROOT

MANUAL = (ROOT / "docs/runbook.md").read_text()


def run_documented(program, url, server, file):
    (command,) = re.findall(rf"`([^`]*\b{program} [^`]*)`", MANUAL)
    command = re.sub(r"/backup/NEW-NAME\.sql|BACKUP", str(file), command)
    variables = {"DATABASE_URL": url, "PATH": f"{server.programs}:{os.environ['PATH']}"}
    subprocess.run(["sh", "-c", command], env=variables, check=True, capture_output=True)


@pytest.mark.parametrize("database_kind", ["postgresql"])
def test_a_dump_loads_on_a_new_server_that_has_no_analyst(world, database, postgres, tmp_path):
    world.seat().play()
    world.run_workers()
    postgres.run((ROOT / "ops/deploy/analyst.sql").read_text(), database.rpartition("/")[2])
    run_documented("pg_dump", database, postgres, tmp_path / "dump.sql")
    with running_postgres("fsync=off") as server:
        url = server.url(server.new_database())
        run_documented("psql", url, server, tmp_path / "dump.sql")
        moved = open_casino(
            replace(world.settings, database_url=url), world.connection, world.clock
        )
        with closing(moved.database):
            assert moved.runner.behind() == {}
