"""Asking for an amount: 12.50 or 12,50. With no decimal mark it counts cents, as in the API."""

import re
from decimal import Decimal
from functools import partial

import click

from service.domain.money import Money


def ask_amount(question: str, usual: int, money: Money) -> int:
    prompt = f"{question} ({money.currency})"
    return int(click.prompt(prompt, money.format(usual), value_proc=partial(_read, money)))


def _read(money: Money, typed: str) -> int:
    """No separator of thousands is taken, so 1,500 is refused where it could mean two things."""
    typed = typed.strip()
    fraction = rf"([.,]\d{{1,{money.decimals}}})?" if money.decimals else ""
    if not re.fullmatch(rf"\d{{1,15}}{fraction}", typed):
        raise click.UsageError(f"Type an amount such as {money.format(1500)}.")
    if not typed.isdecimal():
        return int(Decimal(typed.replace(",", ".")).scaleb(money.decimals))
    if (amount := int(typed)) and money.decimals:
        whole = money.format(amount * 10**money.decimals)
        click.echo(f"That is {money.words(amount)}. For {typed} {money.currency}, type {whole}.")
    return amount
