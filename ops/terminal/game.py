"""The conversation of `play`: choose a table, bet, deal or cash out, and check each hand."""

from datetime import UTC, datetime, timedelta

import click
from msgspec import convert
from rich.console import Console

from ops.client.api import Json, Refused
from ops.client.seat import Seat
from ops.terminal.amounts import ask_amount
from ops.terminal.audit_text import printable
from ops.terminal.tower import draw_tower
from service.domain.game.tables import Table
from service.domain.game.tower import Row
from service.domain.money import Money


class TerminalGame:
    def __init__(self, seat: Seat, tables: dict[str, Json], demo: bool) -> None:
        self._seat, self._tables, self._demo = seat, tables, demo
        self._money, self._net_before = seat.money, seat.player["net"]
        self._table_id: str | None = None
        self.fair = True

    def play(self, table_id: str | None) -> None:
        """Play until the player leaves. A hand left open from last time comes first."""
        seat = self._seat
        if seat.player["wallet"]:
            seat.command("/wallet/balance")
        click.echo(f"You are {seat.player['id']}, with {self._funds()}.")
        for grant in self._grants():
            click.echo(f"Free rounds at {grant['table']}: {grant['left']}.")
        self._table_id = table_id
        while self._take_turn():
            pass
        if seat.player["table"]:
            seat.command("/leave")
        click.echo(f"You leave with {self._funds()}.")

    def _take_turn(self) -> bool:
        """Whether the player goes on."""
        player = self._seat.player
        try:
            if player["hand"]:
                self._finish(player["hand"])
            elif (table := self._table()) is None:
                click.secho("This table takes no more bets.", fg="yellow")
                return False
            elif player["wallet"] or player["table"]:
                return self._bet(table)
            else:
                self._buy_in(table)
        except Refused as refused:
            if refused.code == "reality_check_due":
                return self._check_reality(refused.problem["playing_since"])
            if refused.problem["status"] not in (409, 422):
                raise
            click.secho(refused.message, fg="yellow")
            if message := refused.problem.get("failed_bet", {}).get("wallet_message"):
                click.secho(printable(message), fg="yellow")
        return True

    def _table(self) -> Json | None:
        """The table, or None if it is withdrawn. After a refused buy-in they may choose again."""
        player = self._seat.player
        table_id = player["table"] or self._table_id or (self._tables and self._choose_table())
        if player["wallet"]:
            self._table_id = table_id or None
        return self._tables.get(table_id or "")

    def _check_reality(self, since: str) -> bool:
        minutes = (datetime.now(UTC) - datetime.fromisoformat(since)) // timedelta(minutes=1)
        net = self._money.words(self._seat.player["net"] - self._net_before)
        click.echo(f"\nYou have played for {minutes} minutes. Your net in this sitting is {net}.")
        if goes_on := click.confirm("Go on?"):
            self._seat.command("/reality-check")
        return goes_on

    def _funds(self) -> str:
        if (wallet := self._seat.player["wallet"]) is None:
            return f"{self._held('purse')} in your purse"
        balance = wallet["balance"]
        return (
            f"{'an unknown sum' if balance is None else self._money.words(balance)} in your wallet"
        )

    def _held(self, where: str) -> str:
        return self._money.words(self._seat.player[where])

    def _choose_table(self) -> str:
        for table in self._tables.values():
            line = "  {id:14}{rules}, {copies} copies, stakes ".format_map(table)
            line += " to ".join(self._money.words(table[end]) for end in ("min_stake", "max_stake"))
            line += f", returns {_best_return(table, table['min_stake'])}"
            edge = "; best play can beat the house" if table["player_edge"] else ""
            click.echo(line + edge + ("; paused" if table["paused"] else ""))
        choice = click.Choice(list(self._tables), case_sensitive=False)
        return str(click.prompt("Table", next(iter(self._tables)), type=choice, show_choices=False))

    def _buy_in(self, table: Json) -> None:
        seat = self._seat
        if self._demo and seat.player["purse"] < table["min_buy_in"]:
            seat.command("/refills")
            click.echo(f"Your purse is refilled to {self._held('purse')}, to play with.")
        most = min(table["max_buy_in"], seat.player["purse"])
        amount = ask_amount(f"Buy in at {table['id']} with", most, self._money)
        seat.command("/buy-ins", table=table["id"], amount=amount)

    def _bet(self, table: Json) -> bool:
        commitment = self._seat.player["commitment"]
        held = f"Stack {self._held('stack')}"
        if self._seat.player["wallet"]:
            held = f"You have {self._funds()}"
        click.echo(f"\n{held}. The next hand is sealed: {commitment}")
        if grant := self._chosen_grant(table):
            self._finish(self._seat.bet(grant["stake"], table=table["id"], free=grant["reference"]))
            return True
        if table["stakes"]:
            click.echo(f"Stakes: {', '.join(map(self._money.format, table['stakes']))}")
        stake = ask_amount("Stake, or 0 to leave", table["min_stake"], self._money)
        if stake:
            hand = self._seat.bet(stake, table=table["id"])
            click.echo(f"Return to a best player at this stake: {_best_return(table, stake)}.")
            self._finish(hand)
        return bool(stake)

    def _chosen_grant(self, table: Json) -> Json | None:
        for grant in (each for each in self._grants() if each["table"] == table["id"]):
            worded = self._money.words(grant["stake"])
            if click.confirm(
                f"Play a free round of {worded} ({grant['left']} left)?", default=True
            ):
                return grant
        return None

    def _grants(self) -> list[Json]:
        return [grant for grant in self._seat.player["free_rounds"] if grant["left"]]

    def _finish(self, hand: Json) -> None:
        money = self._money
        while hand["status"] == "open":
            _draw(hand, money)
            question = f"[d]eal, or [c]ash out {money.words(hand['rows'][-1]['payout'])}"
            choice = click.Choice(["d", "c"], case_sensitive=False)
            deal = click.prompt(question, type=choice, show_choices=False) == "d"
            hand = self._seat.deal(hand) if deal else self._seat.cash_out(hand)
        _draw(hand, money)
        outcome, cost = hand["outcome"].replace("_", " "), 0 if hand["free"] else hand["stake"]
        net = hand["payout"] - cost
        click.echo(
            f"Hand {hand['number']}, {outcome}: paid {money.words(hand['payout'])},"
            f" net {'+' * (net >= 0)}{money.words(net)}."
        )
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


def _best_return(table: Json, stake: int) -> str:
    best = convert(table | {"best_return": table["unrounded_return"]}, Table).return_at(stake)
    return f"{best.low:.2%} to {best.high:.2%}" if best else "not known"


def _draw(hand: Json, money: Money) -> None:
    click.echo()
    Console().print(draw_tower(hand["gate"], convert(hand["rows"], list[Row]), money.words))
