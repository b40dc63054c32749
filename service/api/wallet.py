"""A seamless player's wallet: their balance, and what ops can do about money that is owed."""

from itertools import islice

from msgspec.structs import asdict

from schemas import answers, wallet
from schemas.paging import page_of
from service.clock import is_real, unix_time
from service.domain.player import commands
from service.domain.player.state import Transaction
from service.http.auth import OPS, PLAYS, STAFF
from service.http.calls import execute, read_player, result_view, showing_player
from service.http.paging import first_page
from service.http.routing import Call, Routes, Scoping, page
from service.http.views import View, pending_view
from service.projections.histories.reading import owed_to_wallets

routes = Routes("Wallet")
_FOR_OPS = {"allow": OPS, "answer": answers.Result}


@routes.add("POST /v1/players/{id}/wallet/balance", allow=PLAYS, answer=answers.Result)
def refresh_wallet_balance(call: Call, player_id: str) -> View:
    """Ask the operator's wallet for the balance, which `player.wallet.balance` then shows."""
    casino, caller, player = call.casino, call.caller, read_player(call, player_id)
    with showing_player(call, player_id):
        return result_view(
            casino, casino.settlement.refresh_balance(player, caller.session, caller.actor)
        )


@routes.add(
    "GET /v1/reports/owed",
    scoping=Scoping.BRAND,
    allow=STAFF,
    query=wallet.OwedQuery,
    answer=page_of(wallet.Owed),
)
def list_owed(call: Call) -> View:
    """The credits and rollbacks that the wallet has not confirmed, oldest first."""
    after, limit = call.query.get("after", ""), call.query["limit"]
    market_of = call.casino.players.market_of
    # Others may have fallen due in the cursor's own millisecond.
    start = unix_time(at) - 0.001 if is_real(at := after.partition("Z")[0] + "Z") else 0
    wanted = (
        (player, sent)
        for player, sent in owed_to_wallets(call.casino.log, start)
        if _cursor(sent) > after and call.selection.admits(market_of(player))
    )
    owed, cursor = first_page(list(islice(wanted, limit + 1)), limit, lambda each: _cursor(each[1]))
    now = unix_time(call.casino.clock())
    items = [
        pending_view(sent)
        | asdict(market_of(player))
        | {"player": player, "seconds": max(int(now - unix_time(sent.since)), 0)}
        for player, sent in owed
    ]
    return page(items, cursor)


@routes.add("POST /v1/players/{id}/wallet/retry", body=wallet.RetryRequest, **_FOR_OPS)
def retry_delivery(call: Call, player_id: str) -> View:
    """Send the credit or rollback `id` to the wallet again, now."""
    player = read_player(call, player_id)
    with showing_player(call, player_id):
        return result_view(call.casino, call.casino.settlement.deliver(player, call.body["id"]))


@routes.add("POST /v1/players/{id}/wallet/settle", body=wallet.SettleRequest, **_FOR_OPS)
def settle_by_other_means(call: Call, player_id: str) -> View:
    """Record that the credit or rollback `id` was settled by other means.

    It is no longer sent to the wallet, and the player can bet again.
    """
    return execute(call, player_id, commands.SettleByOtherMeans(**call.body))


def _cursor(owed: Transaction) -> str:
    return owed.since + owed.id
