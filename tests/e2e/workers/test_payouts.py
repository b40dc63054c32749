"""A real worker pays players while PostgreSQL hangs."""

import pytest

from ops.client.api import Refused
from tests.databases import needs_pgbouncer
from tests.faulty_wallet.server import FaultyWallet, WalletFault
from tests.postgres_server import running_pgbouncer
from tests.seamless import open_hand, seamless_stack
from tests.stack import eventually


@needs_pgbouncer
def test_idle_hands_and_rollbacks_are_paid_while_the_database_is_shown_down(postgres, tmp_path):
    with (
        running_pgbouncer(postgres, postgres.new_database(postgres.migrated)) as url,
        FaultyWallet() as wallet,
        seamless_stack(tmp_path / "data", wallet, "--database-url", url, "--idle-seconds=1") as up,
    ):
        operator, auditor = up.client("operator"), up.client("auditor")

        def database_is(state):
            return f"database_up {state}".encode() in auditor.send("GET", "/metrics")

        for hang in (postgres.without_its_standby, postgres.frozen):
            name = hang.__name__
            eventually(lambda: database_is(1))
            with hang():
                open_hand(operator, f"{name}-early")
                eventually(lambda: database_is(0))
                wallet.fail(WalletFault.LOST, "debit", times=1)
                with pytest.raises(Refused, match="no usable answer"):
                    open_hand(operator, f"{name}-failed")
                open_hand(operator, f"{name}-idle")
                eventually(lambda: not wallet.accounts.open_debits)
                assert database_is(0)
        eventually(lambda: auditor.get("/v1/reports/reconciliation")["status"] == "balanced")
    assert (len(wallet.accounts.closed), wallet.accounts.violations) == (6, [])
