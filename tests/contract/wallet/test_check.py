"""`wallet check` passes the example's wallet, and names each way in which it is then broken."""

import json
from base64 import b64encode

import pytest
from click.testing import CliRunner
from flask import request
from standardwebhooks.webhooks import Webhook

from ops.cli import main
from ops.example import wallet as example
from ops.example.accounts import OPENING_BALANCE, Accounts
from ops.example.app import create_app
from service.wallet.check import rounds, signatures
from tests.e2e.pages.serving import served

SECRET = "whsec_" + b64encode(b"a secret of thirty-two bytes....").decode()
EUROS = ["--currency", "EUR", "--decimals", "2"]


class Lobby:
    def __init__(self, url, accounts):
        self.url, self.accounts = url, accounts
        self.player = accounts.sign_in("Ada")["id"]

    def check(self, *options, secret=SECRET, url=None):
        argv = ["wallet", "check", url or f"{self.url}/wallet", "--player", self.player, *options]
        return CliRunner().invoke(main, argv, env={"FORTUNES_TOWER_WALLET_SECRET": secret})

    @property
    def balance(self):
        return self.accounts.sign_in("Ada")["balance"]


@pytest.fixture
def lobby(tmp_path):
    with served(create_app(data_dir=tmp_path, secret=SECRET)) as url:
        yield Lobby(url, Accounts(tmp_path / "example-wallet.db"))


def test_the_examples_wallet_passes_and_keeps_its_balance(lobby):
    ran = lobby.check(*EUROS)
    assert (ran.exit_code, ran.output.count("ok  "), "WRONG" in ran.output) == (0, 16, False)
    assert "The balance is 1000.00 EUR, as it was." in ran.output
    assert lobby.balance == OPENING_BALANCE


def changed(kind, change):
    """Put `change(true function, database, call, balance)` in the place of one of the calls."""

    def patch(monkeypatch):
        true = example._CHANGES[kind]
        monkeypatch.setitem(example._CHANGES, kind, lambda *given: change(true, *given))

    return patch


def verifying(verify):
    def patch(monkeypatch):
        true = Webhook.verify
        monkeypatch.setattr(Webhook, "verify", lambda *given: verify(true, *given))

    return patch


def first_signature_only(true, webhook, body, headers):
    return true(
        webhook, body, headers | {"Webhook-Signature": headers["Webhook-Signature"].split()[0]}
    )


def refuses_zero(true, database, call, balance):
    if call["amount"] == 0:
        raise example.CallRefused(400, "bad_amount")
    return true(database, call, balance)


def forgets_early_rollbacks(true, database, call, balance):
    return true(database, call, balance) if example._round(database, call["debit"]) else 0


def refuses_with_400(true, database, call, balance):
    try:
        return true(database, call, balance)
    except example.CallRefused as refusal:
        raise example.CallRefused(400, refusal.code) from None


def pays_again(true, database, call, balance):
    true(database, call, balance)
    return call["amount"]


def refunds_what_it_refused(monkeypatch):
    asked = set()

    def debit(true, database, call, balance):
        asked.add(call["id"])
        return true(database, call, balance)

    def rollback(true, database, call, balance):
        returned = true(database, call, balance)
        return call["amount"] if call["debit"] in asked else returned

    changed("debit", debit)(monkeypatch)
    changed("rollback", rollback)(monkeypatch)


