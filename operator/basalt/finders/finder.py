"""The one Protocol behind every finder, and the pages that it yields."""

from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import orjson

from basalt.api.status.run import Item

PAGE_SECONDS = 30
MAX_ID_BYTES = 512
"""For an id and for a tenant, which travel in messages, environment variables and status."""


class FindError(Exception):
    """The backend answered, and gave no page. The text is safe to show."""


class Unreachable(FindError):
    """The backend did not answer, so the fault is not in what it was asked."""


@dataclass(frozen=True, slots=True)
class Page:
    """Some items. A place is text that only its finder can read."""

    items: Sequence[Item]
    """None is there twice."""
    before: Callable[[int], str]
    """The place from which to go on with the item at this index, which is above 0."""
    next: str | None
    """The place after this page, or None at the end."""
    flaw: str | None = None
    """Why some entries were left out. The others are good."""
    looped: bool = False
    """The backend named this very page as the next."""
    numbers: Container[Item] = ()
    """The items whose id the backend holds as a number. Their `id` is that number's text."""


class Finder(Protocol):
    """Looks for items during one run. Between calls it holds no transaction and no lock."""

    async def page(self, place: str | None, wanted: int) -> Page:
        """The items from `place` on, where None and a place that it cannot read mean the beginning.

        The page may be shorter or longer than `wanted`. Raises FindError, or the Refusal of a Secret or of
        the guard.
        """

    async def verify(self) -> None:
        """Read the Secrets and ask the guard, and dial nothing. Raises Refusal."""

    async def close(self) -> None:
        """Let go of the backend, promptly and without raising."""


def fits(item: Item) -> bool:
    return len(item.id.encode()) <= MAX_ID_BYTES and len((item.tenant_id or "").encode()) <= MAX_ID_BYTES


def place_after(tenant: str | None, key: str) -> str:
    """The place after a row, in a source that is sorted by tenant and id."""
    return orjson.dumps([tenant, key]).decode()


def item_at(place: str | None) -> Item | None:
    """The inverse of `place_after`."""
    with suppress(orjson.JSONDecodeError):
        match orjson.loads(place or "null"):
            case [str() | None as tenant, str() as key]:
                return Item(key, tenant)
    return None
