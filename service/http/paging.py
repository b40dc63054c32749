"""Cut a page from the start of a list."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from service.store.database.timeline import Page

Item = TypeVar("Item")


def first_page(items: Sequence[Item], limit: int, cursor_of: Callable[[Item], str]) -> Page[Item]:
    """Give more than `limit` items if there are more: the page then has its last one's cursor."""
    return list(items[:limit]), cursor_of(items[limit - 1]) if len(items) > limit else None
