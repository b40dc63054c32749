"""Threads that share a round trip each get their own replies, or all get its failure."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis

from service.store.redis.transport.batcher import Batcher
from tests.stack import eventually


class EchoExchange:
    """It echoes commands. The first trip is held up until `go` is set; the second may fail."""

    def __init__(self, failure=None):
        self.trips, self.go, self.failure = [], threading.Event(), failure

    def __call__(self, commands):
        self.trips.append(list(commands))
        assert self.go.wait(10)
        if len(self.trips) == 2 and self.failure:
            raise self.failure
        return [command.upper() for command in commands]


def behind_a_first_trip(exchange, *sends):
    batcher, futures = Batcher(exchange), []

    def joined(commands):
        return exchange.trips and commands[-1] in exchange.trips[0] + batcher._next.commands

    with ThreadPoolExecutor(1 + len(sends)) as threads:
        for commands in ([b"first"], *sends):
            futures.append(threads.submit(batcher.send, commands))
            eventually(lambda commands=commands: joined(commands))
        exchange.go.set()
    assert futures[0].result() == [b"FIRST"]
    assert batcher.send([b"later"]) == [b"LATER"]
    return futures[1:]


def test_what_is_sent_during_a_trip_goes_together_in_the_next():
    exchange = EchoExchange()
    sent = behind_a_first_trip(exchange, [b"a"], [b"b", b"c"], [b"d"])
    assert [future.result() for future in sent] == [[b"A"], [b"B", b"C"], [b"D"]]
    assert exchange.trips == [[b"first"], [b"a", b"b", b"c", b"d"], [b"later"]]


def test_a_failed_trip_fails_for_all_in_it_and_no_one_else():
    for future in behind_a_first_trip(EchoExchange(redis.TimeoutError()), [b"a"], [b"b"]):
        with pytest.raises(redis.TimeoutError):
            future.result()


def test_a_sender_that_is_interrupted_strands_no_one():
    sender, other = behind_a_first_trip(EchoExchange(KeyboardInterrupt()), [b"a"], [b"b"])
    assert isinstance(sender.exception(), KeyboardInterrupt)
    assert isinstance(other.exception(), redis.ConnectionError)


def test_no_thread_is_ever_given_another_s_reply():
    exchange = EchoExchange()
    exchange.go.set()
    batcher, sends = Batcher(exchange), [[b"a%d" % n] * (1 + n % 3) for n in range(5000)]
    with ThreadPoolExecutor(16) as threads:
        replies = list(threads.map(batcher.send, sends))
    assert replies == [[command.upper() for command in commands] for commands in sends]
