"""The Redis that RQ uses. It holds nothing of value: wiping it only delays the next job."""

from redis import ConnectionPool, Redis, Sentinel

from service.refusals import InvalidValue
from service.settings import Settings
from service.store.redis.transport.server import TIMEOUT_SECONDS
from service.store.redis.transport.urls import Layout, Options, RedisUrl, read_url

_TIMEOUTS: Options = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}


def connect_queue(settings: Settings) -> Redis:
    """A new client of the queue's Redis. None is shared, since a worker sets its own timeouts."""
    url = read_url(settings.queue_url or settings.redis_url)
    if url.layout is Layout.CLUSTER:
        raise InvalidValue(
            "RQ cannot run on Redis Cluster. Give it a Redis of its own with --queue-url."
        )
    if url.layout is Layout.SENTINEL:
        return _behind_sentinel(url)
    place: Options = dict(zip(("host", "port"), next(iter(url.addresses), ()), strict=False))
    return Redis.from_pool(ConnectionPool(**_TIMEOUTS | url.options | place))


def _behind_sentinel(url: RedisUrl) -> Redis:
    def client_options(options: Options) -> Options:
        rest = {name: value for name, value in options.items() if name != "connection_class"}
        return _TIMEOUTS | rest | {"ssl": url.tls}

    sentinel = Sentinel(url.addresses, sentinel_kwargs=client_options(url.sentinel_options))
    client: Redis = sentinel.master_for(url.name, **client_options(url.options))
    return client
