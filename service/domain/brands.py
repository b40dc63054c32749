"""A brand: one licence's rules, and the currencies in which its players bet."""

from typing import Annotated

from msgspec import Meta, Struct

from schemas.limits import MAX_DECIMALS, MAX_HAND_SECONDS, MAX_REALITY_CHECK_MINUTES

MAIN = "main"  # the brand that every store has
UTC = "UTC"

Decimals = Annotated[int, Meta(ge=0, le=MAX_DECIMALS)]


class BrandCurrency(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One of a brand's currencies. Amounts count its smallest unit."""

    decimals: Decimals
    stakes: tuple[Annotated[int, Meta(ge=1)], ...] | None = None  # None: each table's own
    max_payout: Annotated[int, Meta(ge=1)] | None = None
    withdrawn: bool = False


class Brand(Struct, frozen=True, kw_only=True):
    """A brand's settings. A rule that is None is off.

    A `withdrawn` brand or currency takes no new account or bet. Its open hands finish, and its
    debts are paid.
    """

    id: str
    name: str
    currencies: dict[str, BrandCurrency]
    time_zone: str = UTC
    frame_origins: tuple[str, ...] = ()
    tables: tuple[str, ...] | None = None  # None: all tables
    min_hand_seconds: Annotated[int, Meta(ge=1, le=MAX_HAND_SECONDS)] | None = None
    reality_check_minutes: Annotated[int, Meta(ge=1, le=MAX_REALITY_CHECK_MINUTES)] | None = None
    auto_cash_out: bool = True
    protection_url: str | None = None
    withdrawn: bool = False

    @property
    def offered_currencies(self) -> list[str]:
        offered = (code for code, each in self.currencies.items() if not each.withdrawn)
        return [] if self.withdrawn else list(offered)

    def check_interval(self, of_session: int | None) -> int | None:
        """The minutes between reality checks. A session may shorten the brand's."""
        own = self.reality_check_minutes
        return min(own, of_session) if own and of_session else own

    def lists(self, table_id: str) -> bool:
        return self.tables is None or table_id in self.tables
