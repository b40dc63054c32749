"""A seamless player's wallet: their balance, and what ops can do about money that is owed."""

from schemas import answers, wallet
from service.api.auth import OPS, PLAYS
from service.api.calls import execute, read_player, result_view, showing_player
from service.api.routing import Call, Routes
from service.api.views import View
from service.app.wallet import deliver, refresh_balance
from service.domain.player import commands

routes = Routes("Wallet")
_FOR_OPS = {"allow": OPS, "answer": answers.Result}


@routes.add("POST /v1/players/{id}/wallet/balance", allow=PLAYS, answer=answers.Result)
def refresh_wallet_balance(call: Call, player_id: str) -> View:
    """Ask the operator's wallet for the balance, which `player.wallet.balance` then shows."""
    casino, caller, player = call.casino, call.caller, read_player(call, player_id)
    with showing_player(call, player_id):
        return result_view(casino, refresh_balance(casino, player, caller.session, caller.actor))


@routes.add("POST /v1/players/{id}/wallet/retry", body=wallet.RetryRequest, **_FOR_OPS)
def retry_delivery(call: Call, player_id: str) -> View:
    """Send the credit or rollback `id` to the wallet again, now."""
    player = read_player(call, player_id)
    with showing_player(call, player_id):
        return result_view(call.casino, deliver(call.casino, player, call.body["id"]))


@routes.add("POST /v1/players/{id}/wallet/settle", body=wallet.SettleRequest, **_FOR_OPS)
def settle_by_other_means(call: Call, player_id: str) -> View:
    """Record that the credit or rollback `id` was settled by other means.

    It is no longer sent to the wallet, and the player can bet again.
    """
    return execute(call, player_id, commands.SettleByOtherMeans(**call.body))
