"""The true return of a game, to check a table's claimed return against."""

from importlib.util import find_spec

from service.domain.audit.conduct.returns import known_return
from service.domain.audit.rules.house import is_playable
from service.domain.game.tables import BestReturn
from service.domain.game.tower import Terms
from service.store.files.shipped_tables import shipped_tables

_EFFORT = 5  # percent of a par sheet's usual sample
_MOST_DECKS = 10  # to simulate, whatever a log names


class TrueReturns:
    """Gives a deck's best return: from the shipped tables, or by simulation if that is on."""

    def __init__(self, simulate: bool = False) -> None:
        self._known = {table.terms: table.best_return for table in shipped_tables()}
        self._decks_left = _MOST_DECKS if simulate and find_spec("numba") else 0

    def __call__(self, terms: Terms) -> BestReturn | None:
        if known_return(self._known, terms) is None and self._decks_left and is_playable(terms):
            from service.domain.odds.par.sheet import par_sheet  # Numba is slow to import

            self._decks_left -= 1
            self._known[terms] = par_sheet(terms, effort=_EFFORT).best_return
        return known_return(self._known, terms)
