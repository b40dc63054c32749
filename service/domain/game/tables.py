"""A table: the game on offer, and the stakes and buy-ins that it takes."""

from msgspec import Struct

from service.domain.game.tower import Rules, Terms


class BestReturn(Struct, frozen=True, forbid_unknown_fields=True):
    """A bracket round the return to a best player, as fractions of the stake.

    `command` reproduces the figures, and so says which game they belong to.
    """

    low: float
    high: float
    command: str


class Table(Struct, frozen=True, kw_only=True):
    id: str
    name: str
    rules: Rules
    copies: int
    heroes: int
    par: int
    min_stake: int
    max_stake: int
    min_buy_in: int
    max_buy_in: int
    best_return: BestReturn | None = None
    allow_player_edge: bool = False
    show_odds: bool = True

    @property
    def terms(self) -> Terms:
        return Terms(self.rules, self.copies, self.heroes, self.par)

    @property
    def player_edge(self) -> bool:
        """Whether a best player may win in the long run. An unknown return counts as one."""
        return self.best_return is None or self.best_return.high >= 1


def odds_command(terms: Terms) -> str:
    """The command line that prints the par sheet for these terms."""
    deck = f"--copies {terms.copies} --heroes {terms.heroes}"
    return f"fortunes-tower odds --rules {terms.rules} {deck} --par {terms.par}"
