"""An amount is a count of cents until `Money.words` writes it, so no sentence may print one bare.

This reads the source, and so also covers messages that no other test provokes.
"""

import ast
import re
from string import Formatter

import pytest

from tests.stack import ROOT

AMOUNT = re.compile(
    r"(\w+_)?(amount|stakes?|payouts?|purses?|stacks?|gold|balance|buy_in|in_play|ggr|liability)",
    re.IGNORECASE,
)
SPOKEN = ("service", "workers", "ops/admin", "ops/audit", "ops/cli", "ops/client", "ops/terminal")


def printed(node):
    """The names of the values that a piece of text prints as they are."""
    match node:
        case ast.JoinedStr(parts) if is_prose(parts):
            values = (p.value for p in parts if isinstance(p, ast.FormattedValue) and is_whole(p))
            return [name for value in values if (name := last_name(value))]
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "format" | "format_map")):
            return [name for _, name, _, _ in Formatter().parse(text) if name]
    return []


def is_prose(parts):
    return any(re.search("[a-z] | [a-z]", p.value) for p in parts if isinstance(p, ast.Constant))


def is_whole(part):
    """What is printed with decimal places is a ratio, such as 2.50 stakes."""
    return not (part.format_spec and "." in ast.unparse(part.format_spec))


def last_name(value):
    match value:
        case ast.Name(name) | ast.Attribute(_, name) | ast.Subscript(_, ast.Constant(str(name))):
            return name
        case ast.BinOp(inner) | ast.UnaryOp(_, inner):
            return last_name(inner)
    return None


def bare_amounts(source):
    nodes = ast.walk(ast.parse(source))
    return [(n.lineno, name) for n in nodes for name in printed(n) if AMOUNT.fullmatch(name)]


@pytest.mark.parametrize(
    "text",
    [
        'f"A purse of {player.purse}."',
        """f"It paid {hand['payout']}." """,
        'f"Add {table.min_stake - held} more."',
        '"You have {stack}.".format_map(player)',
    ],
)
def test_a_bare_amount_is_noticed(text):
    assert len(bare_amounts(text)) == 1


def test_no_sentence_prints_a_bare_amount():
    files = (file for folder in SPOKEN for file in (ROOT / folder).rglob("*.py"))
    found = {str(f.relative_to(ROOT)): bare for f in files if (bare := bare_amounts(f.read_text()))}
    assert found == {}, "Write each with money.words(amount)."
