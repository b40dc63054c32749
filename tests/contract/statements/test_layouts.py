"""Each line is written as its signed amount, and then what is unusual about it."""

import re
from pathlib import Path

import pytest

from service.domain.money import Money
from service.statements.reading.cells import UnreadableStatement
from service.statements.reading.header import Preview
from service.statements.reading.layouts import Layout
from service.statements.reading.reader import read_statement
from tests.contract.statements.files import EUR, lines_of


def file_of(table):
    """`Type;Amount | deposit;5` with a date and a reference before each row."""
    header, *rows = table.split(" | ")
    dated = (f"2026-12-24;r{number};{row}" for number, row in enumerate(rows))
    return "\n".join([f"Date;Reference;{header}", *dated])


def summary(line):
    amount = EUR.format(line.amount if line.type == "deposit" else -line.amount)
    unusual = {line.kind, line.status, line.currency} - {"payment", "completed", None}
    return " ".join([amount.removesuffix(".00"), *sorted(unusual)])


def read(table, money=EUR, **hints):
    return ", ".join(map(summary, lines_of(file_of(table), money, **hints)))


@pytest.mark.parametrize(
    "table",
    [
        *(f"Debit;Credit | {no};40 | 25;{no}" for no in ("", "0", "0,00", "-", "\u2014", "N/A")),
        "Money out;Money in | ;40 | -25;",
        "Soll (EUR);Haben (EUR) | ;40 | 25;",
        "Amount;D/C | 40;C | 25;D",
        "Amount;Type | 40;C | 25;D",
        "Amount;Type | 40;D | 25;W",
        "Betrag in EUR;S/H | 40;H | 25;S",
        "Bedrag (EUR);Af Bij | 40;Bij | 25;Af",
        "Amount;Sign | 40;+ | 25;-",
        "Amount;CdtDbtInd | 40;CRDT | 25;DBIT",
        "Type;Amount;Dr/Cr | Card;40;Cr | SEPA;25;Dr",
        "Type;Amount | Debit card;40 | Open Banking;-25",
        "Type;Amount | Payment;40 | Payout;25",
        "Beschreibung;Betrag | Einzahlung;40 | Auszahlung;25",
        "Description;Amount | Deposit, less our fee;40 | Refund of nothing at all;-25",
        "Gross;Fee;Amount | 40;1;39 | -25;1;-26",
        "Fee;Net | -1;39 | -1;-26",
        "Type;Fee;Net | deposit;1;39 | withdrawal;;25",
        "Amount;Status;Currency | 40;Settled;eur | -25;Erfolgreich;€",
        "Amount;Currency | 40;\uff25\uff35\uff32 | -25;",
        "Amount;Billing state;Valuta | 40;NY;24.12.2026 | -25;CA;24.12.2026",
        "Amount;Status | 40; | -25;",
        "Amount;Country;Name;Saved card | 40;FR;Ron;false | -25;KR;Lei;no",
        "Amount;Currency;Card currency | 40;EUR;USD | -25;EUR;GBP",
        "Amount;Status;Payout | 40;Paid;Pending | -25;Paid;Pending",
        "Amount;Status;KYC state;3-D Secure | 40;Paid;Expired;Failed | -25;Paid;Pending;Error",
        "Amount;First name;Name;Anrede;E-Mail | 40;RON;LEI;Fr.;void@x.example | -25;;;;",
        "Amount;Notes;Error | 40;first card expired;No error | -25;;",
        "Amount;Card currency;Devise d'origine | 40;USD;USD | -25;GBP;GBP",
        "Amount (gross, EUR);Paid in | 40;USD | -25;GBP",
        "Amount;Amount refunded;Refunded;Refund allowed | 40;0,00;no;yes | -25;-;no;yes",
        "Amount Debit;Amount Credit | ;40 | 25;",
        "Type;Amount | Charge;40.00 | Payment;- 25.00",
        "Type;Amount | Payment;40.00 | Charge;- 25.00",
    ],
)
def test_each_layout_of_a_deposit_and_a_withdrawal_reads_the_same(table):
    assert read(table) == "40, -25"


