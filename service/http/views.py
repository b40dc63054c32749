"""State as the API shows it. The Gate and the seed appear only once the log has revealed them."""

from datetime import timedelta
from typing import cast

from msgspec.structs import asdict

from service.casino import Casino
from service.clock import Instant, later, unix_time
from service.domain.brands import Brand
from service.domain.events import player as events
from service.domain.events.records import Entry
from service.domain.game.tower import spent_gate
from service.domain.house.offers import Offer
from service.domain.house.state import House
from service.domain.player.grants import Grant
from service.domain.player.guards.bets import next_bet_at
from service.domain.player.limits import end_of, in_force, pending
from service.domain.player.state import Hand, Player, Transaction, Wallet, cards_of
from service.play.tokens import Claims, Session
from service.projections.verifier.projection import Verification

View = dict[str, object]


def player_view(casino: Casino, player: Player) -> View:
    hand, now = player.open_hand, max(casino.clock(), player.head.at)
    ready = next_bet_at(player, brand_of(casino, player))
    return {
        "id": player.id,
        **_market_view(casino, player),
        "seq": player.head.seq,
        "purse": player.purse,
        "to_return": player.to_return,
        "table": player.table,
        "stack": player.stack,
        "hand": hand and hand_view(casino, player, hand, Verification.PENDING),
        "hands_played": player.hands_played,
        "commitment": player.seed.commitment if player.seed and not hand else None,
        "suspended": player.suspended,
        "excluded_until": player.excluded_until if now < player.excluded_until else None,
        "excluded_permanently": player.excluded_permanently,
        "closed": player.closed,
        "limits": _limit_views(player, now) if player.limits else [],
        "max_stake": player.max_stake,
        "next_bet_at": ready if ready and now < ready else None,
        "net": player.net,
        "wallet": player.wallet and _wallet_view(player.wallet),
        "free_rounds": [_grant_view(casino, each, now) for each in player.grants.current],
    }


def brand_of(casino: Casino, player: Player) -> Brand:
    """Another process may have opened the account in a brand that this one has yet to read."""
    house = casino.house.last_known()
    if player.brand not in house.brands:
        house = casino.house.last_known(refresh=True)
    return house.brand(player.brand)


def rules_view(brand: Brand, session: Session | None) -> View:
    shown = ("name", "time_zone", "min_hand_seconds", "auto_cash_out", "protection_url")
    minutes = brand.check_interval(session.reality_check_minutes if session else None)
    return {name: getattr(brand, name) for name in shown} | {"reality_check_minutes": minutes}


def session_view(claims: Claims, player: Player, now: Instant) -> View | None:
    if (session := claims.session) is None:
        return None
    seconds = max(int(unix_time(now) - unix_time(session.started_at)), 0)
    return asdict(session) | {
        "expires_at": claims.expires_at,
        "seconds": seconds,
        "net": player.net - session.net_before,
    }


def pending_view(pending: Transaction) -> View:
    shown = ("id", "debit", "amount", "table", "hand", "session", "since", "already_closed")
    return {"type": pending.kind} | {name: getattr(pending, name) for name in shown}


def hand_views(casino: Casino, player: Player, hands: list[Hand]) -> list[View]:
    """The hands, each with the verifier's latest word on it."""
    checked = zip(hands, casino.verifier.verifications(player.id, hands), strict=True)
    return [hand_view(casino, player, hand, verification) for hand, verification in checked]


def hand_view(casino: Casino, player: Player, hand: Hand, verification: Verification) -> View:
    bet, settled = hand.bet, hand.settled
    idle = timedelta(seconds=casino.shared.current().idle_seconds)
    return {
        "player": player.id,
        **_market_view(casino, player),
        "number": bet.hand,
        "table": bet.table,
        "rules": bet.rules,
        "copies": bet.copies,
        "heroes": bet.heroes,
        "par": bet.par,
        "stake": bet.stake,
        "status": "settled" if settled else "open",
        "rows": hand.rows,
        "outcome": settled and settled.outcome,
        "payout": settled and settled.payout,
        "gate": _gate(hand),
        "started_at": hand.started_at,
        "settled_at": settled and hand.at,
        "expires_at": None if settled else later(hand.at, idle),
        "ended_by": settled and hand.actor,
        "stack_before": hand.stack_before,
        "stack_after": settled and hand.stack_after,
        "debit": bet.debit,
        "free": bet.free,
        "fairness": {
            "commitment": hand.commitment,
            "client_seed": bet.client_seed,
            "nonce": bet.hand,
            "server_seed": settled and settled.server_seed,
        },
        "verification": verification,
        "seqs": hand.seqs,
    }


def transfer_view(entry: Entry) -> View:
    record = entry.record
    shown = ("amount", "reference", "provider", "reason")
    known = {name: getattr(record.data, name, None) for name in shown}
    kind = cast(events.Transfer, record.data).counts_as
    return {"seq": record.seq, "at": record.at, "type": kind, **known, "actor": record.actor}


def table_view(house: House, offer: Offer, brand_id: str | None, stake: int | None = None) -> View:
    """The return is for `stake`, or else for the least one, of which rounding takes the most."""
    table, stakes = offer.table, offer.stakes
    least, most = (stakes[0], stakes[-1]) if stakes else (table.least_stake, table.max_stake)
    uncut = offer.covers(table.max_stake)
    return asdict(table) | {
        "stakes": None if stakes and isinstance(stakes, range) else list(stakes),
        "min_stake": least,
        "max_stake": table.max_stake if isinstance(stakes, range) and uncut else most,
        "largest_payout": table.largest_payout(most),
        "volatility": table.volatility,
        "best_return": table.return_at(stake or least),
        "unrounded_return": table.best_return,
        "paused": house.is_paused(table.id, brand_id),
        "player_edge": table.player_edge,
    }


def house_view(house: House, brand_id: str | None = None) -> View:
    shown = ("store", "epoch", "shards", "demo", "currency", "decimals", "log_keys")
    keys = {"log_key": house.auditors_key, "rotations": house.rotations}
    of_brand = {table for brand, table in house.brand_pauses if table and brand == brand_id}
    pauses = {
        "paused": house.is_paused(None, brand_id),
        "paused_tables": sorted(house.paused_tables | house.unconfirmed_tables | of_brand),
    }
    return {name: getattr(house, name) for name in shown} | keys | pauses


def _market_view(casino: Casino, player: Player) -> View:
    money = casino.house.last_known().money_of(player)
    return {"brand": player.brand, "currency": money.currency, "decimals": money.decimals}


def _wallet_view(wallet: Wallet) -> View:
    return {"balance": wallet.balance, "pending": wallet.pending and pending_view(wallet.pending)}


def _grant_view(casino: Casino, grant: Grant, now: Instant) -> View:
    shown = ("reference", "table", "stake", "count", "expires_at")
    standing = {"left": grant.left(casino.house.last_known().epoch, now), "won": grant.won}
    return {name: getattr(grant.granted, name) for name in shown} | standing


def _gate(hand: Hand) -> int | None:
    gate = spent_gate(hand.rows)
    if gate is None and hand.settled and hand.settled.server_seed:
        return cards_of(hand.bet, hand.settled.server_seed, 1)[0]
    return gate


def _limit_views(player: Player, now: str) -> list[View]:
    tallies = {events.LimitKind.DEPOSIT: player.deposited, events.LimitKind.LOSS: player.lost}
    zone = player.time_zone
    waiting = {
        key: {"amount": limit.amount, "starts_at": limit.starts_at}
        for key, limit in pending(player.limits, now).items()
    }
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
