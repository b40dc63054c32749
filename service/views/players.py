"""A player as the API shows them."""

from typing import TypedDict

from service.clock import Clock, Instant
from service.domain.events.player import LimitKind, LimitPeriod
from service.domain.house.state import House
from service.domain.player.grants import Grant
from service.domain.player.guards.bets import next_bet_at
from service.domain.player.limits import end_of, in_force, pending
from service.domain.player.state import Hand, Player, TransactionKind, Wallet
from service.projections.verifier.projection import Verification, Verifier
from service.store.house import HouseStore
from service.store.shared_settings import SharedSettingsStore
from service.views.hands import HandView, hand_view
from service.views.shapes import InMarket, shaped

_PENDING = Verification.PENDING


class PendingLimit(TypedDict):
    amount: int | None
    starts_at: Instant


class Limit(TypedDict):
    kind: LimitKind
    period: LimitPeriod
    amount: int
    used: int
    left: int
    resets_at: Instant
    pending: PendingLimit | None


class Pending(TypedDict):
    type: TransactionKind
    id: str
    debit: str
    amount: int
    table: str
    hand: int
    session: str | None
    since: Instant
    already_closed: bool


class WalletView(TypedDict):
    balance: int | None
    pending: Pending | None


class FreeRounds(TypedDict):
    reference: str
    table: str
    stake: int
    count: int
    left: int
    won: int
    expires_at: Instant


class PlayerView(InMarket):
    id: str
    seq: int
    purse: int
    to_return: int
    table: str | None
    stack: int
    hand: HandView | None
    hands_played: int
    commitment: str | None
    suspended: bool
    excluded_until: Instant | None
    excluded_permanently: bool
    closed: bool
    limits: list[Limit]
    max_stake: int | None
    next_bet_at: Instant | None
    net: int
    wallet: WalletView | None
    free_rounds: list[FreeRounds]


class PlayerViews:
    def __init__(
        self, house: HouseStore, shared: SharedSettingsStore, verifier: Verifier, clock: Clock
    ) -> None:
        self._house, self._shared, self._verifier, self._clock = house, shared, verifier, clock

    def player(self, player: Player) -> PlayerView:
        hand, now = player.open_hand, max(self._clock(), player.head.at)
        house = self.house_of(player)
        ready, market = next_bet_at(player, house.brand(player.brand)), _market(house, player)
        return {
            "id": player.id,
            **market,
            "seq": player.head.seq,
            "purse": player.purse,
            "to_return": player.to_return,
            "table": player.table,
            "stack": player.stack,
            "hand": self._hand(player, market, hand, _PENDING) if hand else None,
            "hands_played": player.hands_played,
            "commitment": player.seed.commitment if player.seed and not hand else None,
            "suspended": player.suspended,
            "excluded_until": player.excluded_until if now < player.excluded_until else None,
            "excluded_permanently": player.excluded_permanently,
            "closed": player.closed,
            "limits": _limits(player, now) if player.limits else [],
            "max_stake": player.max_stake,
            "next_bet_at": ready if ready and now < ready else None,
            "net": player.net,
            "wallet": _wallet(player.wallet) if player.wallet else None,
            "free_rounds": [_grant(each, house.epoch, now) for each in player.grants.current],
        }

    def just_settled(self, player: Player, hand: Hand) -> HandView:
        """The view of a hand that has just ended. It is pending, so the verifier is not asked."""
        return self._hand(player, _market(self.house_of(player), player), hand, _PENDING)

    def verified(self, player: Player, *hands: Hand) -> list[HandView]:
        """The hands, each with the verifier's latest word on it."""
        market = _market(self.house_of(player), player)
        checked = zip(hands, self._verifier.verifications(player.id, list(hands)), strict=True)
        return [self._hand(player, market, hand, verification) for hand, verification in checked]

    def house_of(self, player: Player) -> House:
        """The house, read again if it lacks the player's brand, which may be a moment old."""
        house = self._house.last_known()
        return house if player.brand in house.brands else self._house.last_known(refresh=True)

    def _hand(
        self, player: Player, market: InMarket, hand: Hand, verification: Verification
    ) -> HandView:
        return hand_view(player.id, market, hand, verification, self._shared.current().idle_seconds)


def _market(house: House, player: Player) -> InMarket:
    money = house.money_of(player)
    return {"brand": player.brand, "currency": money.currency, "decimals": money.decimals}


def _grant(grant: Grant, epoch: int, now: Instant) -> FreeRounds:
    return shaped(FreeRounds, grant.granted, left=grant.left(epoch, now), won=grant.won)


def _wallet(wallet: Wallet) -> WalletView:
    sent = wallet.pending
    return {
        "balance": wallet.balance,
        "pending": shaped(Pending, sent, type=sent.kind) if sent else None,
    }


def _limits(player: Player, now: Instant) -> list[Limit]:
    tallies = {LimitKind.DEPOSIT: player.deposited, LimitKind.LOSS: player.lost}
    zone = player.time_zone
    waiting = {key: shaped(PendingLimit, each) for key, each in pending(player.limits, now).items()}
    return [
        {
            "kind": kind,
            "period": period,
            "amount": limit.amount,
            "used": max(tallies[kind].over(period, now, zone), 0),
            "left": max(limit.amount - tallies[kind].over(period, now, zone), 0),
            "resets_at": end_of(period, now, zone),
            "pending": waiting.get((kind, period)),
        }
        for (kind, period), limit in in_force(player.limits, now).items()
        if limit.amount is not None
    ]
