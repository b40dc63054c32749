"""What the words in a statement's type, direction and status columns mean.

The languages are those of `names`, and words are written as they are there. A word that is not
known is never guessed at.
"""

import re
from itertools import takewhile

from service.adapters.statements.cells import Cell, words_of


def _lists(**lists: str) -> dict[str, frozenset[str]]:
    return {meaning: frozenset(words.split()) for meaning, words in lists.items()}


# Any one of these in a cell decides it, and the first list wins: "Chargeback fee" is a fee.
_KINDS = _lists(
    fee="""fee fees commission gebuhr gebuehr gebuhren entgelt frais comision tarifa commissione
        taxa kosten oplata prowizja avgift""",
    chargeback="""chargeback chargebacks chargedback dispute ruckbuchung rueckbuchung
        rucklastschrift ruckbelastung retrofacturation impaye litige contracargo terugboeking""",
    refund="""refund refunds refunded reversal return returned erstattung ruckerstattung
        ruckzahlung storno remboursement reembolso devolucion rimborso estorno devolucao
        terugbetaling zwrot aterbetalning""",
)
_WAYS = _lists(
    withdrawal="""withdrawal withdrawals withdraw withdrawn payout payouts cashout auszahlung
        abhebung retrait retiro retirada prelievo levantamento saque opname uitbetaling wyplata
        uttag utbetalning""",
    deposit="""deposit deposits deposited payin topup einzahlung depot versement deposito ingreso
        versamento ricarica storting wplata insattning inbetalning""",
)
# These name a payment that may go either way, so the amount's sign decides.
_PAYMENTS = _lists(
    payment="""payment charge sale purchase capture zahlung paiement pago pagamento betaling
        platnosc betalning"""
)
# These count only as a whole cell: "Debit card" and "Direct debit" are ways to deposit.
_SIDES = _lists(
    deposit="""+ c cr crdt credit in incoming inbound paidin moneyin received h haben gutschrift
        eingang credito haber abono entrada avere accredito entrata bij uznanie kredit""",
    withdrawal="""- w dr db dbit debit out outgoing outbound paidout moneyout sent s soll belastung
        ausgang debito debe cargo salida saida dare addebito uscita af debet obciazenie""",
)
_UNPAID = _lists(
    failed="""failed failure fail declined denied rejected refused cancelled canceled void voided
        expired error aborted abandoned unsuccessful unpaid blocked timeout not nok
        abgelehnt fehlgeschlagen storniert abgebrochen abgelaufen fehler nicht
        refuse refusee echoue echouee echec annule annulee rejete rejetee expire non
        rechazado rechazada denegado denegada fallido fallida cancelado cancelada anulado caducado
        rifiutato rifiutata fallito fallita annullato annullata negato scaduto
        recusado recusada rejeitado falhou falha nao geweigerd mislukt geannuleerd verlopen
        afgewezen niet odrzucona odrzucony odrzucono anulowana anulowano nieudana
        nekad misslyckad avbruten""",
    pending="""pending processing authorized authorised authorization authorisation awaiting waiting
        initiated created hold held review progress open uncleared requires
        ausstehend offen vorgemerkt bearbeitung attente cours pendiente proceso sospeso attesa
        pendente behandeling afwachting oczekujaca oczekuje vantande""",
)
_REVERSED = _lists(
    reversed="""reversed chargedback disputed erstattet zuruckgezahlt zuruckgebucht
        rembourse remboursee reembolsado reembolsada devuelto rimborsato stornato estornado
        terugbetaald zwrocona aterbetald"""
)
# Fewer words count in a type than in a status: "Open Banking" is no open payment.
_UNPAID_TYPES = {
    "failed": _UNPAID["failed"] - {"not", "nicht", "non", "nao", "niet", "nok"},
    **_lists(pending="pending authorization authorisation authorized authorised"),
    **_REVERSED,
}
_COMPLETED = _lists(
    completed="""completed complete success successful successfully succeeded settled paid approved
        captured charged ok done processed booked posted cleared confirmed accepted executed
        finished available credited received sent reconciled
        abgeschlossen erfolgreich gebucht ausgefuhrt
        bezahlt termine terminee effectue effectuee reussi reussie paye payee valide validee accepte
        completado completada aprobado aprobada pagado realizado realizada exitoso
        completato completata eseguito eseguita pagato riuscito contabilizzato
        concluido concluida aprovado aprovada pago voltooid geslaagd betaald afgerond verwerkt
        zakonczona zakonczono zrealizowana zaksiegowana slutford genomford betald
        ack paidout bestatigt genehmigt abgerechnet regle approuve confirme confirmado liquidado
        uitgevoerd"""
)
# A header with one of these is about something other than the payment's status or currency.
_SUBJECTS = _lists(
    other="""kyc aml identity identitat identite identidad identita verification verifizierung
        verificacion verifica verificatie 3ds 3ds2 3d 3dsecure threeds threedsecure cvv cvv2 cvc avs
        country land pays pais paese kraj city stadt ort ville ciudad citta email mail
        firstname lastname surname fullname customername playername username cardholder holder
        merchantname vorname nachname kontoinhaber prenom apellido apellidos cognome sobrenome
        voornaam achternaam imie nazwisko fornamn efternamn salutation anrede weekday wochentag
        cardcurrency feecurrency originalcurrency foreigncurrency multicurrency kartenwahrung
        gebuhrenwahrung originalwahrung ursprungswahrung fremdwahrung devisedorigine
        monedaoriginal divisaoriginale valutaoriginale""",
    note="""note notes comment comments memo remark remarks notiz bemerkung kommentar
        verwendungszweck commentaire remarque nota notas comentario observaciones commento opmerking
        mededelingen uwagi""",
)
_NAMES = frozenset({"name", "nom", "nombre", "nome", "naam", "namn", "title", "merchant"})
_FILLER = frozenset({"payment", "transaction", "out", "umsatz"})
_BESIDES = frozenset({"incl", "including", "inkl", "with", "plus", "less", "after"})
_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")


