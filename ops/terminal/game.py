"""The conversation of `play`: choose a table, bet, deal or cash out, and check each hand."""

import click
from msgspec import convert
from rich.console import Console

from ops.client.api import Json, Refused
from ops.client.seat import Seat
from ops.terminal.tower import draw_tower
from service.domain.game.tower import Row


class TerminalGame:
    def __init__(self, seat: Seat, tables: dict[str, Json], demo: bool) -> None:
        self._seat, self._tables, self._demo = seat, tables, demo
        self.fair = True

    def play(self, table_id: str | None) -> None:
        """Until the player leaves. A hand left open from last time comes first."""
        seat = self._seat
        click.echo("You are {id}, with {purse} in your purse.".format_map(seat.player))
        while True:
            try:
                if seat.player["hand"]:
                    self._finish(seat.player["hand"])
                elif seat.player["table"] is None:
                    self._buy_in(self._tables[table_id or self._choose_table()])
                elif not self._bet(self._tables[seat.player["table"]]):
                    break
            except Refused as refused:
                if refused.problem["status"] not in (409, 422):
                    raise
                click.secho(refused.message, fg="yellow")
        seat.command("/leave")
        click.echo("You leave with {purse} in your purse.".format_map(seat.player))

    def _choose_table(self) -> str:
        for table in self._tables.values():
            line = "  {id:14}{rules}, {copies} copies, stakes {min_stake} to {max_stake}"
            edge = "; best play can beat the house" if table["player_edge"] else ""
            click.echo(line.format_map(table) + edge + ("; paused" if table["paused"] else ""))
        choice = click.Choice(list(self._tables), case_sensitive=False)
        return str(click.prompt("Table", next(iter(self._tables)), type=choice, show_choices=False))

    def _buy_in(self, table: Json) -> None:
        seat = self._seat
        if self._demo and seat.player["purse"] < table["min_buy_in"]:
            seat.command("/refills")
            click.echo("Your purse is refilled to {purse} play gold.".format_map(seat.player))
        most = min(table["max_buy_in"], seat.player["purse"])
        amount = click.prompt(f"Buy in at {table['id']} with", most, type=int)
        seat.command("/buy-ins", table=table["id"], amount=amount)

    def _bet(self, table: Json) -> bool:
        click.echo(
            "\nStack {stack}. The next hand is sealed: {commitment}".format_map(self._seat.player)
        )
        stake = click.prompt("Stake, or 0 to leave", table["min_stake"], type=int)
        if stake:
            self._seat.bet(stake)
        return bool(stake)

    def _finish(self, hand: Json) -> None:
        while hand["status"] == "open":
            _draw(hand)
            question = f"[d]eal, or [c]ash out {hand['rows'][-1]['payout']}"
            choice = click.Choice(["d", "c"], case_sensitive=False)
            deal = click.prompt(question, type=choice, show_choices=False) == "d"
            hand = self._seat.deal(hand) if deal else self._seat.cash_out(hand)
        _draw(hand)
        outcome, net = hand["outcome"].replace("_", " "), hand["payout"] - hand["stake"]
        click.echo(f"Hand {hand['number']}, {outcome}: paid {hand['payout']}, net {net:+}.")
        click.echo(
            "Server seed {server_seed}\nClient seed {client_seed}".format_map(hand["fairness"])
        )
        if objection := self._seat.objection(hand):
            self.fair = False
            click.secho(f"CHECK FAILED. {objection} Keep your receipts.", fg="red", bold=True)
        else:
            click.secho(
                "Verified: the seed matches its commitment and gives these cards.", fg="green"
            )


def _draw(hand: Json) -> None:
    click.echo()
    Console().print(draw_tower(hand["gate"], convert(hand["rows"], list[Row])))
