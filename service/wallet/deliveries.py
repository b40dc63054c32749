"""The workers' part of seamless play: fail bets that were left open, and deliver what is owed."""

from functools import partial

import structlog

from service.casino import Casino
from service.clock import unix_time
from service.domain.player.commands import ExpireBet
from service.domain.player.refusals import WalletUnavailable
from service.refusals import Refusal, Unavailable
from service.store.redis.deliveries import CALL_SECONDS, DeliveryIndex
from service.wallet.courier import Courier
from service.wallet.settlement import ACTOR, LONGEST_WAIT_SECONDS, deliver


def delivery_index(casino: Casino) -> DeliveryIndex:
    return DeliveryIndex(casino.log.connection, casino.log.shards)


def fail_expired_bets(casino: Casino) -> None:
    for player_id in delivery_index(casino).expired(unix_time(casino.clock())):
        try:
            casino.players.execute(player_id, ExpireBet(), ACTOR)
        except Unavailable as error:
            structlog.get_logger().error("bet left open", player=player_id, detail=str(error))


def wallet_courier(casino: Casino) -> Courier:
    return Courier(partial(_schedule, casino), partial(_try, casino), casino.clock)


def _schedule(casino: Casino) -> dict[str, float]:
    if casino.wallet is None or casino.house.current().held:
        return {}
    return delivery_index(casino).tries()


def _try(casino: Casino, player_id: str) -> bool | None:
    # The clock is checked, since one that is ahead would put the next try off by as much.
    now, index = unix_time(casino.clock_guard()), delivery_index(casino)
    if not index.claim(player_id, now, now + CALL_SECONDS):
        return None
    try:
        player = casino.players.get(player_id)[0]
        if not (player.wallet and player.wallet.owed):
            return None
        deliver(casino, player, player.wallet.owed.id)
    except WalletUnavailable:
        return False
    except Refusal as error:
        structlog.get_logger().error("not delivered", player=player_id, detail=str(error))
        index.set_next_try(player_id, now + LONGEST_WAIT_SECONDS)
        return None
    return True