def kind_of(cell: Cell) -> str | None:
    """fee, chargeback or refund. "Chargeback incl. fee" is a chargeback."""
    main = " ".join(takewhile(lambda word: word not in _BESIDES, words_of(cell)))
    return _meaning(cell if _BESIDES.isdisjoint(words_of(cell)) else main, _KINDS)


def way_of(cell: Cell) -> str | None:
    """deposit or withdrawal."""
    whole = "".join(words_of(cell)) or str(cell)
    return next((way for way, words in _SIDES.items() if whole in words), _meaning(cell, _WAYS))


def is_payment(cell: Cell) -> bool:
    return _meaning(cell, _PAYMENTS) is not None


def status_in_type(cell: Cell) -> str | None:
    """failed, pending or reversed."""
    return _meaning(cell, _UNPAID_TYPES)


def status_of(cell: Cell) -> str | None:
    """Every word must say so for `completed`: "partly paid" is not known to be."""
    if (words := set(words_of(cell)) - _FILLER) and words <= _COMPLETED["completed"]:
        return "completed"
    undone = _meaning(cell, _REVERSED) or kind_of(cell) in ("refund", "chargeback")
    unpaid = _meaning(cell, _UNPAID)
    return "reversed" if undone and unpaid != "failed" else unpaid


def subject_of(header: Cell) -> str | None:
    """other or note. `Name` counts only alone: `Event name` may well hold a status."""
    return "other" if "".join(words_of(header)) in _NAMES else _meaning(header, _SUBJECTS)


def _meaning(cell: Cell, lists: dict[str, frozenset[str]]) -> str | None:
    words = words_of(cell)
    written = {*words, "".join(words), *words_of(_HUMP.sub(" ", str(cell)))}  # CaptureFailed
    return next((meaning for meaning, known in lists.items() if known & written), None)
