"""The terminal game, against a server that cheats."""

import pytest
from click.testing import CliRunner

from ops.client.seat import Seat
from ops.terminal.game import TerminalGame
from service.domain.player.commands import Target
from tests.e2e.cli.command import InProcess
from tests.world import ok


class SwapsTheSeed(InProcess):
    """It commits to one seed and deals from another, under a number other than the next."""

    def get(self, path, **query):
        return super().get(path, **query) | {"commitment": "0" * 64, "hands_played": 7}

    def post(self, path, **body):
        if "stake" in body:
            body["commitment"] = super().get("/v1/players/ada")["commitment"]
        return super().post(path, **body)


class KeepsTheStake(InProcess):
    """It answers a bet with a hand that is over, and has paid nothing."""

    def post(self, path, **body):
        answer = super().post(path, **body)
        if "stake" in body:
            answer = super().post(f"{path}/1/cash-out", row=2)
            answer["hand"]["payout"] = 0
        return answer


@pytest.mark.parametrize(
    ("server", "typed", "fair"),
    [
        (InProcess, "15\nc\n0\n", True),
        (SwapsTheSeed, "15\nc\n0\n", False),
        (KeepsTheStake, "15\n0\n", False),
    ],
)
def test_the_hand_that_answers_a_bet_is_held_to_that_bet(world, server, typed, fair):
    client = server(world.seat().api)
    tables = {table["id"]: table for table in client.get("/v1/tables")["items"]}
    game = TerminalGame(Seat(client, "ada"), tables, demo=False)
    with CliRunner().isolation(typed):
        game.play(None)
    assert game.fair is fair


class StopsEarly(InProcess):
    def post(self, path, **body):
        return super().post(path, **body | ({"cash_out_at": {"row": 2}} if "stake" in body else {}))


@pytest.mark.parametrize(("server", "fair"), [(InProcess, True), (StopsEarly, False)])
def test_a_hand_with_a_target_asks_for_no_move_and_is_held_to_the_target(world, server, fair):
    client = server(world.seat().api)
    tables = {table["id"]: table for table in client.get("/v1/tables")["items"]}
    seat = Seat(client, "ada")
    seat.target = Target(8)
    game = TerminalGame(seat, tables, demo=False)
    with CliRunner().isolation("15\n0\n"):
        game.play(None)
    assert (game.fair, seat.player["hands_played"]) == (fair, 1)


def test_a_free_round_is_offered_and_its_whole_payout_is_the_net(world):
    ada = world.seat()
    terms = {"table": "ruby", "stake": 30, "count": 1, "expires_at": "2027-01-01T00:00:00Z"}
    ok(world.operator.post(f"{ada.path}/free-rounds", reference="gift", **terms))
    client = InProcess(ada.api)
    tables = {table["id"]: table for table in client.get("/v1/tables")["items"]}
    game = TerminalGame(Seat(client, "ada"), tables, demo=False)
    with CliRunner().isolation("y\nc\n0\n") as (out, *_):
        game.play(None)
        printed = out.getvalue().decode()
    payout = ada.state.hand.settled.payout
    assert f"paid {payout} gold, net +{payout} gold." in printed
    assert (game.fair, ada.state.purse) == (True, 5000 + payout)
