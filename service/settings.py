"""All that an operator can set for the API and the workers."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from service.domain.brands import MAIN
from service.refusals import InvalidValue

SQLITE_FILE = "database.sqlite"  # in the data folder
MOST_SEARCHED = 50_000  # rows, for one page of a report
KEEP_ALL = "all"
KEPT_BY_DEFAULT = 50_000
UNKNOWN_DATABASE_URL = (  # it does not repeat the URL, which may hold a password
    "The database URL is not in a known form. Write postgresql://USER:PASSWORD@HOST:PORT/NAME, as"
    " psql takes it, or sqlite:////ABSOLUTE/PATH. Percent-encode any of @ / ? % in a name or"
    " a password."
)


def name_for(brand: str, name: str) -> str:
    """A brand's own setting or variable: `wallet_url` for main, and `wallet_url_uk` for uk."""
    own = name if brand == MAIN else f"{name}_{brand.replace('-', '_')}"
    return own.upper() if name.isupper() else own


def by_brand(name: str, values: Mapping[str, object]) -> dict[str, str]:
    """What is set under the names that `name_for` gives the brands other than the main one."""
    return {
        own.removeprefix(f"{name}_").lower().replace("_", "-"): str(value)
        for own, value in values.items()
        if value and own.startswith(f"{name}_")
    }


class Settings(Struct, frozen=True, kw_only=True):
    """This process's options. `secrets`, if given, is the JSON to use in place of the file.

    The last eight are shared by all of a store's processes, and are None unless this one was given
    them. Read those from `Casino.shared`, which knows what the store has recorded.
    """

    data_dir: Path
    redis_url: str
    database_url: str | None = None
    queue_url: str | None = None
    allow_unsafe_store: bool = False
    waived_checks: tuple[str, ...] = ()
    secrets: str | None = None
    cors_origins: tuple[str, ...] = ()
    frame_origins: tuple[str, ...] = ()
    public_url: str | None = None
    wallet_secret: str = ""
    brand_wallet_secrets: dict[str, str] = {}
    trusted_proxies: int = 0
    rate_limit: int = 500
    token_seconds: int = 24 * 3600
    house_seconds: float = 0.5
    most_searched: int = MOST_SEARCHED

    wallet_url: str | None = None
    brand_wallet_urls: dict[str, str] | None = None
    replicas: int | None = None
    idle_seconds: int | None = None
    keep_events: int | str | None = None
    clock_allowance: int | None = None
    witness_policy: str | None = None
    witness_seconds: int | None = None

    def wallet_secret_of(self, brand: str) -> str:
        return self.wallet_secret if brand == MAIN else self.brand_wallet_secrets.get(brand, "")

    def __repr__(self) -> str:
        return f"Settings(data_dir={self.data_dir}, ...)"


def database_url(settings: Settings) -> Path | str:
    """An SQLite file, by default the data folder's, or the URL of a PostgreSQL database."""
    if not settings.database_url:
        return settings.data_dir / SQLITE_FILE
    scheme, _, rest = settings.database_url.strip().partition("://")
    if scheme.lower() in ("postgres", "postgresql", "postgresql+psycopg") and rest:
        return f"postgresql://{rest}"
    if scheme.lower() == "sqlite" and rest.startswith("//"):
        return Path(unquote(urlsplit(f"sqlite://{rest}").path[1:]))
    raise InvalidValue(UNKNOWN_DATABASE_URL)
