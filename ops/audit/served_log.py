"""The log as a server's API gives it to an auditor. Nothing here is checked."""

from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from ops.client.api import Client
from ops.errors import CouldNotRun
from schemas.paging import MAX_PAGE
from service.log.checkpoints import ExportBounds, SignedCheckpoint

Shape = TypeVar("Shape")


class ServedLog:
    def __init__(self, client: Client) -> None:
        self._client = client

    def bounds(self) -> ExportBounds:
        return self._shaped(self._client.get("/v1/audit/shards"), ExportBounds)

    def lines(self, shard: int, after: int, count: int) -> bytes:
        """So many events after a position, each with its newline."""
        query = {"after": str(after), "limit": str(count)}
        return self._client.send("GET", f"/v1/audit/shards/{shard}", fields=query)

    def checkpoints(self) -> list[SignedCheckpoint]:
        items = list(self._client.items("/v1/checkpoints", limit=MAX_PAGE))
        return self._shaped(items, list[SignedCheckpoint])

    def consistency(self, shard: int, old: int, new: int) -> list[bytes]:
        answer = self._client.get(f"/v1/checkpoints/{shard}/consistency", to=new, **{"from": old})
        return [bytes.fromhex(node) for node in self._shaped(answer.get("proof"), list[str])]

    def cosigned(self, shard: int, epoch: int, size: int) -> Iterator[str]:
        path = f"/v1/checkpoints/{shard}/cosignatures"
        for item in self._client.items(path, after=f"{epoch}-{size}", limit=MAX_PAGE):
            yield self._shaped(item, SignedCheckpoint).note

    def _shaped(self, answer: Any, shape: type[Shape]) -> Shape:
        try:
            return msgspec.convert(answer, shape)
        except msgspec.ValidationError as error:
            raise CouldNotRun(f"{self._client.url} gave an unusable answer: {error}.") from None