BROKEN = [
    (
        changed("debit", lambda true, *given: true(*given) or -given[1]["amount"]),
        [rounds.repeated_ids, rounds.racing_ids],
        "A repeated debit must leave the balance as it was, but it fell by 0.03 EUR.",
    ),
    (
        changed("credit", pays_again),
        [rounds.repeated_ids, rounds.racing_ids],
        "credit must leave the balance as it was, but it rose by 0.07 EUR.",
    ),
    (
        changed("credit", refuses_zero),
        [rounds.credit_of_zero],
        "A credit of 0 must get 200 with `balance`. The wallet answered 400",
    ),
    (
        changed("debit", refuses_zero),
        [rounds.free_round],
        "A debit of 0 with `free` must get 200 with `balance`. The wallet answered 400",
    ),
    (
        changed("rollback", forgets_early_rollbacks),
        [rounds.rollback_first],
        "A debit after its own rollback must leave the balance as it was",
    ),
    (
        changed("debit", lambda true, database, call, _: true(database, call, 10**9)),
        [rounds.too_little_money],
        "A debit above the balance must leave the balance as it was, but it fell by 1000.01 EUR.",
    ),
    (
        changed("debit", refuses_with_400),
        [rounds.too_little_money, rounds.rollback_first],
        "A debit above the balance must get 402, and JSON with its `id` and a `code`.",
    ),
    (
        refunds_what_it_refused,
        [rounds.too_little_money],
        "A rollback of a refused debit must leave the balance as it was, but it rose by 1000.01",
    ),
    (
        lambda monkeypatch: monkeypatch.setattr(example, "_close", lambda *_: True),
        [rounds.second_closing],
        "A credit after a credit must leave the balance as it was",
    ),
    (
        verifying(lambda _, __, body, ___: json.loads(body)),
        signatures.CHECKS[:4],
        "answered 200 to these calls with no signature: balance, debit, credit.",
    ),
    (
        verifying(lambda true, *given: true(*given) | {"type": request.view_args["kind"]}),
        [signatures.wrong_type],
        "A signed credit, sent to /debit, got 200.",
    ),
    (verifying(first_signature_only), [signatures.two_signatures], "One right signature"),
]


@pytest.mark.parametrize(
    ("patch", "checks", "words"), BROKEN, ids=[c[0].__name__ for _, c, _ in BROKEN]
)
def test_a_breach_is_put_in_words_and_the_balance_put_back(
    lobby, monkeypatch, patch, checks, words
):
    patch(monkeypatch)
    monkeypatch.setattr(rounds, "CHECKS", [*checks, rounds.won_hand])
    monkeypatch.setattr(signatures, "CHECKS", [])
    ran = lobby.check(*EUROS, "--json")
    *problems, sound = (check["problem"] for check in json.loads(ran.stdout)["checks"])
    assert (ran.exit_code, all(problems), sound) == (1, True, None)
    assert words in problems[0]
    assert lobby.balance == OPENING_BALANCE


def test_a_balance_that_cannot_be_put_back_is_reported(lobby, monkeypatch):
    monkeypatch.setitem(example._CHANGES, "credit", lambda *_: 0)
    monkeypatch.setitem(example._CHANGES, "rollback", lambda *_: 0)
    monkeypatch.setattr(rounds, "CHECKS", [rounds.won_hand])
    monkeypatch.setattr(signatures, "CHECKS", [])
    ran = lobby.check(*EUROS)
    assert ran.exit_code == 1
    assert f"was 1000.00 EUR, and is now {lobby.balance / 100:.2f} EUR. Put it right" in ran.output


def test_what_stops_the_check_is_named_and_moves_nothing(lobby):
    other = "whsec_" + b64encode(bytes(32)).decode()
    for ran, words in [
        (lobby.check(), "takes --currency gold with --decimals 0"),
        (lobby.check(*EUROS, secret=other), "answered 401"),
        (lobby.check(*EUROS, secret=""), "FORTUNES_TOWER_WALLET_SECRET"),
        (lobby.check(*EUROS, url="wallet"), "https://example.com/wallet"),
    ]:
        assert (ran.exit_code, words in ran.output) == (2, True), ran.output
    with lobby.accounts.transaction() as database:
        assert database.execute("SELECT * FROM rounds").fetchall() == []
        database.execute("UPDATE players SET balance = 29")
    assert "has 0.29 EUR, and the check needs 0.30 EUR" in lobby.check(*EUROS).output
