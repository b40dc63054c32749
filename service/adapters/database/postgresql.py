"""A connection to PostgreSQL that gives up on a server that hangs.

TCP's timeouts miss a frozen server, since its kernel still acknowledges every packet. A limit on
each statement would end honest long ones, such as a migration. So a statement that has waited a
while asks for a new connection, and fails only if the server does not answer that either.
"""

import time
from typing import Any, Self

import psycopg
from psycopg.abc import PQGen
from psycopg.errors import ConnectionTimeout

PATIENCE_SECONDS = 2.0  # between two checks of the server


class WatchedConnection(psycopg.Connection[Any]):
    _options: dict[str, Any]

    @classmethod
    def open(cls, options: dict[str, Any]) -> Self:
        """Players' references may be any text, so the database must be in UTF-8."""
        options = {**options, "client_encoding": "UTF8"}
        connection = cls.connect(**options)
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            connection.close()
            raise psycopg.OperationalError(
                f"its encoding is {encoding}. Create it with ENCODING 'UTF8' TEMPLATE template0."
            )
        connection._options = options
        return connection

    def wait(self, gen: PQGen[Any], *args: Any, **kwargs: Any) -> Any:
        return super().wait(self._watched(gen), *args, **kwargs)

    def _watched(self, steps: PQGen[Any]) -> PQGen[Any]:
        """psycopg resumes `steps` ten times a second, with a false value if nothing has arrived."""
        since, hangs = time.monotonic(), False
        try:
            wanted = next(steps)
            while True:
                if ready := (yield wanted):
                    since, hangs = time.monotonic(), False
                elif hangs:  # only now, since the answer may have come during the check
                    self.close()
                    raise psycopg.OperationalError("it has stopped answering")
                elif time.monotonic() - since > PATIENCE_SECONDS:
                    hangs, since = self._server_hangs(), time.monotonic()
                wanted = steps.send(ready)
        except StopIteration as end:
            return end.value

    def _server_hangs(self) -> bool:
        """Whether a new connection times out. A server that refuses one is still answering."""
        try:
            psycopg.connect(**self._options).close()
        except psycopg.OperationalError as error:
            return isinstance(error, ConnectionTimeout)
        return False
