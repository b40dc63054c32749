"""The workers' part of seamless play: fail requests that were left open, and deliver what is owed.

A wallet that is down gets about one call a second, however much is owed. Once it answers, the calls
made at once double from 1 to 8, so that it meets no stampede as it comes back.
"""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import structlog

from service.adapters.redis.deliveries import FIRST_RETRY_SECONDS, DeliveryIndex
from service.app.casino import Casino
from service.app.wallet import ACTOR, deliver
from service.clock import unix_time
from service.domain.player.commands import ExpireBet
from service.domain.player.refusals import WalletUnavailable
from service.log.envelope import history_of
from service.refusals import Refusal, Unavailable

MOST_AT_ONCE = 8
LONGEST_WAIT_SECONDS = 30
_EXPIRED_AT_ONCE = 200
_REST_PER_SECOND_WAITED = 3  # a wallet that hangs may take a quarter of a worker's time


def delivery_index(casino: Casino) -> DeliveryIndex:
    return DeliveryIndex(casino.log.connection, casino.log.shards)


def expired(casino: Casino) -> list[str]:
    """Some of the players whose requested bet is past its deadline."""
    return delivery_index(casino).expired(_now(casino), _EXPIRED_AT_ONCE)


def fail_expired_bets(casino: Casino) -> None:
    for player_id in expired(casino):
        try:
            casino.players.execute(player_id, ExpireBet(), ACTOR)
        except Unavailable as error:
            structlog.get_logger().error("bet left open", player=player_id, detail=str(error))


def due(casino: Casino, count: int = 1) -> list[str]:
    """The players to whose wallets the next deliveries go."""
    if casino.wallet is None or casino.house.current().held:
        return []
    return delivery_index(casino).due(_now(casino), count)


def deliver_owed(casino: Casino, seconds: float) -> None:
    """Go on for about `seconds`, or until the wallet answers none of the calls made at once."""
    deadline, at_once = time.monotonic() + seconds, 1
    with ThreadPoolExecutor(MOST_AT_ONCE) as threads:
        while (started := time.monotonic()) < deadline and (players := due(casino, at_once)):
            answered = set(threads.map(partial(_try, casino), players))
            if True in answered:
                at_once = min(2 * at_once, MOST_AT_ONCE)
            elif False in answered:
                rest = max(1, _REST_PER_SECOND_WAITED * (time.monotonic() - started))
                delivery_index(casino).rest(_now(casino) + rest)
                return


def wait_after(seconds_owed: float) -> float:
    """Seconds until the next try: half the time owed so far, within bounds, with random jitter."""
    wait = min(max(seconds_owed / 2, FIRST_RETRY_SECONDS), LONGEST_WAIT_SECONDS)
    return wait * random.uniform(0.75, 1)


def _try(casino: Casino, player_id: str) -> bool | None:
    """Whether the wallet answered. None if no call was made, or it failed on our side."""
    now, keys = _now(casino), casino.log.keys(history_of(player_id))
    postpone = partial(delivery_index(casino).postpone, keys, player_id, now)
    try:
        player = casino.players.get(player_id)[0]
        owed = player.wallet.owed if player.wallet else None
        if not postpone(now + wait_after(now - unix_time(owed.since) if owed else 0)) or not owed:
            return None
        deliver(casino, player, owed.id)
    except WalletUnavailable:
        return False
    except Refusal as error:
        structlog.get_logger().error("not delivered", player=player_id, detail=str(error))
        postpone(now + LONGEST_WAIT_SECONDS)  # or this player would always be first in the queue
        return None
    return True


def _now(casino: Casino) -> float:
    return unix_time(casino.clock())