@pytest.mark.parametrize(
    "file",
    [
        "Date d'opération;Référence;Montant;Devise;Statut\n24/12/2026;r;-25,50;EUR;Refusé",
        "Fecha;Referencia;Tipo;Importe;Estado\n24/12/2026;r;Retiro;25,50;Rechazado",
        "Data;Riferimento;Dare;Avere;Stato;Valuta\n24/12/2026;r;25,50;;Annullato;EUR",
        "Data;Referência;Tipo;Valor;Estado\n24/12/2026;r;Levantamento;25,50;Recusado",
        "Datum;Kenmerk;Af Bij;Bedrag;Status\n24-12-2026;r;Af;25,50;Mislukt",
        "Data transakcji;Numer transakcji;Typ;Kwota;Status\n24.12.2026;r;Wypłata;25,50;Odrzucona",
        "Bokföringsdag;Referens;Belopp;Status\n2026-12-24;r;-25,50;Nekad",
    ],
)
def test_headers_and_words_are_known_in_the_main_european_languages(file):
    assert [(str(line.date), line.reference, summary(line)) for line in lines_of(file, EUR)] == [
        ("2026-12-24", "r", "-25.50 failed")
    ]


@pytest.mark.parametrize(
    ("table", "lines"),
    [
        ("Amount;Status | 1;Not paid | 2;ON_HOLD", "1 failed, 2 pending"),
        ("Amount;State | 1;Partially refunded | 2;COMPLETED", "1 reversed, 2"),
        ("Type;Amount | Declined deposit;1", "1 failed"),
        ("Type;Amount | Dépôt refusé;1 | CaptureFailed;-2", "1 failed, -2 failed"),
        ("Type;Amount | Deposit reversed;1 | Authorised;2", "1 reversed, 2 pending"),
        ("Amount;Response | 1;OK | 2;Declined", "1, 2 failed"),
        ("Type;Amount | Payout;-5 | Payout failed;5", "-5, 5 refund"),
        ("Type;Amount | Payout;-5 | Payout failed;", "-5, 0 failed"),
        ("Type;Debit;Credit | Settled deposit;;5 | Fee;;", "5, 0 fee"),
        ("Amount;Transaktionsstatus;Whg | 1;Abgelehnt;USD", "1 USD failed"),
        ("Amount;Status;Reason | 1;Failed;Declined", "1 failed"),
        ("Type;Amount | Refund;1 | Charge-back;2", "-1 refund, -2 chargeback"),
        ("Type;Amount | Chargeback fee;-1 | deposit;5", "0 fee, 5"),
        ("Type;Amount | deposit;5 | deposit;-5", "5, -5 refund"),
        ("Type;Amount | payout;-5 | payout;5 | Reversal;1", "-5, 5 refund, 1 refund"),
        ("Beschreibung;Brutto | Zahlung;5 | Rückbuchung;-5", "5, -5 chargeback"),
        ("Amount | £1 | 2 HUF | $3 | 4 zł | €5 | Fr. 6", "1 GBP, 2 HUF, 3 $, 4 PLN, 5, 6 CHF"),
        ("Amount;Currency | 1;USD | 2;978 | £3;EUR", "1 USD, 2, 3 GBP"),
        ("Amount (USD) | 1", "1 USD"),
        ("Amount (ZAR) | 1", "1 ZAR"),
        ("Amount (Usd) | 1", "1 USD"),
        ("Amount (Top Up) | 1", "1"),
        ("Amount (All Fees Included) | 1", "1"),
        ("Amount (ALL) | 1", "1 ALL"),
        ("amount_in_usd | 1", "1 USD"),
        ("Amount \uff08USD\uff09 | 1", "1 USD"),
        ("amount_(converted_from_usd) | 1", "1"),
        ("Amount (net) | 1", "1"),
        ("Amount (USD, gross) | 1", "1 USD"),
        ("Amount USD (gross) | 1", "1 USD"),
        ("Amount (converted from USD) | 1", "1"),
        ("Debit;Credit (USD) | ;1", "1 USD"),
        ("Net;Fee | 39;£1", "40 GBP"),
        ("Amount;Erstatteter Betrag | 5;2,00 | 7;", "5, -2 refund, 7"),
        ("Type;Amount;Refund amount | Refund;-5;5", "-5 refund"),
    ],
)
def test_a_row_s_status_kind_and_currency_are_read(table, lines):
    assert read(table) == lines


