"""What all answers share: their market, their pages, and a way to fill one from what is at hand."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Annotated, Generic, TypedDict, TypeVar

from msgspec import Meta

Card = Annotated[int, Meta(ge=0, le=7)]

Shape = TypeVar("Shape")
Item = TypeVar("Item")
Found = TypeVar("Found")


class InMarket(TypedDict):
    """The brand and the currency that an item's amounts belong to."""

    brand: str
    currency: str
    decimals: int


class InAnyMarket(TypedDict):
    """An item's brand and currency. An item about the whole store has no brand."""

    brand: str | None
    currency: str
    decimals: int


class Page(TypedDict, Generic[Item]):
    items: list[Item]
    next: str | None


def page(items: Iterable[Item], following: object | None) -> Page[Item]:
    return {"items": list(items), "next": None if following is None else str(following)}


def first_page(
    found: Iterable[Found],
    limit: int,
    cursor_of: Callable[[Found], str],
    view: Callable[[Found], Item],
) -> Page[Item]:
    """A page of the first `limit` items. It has a cursor only if `found` has more."""
    some = list(islice(found, limit + 1))
    return page(map(view, some[:limit]), cursor_of(some[limit - 1]) if len(some) > limit else None)


def fields_of(shape: type) -> tuple[str, ...]:
    return getattr(shape, "__struct_fields__", None) or tuple(shape.__annotations__)


def shaped(shape: type[Shape], *sources: object, **given: object) -> Shape:
    """An answer with just the fields of `shape`, so that a source's other fields never show.

    A field that is not `given` is the key or attribute of the first source that has it.
    """
    names = fields_of(shape)
    for source in sources:
        if isinstance(source, Mapping):
            given = {**source, **given}
        else:
            wanted = (name for name in names if name not in given and hasattr(source, name))
            given |= {name: getattr(source, name) for name in wanted}
    return shape(**{name: given[name] for name in names})
