"""The values that the API accepts, and that the verifier therefore accepts in a log."""

from functools import cache
from zoneinfo import available_timezones

MAX_AMOUNT = 10**12
MAX_COPIES = 100
MAX_DECIMALS = 8
MAX_FREE_ROUNDS = 1000  # in one grant
MAX_PAR = 10_000
MAX_HAND_SECONDS = 3600
MAX_REALITY_CHECK_MINUTES = 24 * 60
MIN_DECK = 36
USUAL_HEROES = 4
BRAND_PATTERN = "[a-z0-9][a-z0-9-]{0,23}"
CURRENCY_PATTERN = "[A-Za-z][A-Za-z0-9]{0,15}"
RULE_SETS = ("classic", "tavern")
NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9._-]{0,63}"
PLAYER_ID_PATTERN = "[A-Za-z0-9][A-Za-z0-9._:|-]{0,63}"


@cache
def is_time_zone(name: str) -> bool:
    """Whether this names a time zone. `localtime` does not: it differs between machines."""
    return name != "localtime" and name in available_timezones()
