"""`wallet check` passes the example's wallet, and names each way in which it is then broken."""

import json
from base64 import b64encode
from contextlib import closing, contextmanager

import msgspec
import pytest
from click.testing import CliRunner
from flask import request
from standardwebhooks.webhooks import Webhook

from ops.cli import main
from ops.cli.wallet import show_verdict
from ops.example.accounts import OPENING_BALANCE, Accounts
from ops.example.app import create_app
from ops.example.wallet import CallRefused, Wallet
from service.domain.money import Money
from service.wallet.check import rounds, signatures
from service.wallet.check.probe import Probe
from service.wallet.check.run import WalletReport, check_wallet
from service.wallet.client import WalletClient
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

    def problems(self, checks):
        """What these checks find. A won hand follows, to show that no breach spoils the next."""
        with closing(WalletClient(f"{self.url}/wallet", SECRET)) as client:
            probe = Probe(client, SECRET, self.player, None, Money("EUR", 2))
            report = check_wallet(probe, [*checks, rounds.won_hand])
        *problems, sound = (check.problem for check in report.checks)
        assert (report.ok, all(problems), sound) == (False, True, None)
        assert self.balance == OPENING_BALANCE
        return problems

    @property
    def balance(self):
        return self.accounts.sign_in("Ada")["balance"]


@contextmanager
def lobby_with(wallet, folder):
    with served(create_app(data_dir=folder, secret=SECRET, wallet=wallet)) as url:
        yield Lobby(url, Accounts(folder / "example-wallet.db"))


@pytest.fixture
def lobby(tmp_path):
    with lobby_with(Wallet, tmp_path) as opened:
        yield opened


def test_the_examples_wallet_passes_and_keeps_its_balance(lobby):
    ran = lobby.check(*EUROS)
    assert (ran.exit_code, ran.output.count("ok  "), "WRONG" in ran.output) == (0, 16, False)
    assert "The balance is 1000.00 EUR, as it was." in ran.output
    assert lobby.balance == OPENING_BALANCE


def first_signature_only(true, webhook, body, headers):
    return true(
        webhook, body, headers | {"Webhook-Signature": headers["Webhook-Signature"].split()[0]}
    )


class DebitsAgain(Wallet):
    def debit(self):
        return super().debit() or -self.call["amount"]


class PaysAgain(Wallet):
    def credit(self):
        super().credit()
        return self.call["amount"]


def refusing_zero(kind):
    class RefusesZero(Wallet):
        def apply(self):
            if (self.call["type"], self.call.get("amount")) == (kind, 0):
                raise CallRefused(400, "bad_amount")
            return super().apply()

    return RefusesZero


class ForgetsEarlyRollbacks(Wallet):
    def rollback(self):
        return super().rollback() if self.round(self.call["debit"]) else 0


class Overdraws(Wallet):
    def debit(self):
        held, self.balance = self.balance, 10**9
        try:
            return super().debit()
        finally:
            self.balance = held


class RefusesWith400(Wallet):
    def debit(self):
        try:
            return super().debit()
        except CallRefused as refusal:
            raise CallRefused(400, refusal.code) from None


def refunding_what_it_refused():
    asked = set()

    class Refunds(Wallet):
        def debit(self):
            asked.add(self.call["id"])
            return super().debit()

        def rollback(self):
            returned = super().rollback()
            return self.call["amount"] if self.call["debit"] in asked else returned

    return Refunds


class ClosesTwice(Wallet):
    def close(self, _):
        return True


class NeverPays(Wallet):
    def credit(self):
        return 0

    rollback = credit


BROKEN = [
    (
        DebitsAgain,
        [rounds.repeated_ids, rounds.racing_ids],
        "A repeated debit must leave the balance as it was, but it fell by 0.03 EUR.",
    ),
    (
        PaysAgain,
        [rounds.repeated_ids, rounds.racing_ids],
        "credit must leave the balance as it was, but it rose by 0.07 EUR.",
    ),
    (
        refusing_zero("credit"),
        [rounds.credit_of_zero],
        "A credit of 0 must get 200 with `balance`. The wallet answered 400",
    ),
    (
        refusing_zero("debit"),
        [rounds.free_round],
        "A debit of 0 with `free` must get 200 with `balance`. The wallet answered 400",
    ),
    (
        ForgetsEarlyRollbacks,
        [rounds.rollback_first],
        "A debit after its own rollback must leave the balance as it was",
    ),
    (
        Overdraws,
        [rounds.too_little_money],
        "A debit above the balance must leave the balance as it was, but it fell by 1000.01 EUR.",
    ),
    (
        RefusesWith400,
        [rounds.too_little_money, rounds.rollback_first],
        "A debit above the balance must get 402, and JSON with its `id` and a `code`.",
    ),
    (
        refunding_what_it_refused(),
        [rounds.too_little_money],
        "A rollback of a refused debit must leave the balance as it was, but it rose by 1000.01",
    ),
    (
        ClosesTwice,
        [rounds.second_closing],
        "A credit after a credit must leave the balance as it was",
    ),
]
CARELESS = [
    (
        lambda _, __, body, ___: json.loads(body),
        signatures.CHECKS[:4],
        "answered 200 to these calls with no signature: balance, debit, credit.",
    ),
    (
        lambda true, *given: true(*given) | {"type": request.view_args["kind"]},
        [signatures.wrong_type],
        "A signed credit, sent to /debit, got 200.",
    ),
    (first_signature_only, [signatures.two_signatures], "One right signature"),
]


@pytest.mark.parametrize(
    ("wallet", "checks", "words"), BROKEN, ids=[c[0].__name__ for _, c, _ in BROKEN]
)
def test_a_breach_is_put_in_words_and_the_balance_put_back(tmp_path, wallet, checks, words):
    with lobby_with(wallet, tmp_path) as lobby:
        assert words in lobby.problems(checks)[0]


@pytest.mark.parametrize(
    ("verify", "checks", "words"), CARELESS, ids=[c[0].__name__ for _, c, _ in CARELESS]
)
def test_a_careless_check_of_signatures_is_put_in_words(lobby, monkeypatch, verify, checks, words):
    true = Webhook.verify
    monkeypatch.setattr(Webhook, "verify", lambda *given: verify(true, *given))
    assert words in lobby.problems(checks)[0]


def test_a_balance_that_cannot_be_put_back_is_reported(tmp_path, capsys):
    with lobby_with(NeverPays, tmp_path) as lobby:
        ran = lobby.check(*EUROS, "--json")
    assert ran.exit_code == 1
    show_verdict(msgspec.json.decode(ran.stdout, type=WalletReport), Money("EUR", 2))
    shown = capsys.readouterr().out
    assert f"was 1000.00 EUR, and is now {lobby.balance / 100:.2f} EUR. Put it right" in shown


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