def test_a_sign_that_several_currencies_share_may_be_the_store_s():
    assert read("Amount | $1 | US$2 | €3", Money("CAD", 2)) == "1, 2 USD, 3 EUR"


@pytest.mark.parametrize(
    ("table", "field", "word", "meaning", "lines"),
    [
        ("Amount;Status | 1;Partly paid", "status", "Partly paid", "pending", "1 pending"),
        ("Amount;Status | 1;Paid | 2;", "status", "", "completed", "1, 2"),
        ("Amount;State | 1;Z7", "status", "Z7", "failed", "1 failed"),
        ("Type;Amount | deposit;5 | Levy;-1", "type", "Levy", "fee", "5, 0 fee"),
        ("Type;Amount | Deposit incl. fee;5", "type", "Deposit incl. fee", "deposit", "5"),
        ("Type;Amount | Sweep;-5", "type", "Sweep", "internal", "0 internal"),
        ("Type;Amount | D;1", "type", "D", "withdrawal", "-1"),
        ("Type;Amount | CB;1", "type", "CB", "chargeback", "-1 chargeback"),
        ("Direction;Amount | 1;1", "direction", "1", "deposit", "1"),
    ],
)
def test_a_word_that_is_not_known_is_asked_about(table, field, word, meaning, lines):
    with pytest.raises(UnreadableStatement, match="Say what it means") as refusal:
        read(table)
    assert refusal.value.context["unknown_word"] == {"field": field, "word": word}
    assert read(table, words={meaning: [word.upper()]}) == lines


@pytest.mark.parametrize(
    ("table", "field", "column", "otherwise", "words", "lines"),
    [
        ("Amount;Resp | 1;OK | 2;Declined", "status", "Resp", "none", {}, "1, 2 failed"),
        (
            "Amount;Event status | 1;Z7",
            "status",
            "Event status",
            "none",
            {"failed": ["Z7"]},
            "1 failed",
        ),
        ("Amount;Item | 1;Sale | 2;Fee", "type", "Item", "none", {}, "1, 0 fee"),
        ("Amount;Status;Result | 1;Done;Error", "status", "Result", "Status", {}, "1 failed"),
        (
            "Amount;Success | 1;false",
            "status",
            "Success",
            "none",
            {"failed": ["false"]},
            "1 failed",
        ),
        ("Amount;Note | 1;Declined", "status", "Note", "none", {}, "1 failed"),
        ("Amount;Event name | 1;Declined", "status", "Event name", "none", {}, "1 failed"),
        (
            "Amount;Status;Refunded | 1;Paid;true",
            *("status", "Refunded", "Status", {"reversed": ["true"]}, "1 reversed"),
        ),
        ("Amount; | 1;EUR | 2;usd", "currency", "#4", "none", {}, "1, 2 USD"),
    ],
)
def test_an_unread_column_that_may_change_a_verdict_is_asked_about(
    table, field, column, otherwise, words, lines
):
    with pytest.raises(UnreadableStatement, match=f"{field}:{column}. .* {field}:{otherwise}."):
        read(table)
    assert read(table, columns={field: column}, words=words) == lines
    assert read(table, columns={field: otherwise}) in ("1", "1, 2")


