"""The deployment page's recipe, run as it stands, and the Compose file that does the same."""

import re
import shlex
import shutil
import subprocess
from decimal import Decimal

import pytest
import yaml

from ops.cli import main
from ops.local.processes import Process, free_port
from service.wallet.signing import SECRET_VARIABLE
from tests.forks.process import forked_command
from tests.stack import ROOT, environment, eventually

COMPOSE = (ROOT / "ops/deploy/compose.yaml").read_text()


def recipe(site):
    page = (ROOT / "docs/deployment.md").read_text()
    section = page.partition("## A casino in euros")[2].partition("\n## ")[0]
    script = "".join(re.findall(r"^```sh\n(.*?)^```", section, re.M | re.S))
    ports = {port: str(free_port()) for port in ("6379", "6380", "8000")}
    script = re.sub("|".join(ports), lambda port: ports[port[0]], script)
    return script.replace("/srv/tower", str(site))


def test_the_recipe_makes_a_casino_in_euros_whose_books_balance(tmp_path):
    if not all(map(shutil.which, ("curl", "jq", "openssl", "redis-server"))):
        pytest.skip("the recipe needs curl, jq, openssl and redis-server")
    log = tmp_path / "recipe.log"
    prelude = f'cd "{ROOT}"; fortunes-tower() {{ {shlex.join(forked_command())} "$@"; }}'
    script = f"{prelude}\n{recipe(tmp_path / 'site')}\necho The end."
    shell = Process(["bash", "-eo", "pipefail", "-c", script], log, environment())
    try:
        eventually(lambda: not shell.alive, 90)
    finally:
        shell.stop()  # and the servers that it started
    said = log.read_text()
    assert said.endswith("The end.\n"), said
    payout = int(re.search(r'{"stake":150,"payout":(\d+)}', said)[1])
    assert f"{Decimal(5000 - 150 + payout) / 100:.2f}" in said
    assert "EUR" in said
    made = [tmp_path / "site", *(tmp_path / "site").rglob("*")]
    assert [path.name for path in made if path.lstat().st_mode & 0o077] == ["users.acl"]  # hashes


def test_make_users_upgrades_a_folder_and_keeps_its_passwords(tmp_path):
    def make_users(*flags):
        argv = ["sh", ROOT / "ops/deploy/make-users.sh", *flags, tmp_path]
        return subprocess.run(argv, capture_output=True).returncode

    env, acl = tmp_path / ".env", tmp_path / "users.acl"
    assert [make_users("--upgrade"), make_users(), make_users()] == [2, 0, 2]
    users, mounted = acl.read_text(), acl.stat().st_ino
    old = re.sub("DATABASE_PASSWORD=.*\n", "", env.read_text()) + "FORTUNES_TOWER_TRUSTED_PROXIES=1"
    env.write_text(old)
    acl.write_text("the first release's")
    assert [make_users("--upgrade"), make_users("--upgrade")] == [0, 0]
    assert re.fullmatch(re.escape(old) + "\nDATABASE_PASSWORD=[0-9a-f]{48}\n", env.read_text())
    assert (acl.read_text(), acl.stat().st_ino) == (users, mounted)  # a container keeps the inode
    assert (tmp_path / "users.acl.old").read_text() == "the first release's"
    assert all(f"{name}=" in env.read_text() for name in re.findall(r"\${(\w+):\?", COMPOSE))


def test_compose_passes_on_every_setting_that_it_mentions():
    passed_on = yaml.safe_load(COMPOSE)["services"]["api"]["environment"]
    assert set(re.findall(r"FORTUNES_TOWER_\w+", COMPOSE)) <= passed_on.keys()


@pytest.mark.parametrize("command", ["serve", "work"])
def test_a_setting_that_compose_passes_on_empty_has_its_default(command, monkeypatch):
    def parsed():
        return main.get_command(None, command).make_context(command, []).params

    defaults = parsed()
    for name in re.findall(r"\${(FORTUNES_TOWER_\w+):-}", COMPOSE):
        monkeypatch.setenv(name, "")
    assert parsed() == defaults


def test_every_variable_that_compose_passes_on_is_read():
    options = (each for name in ("serve", "work") for each in main.get_command(None, name).params)
    passed_on = yaml.safe_load(COMPOSE)["services"]["api"]["environment"]
    assert passed_on.keys() - {option.envvar for option in options} == {SECRET_VARIABLE}


def test_only_the_api_and_the_workers_reach_outside_the_stack():
    stack = yaml.safe_load(COMPOSE)
    outside = {name for name, network in stack["networks"].items() if not network}
    reaching = [name for name, each in stack["services"].items() if outside & {*each["networks"]}]
    assert reaching == ["api", "worker"]
