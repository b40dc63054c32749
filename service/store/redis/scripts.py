"""The Lua scripts in lua/, and how a list of writes is handed to one."""

from collections.abc import Iterable
from hashlib import sha1
from importlib.resources import files

Argument = str | bytes | int | float
Command = tuple[Argument, ...]


class Script:
    """The named files of lua/, one after another."""

    def __init__(self, *names: str) -> None:
        folder = files(__package__) / "lua"
        self.source = "\n".join((folder / f"{name}.lua").read_text() for name in names)
        self.sha = sha1(self.source.encode(), usedforsecurity=False).hexdigest()


def pack_writes(keys: list[str], writes: Iterable[Command]) -> list[Argument]:
    """Flatten `(command, key, *args)` for lua/writes.lua, and add each key to the script's `keys`.

    Redis Cluster needs a script to declare every key that it touches.
    """
    numbers = {key: number for number, key in enumerate(keys, 1)}
    packed: list[Argument] = []
    for name, key, *args in writes:
        packed += (name, numbers.setdefault(str(key), len(numbers) + 1), len(args), *args)
    keys[:] = numbers
    return packed
