"""Sign a call as Standard Webhooks specifies, so that a stock library checks it."""

import re
from base64 import b64encode
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from secrets import token_bytes

from standardwebhooks.webhooks import Webhook

from service.domain.brands import MAIN
from service.refusals import InvalidValue
from service.settings import name_for

URL_VARIABLE = "FORTUNES_TOWER_WALLET_URL"
SECRET_VARIABLE = "FORTUNES_TOWER_WALLET_SECRET"
_SECRET = re.compile(r"whsec_(?:[A-Za-z0-9+/]{4}){5,}(?:[A-Za-z0-9+/]{2,3}=?=?)?")

Sign = Callable[[str, bytes], dict[str, str]]
"""Gives the headers for a message's id and body."""


def new_secret() -> str:
    return f"whsec_{b64encode(token_bytes(32)).decode()}"


def signer(secrets: str, brand: str = MAIN, age: timedelta = timedelta()) -> Sign:
    """A function that signs a call with each of `secrets`, which are separated by spaces.

    `wallet check` gives an `age`, to see that the wallet refuses an old signature.
    """
    each = secrets.split()
    if not each or not all(map(_SECRET.fullmatch, each)):
        raise InvalidValue(
            f"The wallet needs a secret in {name_for(brand, SECRET_VARIABLE)}: whsec_ and at least"
            ' 15 random bytes in base64, as from `echo "whsec_$(openssl rand -base64 32)"`.'
            " During a rotation give two, with a space between."
        )
    webhooks = [Webhook(secret) for secret in each]

    def sign(message_id: str, body: bytes) -> dict[str, str]:
        at, text = datetime.now(UTC).replace(microsecond=0) - age, body.decode()
        return {
            "webhook-id": message_id,
            "webhook-timestamp": str(int(at.timestamp())),
            "webhook-signature": " ".join(w.sign(message_id, at, text) for w in webhooks),
        }

    return sign
