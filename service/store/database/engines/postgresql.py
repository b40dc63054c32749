"""A connection to PostgreSQL that works behind a pooler, and gives up on a server that hangs.

TCP's timeouts miss a frozen server, since its kernel still acknowledges every packet. A limit on
each statement would end honest long ones, such as a migration. So a statement that has waited a
while sends a query on a new connection, and fails only if that gets no answer either.
"""

import re
import time
from contextlib import closing
from typing import Any, Self

import psycopg
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict, timeout_from_conninfo
from psycopg.errors import ConnectionTimeout

from schemas.origins import ascii_host
from service.store.database.engines.standby import COMMITS_STUCK, NO_STANDBY

_DEFAULTS = {
    "connect_timeout": "2",
    "keepalives_idle": "5",
    # This also ends a large write that waits behind a lock, so it must outlast our `lock_timeout`.
    "tcp_user_timeout": "60000",
}
_FIXED: dict[str, Any] = {
    "client_encoding": "UTF8",
    # A pooler runs each transaction on any of its sessions, where a prepared statement's name may
    # be unknown, or belong to another client's query.
    "prepare_threshold": None,
}
_SILENT = "it has stopped answering"


def read_url(url: str) -> dict[str, Any] | None:
    """The options of a libpq URL, with our defaults. None if it is malformed."""
    try:
        given = conninfo_to_dict(url)
    except psycopg.ProgrammingError:
        return None
    hosts, ports, name = (str(given.get(part, "")) for part in ("host", "port", "dbname"))
    # With a bare @ or / in a password, part of it is read as one of these, which errors repeat.
    if "@" in hosts + name or not re.fullmatch(r"[\d,]*", ports):
        return None
    try:
        if hosts:  # a host that starts with / is the folder of a socket
            named = (
                each if each.startswith("/") else ascii_host(each) for each in hosts.split(",")
            )
            given["host"] = ",".join(named)
    except ValueError:
        return None
    among_several = {"target_session_attrs": "primary"} if "," in hosts else {}
    return _DEFAULTS | among_several | given


class _Patient(psycopg.Connection[Any]):
    """A connection that, after each `_patience` seconds of silence, asks `_why_dead`."""

    _patience: float

    def wait(self, gen: PQGen[Any], *args: Any, **kwargs: Any) -> Any:
        return super().wait(self._watched(gen), *args, **kwargs)

    def _why_dead(self) -> str | None:
        """The reason to give up, if there is one."""
        return _SILENT

    def _watched(self, steps: PQGen[Any]) -> PQGen[Any]:
        """Run psycopg's `steps`, and time the silence. It polls them ten times a second."""
        since, reason = time.monotonic(), None
        try:
            wanted = next(steps)
            while True:
                if ready := (yield wanted):
                    since, reason = time.monotonic(), None
                elif reason:  # only now, since the answer may have come during the check
                    # Never cancel: a COMMIT that waits for a standby would succeed without it.
                    self.close()
                    raise psycopg.OperationalError(reason)
                elif time.monotonic() - since > self._patience:
                    reason, since = self._why_dead(), time.monotonic()
                wanted = steps.send(ready)
        except StopIteration as end:
            return end.value


class WatchedConnection(_Patient):
    _same_server: dict[str, Any]

    @classmethod
    def open(cls, options: dict[str, Any], patience: float) -> Self:
        """Connect, and refuse a database that is not in UTF-8: references may be any text."""
        connection = cls.connect(**options | _FIXED)
        info = connection.info
        if (encoding := info.parameter_status("server_encoding")) != "UTF8":
            connection.close()
            raise psycopg.OperationalError(
                f"its encoding is {encoding}. Create it with ENCODING 'UTF8' TEMPLATE template0."
            )
        reached = {"host": info.host, "hostaddr": info.hostaddr, "port": info.port}
        connection._same_server = options | _FIXED | reached | {"autocommit": True}
        connection._patience = patience
        return connection

    def _why_dead(self) -> str | None:
        """A pooler accepts a connection by itself, so only a query shows that the server lives."""
        try:
            probe = _Patient.connect(**self._same_server)
        except psycopg.OperationalError as error:  # a server that refuses us is still answering
            return _SILENT if isinstance(error, ConnectionTimeout) else None
        with closing(probe):
            probe._patience = timeout_from_conninfo(self._same_server)
            try:
                return NO_STANDBY if probe.execute(COMMITS_STUCK).fetchall() else None
            except psycopg.Error:
                return _SILENT
