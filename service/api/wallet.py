"""A seamless player's wallet: their balance, and what ops can do about money that is owed."""

from schemas.report_queries import OwedQuery
from schemas.requests import RetryRequest, SettleRequest
from service.clock import is_real, unix_time
from service.domain.player import commands
from service.domain.player.state import Transaction
from service.http.auth import OPS, PLAYS, STAFF
from service.http.calls import Result, answer, execute, read_player, showing_player
from service.http.routing import Call, Routes, Scoping
from service.projections.histories.reading import owed_to_wallets
from service.views.players import Pending
from service.views.shapes import InMarket, Page, first_page, shaped

routes = Routes("Wallet")


class Owed(Pending, InMarket):
    player: str
    seconds: int


@routes.add("POST /v1/players/{id}/wallet/balance", allow=PLAYS)
def refresh_wallet_balance(call: Call, player_id: str) -> Result:
    """Ask the operator's wallet for the balance, which `player.wallet.balance` then shows."""
    caller, player = call.caller, read_player(call, player_id)
    with showing_player(call, player_id):
        return answer(
            call, call.casino.settlement.refresh_balance(player, caller.session, caller.actor)
        )


@routes.add("GET /v1/reports/owed", scoping=Scoping.BRAND, allow=STAFF, query=OwedQuery)
def list_owed(call: Call) -> Page[Owed]:
    """The credits and rollbacks that the wallet has not confirmed, oldest first."""
    after, limit = call.query.get("after", ""), call.query["limit"]
    market_of = call.casino.players.market_of
    # Others may have fallen due in the cursor's own millisecond.
    start = unix_time(at) - 0.001 if is_real(at := after.partition("Z")[0] + "Z") else 0
    debts = owed_to_wallets(call.casino.log, start, limit + 2)  # and the one on either side
    wanted = (
        (player, sent)
        for player, sent in debts
        if _cursor(sent) > after and call.selection.admits(market_of(player))
    )
    now = unix_time(call.casino.clock())

    def view(owed: tuple[str, Transaction]) -> Owed:
        player, sent = owed
        seconds = max(int(now - unix_time(sent.since)), 0)
        return shaped(Owed, sent, market_of(player), type=sent.kind, player=player, seconds=seconds)

    return first_page(wanted, limit, lambda owed: _cursor(owed[1]), view)


@routes.add("POST /v1/players/{id}/wallet/retry", body=RetryRequest, allow=OPS)
def retry_delivery(call: Call, player_id: str) -> Result:
    """Send the credit or rollback `id` to the wallet again, now."""
    player = read_player(call, player_id)
    with showing_player(call, player_id):
        return answer(call, call.casino.settlement.deliver(player, call.body["id"]))


@routes.add("POST /v1/players/{id}/wallet/settle", body=SettleRequest, allow=OPS)
def settle_by_other_means(call: Call, player_id: str) -> Result:
    """Record that the credit or rollback `id` was settled by other means.

    It is no longer sent to the wallet, and the player can bet again.
    """
    return execute(call, player_id, commands.SettleByOtherMeans(**call.body))


def _cursor(owed: Transaction) -> str:
    return owed.since + owed.id
