"""The four calls that the game makes to an operator's wallet. This one serves both brands."""

from sqlite3 import Connection, Row
from typing import Any

from flask import Blueprint, request
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from ops.example.accounts import CURRENCIES, DECIMALS, Accounts

Call = dict[str, Any]


class CallRefused(Exception):
    def __init__(self, status: int, code: str) -> None:
        self.status, self.code = status, code


def wallet_routes(accounts: Accounts, secret: str) -> Blueprint:
    routes, webhook = Blueprint("wallet", __name__), Webhook(secret)

    @routes.post("/wallet/<any(balance, debit, credit, rollback):kind>")
    def answer(kind: str) -> tuple[dict[str, object], int]:
        try:
            # The signature covers the exact bytes, so check them before anything parses them.
            call: Call = webhook.verify(request.get_data(), dict(request.headers))
        except (WebhookVerificationError, ValueError):
            return {"code": "bad_signature"}, 401
        if call.get("type") != kind:  # the signature does not cover the URL
            return {"code": "wrong_type"}, 400
        try:
            with accounts.transaction() as database:
                balance = _balance(database, call)
                balance += _CHANGES[kind](database, call, balance)
                update = "UPDATE players SET balance = ? WHERE id = ?"
                database.execute(update, (balance, call["player"]))
        except CallRefused as refusal:
            return {"id": call.get("id"), "code": refusal.code}, refusal.status
        return {"balance": balance}, 200

    return routes


def _balance(database: Connection, call: Call) -> int:
    if (call["currency"], call["decimals"]) != (CURRENCIES.get(call["brand"]), DECIMALS):
        raise CallRefused(403, "wrong_currency")
    for (balance,) in database.execute(
        "SELECT balance FROM players WHERE id = ?", [call["player"]]
    ):
        return int(balance)
    raise CallRefused(403, "unknown_player")


def _debit(database: Connection, call: Call, balance: int) -> int:
    """Only this call may refuse a barred player or an ended `session`. The others must succeed.

    A free round needs no code of its own: its debit is of 0, and carries `free`.
    """
    if known := _round(database, call["id"]):
        if known["stake"] is None:
            raise CallRefused(403, "rolled_back")
        return 0
    if call["amount"] > balance:
        raise CallRefused(402, "insufficient_funds")
    database.execute("INSERT INTO rounds VALUES (?, ?, NULL)", (call["id"], call["amount"]))
    return -int(call["amount"])


def _credit(database: Connection, call: Call, _: int) -> int:
    if not (known := _round(database, call["debit"])):
        raise CallRefused(404, "unknown_debit")
    return int(call["amount"]) if _close(database, known, call) else 0


def _rollback(database: Connection, call: Call, _: int) -> int:
    if not (known := _round(database, call["debit"])):
        # The debit may still be on its way, and this row is what will refuse it.
        database.execute("INSERT INTO rounds VALUES (?, NULL, ?)", (call["debit"], call["id"]))
        return 0
    return int(known["stake"]) if _close(database, known, call) else 0


def _close(database: Connection, known: Row, call: Call) -> bool:
    """Close the round. The result is False if this call repeats the one that closed it."""
    if known["closed_by"] not in (None, call["id"]):
        raise CallRefused(409, "already_closed")
    database.execute("UPDATE rounds SET closed_by = ? WHERE debit = ?", (call["id"], call["debit"]))
    return known["closed_by"] is None


def _round(database: Connection, debit: str) -> Row | None:
    row: Row | None = database.execute("SELECT * FROM rounds WHERE debit = ?", [debit]).fetchone()
    return row


# What each call adds to the balance.
_CHANGES = {"balance": lambda *_: 0, "debit": _debit, "credit": _credit, "rollback": _rollback}
