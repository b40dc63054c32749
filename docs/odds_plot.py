"""Draws odds.svg. Install matplotlib, then run `python -m docs.odds_plot`."""

from functools import partial
from pathlib import Path

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from service.domain.game.tower import Rules, Terms
from service.domain.odds.luck import ALARM_WEALTH, Luck, observe
from service.domain.odds.par.sheet import par_sheet
from service.store.files.shipped_tables import shipped_tables
from tests.domain.odds.bots import STRATEGIES, dodger, honest, seed_picker, server_seed

COPIES = range(6, 13)
HANDS = 100
BLUE, ORANGE, GREY = "#2166ac", "#c75b00", "#999999"


def draw_returns(axes: Axes) -> None:
    for rules, colour in zip(Rules, (BLUE, ORANGE), strict=True):
        brackets = [par_sheet(Terms(rules, copies), effort=10).best_return for copies in COPIES]
        low, high = [each.low for each in brackets], [each.high for each in brackets]
        axes.fill_between(COPIES, low, high, color=colour, label=rules)
    for table in shipped_tables():
        if table.id != "diamond-high":
            point = (table.copies, table.best_return.high)
            axes.plot(*point, "o", color="black", markersize=4)
            axes.annotate(table.id, point, xytext=(5, 4), textcoords="offset points")
    axes.axhline(1, color="black", linestyle="--", linewidth=0.8)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(title="Return to a best player", xlabel="copies of each rank (4 Heroes, par 15)")
    axes.legend(frameon=False)


def draw_evidence(axes: Axes) -> None:
    for number, deals in enumerate(STRATEGIES.values()):
        path = evidence(partial(honest, deals=deals), f"honest {number}")
        axes.plot(*path, color=GREY, linewidth=0.6, label=None if number else "honest bots")
    axes.plot(*evidence(seed_picker, "picker"), color=ORANGE, label="picks 7 7")
    axes.plot(*evidence(dodger, "dodger"), color=BLUE, label="cashes out before falls")
    axes.axhline(ALARM_WEALTH, color="black", linestyle="--", linewidth=0.8, label="alarm")
    axes.set(title="Evidence of luck on ruby", xlabel="hands", yscale="log")
    axes.set_ylabel("wealth of the richest gambler")
    axes.legend(frameon=False, loc="center right")


def evidence(bot, player: str) -> tuple[range, list[float]]:
    """Up to the first alarm."""
    terms, luck, wealth = Terms(Rules.CLASSIC, 10), Luck(), []
    for number in range(1, HANDS + 1):
        luck, alarms = observe(luck, terms, bot(terms, server_seed(player, number), number))
        wealth.append(ALARM_WEALTH if alarms else max(luck.wealth))
        if alarms:
            break
    return range(1, len(wealth) + 1), wealth


if __name__ == "__main__":
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "odds"})
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(10, 4), layout="constrained")
    draw_returns(left)
    draw_evidence(right)
    figure.savefig(Path(__file__).with_name("odds.svg"), metadata={"Date": None})
