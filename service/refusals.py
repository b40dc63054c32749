"""Every way in which the server says no. A refusal appends nothing, and its `code` is stable.

The message says what was wrong and what would be accepted. The API maps each family to a status.
"""

import re
from collections.abc import Mapping
from types import MappingProxyType


class Refusal(Exception):
    """A subclass's code is its name in snake case. `context` is shown beside the message.

    Where the message is meant for staff, every other caller gets `for_players` in its place.
    """

    code: str
    context: Mapping[str, object] = MappingProxyType({})
    for_players: str | None = None
    # True for a retry of a bet that failed at the wallet, the one refusal that is stored.
    replayed = False

    def __init_subclass__(cls) -> None:
        cls.code = re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()


class Unreadable(Refusal):
    """The request cannot be parsed."""


class Unauthorized(Refusal):
    """The caller's key or token is missing, unknown, expired or revoked."""


class Forbidden(Refusal):
    """The caller is known, and may not do this."""


class NotFound(Refusal):
    """There is no such thing."""


class RequestTimeout(Refusal):
    """The body stopped arriving."""


class Conflict(Refusal):
    """The request is well formed, and not possible in the present state."""


class TooLarge(Refusal):
    """The body is over its size limit."""


class UnsupportedMediaType(Refusal):
    """The body is not of a type that the route takes."""


class InvalidValue(Refusal):
    """A value can never be accepted as it is."""


class RateLimited(Refusal):
    """The caller is over its request rate."""


class Unavailable(Refusal):
    """The server cannot answer now. A command may or may not have been stored."""

    for_players = "The server cannot answer just now. Send the same request again shortly."
