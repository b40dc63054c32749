"""A real worker pays players while PostgreSQL hangs."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from ops.client.api import Refused
from tests.databases import needs_pgbouncer
from tests.faulty_wallet.server import FaultyWallet, WalletFault
from tests.postgres_server import LocalPostgres, running_pgbouncer, running_postgres
from tests.seamless import open_hand, seamless_stack
from tests.stack import eventually

OPTIONS = ("--idle-seconds=1", "--processes=1", "--shards=2")


def check_payouts_through(hang, folder):
    with (
        running_postgres() as postgres,
        running_pgbouncer(postgres, "postgres") as url,
        FaultyWallet() as wallet,
        seamless_stack(folder, wallet, "--database-url", url, *OPTIONS) as up,
    ):
        operator, auditor = up.client("operator"), up.client("auditor")

        def database_is(state):
            return f"database_up {state}".encode() in auditor.send("GET", "/metrics")

        eventually(lambda: database_is(1))
        with hang(postgres):
            open_hand(operator, "early")
            eventually(lambda: database_is(0))
            wallet.fail(WalletFault.LOST, "debit", times=1)
            with pytest.raises(Refused, match="no usable answer"):
                open_hand(operator, "failed")
            open_hand(operator, "idle")
            assert database_is(0)
            eventually(lambda: not wallet.accounts.open_debits)
        eventually(lambda: database_is(1))
        eventually(lambda: auditor.get("/v1/reports/reconciliation")["status"] == "balanced")
    assert (len(wallet.accounts.closed), wallet.accounts.violations) == (3, [])


@needs_pgbouncer
def test_idle_hands_and_rollbacks_are_paid_while_the_database_is_shown_down(tmp_path):
    """Both kinds of hang at once, since each is mostly a wait for timeouts."""
    hangs = (LocalPostgres.without_its_standby, LocalPostgres.frozen)
    with ThreadPoolExecutor() as threads:
        list(threads.map(check_payouts_through, hangs, [tmp_path / it.__name__ for it in hangs]))