@pytest.mark.parametrize(
    "title",
    [
        "Account currency: USD",
        "Konto;1;Kontowährung;USD",
        "Devise du compte : USD",
        "Card currency: GBP\nFee currency: CHF\nType: Card; Currency: USD",
    ],
)
def test_a_currency_in_a_title_is_that_of_rows_which_state_none(title):
    def currencies(table, **hints):
        return [line.currency for line in lines_of(f"{title}\n{file_of(table)}", EUR, **hints)]

    assert currencies("Amount | 1") == ["USD"]
    assert currencies("Amount;Currency | 1;EUR") == [None]
    assert currencies("Amount | 1", columns={"currency": "none"}) == ["USD"]  # as /ops sends it


def test_a_refund_that_has_a_row_of_its_own_is_not_counted_again_from_its_payment_s_row():
    file = "Date;Ref;Type;Amount;Amount Refunded\n2026-12-24;r;Sale;5;2\n2026-12-24;r;Refund;-2;"
    assert [*map(summary, lines_of(file, EUR))] == ["5", "-2 refund"]


def test_only_a_failed_payment_may_lack_its_reference_or_amount():
    file = "Date;Reference;Amount;Status\n2026-12-24;;5;{0}\n2026-12-24;r;;{0}"
    assert [*map(summary, lines_of(file.format("Declined"), EUR))] == ["5 failed", "0 failed"]
    with pytest.raises(UnreadableStatement, match="Row 2: the reference is missing"):
        lines_of(file.format("Paid"), EUR)


def test_a_refusal_shows_the_first_rows_under_names_that_pick_each_column():
    file = b"Acme\n\nWhen;Id;Sum;Sum;\n2026-12-24;r;1;2;3\n"
    with pytest.raises(UnreadableStatement) as refusal:
        read_statement(file, EUR, Layout())
    names, rows = ["When", "Id", "Sum#3", "Sum#4", "#5"], [["2026-12-24", "r", "1", "2", "3"]]
    assert refusal.value.context["preview"] == Preview(names, rows, {"reference": "Id"})
    picked = {"date": "When", "reference": "Id", "amount": "Sum#4"}
    [line], preview, _ = read_statement(file, EUR, Layout(columns=picked))
    assert (line.amount, preview) == (200, Preview(names, rows, picked))


def test_a_column_in_doubt_is_picked_in_the_preview():
    with pytest.raises(UnreadableStatement) as refusal:
        read("Amount;Resp | 1;Declined")
    offered = {"date": "Date", "reference": "Reference", "amount": "Amount", "status": "Resp"}
    assert refusal.value.context["preview"].columns == offered


STYLES = {
    "capitals": str.upper,
    "underscores": lambda header: header.lower().replace(" ", "_"),
    "hyphens": lambda header: header.replace(" ", "-"),
    "no spaces or brackets": lambda header: re.sub(r"[ ()]", "", header).replace("]", "] "),
    "words": lambda header: re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", header).title(),
}
PROVIDERS = Path(__file__).parent / "providers"


@pytest.mark.parametrize("path", sorted(PROVIDERS.glob("*.csv")), ids=lambda path: path.stem)
def test_a_provider_s_file_reads_the_same_however_its_header_is_styled(path):
    file = path.read_text()
    clean = read_statement(file.encode(), EUR, Layout())
    header = next(line for line in file.splitlines() if clean.preview.columns["date"] in line)
    for style in STYLES.values():
        lines, preview, _ = read_statement(
            file.replace(header, style(header)).encode(), EUR, Layout()
        )
        assert (lines, preview.layout) == (clean.lines, clean.preview.layout)


def test_a_provider_s_column_that_a_restyling_has_made_unknown_is_named():
    file = (PROVIDERS / "skrill.csv").read_text().replace("[-]", "[ ]")
    with pytest.raises(UnreadableStatement, match=r"No column for the debit .* debit:NAME"):
        lines_of(file, EUR)


