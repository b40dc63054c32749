"""The calls that we make to an operator's wallet, described as OpenAPI webhooks."""

from typing import Any

from apispec import APISpec
from marshmallow import Schema

from schemas import wallet
from service.http.routing import JSON

_SIGNED = {
    "webhook-id": "The body's `id`; random for `balance`.",
    "webhook-timestamp": "When this try was signed, in Unix seconds.",
    "webhook-signature": "As Standard Webhooks specifies. Two during a rotation of the secret.",
}
_Answers = dict[int, tuple[str, type[Schema]]]
_CLOSED: _Answers = {409: ("Another id has closed this debit.", wallet.ClosingRefusal)}
_CALLS: dict[str, tuple[str, type[Schema], _Answers]] = {
    "balance": ("Give the player's balance.", wallet.BalanceCall, {}),
    "debit": (
        "Take a stake. Answer within 3 seconds. It is sent again only if the connection breaks.",
        wallet.DebitCall,
        {
            402: ("The balance is too low. Nothing was taken.", wallet.DebitRefusal),
            403: ("Refused for another reason. Nothing was taken.", wallet.DebitRefusal),
        },
    ),
    "credit": (
        "Pay a hand's payout, which may be 0, and close its debit. It is sent until confirmed.",
        wallet.CreditCall,
        _CLOSED,
    ),
    "rollback": (
        "Return a debit if it was taken, or else refuse it should it come later."
        " It is sent until confirmed.",
        wallet.RollbackCall,
        _CLOSED,
    ),
}


def describe_wallet_calls(spec: APISpec) -> dict[str, Any]:
    """The `webhooks` object. The schemas that it refers to are added to `spec`."""

    def content(schema: type[Schema]) -> dict[str, Any]:
        if schema.__name__ not in spec.components.schemas:
            spec.components.schema(schema.__name__, schema=schema)
        return {JSON: {"schema": {"$ref": f"#/components/schemas/{schema.__name__}"}}}

    applied: _Answers = {200: ("Applied, now or before.", wallet.WalletBalance)}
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
