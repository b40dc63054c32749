"""C2SP tlog-policy: which witnesses are trusted, and how many of them make a quorum."""

import re
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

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
    """A witness under the `name` that the policy gives it."""

    name: str
    key: WitnessKey
    url: str | None = None  # where checkpoints are sent; a verifier needs none


class Group(Struct, frozen=True):
    name: str
    threshold: int
    members: tuple[str, ...]


class Policy(Struct, frozen=True):
    """A parsed policy file."""

    logs: tuple[VerifierKey, ...]
    witnesses: tuple[Witness, ...]
    groups: tuple[Group, ...]  # each comes after its members
    quorum: str | None  # a witness or a group; None demands no cosignature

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
    policy = Policy((), (), (), None)
    for number, line in enumerate(text.split("\n"), 1):
        words = re.findall(r"[^ \t]+", line)
        try:
            if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", line):
                raise InvalidValue("It has a control character. Save the file as plain UTF-8.")
            if words and not words[0].startswith("#"):
                policy = _with_line(policy, words)
        except InvalidValue as error:
            raise InvalidValue(f"Line {number} of the policy: {error}") from None
    if policy.quorum is None:
        raise InvalidValue("The policy has no `quorum` line.")
    return replace(policy, quorum=None) if policy.quorum == _NONE else policy


def _with_line(policy: Policy, words: list[str]) -> Policy:
    defined = {each.name for each in policy.witnesses} | {each.name for each in policy.groups}
    if len(policy.logs) + len(defined) > MAX_DEFINITIONS:
        raise InvalidValue(f"A policy may define {MAX_DEFINITIONS} logs, witnesses and groups.")
    match words:
        case ["witness" | "group", name, _, *_] if name == _NONE or name in defined:
            raise InvalidValue(f"The name {name} is taken.")
        case ["log", key] | ["log", key, _]:
            log = VerifierKey.parse(key)
            if any(each.public == log.public for each in policy.logs):
                raise InvalidValue("An earlier log has the same public key.")
            return replace(policy, logs=(*policy.logs, log))
        case ["witness", name, key, *url] if len(url) < 2:
            witness = Witness(name, _witness_key(key), *url)
            if any(each.public == witness.key.public for each in policy.keys):
                raise InvalidValue("An earlier witness has the same public key.")
            return replace(policy, witnesses=(*policy.witnesses, witness))
        case ["group", name, threshold, *members] if members:
            group = Group(name, _threshold(threshold, len(members)), tuple(members))
            _check_members(group, policy.groups, defined)
            return replace(policy, groups=(*policy.groups, group))
        case ["quorum", name]:
            if policy.quorum is not None:
                raise InvalidValue("A policy has only one `quorum` line.")
            _check_defined(name, defined | {_NONE})
            return replace(policy, quorum=name)
        case [keyword, *_] if keyword in _FORMS:
            raise InvalidValue(f"It must read `{_FORMS[keyword]}`, with no comment after it.")
        case _:
            raise InvalidValue("It must start with log, witness, group, quorum or #.")


def _check_members(group: Group, earlier: Sequence[Group], defined: set[str]) -> None:
    counted = {member for each in earlier for member in each.members}
    for member in group.members:
        _check_defined(member, defined)
        if member in counted:
            raise InvalidValue(f"{member} is already a member, and may count only once.")
        counted.add(member)


def _check_defined(name: str, defined: set[str]) -> None:
    if name not in defined:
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
