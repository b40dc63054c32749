"""Which rights Redis's users lack."""

from collections.abc import Iterator
from contextlib import suppress

import redis

from service.store.redis.keys import keys_of
from service.store.redis.scripts import Command
from service.store.redis.transport.server import Server

_KEYS = keys_of(0)
WRITES = (("XADD", _KEYS.stream, "*", "e", ""), ("HSET", _KEYS.heads, "", ""))
# A sample of each kind of command that the product sends, and what fails without it.
_NEEDED: dict[Command, str] = {
    ("EVALSHA", "0", 1, _KEYS.stream): "nothing can be read or stored",
    ("XRANGE", _KEYS.stream, "-", "+"): "no event can be read",
    **dict.fromkeys(WRITES, "no event can be stored"),
    ("XTRIM", _KEYS.stream, "MINID", 0): "the log cannot be trimmed, so Redis keeps growing",
}
_NEEDED_TO_MIGRATE: dict[str, Command] = {
    "CLUSTER SYNCSLOTS": ("CLUSTER", "SYNCSLOTS", "ACK"),
    "SELECT": ("SELECT", 0),
    "XADD": WRITES[0],
}
_CURE = "Give it the rules that ops/deploy/make-users.sh writes, and run ACL LOAD."


def missing_rights(server: Server, user: str) -> Iterator[str]:
    """A sentence for each right that the product's `user` lacks."""
    for command, consequence in _NEEDED.items():
        if may_run(server, user, command) is False:
            lack = f"The user {user} may not run {command[0]!s} on ft:* keys at {server.name}"
            yield f"{lack}: {consequence}. {_CURE}"


def missing_migration_rights(server: Server) -> Iterator[str]:
    """The rights that the replicas' user lacks for Valkey's slot migration, which runs as it."""
    with suppress(redis.ResponseError, IndexError):
        user = server.ask("CONFIG", "GET", "masteruser")[1].decode() or "default"
        allowed = {name: may_run(server, user, it) for name, it in _NEEDED_TO_MIGRATE.items()}
        names = ", ".join(name for name in allowed if allowed[name] is False)
        if names and allowed["CLUSTER SYNCSLOTS"] is not None:  # it came with Valkey 9
            lack = f"The user {user} may not run {names} at {server.name}"
            yield f"{lack}: CLUSTER MIGRATESLOTS will fail. {_CURE}"


def may_run(server: Server, user: str, *commands: Command) -> bool | None:
    """Whether the user may run all of these commands, or None if the server will not say."""
    try:
        return all(server.ask("ACL", "DRYRUN", user, *command) == b"OK" for command in commands)
    except redis.ResponseError:
        return None
