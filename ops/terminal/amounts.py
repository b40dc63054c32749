"""Asking for an amount. It is read as the pages read one: as it was meant, or not at all."""

import re
from functools import partial

import click

from service.domain.money import Money

# Thousands may be set apart by one mark throughout, which the decimals then may not use.
_GROUPED = re.compile(r"([1-9]\d{0,2}([.,' ])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d*))?", re.ASCII)
_UNGROUPED = re.compile(r"(?=[.,]?\d)(\d*)()(?:[.,](\d*))?", re.ASCII)
_ONE_MARK = re.compile(r"([1-9]\d{0,2})([.,])(\d{3})", re.ASCII)
_MOST_DIGITS = 16


def ask_amount(question: str, usual: int, money: Money) -> int:
    prompt = f"{question} ({money.currency})"
    amount = int(click.prompt(prompt, money.format(usual), value_proc=partial(read_marked, money)))
    if amount:
        click.echo(f"That is {money.words(amount)}.")
    return amount


def read_amount(money: Money, text: str) -> int:
    """The amount in the currency's smallest unit."""
    typed = re.sub(r"\s", " ", text.strip()).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    if digits := _digits_of(typed, money.decimals):
        whole, fraction = digits
        if len(fraction) <= money.decimals <= _MOST_DIGITS - len(whole):
            return int(whole + fraction.ljust(money.decimals, "0"))
    raise click.UsageError(f"Type an amount such as {1250:.{money.decimals}f}.")


def read_marked(money: Money, text: str) -> int:
    """Read an amount that has its decimals. A bare 15 could mean 15.00, or the API's 15 cents."""
    amount = read_amount(money, text)
    if amount and money.decimals and text.strip().isdecimal():
        raise click.UsageError(f"Type {money.format(amount)}, or {money.format(int(text))}.")
    return amount


def _digits_of(typed: str, decimals: int) -> tuple[str, str] | None:
    """The digits before and after the decimal mark."""
    if decimals and (parts := _ONE_MARK.fullmatch(typed)):
        before, mark, after = parts.groups()
        if mark == "." and decimals >= 3:  # which is how we ourselves write such an amount
            return before, after
        raise click.UsageError(
            f"The mark in {typed} could be for thousands or decimals."
            f" Type {before}{after}, or {before}.{after[:decimals]}."
        )
    parts = _GROUPED.fullmatch(typed) or _UNGROUPED.fullmatch(typed)
    return (re.sub(r"\D", "", parts[1]), parts[3] or "") if parts else None
