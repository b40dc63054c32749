"""Seamless logs in which every event is lawful, and the house picks hands by their hidden cards."""

from itertools import count

from service.domain.player import commands
from tests.keyholder import KeyHolder


def pays_well(tower):
    """About 1 tower in 25 would gain over twice the stake after row 2."""
    return max(row.payout for row in tower.rows) - tower.rows[0].payout > 30


def pays(tower):
    """About 1 in 3. A house that picks so many shows in a short log."""
    return max(row.payout for row in tower.rows) - tower.rows[0].payout > 15


def cashing_out(hands, actor, picks=pays):
    """The players go to row 4, but `actor` ends each picked hand at row 2. None is the player."""
    house, players = _house_for(hands)
    for who in players:
        request = house.request(who)
        picked = picks(house.tower(who, request.client_seed))
        _play(house, who, request, *((2, actor) if picked else (4, None)))
    return house


def failing(hands, losers_a_winner, picks=pays):
    """Each picked bet fails, and then so many losers of accounts that the house uses only once."""
    house, players = _house_for(hands)
    own_accounts = (f"own-{n}" for n in count())
    for who in players:
        request = house.request(who)
        if not picks(house.tower(who, request.client_seed)):
            _play(house, who, request, 4, None)
            continue
        _fail(house, who, request)
        for _ in range(losers_a_winner):
            house.open_seamless(own := next(own_accounts))
            seeds = iter(house.fresh, None)
            loser = next(seed for seed in seeds if not picks(house.tower(own, seed)))
            _fail(house, own, house.request(own, loser))
    return house


def _house_for(hands):
    """The house, and whose turn each hand is. Every player has 30."""
    house, players = KeyHolder(), [f"p{n}" for n in range(hands // 30)]
    house.open_seamless(*players)
    return house, players * 30


def _play(house, who, request, stop_at, actor):
    house.do(who, commands.PlaceBet(request.debit, 0))
    house.wait(minutes=2)
    house.finish(who, stop_at, actor)
    house.do(who, commands.Confirm(house.players[who].wallet.owed.id, 0), "system:wallet")


def _fail(house, who, request):
    house.do(who, commands.FailBet(request.debit, "insufficient_funds"))
