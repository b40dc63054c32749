"""Sign a call as Standard Webhooks specifies, so that a stock library checks it."""

import re
from base64 import b64encode
from datetime import UTC, datetime
from secrets import token_bytes

from standardwebhooks.webhooks import Webhook

from service.domain.brands import MAIN
from service.refusals import InvalidValue
from service.settings import name_for

URL_VARIABLE = "FORTUNES_TOWER_WALLET_URL"
SECRET_VARIABLE = "FORTUNES_TOWER_WALLET_SECRET"
_SECRET = re.compile(r"whsec_(?:[A-Za-z0-9+/]{4}){5,}(?:[A-Za-z0-9+/]{2,3}=?=?)?")


def new_secret() -> str:
    return f"whsec_{b64encode(token_bytes(32)).decode()}"


class WebhookSigner:
    """`secrets` are separated by spaces. During a rotation a call is signed with each."""

    def __init__(self, secrets: str, brand: str = MAIN) -> None:
        each = secrets.split()
        if not each or not all(map(_SECRET.fullmatch, each)):
            raise InvalidValue(
                f"The wallet needs a secret in {name_for(brand, SECRET_VARIABLE)}: whsec_ and at"
                " least 15 random bytes in base64, as from"
                ' `echo "whsec_$(openssl rand -base64 32)"`.'
                " During a rotation give two, with a space between."
            )
        self._webhooks = [Webhook(secret) for secret in each]

    def headers(self, message_id: str, body: bytes) -> dict[str, str]:
        now, text = datetime.now(UTC).replace(microsecond=0), body.decode()
        return {
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(w.sign(message_id, now, text) for w in self._webhooks),
        }
