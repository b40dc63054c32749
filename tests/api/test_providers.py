"""Made-up payments in the layouts of providers' real exports need no mapping."""

import json
import runpy
from contextlib import closing
from pathlib import Path

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations

from service.recovery.new_store import Charter
from service.statements.tables import LAYOUTS
from service.store.database.connection import Upsert
from service.store.database.migrations import FOLDER
from tests.api.test_statements import transfer, upload, verdict
from tests.contract.statements.files import EUR, lines_of
from tests.world import ALONE, StoppedClock, World, refusal

FILES = Path(__file__).parents[1] / "contract/statements/providers"
CASES = {
    "stripe-payments": ({"ch_1": 12050, "ch_2": 4000}, 2, [("chargeback", "ch_2", "ada")]),
    "adyen": ({"A-1": 12050, "A-2": 4000}, 2, []),
    "paypal-activity": ({"PP1": 120050, "PP4": -2500}, 2, []),
    "trustly": ({"T-1": 12050, "T-2": -2500}, 2, []),
    "skrill": ({"S-1": 12050, "S-2": -2500}, 2, []),
    "wise-statement": ({"TRANSFER-501": 12050, "TRANSFER-502": -2500}, 2, []),
    "revolut": ({"R-1": 12050, "R-2": -2500, "R-3": -3000}, 2, [("status_differs", "R-3", "ada")]),
    "mpesa": ({"QA1": 200000}, 1, []),
}


@pytest.fixture
def world(connection, database, tmp_path):
    clock, charter = StoppedClock("2026-12-24T10:00:00.000Z"), Charter(currency="EUR", decimals=2)
    with closing(
        World(connection, tmp_path / "data", clock, charter, database_url=database, **ALONE)
    ) as opened:
        opened.open("ada", gold=0)
        yield opened


@pytest.mark.parametrize("name", CASES)
def test_a_known_provider_s_export_gives_the_right_result(world, name):
    transfers, matched, breaks = CASES[name]
    for reference, amount in transfers.items():
        transfer(world, "ada", amount, reference, provider=name)
    answer = upload(world.ops, (FILES / f"{name}.csv").read_bytes(), provider=name)
    assert verdict(answer) == ("breaks" if breaks else "balanced", matched, breaks)


def test_a_bank_format_that_we_do_not_read_is_refused_by_its_name(world):
    answer = upload(world.ops, (FILES / "camt053.xml").read_bytes())
    assert refusal(answer) == (422, "unreadable_statement")
    assert answer.json["detail"] == (
        "The file is an ISO 20022 (camt) bank statement. Export it as CSV or .xlsx instead."
    )


def test_a_word_is_asked_about_once_even_with_no_provider(world):
    transfer(world, "ada", 500, "r")
    file = "Date,Reference,Amount,State\n2026-12-24,r,5,*7"
    assert upload(world.ops, file).json["unknown_word"] == {"field": "status", "word": "*7"}
    assert verdict(upload(world.ops, file, word="completed:*7")) == ("balanced", 1, [])
    assert verdict(upload(world.auditor, file)) == ("balanced", 1, [])
    assert refusal(upload(world.auditor, file.replace("*7", "Z7"))) == (422, "unreadable_statement")


OTHER_EXPORTS = {
    "Stripe's itemized balance": (
        "balance_transaction_id,created_utc,currency,gross,fee,net,reporting_category,source_id\n"
        "txn_1,2026-12-24 10:00:00,eur,40.00,0.85,39.15,charge,a\n"
        "txn_2,2026-12-24 11:00:00,eur,-39.15,0.00,-39.15,payout,po_1"
    ),
    "Stripe's balance history": (
        "id,Type,Source,Amount,Fee,Net,Currency,Created (UTC)\n"
        "txn_1,charge,a,40.00,0.85,39.15,eur,2026-12-24 10:00\n"
        "txn_2,payout,po_1,-39.15,0.00,-39.15,eur,2026-12-24 11:00"
    ),
    "PayPal's monthly statement": (
        "Date,Time,Time Zone,Description,Currency,Gross,Fee,Net,Balance,Transaction ID\n"
        '24.12.2026,10:00:00,Europe/Berlin,Mobile Payment,EUR,"40,00","-1,00","39,00","39,00",a\n'
        '24.12.2026,11:00:00,Europe/Berlin,General Withdrawal,EUR,"-39,00",0,"-39,00",0,b'
    ),
    "Revolut's newer statement": (
        "Date started (UTC),Date started (Europe/Riga),ID,Type,State,Reference,Orig currency,"
        "Payment currency,Amount\n"
        "2026-12-24,2026-12-25,1,TOPUP,COMPLETED,a,GBP,EUR,40.00\n"
        "2026-12-24,2026-12-25,2,EXCHANGE,COMPLETED,,GBP,EUR,-40.00"
    ),
    "Wise's history": (
        "ID,Status,Direction,Created on,Source amount (after fees),Source currency\n"
        "a,COMPLETED,IN,2026-12-24 10:00:00,40.00,EUR\n"
        "b,COMPLETED,NEUTRAL,2026-12-24 11:00:00,40.00,EUR"
    ),
}


@pytest.mark.parametrize("export", OTHER_EXPORTS)
def test_a_provider_s_other_exports_tell_a_payment_from_the_operator_s_own_money(export):
    paid, own = lines_of(OTHER_EXPORTS[export], EUR)
    assert (str(paid.date), paid.reference, paid.type, paid.amount, paid.currency, paid.kind) == (
        "2026-12-24",
        "a",
        "deposit",
        4000,
        None,
        "payment",
    )
    assert own.kind == "internal"


def test_a_known_provider_s_new_type_is_asked_about(world):
    file = (FILES / "paypal-activity.csv").read_text().replace("Payment Hold", "Card Deposit")
    assert upload(world.ops, file).json["unknown_word"] == {"field": "type", "word": "Card Deposit"}


def test_a_dispute_that_was_won_is_no_chargeback():
    file = (FILES / "stripe-payments.csv").read_text().replace(",lost,", ",won,")
    assert [(line.kind, line.status) for line in lines_of(file, EUR)][2] == ("chargeback", "failed")


@pytest.mark.on_both_databases
def test_a_mapping_that_was_saved_before_there_were_layouts_is_still_used(world):
    hints = {"columns": {"reference": "Txn"}, "words": {"z*": "completed"}}
    hints |= {"date_order": None, "decimal_mark": "comma"}
    old = json.dumps({"names": ["Date", "Txn", "Amount", "Status"], "hints": hints}).encode()
    database = world.casino.database
    database.write([Upsert(LAYOUTS, [{"provider": "acme", "details": old}])])
    with (
        database.connection() as connection,
        database.transaction(),
        Operations.context(MigrationContext.configure(connection)),
    ):
        runpy.run_path(str(next(FOLDER.glob("versions/*_layouts.py"))))["upgrade"]()
    transfer(world, "ada", 150_000, "r")
    file = "Date,Txn,Amount,Status\n2026-12-24,r,1.500,Z*"
    assert verdict(upload(world.ops, file, provider="acme")) == ("balanced", 1, [])
