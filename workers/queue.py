"""The Redis that RQ uses. It holds nothing of value: wiping it only delays the next job."""

from redis import Redis

from service.settings import Settings


def connect_queue(settings: Settings) -> Redis:
    """A new client each time, since a worker sets its own timeouts on the one it is given."""
    return Redis.from_url(settings.queue_url or settings.redis_url)
