"""All that an operator can set for the API and the workers."""

from pathlib import Path

from msgspec import Struct

KEEP_ALL = "all"
KEPT_BY_A_NEW_STORE = 50_000


class Settings(Struct, frozen=True, kw_only=True):
    """`secrets` is the JSON of a secrets file; where it is given, the file is not read."""

    data_dir: Path
    redis_url: str
    database_url: str | None = None
    keep_events: int | str | None = None  # of each shard, in Redis; by default as suits the store
    queue_url: str | None = None
    replicas: int = 0
    allow_unsafe_store: bool = False
    waived_checks: tuple[str, ...] = ()
    secrets: str | None = None
    cors_origins: tuple[str, ...] = ()
    frame_origins: tuple[str, ...] = ()
    public_url: str | None = None
    wallet_url: str | None = None
    wallet_secret: str = ""
    trusted_proxies: int = 0
    rate_limit: int = 500
    token_seconds: int = 24 * 3600
    idle_seconds: int = 24 * 3600
    clock_allowance: int | None = None  # in seconds, if not the verifier's usual
    witness_policy: Path | None = None
    witness_seconds: int = 60
    house_seconds: float = 0.5

    def __repr__(self) -> str:
        return f"Settings(data_dir={self.data_dir}, ...)"