@pytest.mark.parametrize(("provider", "added"), [("", ""), ("acme", ""), ("acme", ";Shop")])
def test_a_saved_layout_outlasts_a_restyling_of_its_header(provider, added):
    header, columns = ["Date", "Reference", "Order No", "Amount"], {"reference": "Order No"}
    saved = Layout(provider=provider, header=header, columns=columns)
    file = f"DATE;REFERENCE;ORDER_NO;AMOUNT{added}\n2026-12-24;theirs;ours;5".encode()
    [line] = read_statement(file, EUR, Layout(provider=provider), [saved]).lines
    assert line.reference == "ours"


@pytest.mark.parametrize("step", [1, -1])
def test_of_a_provider_s_two_dates_the_one_in_utc_is_read_wherever_it_stands(step):
    header = "Date started (UTC),Date started (Europe/Riga),Reference,Orig currency,"
    rows = [f"{header}Payment currency,Amount", "2026-12-24,2026-12-25,r,GBP,EUR,40.00"]
    [line] = lines_of("\n".join(",".join(row.split(",")[::step]) for row in rows), EUR)
    assert str(line.date) == "2026-12-24"


def test_a_numeric_currency_code_is_iso_4217_s():
    assert read("Amount;Currency | 1;578 | 2;036", Money("NOK", 2)) == "1, 2 AUD"


def test_the_reference_may_be_called_id():
    [line] = lines_of("Date,ID,Amount\n2026-12-24,r-7,5")
    assert line.reference == "r-7"


def test_sums_under_both_columns_are_no_transfer():
    file = file_of("Debit;Credit | ;40 | 25;") + "\n;;25;40\nSumme;;25;40\nClosing balance;;;15"
    assert [*map(summary, lines_of(file, EUR))] == ["40", "-25"]


@pytest.mark.parametrize(
    ("provider", "cell", "row", "column"),
    [
        ("adyen", "Settled", 2, "Type"),
        ("mpesa", "Buy Goods Online", 5, "Reason Type"),
        ("paypal-activity", "Payment Hold", 3, "Type"),
        ("revolut", "TOPUP", 2, "Type"),
        ("skrill", "Fee", 3, "Transaction Details"),
        ("trustly", "Deposit Fee", 3, "ordertype"),
        ("wise-statement", "TransferWise Charges for: TRANSFER-502", 3, "Description"),
    ],
)
def test_a_provider_s_row_that_does_not_say_what_it_is_is_refused(provider, cell, row, column):
    file = (PROVIDERS / f"{provider}.csv").read_text().replace(cell, "", 1)
    with pytest.raises(UnreadableStatement, match=f"Row {row}: the column '{column}' is empty"):
        lines_of(file, EUR)


@pytest.mark.parametrize(
    ("provider", "old", "new", "columns"),
    [
        ("skrill", '"Send Money","Fee"', '"","Fee"', {}),
        ("skrill", '"Fee"', '"Per Transaction Fee"', {}),
        ("revolut", "REVERTED,TRANSFER", "REVERTED,", {}),
        ("paypal-activity", "", "", {"note": "Subject"}),
    ],
)
def test_a_fee_or_a_failure_needs_no_type_and_free_text_may_be_empty(provider, old, new, columns):
    file = (PROVIDERS / f"{provider}.csv").read_text()
    assert lines_of(file.replace(old, new), EUR, columns=columns) == lines_of(file, EUR)


@pytest.mark.parametrize("table", ["Amount;Status", "Amount;Status;Type;Description"])
def test_what_an_empty_status_means_is_not_said_of_other_empty_cells(table):
    rest = ";" * (table.count(";") - 1)
    assert read(f"{table} | 1;Paid{rest} | 2;{rest}", words={"failed": [""]}) == "1, 2 failed"
