"""What a projection is, and the batch of events that it is given."""

from collections.abc import Sequence
from typing import Protocol

from service.domain.events.batch import Batch
from service.store.database.connection import Write
from service.store.database.schema import Table

__all__ = ["Batch", "Projection"]


class Projection(Protocol):
    """`tables` are emptied when it starts over, as it does whenever `version` changes."""

    name: str
    version: str

    @property
    def tables(self) -> Sequence[Table]: ...

    def digest(self, batch: Batch) -> Sequence[Write]:
        """The writes that store the batch's results, all to the shard's rows of `tables`.

        It may read those rows. If another worker changes them meanwhile, that worker also moves the
        cursor, and so these writes are dropped.
        """
