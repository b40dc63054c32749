"""The calls that we make to an operator's wallet, described as OpenAPI webhooks."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict
from uuid import UUID

from msgspec import Meta

from service.api.openapi.components import Components
from service.domain.game.tower import Outcome
from service.http.routing import JSON
from service.views.shapes import InMarket

_FREE = "Only in a free round, whose debit is of 0: the reference of its grant."


class _Call(InMarket):
    player: str
    session: str | None


class _Transaction(_Call):
    id: UUID
    amount: int
    free: NotRequired[Annotated[str, Meta(description=_FREE)]]


class BalanceCall(_Call):
    type: Literal["balance"]


class DebitCall(_Transaction):
    type: Literal["debit"]
    table: str
    hand: int


class CreditCall(_Transaction):
    type: Literal["credit"]
    debit: UUID
    table: str
    hand: int
    outcome: Outcome


class RollbackCall(_Transaction):
    type: Literal["rollback"]
    debit: UUID


class WalletBalance(TypedDict):
    balance: int


class DebitRefusal(TypedDict):
    id: UUID
    code: str
    message: NotRequired[str]


class ClosingRefusal(TypedDict):
    code: Literal["already_closed"]


_SIGNED = {
    "webhook-id": "The body's `id`; random for `balance`.",
    "webhook-timestamp": "When this try was signed, in Unix seconds.",
    "webhook-signature": "As Standard Webhooks specifies. Two during a rotation of the secret.",
}
_Answers = dict[int, tuple[str, type]]
_CLOSED: _Answers = {409: ("Another id has closed this debit.", ClosingRefusal)}
_CALLS: dict[str, tuple[str, type, _Answers]] = {
    "balance": ("Give the player's balance.", BalanceCall, {}),
    "debit": (
        "Take a stake. Answer within 3 seconds. It is sent again only if the connection breaks.",
        DebitCall,
        {
            402: ("The balance is too low. Nothing was taken.", DebitRefusal),
            403: ("Refused for another reason. Nothing was taken.", DebitRefusal),
        },
    ),
    "credit": (
        "Pay a hand's payout, which may be 0, and close its debit. It is sent until confirmed.",
        CreditCall,
        _CLOSED,
    ),
    "rollback": (
        "Return a debit if it was taken, or else refuse it should it come later."
        " It is sent until confirmed.",
        RollbackCall,
        _CLOSED,
    ),
}


def describe_wallet_calls(components: Components) -> dict[str, Any]:
    """The `webhooks` object."""

    def content(shape: type) -> dict[str, Any]:
        return {JSON: {"schema": components.schema(shape)}}

    applied: _Answers = {200: ("Applied, now or before.", WalletBalance)}
    headers = [
        {"name": name, "in": "header", "required": True, "description": meaning}
        | {"schema": {"type": "string"}}
        for name, meaning in _SIGNED.items()
    ]
    return {
        name: {
            "post": {
                "operationId": f"wallet_{name}",
                "tags": ["Calls to your wallet"],
                "summary": summary,
                "description": f"Sent to `{{wallet-url}}/{name}`. Amounts are in minor units.",
                "parameters": headers,
                "requestBody": {"required": True, "content": content(body)},
                "responses": {
                    str(status): {"description": meaning, "content": content(answer)}
                    for status, (meaning, answer) in {**applied, **refusals}.items()
                },
            }
        }
        for name, (summary, body, refusals) in _CALLS.items()
    }
