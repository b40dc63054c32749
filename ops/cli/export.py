"""`export`: the log and its checkpoints as files."""

from contextlib import closing
from pathlib import Path

import click
from click.core import ParameterSource

from ops.audit.exports import Exported, export_history, export_served, export_store
from ops.cli._options import json_option, print_json, url_option
from ops.cli._settings import with_settings
from ops.cli._store import opened
from ops.client.api import Client
from ops.errors import CouldNotRun
from service.settings import Settings


@click.command()
@with_settings
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write. An earlier export there is continued.",
)
@url_option
@click.option("--key", help="An auditor's key, to export from --url and not from the store.")
@click.option("--token", help="A player's token, to download that one history from --url.")
@json_option
def export(
    settings: Settings, out: Path, url: str, key: str | None, token: str | None, as_json: bool
) -> None:
    """Write the log and its signed checkpoints as files, while play goes on."""
    if secret := key or token:
        exported = _over_http(url, secret, out)
    elif click.get_current_context().get_parameter_source("url") is ParameterSource.COMMANDLINE:
        raise CouldNotRun("To export from --url, give an auditor's --key or a player's --token.")
    else:
        with opened(settings) as casino:
            exported = export_store(casino, out)
    if as_json:
        print_json(exported)
        return
    click.echo(f"{out} holds {exported.events:,} events, {exported.added:,} of them new.")
    if exported.unsigned:
        click.echo(f"No checkpoint signs the last {exported.unsigned:,}. Is `work` running?")


def _over_http(url: str, secret: str, out: Path) -> Exported:
    with closing(Client(url, secret)) as client:
        caller = client.get("/v1/me")
        if caller["role"] == "player":
            return export_history(client, caller["name"], out)
        return export_served(client, out)
