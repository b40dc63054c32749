"""A command imports only what it uses, which is most of what makes it start quickly."""

import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from ops.cli import main
from tests.stack import environment

SLOW_TO_IMPORT = {"alembic", "flask", "numba", "openpyxl", "psycopg", "redis", "rq", "sqlalchemy"}
STORE = {"redis", "sqlalchemy"}


def imported_for(*commands):
    """The slow libraries that a new process holds once it has shown each command's help."""
    script = f"""
import sys
from ops.cli import main
for command in {commands}:
    main([*command.split(), "--help"], standalone_mode=False)
print(*sys.modules, file=sys.stderr)"""
    argv = [sys.executable, "-c", script]
    ran = subprocess.run(argv, env=environment(), capture_output=True, text=True, check=True)
    return SLOW_TO_IMPORT & set(ran.stderr.split())


def test_help_lists_each_command_as_click_would_after_importing_it():
    loaded = [main.get_command(None, name) for name in main.list_commands(None)]
    shown, usual = (
        CliRunner().invoke(group, "--help", terminal_width=80)
        for group in (main, click.Group(commands=loaded))
    )
    assert shown.output.split("Commands:")[1] == usual.output.split("Commands:")[1]


@pytest.mark.parametrize(
    ("commands", "libraries"),
    [
        (["", "bots", "hands", "odds", "play", "replay", "verify", "wallet", "watch"], set()),
        (["doctor", "export", "init", "keys", "reconcile", "restore", "tables", "up"], STORE),
    ],
)
def test_a_command_imports_no_slow_library_that_it_does_not_use(commands, libraries):
    assert imported_for(*commands) == libraries
