"""`clock`: whether this machine's clock may date events."""

import click

from ops.cli._options import json_option, print_json
from ops.cli._store import with_casino
from service.casino import Casino


@click.command()
@with_casino
@click.option(
    "--accept", is_flag=True, help="The time shown is right: let every process go on from it."
)
@json_option
def clock(casino: Casino, accept: bool, as_json: bool) -> None:
    """Compare this machine's clock with Redis's, and with when the casino was last in use.

    After a leap, or a week with nothing running, commands get 503 `clock_drift` until the clock is
    set right or accepted. The exit status is then 1.
    """
    clocks = casino.clock_guard.accept() if accept else casino.clock_guard.measure()
    if as_json:
        print_json(clocks)
    else:
        click.echo(f"This machine   {clocks.now}")
        click.echo(f"Less Redis's   {clocks.drift:+,.1f} s")
        click.echo(f"Last in use    {clocks.last_use or 'never'}")
    if reason := clocks.why_refused():
        raise click.ClickException(reason)
