"""The report and a statement's comparison, as plain text for a terminal or a morning's mail."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from service.domain.money import Money
from service.domain.odds.alarms import Alarm
from service.statements.matching.matching import StatementMismatch

View = Mapping[str, Any]

_LIABILITY = (
    ("Owed to players at the start", "opening", 1),
    ("  deposits", "deposits", 1),
    ("  withdrawals", "withdrawals", -1),
    ("  adjustments", "adjustments", 1),
    ("  from wallets, net", "wallet_net", 1),
    ("  stakes", "stakes", -1),
    ("  payouts", "payouts", 1),
    ("  payouts of free rounds", "free_payouts", 1),
    ("Owed to players at the end", "closing", 1),
    ("  in purses", "purses", 1),
    ("    after players' debts of", "debts", 1),
    ("  in stacks", "stacks", 1),
    ("  in open hands", "in_open_hands", 1),
    ("  due to wallets", "owed_to_wallets", 1),
    ("Gross gaming revenue", "ggr", 1),
)


def report_text(report: View) -> str:
    breaks = [_break_line(found) for found in report["breaks"]]
    if unseen := report["open_breaks"] - len(breaks):
        breaks.append(f"… and {unseen} more, at /v1/reports/breaks.")
    trouble = f"{report['open_breaks']} open break{'s' * (report['open_breaks'] != 1)}"
    markets = [_market_row(each) for each in report["by_brand"]]
    header = ("Brand", "Hands", "Stakes", "Payouts", "Revenue", "Owed at the end", "Exposure")
    return _paragraphs(
        [
            _headline(report, trouble, report["currency"] or "several currencies"),
            _last_compared(report),
        ],
        breaks,
        [_alarm_line(alarm) for alarm in report["luck_alarms"]],
        *(_sums(report) if report["totals"] else ()),
        list(_aligned([header, *markets])) if len(markets) > 1 else [],
    )


def _sums(report: View) -> tuple[list[str], list[str]]:
    totals, money = report["totals"], _money_of(report)
    totals = totals | {"in_open_hands": totals["in_play"] - totals["owed_to_wallets"]}
    liability = [
        (label, money.format(sign * totals[name]))
        for label, name, sign in _LIABILITY
        if totals[name] or not any(word in name for word in ("wallet", "free", "debts"))
    ]
    tables = [_table_row(table, money) for table in report["tables"]]
    header = ("Table", "Hands", "Stakes", "Payouts", "Revenue", "Return", "")
    return list(_aligned(liability)), list(_aligned([header, *tables]))


def _market_row(market: View) -> tuple[str, ...]:
    totals = market["totals"]
    amounts = (
        *(totals[name] for name in ("stakes", "payouts", "ggr", "closing")),
        market["exposure"],
    )
    name = f"{market['brand']}, {market['currency']}"
    return name, str(totals["hands"]), *map(_money_of(market).format, amounts)


def _money_of(view: View) -> Money:
    return Money(view["currency"], view["decimals"])


def comparison_text(comparison: View) -> str:
    money = _money_of(comparison)
    counts = (
        "Matched {matched} of {rows} rows; {outside_period} lie outside the period,"
        " and {ignored} are fees, the operator's own money, or payments that nobody booked."
    )
    breaks = [_mismatch_line(found, money) for found in comparison["breaks"]]
    mismatches = f"{len(breaks)} mismatch{'es' * (len(breaks) != 1)}"
    trouble = mismatches if comparison["compared"] else "Nothing was compared"
    return _paragraphs(
        [_headline(comparison, trouble, money.currency), counts.format(**comparison)], breaks
    )


def _mismatch_line(found: StatementMismatch, money: Money) -> str:
    if found.kind == "not_compared":
        return f"{found.kind}: {found.detail}"
    place = f"row {found.row}" if found.row else f"player {found.player}"
    about = f"{found.kind} {money.format(found.amount)}, reference {found.reference!r}, {place}"
    return f"{about}: {found.detail}"


def _headline(result: View, trouble: str, currency: str) -> str:
    verdict = {
        "balanced": "Balanced",
        "breaks": trouble,
        "behind": f"Behind by {result['lag']} events",
    }[result["status"]]
    period = f"{result['from']} to {result['to']}"
    return f"{verdict}, as of {result['as_of']}. {period}, in {currency}."


def _last_compared(report: View) -> str:
    when = (
        f"were last compared at {at}" if (at := report["reconciled_at"]) else "were never compared"
    )
    return f"Balances {when}." + (" The checks are behind." if report["behind"] else "")


def _break_line(found: View) -> str:
    about = "".join(f", {name} {found[name]}" for name in ("player", "hand", "day") if found[name])
    noted = found["acknowledged"]
    note = f" Acknowledged by {noted.by}: {noted.reason}" if noted else ""
    figure = _money_of(found).format(found["amount"])
    return f"{found['id']} {found['kind']} {figure}{about}: {found['detail']}{note}"


def _alarm_line(alarm: Alarm) -> str:
    player = f", player {alarm.player}" if alarm.player else ""
    return f"Luck alarm {alarm.kind}, table {alarm.table}{player}: {alarm.detail}"


def _table_row(table: View, money: Money) -> tuple[str, ...]:
    gold = (money.format(table[name]) for name in ("stakes", "payouts", "ggr"))
    actual = "-" if table["actual_return"] is None else f"{table['actual_return']:.1%}"
    warning = "a best player beats the house" if table["player_edge"] else ""
    return (table["table"], str(table["hands"]), *gold, actual, warning)


def _aligned(rows: Sequence[tuple[str, ...]]) -> Iterator[str]:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    for label, *figures in rows:
        yield "  ".join([label.ljust(first), *map(str.rjust, figures, others)]).rstrip()


def _paragraphs(*paragraphs: list[str]) -> str:
    """Join the paragraphs, with `?` for any terminal control that came from a file or event."""
    text = "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
    return text.translate({ord(c): "?" for c in set(text) - {"\n"} if not c.isprintable()})
