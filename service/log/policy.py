"""C2SP tlog-policy: which witnesses are trusted, and how many of them make a quorum."""

import re
from collections.abc import Mapping, Sequence

from msgspec import Struct

from service.log.cosignatures import WitnessKey
from service.log.notes import InvalidLogKey, VerifierKey
from service.refusals import InvalidValue

MAX_DEFINITIONS = 1000
_NONE = "none"
_FORMS = {
    "log": "log KEY [URL]",
    "witness": "witness NAME KEY [URL]",
    "group": "group NAME all|any|NUMBER MEMBER...",
    "quorum": "quorum NAME",
}


class Witness(Struct, frozen=True):
    """`name` is the policy's own. `url` is where checkpoints are sent; a verifier needs none."""

    name: str
    key: WitnessKey
    url: str | None = None


class Group(Struct, frozen=True):
    name: str
    threshold: int
    members: tuple[str, ...]


class Policy(Struct, frozen=True):
    """A group comes after its members. A `quorum` of None demands no cosignature."""

    logs: tuple[VerifierKey, ...]
    witnesses: tuple[Witness, ...]
    groups: tuple[Group, ...]
    quorum: str | None

    @property
    def keys(self) -> list[WitnessKey]:
        return [witness.key for witness in self.witnesses]

    @property
    def has_disjoint_quorums(self) -> bool:
        """Whether two sets of witnesses with none in common could each make the quorum.

        A witness serves one set. A group serves both if its members can give each its threshold.
        """
        serve_both = set[str]()
        for group in self.groups:
            if len(group.members) + len(serve_both & {*group.members}) >= 2 * group.threshold:
                serve_both.add(group.name)
        return self.quorum in serve_both

    def quorum_time(self, times: Mapping[WitnessKey, int]) -> int | None:
        """The time by which a quorum had cosigned, given when each witness did, or None.

        Witnesses too few for a quorum cannot make this time earlier by lying about theirs.
        """
        met = {each.name: times[each.key] for each in self.witnesses if each.key in times}
        for group in self.groups:
            members = sorted(met[member] for member in group.members if member in met)
            if len(members) >= group.threshold:
                met[group.name] = members[group.threshold - 1]
        return met.get(self.quorum) if self.quorum else None

    def check_covers(self, keys: Sequence[VerifierKey]) -> None:
        """A policy that lists logs must list one of the store's `keys`, under whatever name."""
        if self.logs and {log.public for log in self.logs}.isdisjoint(key.public for key in keys):
            raise InvalidValue("The policy is for other logs: no `log` line has this store's key.")


def parse_policy(text: str) -> Policy:
    parser = _Parser()
    for number, line in enumerate(text.split("\n"), 1):
        words = re.findall(r"[^ \t]+", line)
        try:
            if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", line):
                raise InvalidValue("It has a control character. Save the file as plain UTF-8.")
            if words and not words[0].startswith("#"):
                parser.read(words)
        except InvalidValue as error:
            raise InvalidValue(f"Line {number} of the policy: {error}") from None
    return parser.policy()


class _Parser:
    def __init__(self) -> None:
        self._logs: list[VerifierKey] = []
        self._witnesses: list[Witness] = []
        self._groups: list[Group] = []
        self._quorum: str | None = None
        self._names: set[str] = set()
        self._members: set[str] = set()

    def read(self, words: list[str]) -> None:
        if len(self._logs) + len(self._names) > MAX_DEFINITIONS:
            raise InvalidValue(f"A policy may define {MAX_DEFINITIONS} logs, witnesses and groups.")
        match words:
            case ["log", key] | ["log", key, _]:
                self._add_log(VerifierKey.parse(key))
            case ["witness", name, key, *url] if len(url) < 2:
                self._add_witness(Witness(name, _witness_key(key), *url))
            case ["group", name, threshold, *members] if members:
                self._add_group(Group(name, _threshold(threshold, len(members)), tuple(members)))
            case ["quorum", name]:
                self._set_quorum(name)
            case [keyword, *_] if keyword in _FORMS:
                raise InvalidValue(f"It must read `{_FORMS[keyword]}`, with no comment after it.")
            case _:
                raise InvalidValue("It must start with log, witness, group, quorum or #.")

    def policy(self) -> Policy:
        if self._quorum is None:
            raise InvalidValue("The policy has no `quorum` line.")
        quorum = None if self._quorum == _NONE else self._quorum
        return Policy(tuple(self._logs), tuple(self._witnesses), tuple(self._groups), quorum)

    def _add_log(self, key: VerifierKey) -> None:
        if any(log.public == key.public for log in self._logs):
            raise InvalidValue("An earlier log has the same public key.")
        self._logs.append(key)

    def _add_witness(self, witness: Witness) -> None:
        if any(each.key.public == witness.key.public for each in self._witnesses):
            raise InvalidValue("An earlier witness has the same public key.")
        self._define(witness.name)
        self._witnesses.append(witness)

    def _add_group(self, group: Group) -> None:
        for member in group.members:
            self._check_defined(member)
            if member in self._members:
                raise InvalidValue(f"{member} is already a member, and may count only once.")
            self._members.add(member)
        self._define(group.name)
        self._groups.append(group)

    def _set_quorum(self, name: str) -> None:
        if self._quorum is not None:
            raise InvalidValue("A policy has only one `quorum` line.")
        if name != _NONE:
            self._check_defined(name)
        self._quorum = name

    def _define(self, name: str) -> None:
        if name == _NONE or name in self._names:
            raise InvalidValue(f"The name {name} is taken.")
        self._names.add(name)

    def _check_defined(self, name: str) -> None:
        if name not in self._names:
            raise InvalidValue(f"No earlier line defines a witness or group called {name}.")


def _witness_key(text: str) -> WitnessKey:
    try:
        return WitnessKey.parse(text)
    except InvalidLogKey:
        raise InvalidValue(
            "A witness's key reads name+8 hex digits+base64, and its parts must agree. It must be"
            " an Ed25519 cosignature key (type 0x04): ML-DSA-44 and log keys are not taken."
        ) from None


def _threshold(word: str, members: int) -> int:
    number = int(word) if re.fullmatch(r"[0-9]{1,9}", word) else 0
    threshold = {"any": 1, "all": members}.get(word, number)
    if not 1 <= threshold <= members:
        raise InvalidValue(f"The threshold must be all, any, or a number from 1 to {members}.")
    return threshold
