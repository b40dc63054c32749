"""What is checked before the API or a worker starts."""

import click

from service.casino import Casino
from service.house.table_file import edge_warning


def preflight(casino: Casino) -> None:
    """Refuse to start without a store, or without the keys that it needs."""
    house = casino.house.current()
    casino.vault.signer(house)
    casino.vault.seed_key(house.seed_keys[-1])


def warn_of_player_edges(casino: Casino) -> None:
    for table in casino.house.current().tables.values():
        if table.player_edge:
            click.secho(f"Warning: {edge_warning(table)}", fg="yellow", err=True)
