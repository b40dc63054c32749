"""Which rights Redis's users lack."""

from collections.abc import Iterator
from contextlib import suppress

import redis

from service.store.redis.keys import keys_of
from service.store.redis.scripts import Command
from service.store.redis.transport.server import Server

_KEYS = keys_of(0)
# A sample of each kind of command that the product sends, and what fails without it.
_NEEDED: dict[Command, str] = {
    ("EVALSHA", "0", 1, _KEYS.stream): "nothing can be read or stored",
    ("XRANGE", _KEYS.stream, "-", "+"): "no event can be read",
    ("XADD", _KEYS.stream, "*", "e", ""): "no event can be stored",
    ("HSET", _KEYS.heads, "", ""): "no event can be stored",
    ("XTRIM", _KEYS.stream, "MINID", 0): "the log cannot be trimmed, so Redis keeps growing",
}
_NEEDED_TO_MIGRATE: dict[str, Command] = {
    "CLUSTER SYNCSLOTS": ("CLUSTER", "SYNCSLOTS", "ACK"),
    "SELECT": ("SELECT", 0),
    "XADD": ("XADD", _KEYS.stream, "*", "e", ""),
}
_CURE = "Give it the rules that ops/deploy/make-users.sh writes, and run ACL LOAD."


def missing_rights(server: Server, user: str) -> Iterator[str]:
    """A sentence for each right that the product's `user` lacks."""
    for command, consequence in _NEEDED.items():
        if _may_not(server, user, command):
            lack = f"The user {user} may not run {command[0]!s} on ft:* keys at {server.name}"
            yield f"{lack}: {consequence}. {_CURE}"


def missing_migration_rights(server: Server) -> Iterator[str]:
    """Valkey's atomic slot migration logs in as the replicas' user, and writes the keys as it."""
    with suppress(redis.ResponseError, IndexError):
        user = server.ask("CONFIG", "GET", "masteruser")[1].decode() or "default"
        server.ask("ACL", "DRYRUN", user, *_NEEDED_TO_MIGRATE["CLUSTER SYNCSLOTS"])  # Valkey 9 on
        lacking = [name for name, it in _NEEDED_TO_MIGRATE.items() if _may_not(server, user, it)]
        if names := ", ".join(lacking):
            lack = f"The user {user} may not run {names} at {server.name}"
            yield f"{lack}: CLUSTER MIGRATESLOTS will fail. {_CURE}"


def _may_not(server: Server, user: str, command: Command) -> bool:
    """Whether the server says that the user may not run the command.

    If it will not say, they may.
    """
    try:
        return bool(server.ask("ACL", "DRYRUN", user, *command) != b"OK")
    except redis.ResponseError:
        return False
