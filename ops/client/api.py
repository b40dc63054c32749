"""A client of the HTTP API that retries safely: every command carries an Idempotency-Key."""

import secrets
import time
from collections.abc import Iterator
from typing import Any

import msgspec
import urllib3

from ops.errors import CouldNotRun

Json = dict[str, Any]

_RETRIED = (408, 429, 503)
_TIMEOUT_SECONDS = 30


class Refused(CouldNotRun):
    """The API said no."""

    def __init__(self, problem: Json) -> None:
        super().__init__(problem["detail"])
        self.problem, self.code = problem, problem["code"]


class ServerAway(CouldNotRun):
    """The server is away, or something in front of it answered in its place."""


class Client:
    """A client of the API. It retries for `patience` seconds if the server is away or busy."""

    def __init__(self, url: str, secret: str | None = None, patience: float = 10) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        self._patience = patience
        self._headers = {"Authorization": f"Bearer {secret.strip()}"} if secret else {}
        self._http = urllib3.PoolManager(retries=False, timeout=_TIMEOUT_SECONDS)

    def get(self, path: str, **query: object) -> Json:
        given = {name: str(value) for name, value in query.items() if value is not None}
        return self._json(self.send("GET", path, fields=given))

    def items(self, path: str, **query: object) -> Iterator[Json]:
        """Every item of a paged list."""
        while True:
            page = self.get(path, **query)
            yield from page["items"]
            if page["next"] is None:
                return
            query["after"] = page["next"]

    def post(self, path: str, **body: object) -> Json:
        headers = {"Content-Type": "application/json", "Idempotency-Key": secrets.token_hex(16)}
        return self._json(self.send("POST", path, headers, body=msgspec.json.encode(body)))

    def send(
        self, method: str, path: str, headers: dict[str, str] | None = None, **request: Any
    ) -> bytes:
        """The body of a successful answer."""
        deadline, pause = time.monotonic() + self._patience, 0.05
        while True:
            last_try = time.monotonic() + pause > deadline
            try:
                answer = self._http.request(
                    method, self.url + path, headers=self._headers | (headers or {}), **request
                )
            except (urllib3.exceptions.HTTPError, ValueError) as error:
                if last_try or isinstance(error, ValueError):
                    failure = CouldNotRun if isinstance(error, ValueError) else ServerAway
                    cause = error.__cause__ or error
                    raise failure(f"No answer from {self.url}. Is it up? ({cause})") from None
            else:
                if answer.status < 300:
                    return answer.data
                if last_try or answer.status not in _RETRIED:
                    raise Refused(self._json(answer.data, "detail", "code"))
            time.sleep(pause)
            pause = min(pause * 2, 1)

    def close(self) -> None:
        self._http.clear()

    def _json(self, body: bytes, *needed: str) -> Json:
        try:
            answer = msgspec.json.decode(body, type=Json)
            if all(name in answer for name in needed):
                return answer
        except ValueError:
            pass
        raise ServerAway(f"{self.url} does not answer as a Fortune's Tower server does.")


def is_up(url: str) -> bool:
    client = Client(url, patience=0)
    try:
        client.get("/healthz")
    except CouldNotRun:
        return False
    finally:
        client.close()
    return True
