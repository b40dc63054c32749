"""The `fortunes-tower` command. Each public module here holds the subcommand of its own name.

Exit status: 0 fine, 1 a check found something wrong, 2 could not run.
"""

import ast
import importlib
import os
import pkgutil
from importlib.resources import files

import click

from ops.errors import CouldNotRun
from service.refusals import Refusal

ENVIRONMENT_PREFIX = "FORTUNES_TOWER_"
_OWNER_ONLY = 0o077


class _Commands(click.Group):
    """Imports only the subcommand that is run, so that each starts quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (module.name for module in pkgutil.iter_modules(__path__))
        return [name for name in names if not name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(importlib.import_module(f"ops.cli.{cmd_name}"), cmd_name)
        _name_variables(command)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        listed = [click.Command(name, help=_help_of(name)) for name in self.list_commands(ctx)]
        click.Group(commands=listed).format_commands(ctx, formatter)

    def invoke(self, ctx: click.Context) -> object:
        # What a command or its child processes write holds players' data or secrets.
        callers_mask = os.umask(_OWNER_ONLY)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough
        except (Refusal, OSError) as error:
            raise CouldNotRun(str(error)) from error
        finally:
            os.umask(callers_mask)


def _help_of(name: str) -> str | None:
    """Read a subcommand's docstring from its source: importing them all would take a second."""
    module = ast.parse(files(__name__).joinpath(f"{name}.py").read_bytes())
    functions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
    return ast.get_docstring(functions[name])


def _name_variables(command: click.Command) -> None:
    """Give each option its variable: --data-dir is FORTUNES_TOWER_DATA_DIR in every command."""
    for option in command.params:
        if isinstance(option, click.Option):
            name = max(option.opts, key=len).lstrip("-")
            option.envvar = ENVIRONMENT_PREFIX + name.replace("-", "_").upper()
    for inner in getattr(command, "commands", {}).values():
        _name_variables(inner)


@click.group(cls=_Commands, context_settings={"show_default": True, "max_content_width": 100})
@click.version_option(package_name="fortunes-tower")
def main() -> None:
    """An event-sourced, provably fair server for the card game Fortune's Tower.

    Every option can also be set in the environment: --data-dir is FORTUNES_TOWER_DATA_DIR.
    """
