"""A year of honest play, stored many hands at a time, so that ten million events take minutes."""

import secrets
from datetime import timedelta

from service.clock import Instant, later, now
from service.domain.events.declaration import Who
from service.domain.events.records import Entry, seal
from service.domain.player.commands import Confirm
from service.domain.player.dealer import Dealer
from service.domain.player.decide import decide
from service.domain.player.evolve import replay
from service.domain.player.state import Player
from service.log.envelope import history_of
from service.log.origins import origin_of
from service.store.redis.indexes import fold
from tests.bench.site import Site, fresh_seed, next_move

YEAR = timedelta(days=365)

_EVENTS_A_VISIT = 70


def play_a_year(site: Site, events: int) -> None:
    """Players visit in turn, evenly over the year that ends now, until they have `events`.

    A small log has shorter visits, so that it too has play on every day.
    """
    a_visit = min(_EVENTS_A_VISIT, events // YEAR.days // 2)
    start, log, players = later(now(), -YEAR), site.casino.log, list(site.players)
    count = visits = 0
    with site.unsynced():
        while count < events:
            player = site.players[players[visits % len(players)]]
            entries = _visit(site, player, later(start, YEAR * (count / events)), a_visit)
            site.players[player.id], writes = fold(
                log.streams, log.keys(history_of(player.id)), player, entries
            )
            if not log.append(entries, writes):
                raise RuntimeError(f"The events of {player.id} were not stored.")
            count, visits = count + len(entries), visits + 1


def _visit(site: Site, player: Player, at: Instant, least: int) -> list[Entry]:
    casino, history = site.casino, history_of(player.id)
    dealer = Dealer(casino.house.current(), at, casino.vault.seed_key, _salt)
    entries: list[Entry] = []
    while len(entries) < least or player.open_hand or (player.wallet and player.wallet.pending):
        command = next_move(player, fresh_seed())
        actor = Who.WALLET.value if isinstance(command, Confirm) else history
        origin = origin_of(history, command, actor, secrets.token_hex(16))
        sealed = seal(history, player.head, at, origin, decide(player, command, dealer))
        player, entries = replay(player, sealed), [*entries, *sealed]
    return entries


def _salt() -> str:
    return secrets.token_urlsafe(15)
