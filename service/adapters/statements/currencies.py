"""Whether a currency, as a statement writes it, is the store's."""

import re
import unicodedata

from service.domain.money import Money

_DOLLARS = "USD CAD AUD NZD SGD HKD MXN ARS CLP COP BRL"
_SIGNS = {
    "€": "EUR",
    "EURO": "EUR",
    "EUROS": "EUR",
    "£": "GBP",
    "$": _DOLLARS,
    "¥": "JPY CNY",
    "US$": "USD",
    "C$": "CAD",
    "CA$": "CAD",
    "A$": "AUD",
    "AU$": "AUD",
    "NZ$": "NZD",
    "S$": "SGD",
    "HK$": "HKD",
    "MX$": "MXN",
    "R$": "BRL",
    "₹": "INR",
    "₺": "TRY",
    "₴": "UAH",
    "₽": "RUB",
    "₩": "KRW",
    "₪": "ILS",
    "₦": "NGN",
    "₱": "PHP",
    "฿": "THB",
    "₿": "BTC",
    "KR": "SEK NOK DKK ISK",
    "ZŁ": "PLN",
    "KČ": "CZK",
    "FT": "HUF",
    "LEI": "RON",
    "FR": "CHF",
    "978": "EUR",
    "840": "USD",
    "826": "GBP",
    "756": "CHF",
    "985": "PLN",
    "752": "SEK",
}
_CODES = {sign: codes.split() for sign, codes in _SIGNS.items()}
_WITHOUT_SIGN = "AED BGN EGP GEL IDR KES KWD KZT MYR PEN RSD SAR TWD VND ZAR ETH USDC USDT"
_KNOWN = {*_CODES, *_WITHOUT_SIGN.split(), *(code for codes in _CODES.values() for code in codes)}
_CODE = re.compile("[A-Z]{3}|USD[TC]")


def is_currency(written: str) -> bool:
    """Only a well-known one, since a header's `(net)` has three letters too."""
    return _plain(written) in _KNOWN and not written.isdigit()


def could_be_currency(written: str, money: Money) -> bool:
    unit = _plain(written)
    return unit in (*_CODES, _plain(money.currency)) or bool(_CODE.fullmatch(unit))


def foreign(written: str, money: Money) -> str | None:
    """The currency's code or sign, or None if it may be the store's or nothing is written."""
    unit, own = _plain(written), _plain(money.currency)
    theirs, ours = _CODES.get(unit, [unit]), _CODES.get(own, [own])
    invented = unit in _CODES and not _CODE.fullmatch(ours[0])  # gold has no sign of its own
    if not unit or invented or set(theirs) & set(ours):
        return None
    return theirs[0] if len(theirs) == 1 else unit


def _plain(written: str) -> str:
    return unicodedata.normalize("NFKC", written).upper().strip(". ")
