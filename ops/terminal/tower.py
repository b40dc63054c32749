"""Draw a tower in a terminal. Every mark is in the text too, so it reads without colour."""

from collections.abc import Callable, Sequence

from rich.table import Table
from rich.text import Text

from service.domain.game.cards import HERO, write_cards
from service.domain.game.tower import LAST_ROW, Outcome, Row, ending

_CARD_WIDTH = 4


def draw_tower(gate: int | None, rows: Sequence[Row], written: Callable[[int], str] = str) -> Table:
    """The tower for a terminal. `gate` is None while face down, and `written` formats a payout."""
    grid = Table(box=None, pad_edge=False, header_style="dim")
    grid.add_column("row", justify="right")
    grid.add_column("", justify="center", min_width=LAST_ROW * _CARD_WIDTH, no_wrap=True)
    grid.add_column("pays", justify="right")
    grid.add_column("")
    grid.add_row("Gate", "[?]" if gate is None else _card(gate, False))
    for count, row in enumerate(rows, 1):
        cards = [_card(card, index in row.burned) for index, card in enumerate(row.cards)]
        grid.add_row(
            str(row.row), Text(" ").join(cards), Text(written(row.payout)), _story(rows[:count])
        )
    return grid


def _card(card: int, burned: bool) -> Text:
    face = write_cards([card])
    if burned:
        return Text(f"*{face}*", "bold red")
    return Text(f"[{face}]", "bold yellow" if card == HERO else "")


def _story(rows: Sequence[Row]) -> str:
    row, notes = rows[-1], []
    if row.gate_at is not None:
        notes.append(f"the Gate replaces a {row.dealt[row.gate_at]}")
    if row.burned and not row.fell:
        notes.append("a Hero saves the row")
    if row.multiplier > 1 and not row.fell:
        notes.append(f"x{row.multiplier}")
    if (outcome := ending(rows)) in (Outcome.MISFORTUNE, Outcome.JACKPOT):
        notes.append(f"{outcome}".capitalize())
    return ", ".join(notes)
