"""A brand: one licence's rules, and the currencies in which its players bet."""

from msgspec import Struct

MAIN = "main"  # the brand that every store has
UTC = "UTC"


class BrandCurrency(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Without `stakes`, each table's own apply. Amounts count the smallest unit."""

    decimals: int
    stakes: tuple[int, ...] | None = None
    max_payout: int | None = None
    withdrawn: bool = False


class Brand(Struct, frozen=True, kw_only=True):
    """A rule that is None is off, and `tables` of None are all tables.

    What is `withdrawn` takes no new account or bet. Its open hands finish, and its debts are paid.
    """

    id: str
    name: str
    currencies: dict[str, BrandCurrency]
    time_zone: str = UTC
    frame_origins: tuple[str, ...] = ()
    tables: tuple[str, ...] | None = None
    min_hand_seconds: int | None = None
    reality_check_minutes: int | None = None
    auto_cash_out: bool = True
    protection_url: str | None = None
    withdrawn: bool = False

    @property
    def offered_currencies(self) -> list[str]:
        offered = (code for code, each in self.currencies.items() if not each.withdrawn)
        return [] if self.withdrawn else list(offered)

    def lists(self, table_id: str) -> bool:
        return self.tables is None or table_id in self.tables
