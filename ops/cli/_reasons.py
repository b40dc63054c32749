"""The --reason of a command that writes to the house's history."""

from collections.abc import Callable
from typing import Any

import click

from ops.cli._options import CommandFunction
from schemas.requests import ReasonRequest
from service.adapters.validation import validated


def reason_option(**options: Any) -> Callable[[CommandFunction], CommandFunction]:
    return click.option(
        "--reason",
        callback=lambda _context, _option, why: validated(ReasonRequest(), {"reason": why})[
            "reason"
        ],
        help="Why, for the audit trail. It stays in the log for ever.",
        **options,
    )
