"""`witnesses`: what to register with an outside witness."""

import click

from ops.cli._options import json_option, print_result
from ops.cli._store import with_casino
from service.casino import Casino
from service.log.checkpoints import origin_line
from service.log.notes import VerifierKey


@click.command()
@with_casino
@json_option
def witnesses(casino: Casino, as_json: bool) -> None:
    """Print each shard's origin and key, a line each, to register with a witness.

    Register them again after a restore, which changes the origins, and after a new log key.
    """
    house = casino.house.current()
    log_key = VerifierKey.parse(house.log_keys[-1])
    origins = (origin_line(house.store, house.epoch, shard) for shard in range(house.shards))
    logs = [{"origin": each, "key": str(VerifierKey(each, log_key.public))} for each in origins]
    text = "\n".join(f"{log['origin']} {log['key']}" for log in logs)
    print_result(as_json, text, log_key=str(log_key), items=logs)
