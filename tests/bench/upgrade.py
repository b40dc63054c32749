"""An upgrade from this version, to one that must fold every snapshot and read model again."""

import compileall
import os
import shutil
from contextlib import ExitStack, closing
from pathlib import Path

from ops.client.api import Client, is_up
from ops.client.seat import Seat
from ops.local.processes import LOOPBACK, Process, free_port
from service.domain.events.house import Resumed
from service.domain.house.decide import Enact
from service.domain.player import commands
from tests.bench.figures import seconds
from tests.bench.site import BUY_IN, STAKE, TABLE, Site
from tests.stack import ROOT

_NEXT_VERSIONS = """

_this_version_of = version_of


def version_of(revision, *kinds):
    return _this_version_of(revision + 1, *kinds)
"""


def next_environment(folder: Path) -> dict[str, str]:
    """The environment in which our command is that next version. Its code is put in `folder`."""
    code = shutil.copytree(ROOT / "service", folder / "service")
    with (code / "store" / "versions.py").open("a") as versions:
        versions.write(_NEXT_VERSIONS)
    compileall.compile_dir(code, quiet=1)
    return os.environ | {"PYTHONPATH": str(folder)}


def seconds_until_a_bet(site: Site, player_id: str, environment: dict[str, str]) -> float:
    """From the start of the next version's `serve`, with no worker, on a store just restored."""
    site.casino.house.execute(Enact((Resumed(None, "restore checked"),)), "staff:ops")
    site.execute(player_id, commands.Leave())
    site.execute(player_id, commands.BuyIn(TABLE, BUY_IN))
    port, key = free_port(), site.folder.credentials()["operator"]
    url, argv = f"http://{LOOPBACK}:{port}", site.command("serve", "--port", str(port))
    with ExitStack() as parts:

        def client(secret: str) -> Client:
            return parts.enter_context(closing(Client(url, secret)))

        def start_and_bet() -> None:
            server = Process(argv, site.folder.logs / "upgrade.log", environment)
            parts.callback(server.stop)
            server.wait_until(lambda: is_up(url), 600)
            token = client(key).post(f"/v1/players/{player_id}/tokens")["token"]
            Seat(client(token), player_id).bet(STAKE)

        taken = seconds(start_and_bet)
    if site.casino.attachment.is_upgraded():
        raise RuntimeError("The server that was started is of this version.")
    return taken
