"""A command imports only what it uses, which is most of what makes it start quickly."""

import subprocess
import sys

import click
from click.testing import CliRunner

from ops.cli import main
from tests.stack import environment

STORE = {"redis", "sqlalchemy"}
SLOW_TO_IMPORT = STORE | {"alembic", "flask", "numba", "numpy", "openpyxl", "psycopg", "rq"}


def imported_for(*groups):
    """The slow libraries that a new process holds after showing each group of commands' help."""
    script = f"""
import sys
from ops.cli import main
for commands in {groups}:
    for command in commands:
        main([*command.split(), "--help"], standalone_mode=False)
    print(*sys.modules, file=sys.stderr)"""
    argv = [sys.executable, "-c", script]
    ran = subprocess.run(argv, env=environment(), capture_output=True, text=True, check=True)
    return [SLOW_TO_IMPORT & set(line.split()) for line in ran.stderr.splitlines()]


def test_help_lists_each_command_as_click_would_after_importing_it():
    loaded = [main.get_command(None, name) for name in main.list_commands(None)]
    shown, usual = (
        CliRunner().invoke(group, "--help", terminal_width=80)
        for group in (main, click.Group(commands=loaded))
    )
    assert shown.output.split("Commands:")[1] == usual.output.split("Commands:")[1]


def test_a_command_imports_no_slow_library_that_it_does_not_use():
    assert imported_for(
        ["", "bots", "hands", "odds", "play", "replay", "verify", "wallet", "watch"],
        ["doctor", "export", "init", "keys", "reconcile", "restore", "tables", "up"],
        ["serve", "work"],
    ) == [set(), STORE, STORE | {"flask", "rq"}]
