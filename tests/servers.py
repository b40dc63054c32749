"""Real Redis servers of a test's own, to be killed, cut off and filled."""

from contextlib import ExitStack, closing, contextmanager, suppress

from service.clock import now
from service.settings import Settings
from service.store.redis.clock_key import record_use
from service.store.redis.connection import StoreUnavailable, connect
from tests.chaos.site import ChaosSite
from tests.stack import eventually
from tests.world import StoppedClock, World


@contextmanager
def running(layout, folder, tls=False, settings=()):
    with ExitStack() as cleanup:
        yield layout(ChaosSite(folder, cleanup, tls, settings))


def connected(servers, url=None, replicas=None):
    replicas = servers.replicas if replicas is None else replicas
    settings = Settings(data_dir=servers.site.folder, redis_url=url or servers.url)
    return servers.site.cleanup.enter_context(closing(connect(settings, lambda: replicas)))


def world_on(servers, url=None, clock=None):
    """A casino in this process, as the user `tower`, through the servers' proxies."""
    urls = {"redis_url": url or servers.url, "queue_url": servers.queue_url}
    folder = servers.site.folder / "data"
    connection = connected(servers, url)
    record_use(connection, now())  # or a real command would find the stopped clock long past
    return World(connection, folder, clock or StoppedClock(), replicas=servers.replicas, **urls)


def at_last(send):
    """The first answer that is no 503."""

    def answered():
        with suppress(StoreUnavailable):
            answer = send()
            return getattr(answer, "status_code", 200) != 503 and [answer]

    return eventually(answered)[0]
