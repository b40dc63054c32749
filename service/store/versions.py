"""The version of something that was folded from the log and stored: a snapshot or a read model."""

from hashlib import sha256

from msgspec import Struct, inspect, structs


def version_of(revision: int, *kinds: type) -> str:
    """A version that changes by itself with any field of `kinds`, however deep.

    Raise `revision` by hand when the same fields are to be folded in another way.
    """
    shapes = [_shape(inspect.type_info(kind)) for kind in kinds]
    return f"{revision}.{sha256(repr(shapes).encode()).hexdigest()[:8]}"


def _shape(part: object) -> object:
    match part:
        case inspect.Field():
            return part.encode_name, _shape(part.type)
        case Struct():
            inner = (value for value in structs.astuple(part) if isinstance(value, Struct | tuple))
            return type(part).__name__, [_shape(value) for value in inner]
        case tuple():
            return [_shape(each) for each in part]
        case _:
            return part
