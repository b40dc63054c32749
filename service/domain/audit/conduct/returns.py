"""Whether a table's claimed return is true: by the par sheet of its game, and by what it paid."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from msgspec.structs import replace

from service.domain.audit.conduct.concerns import Concern, ConcernKind
from service.domain.events.house import TableConfigured
from service.domain.game.tables import BestReturn, Table
from service.domain.game.tower import Terms
from service.domain.house.timeline import Timeline
from service.domain.odds.alarms import FALSE_ALARM_CHANCE
from service.domain.odds.control_limit import Volume
from service.domain.odds.luck_report import read

ParSheets = Callable[[Terms], BestReturn | None]  # None for a game whose return is not known

_MOST_SLACK = 0.01
_MIDDLE_SLACK = 0.02


def known_return(known: Mapping[Terms, BestReturn | None], terms: Terms) -> BestReturn | None:
    """The return of a known game with the same rules and deck. Another par only scales it."""
    for game, best in known.items():
        if best and replace(game, par=terms.par) == terms and terms.par > 0:
            scale = game.par / terms.par
            return BestReturn(best.low * scale, best.high * scale, best.command)
    return None


def false_claims(house: Timeline, par_sheets: ParSheets) -> tuple[list[Concern], int]:
    """A concern for each false claim that a table ever made, and how many could not be checked."""
    claims = {
        (table.id, table.terms, table.best_return): entry.record.at
        for entry in reversed(house.entries)
        if isinstance(table := entry.record.data, TableConfigured)
    }
    concerns, unchecked = [], 0
    for (table_id, terms, claim), at in claims.items():
        truth = par_sheets(terms) if claim else None
        unchecked += bool(claim and not truth)
        if claim and truth and not is_true(claim, truth):
            detail = (
                f"The table claims a best return of {claim.low:.2%} to {claim.high:.2%}."
                f" Its rules, deck and par give {truth.low:.2%} to {truth.high:.2%}."
            )
            concerns.append(Concern(ConcernKind.FALSE_RETURN, detail, 1, table=table_id, at=at))
    return concerns, unchecked


def above_claims(tables: Iterable[Table], volumes: Mapping[str, Volume]) -> Iterator[Concern]:
    """A concern for each table that paid too much. Too little proves nothing: players may err."""
    for table in tables:
        if (claim := usable_claim(table)) and table.id in volumes:
            paid = read(volumes[table.id], claim.high)
            if paid.above_limit:
                detail = (
                    f"{paid.hands:,} hands returned {paid.actual_return:.1%}. The table claims"
                    f" {claim.high:.1%} at most, and luck explains up to {paid.limit:.1%}."
                )
                kind = ConcernKind.FALSE_RETURN
                yield Concern(kind, detail, paid.hands, FALSE_ALARM_CHANCE, table=table.id)


def usable_claim(table: Table) -> BestReturn | None:
    """The table's claimed return, or None if no game could have it."""
    claim = table.best_return
    return claim if claim and 1e-6 < claim.high < 1e6 else None


def is_true(claim: BestReturn, truth: BestReturn) -> bool:
    """Whether a claimed return agrees with the par sheet's."""
    width = truth.high - truth.low
    # Both come from samples, so they agree if they are within a bracket's width, up to 1%.
    slack = min(max(claim.high - claim.low, width), _MOST_SLACK * truth.high)
    agree = claim.low <= min(claim.high, truth.high + slack) and claim.high >= truth.low - slack
    # Players are shown a bracket's middle, so a wide one can hold the truth and still mislead.
    slack = max(2 * width, _MIDDLE_SLACK * max(truth.high, 1))
    return agree and truth.low - slack <= (claim.low + claim.high) / 2 <= truth.high + slack
