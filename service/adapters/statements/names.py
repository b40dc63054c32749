"""What banks and payment providers call each column.

English comes first, then German, French, Spanish, Italian, Portuguese, Dutch, Polish and Swedish.
Names are written in lower case, without accents, spaces or punctuation. Where a header has two
names of one field, the earlier in this list wins.
"""

_NAMES = {
    "date": """
        date transactiondate bookingdate datetime timestamp createdat created
        paymentdate postingdate creationdate createddate completeddate processedat
        datum buchungstag buchungsdatum transaktionsdatum
        datedoperation dateoperation datedelatransaction datedetransaction datecomptable
        fecha fechadeoperacion fechaoperacion fechadetransaccion
        data dataoperazione datacontabile datadatransacao datamovimento
        boekdatum boekingsdatum transactiedatum datatransakcji dataoperacji dataksiegowania
        bokforingsdag bokforingsdatum
        valuedate wertstellung valutadatum datedevaleur fechavalor datavaluta""",
    "reference": """
        reference ref referenceid referencenumber merchantreference transactionreference
        transactionid paymentreference referenceno refno txnid txid transactionnumber paymentid
        referenz referenznummer zahlungsreferenz transaktionscode transaktionsid transaktionsnummer
        referencedelatransaction numerodetransaction iddetransaction iddelatransaction
        referencia iddetransaccion iddelatransaccion
        riferimento codicetransazione idtransazione iddatransacao iddetransacao
        referentie kenmerk transactiereferentie transactieid transactienummer
        referencja numerreferencyjny numertransakcji idtransakcji identyfikatortransakcji
        referens referensnummer""",
    "player": """
        player playerid customer customerid user userid
        spieler spielerid joueur idjoueur jugador idjugador giocatore jogador speler gracz
        spelare""",
    "type": """
        type transactiontype paymenttype typ art transaktionstyp transaktionsart umsatzart
        buchungsart typedoperation typedetransaction tipo tipodeoperacion tipodetransaccion
        tipooperazione tipodetransacao soort transactietype rodzaj typtransakcji typoperacji
        description beschreibung buchungstext libelle descripcion concepto descrizione descricao
        omschrijving opis beskrivning""",
    "direction": """
        direction dc cd drcr crdr debitcredit creditdebit creditdebitindicator
        debitcreditindicator cdtdbtind inout sign richtung sh sollhaben sollhabenkennzeichen
        sens dh debehaber segno dareavere afbij bijaf debetcredit""",
    "status": """
        status transactionstatus paymentstatus zahlungsstatus statut etat estado estatus stato
        esito situacao statustransakcji txnstatus paymentstate transactionstate transaktionsstatus
        buchungsstatus statutdupaiement statutdelatransaction estadodelpago estadodelatransaccion
        statotransazione statopagamento betaalstatus
        state result outcome orderstatus statuscode ergebnis resultat resultado""",
    "currency": """
        currency currencycode ccy cur curr transactioncurrency grosscurrency
        paymentcurrency amountcurrency wahrung waehrung wahrungscode whg wkz devise codedevise
        monnaie divisa moneda moeda munt muntsoort valutacode waluta valuta""",
    "amount": """
        grossamount gross brutto bruttobetrag brut montantbrut bruto importebruto lordo
        importolordo valorbruto brutobedrag kwotabrutto
        amount transactionamount paymentamount betrag umsatz montant importe monto importo
        montante valor bedrag kwota belopp""",
    "debit": """
        debit debits debitamount grossdebit paidout moneyout out withdrawal withdrawals dr
        soll belastung ausgang auszahlung debe cargo cargos debito dare addebiti uscite
        af debet obciazenia uttag""",
    "credit": """
        credit credits creditamount grosscredit paidin moneyin in deposit deposits cr
        haben gutschrift eingang einzahlung haber abono abonos credito avere accrediti entrate
        bij uznania kredit insattning""",
    "net": """
        net netamount netto nettobetrag montantnet neto importeneto importonetto liquido
        valorliquido nettobedrag kwotanetto""",
    "fee": """
        fee fees feeamount commission gebuhr gebuehr gebuhren entgelt frais comision tarifa
        commissione tariffa taxa comissao kosten oplata prowizja avgift""",
    "refunded": """
        amountrefunded refundedamount refundamount totalrefunded erstatteterbetrag erstattungsbetrag
        montantrembourse importereembolsado importorimborsato valorreembolsado terugbetaaldbedrag
        kwotazwrotu aterbetaltbelopp""",
}
NAMES = {field: tuple(names.split()) for field, names in _NAMES.items()}

# These often head something else: a customer's state, a value date, free text. Such a column is
# read only if what it holds suits the field.
DOUBTFUL = frozenset(
    """state result outcome orderstatus statuscode ergebnis resultat resultado valuta paymenttype
    description beschreibung buchungstext libelle descripcion concepto descrizione descricao
    omschrijving opis beskrivning""".split()  # noqa: SIM905
)
