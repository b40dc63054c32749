"""The fields that requests share."""

import re
from collections.abc import Callable
from typing import Any

from marshmallow import ValidationError, fields, validate

from schemas.limits import (
    BRAND_PATTERN,
    CURRENCY_PATTERN,
    MAX_AMOUNT,
    NAME_PATTERN,
    PLAYER_ID_PATTERN,
)
from schemas.origins import is_web_address


def whole(least: int, most: int, **options: Any) -> fields.Integer:
    """A JSON integer. 15.5, "15" and true are refused, not converted."""
    within = validate.Range(least, most, error="Must be a whole number from {min} to {max}.")
    return fields.Integer(strict=True, validate=within, **options)


def number(least: int, most: int = 10**15, **options: Any) -> fields.Integer:
    """A whole number in a query, where every value is text."""
    return fields.Integer(validate=validate.Range(least, most), **options)


def amount(**options: Any) -> fields.Integer:
    return whole(1, MAX_AMOUNT, **options)


def name(**options: Any) -> fields.String:
    """The id of a table, or the name of a staff key."""
    expected = "1 to 64 of A-Z a-z 0-9 . _ -, the first a letter or digit"
    return _matching(NAME_PATTERN, expected, **options)


def player_id(**options: Any) -> fields.String:
    """A player's id. It may have `:` and `|`, as operators' own ids such as `brand:42` do."""
    expected = "1 to 64 of A-Z a-z 0-9 . _ - : |, the first a letter or digit"
    return _matching(PLAYER_ID_PATTERN, expected, **options)


def brand_id(**options: Any) -> fields.String:
    """A brand's id. In capitals, and with `_` for `-`, it is part of a variable's name."""
    return _matching(BRAND_PATTERN, "1 to 24 of a-z 0-9 -, not starting with -", **options)


def currency_code(**options: Any) -> fields.String:
    return _matching(CURRENCY_PATTERN, "a code of 1 to 16 letters and digits, as in EUR", **options)


def language_tag(**options: Any) -> fields.String:
    pattern = "[A-Za-z]{1,8}(?:-[A-Za-z0-9]{1,8}){0,7}"
    return _matching(pattern, "a BCP 47 tag, such as en or pt-BR", **options)


def digest(**options: Any) -> fields.String:
    return _matching("[0-9a-f]{64}", "64 lower-case hex digits", **options)


def choice(*choices: str, **options: Any) -> fields.String:
    return fields.String(validate=validate.OneOf(choices), **options)


def text(most: int, *checks: Callable[[str], object], **options: Any) -> fields.String:
    """One line of a user's own text, kept exactly as sent."""
    return fields.String(validate=[validate.Length(1, most), _printable, *checks], **options)


def web_address(**options: Any) -> fields.String:
    """An http or https address. The table page links to it, so `javascript:` would run there."""
    return text(2000, _is_a_web_address, **options)


class WalletCallId(fields.UUID):
    """A wallet call's id, in any spelling of a UUID: a wallet may print it in capitals."""

    def _deserialize(self, *given: Any, **options: Any) -> Any:
        return str(super()._deserialize(*given, **options))


def _matching(pattern: str, expected: str, **options: Any) -> fields.String:
    fits = re.compile(pattern).fullmatch  # `$` would let a trailing newline through

    def check(value: str) -> None:
        if not fits(value):
            raise ValidationError(f"Must be {expected}.")

    return fields.String(validate=check, metadata={"pattern": f"^{pattern}$"}, **options)


def _printable(value: str) -> None:
    if not value.isprintable():
        raise ValidationError("Must hold printable characters only.")


def _is_a_web_address(url: str) -> None:
    if not is_web_address(url):
        raise ValidationError("Must be a whole address that starts http:// or https://.")
