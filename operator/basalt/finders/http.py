"""Finds items by asking a service, which answers `{items, cursor}`.

A run may stop inside a page, and the next asks for that page again. By then the items that were dealt with
have left it, so a count would pass over others. The place names the items on either side of the stop instead.
"""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import orjson

from basalt.api.finders.find import HttpFind
from basalt.api.reasons import Reason
from basalt.api.status.run import Item
from basalt.core.identity import Owner, item_key
from basalt.egress import Egress, Refusal
from basalt.finders.finder import MAX_ID_BYTES, PAGE_SECONDS, FindError, Page, fits

MAX_REPLY_BYTES = 8 * 1024 * 1024
MAX_CURSOR_BYTES = 4096

_SHAPE = '{"items": [{"id": ..., "tenantId": ...}], "cursor": ...}'
_KEYS = frozenset({"items", "cursor", "id", "tenantId", "tenant_id"})


@dataclass(frozen=True, slots=True)
class _Place:
    cursor: str | None = None
    last_taken: str | None = None
    first_left: str | None = None

    @classmethod
    def read(cls, text: str | None) -> "_Place":
        with suppress(orjson.JSONDecodeError):
            match orjson.loads(text or "null"):
                case [str() | None as cursor, str() | None as taken, str() | None as left]:
                    return cls(cursor, taken, left)
        return cls()

    def __str__(self) -> str:
        return orjson.dumps([self.cursor, self.last_taken, self.first_left]).decode()

    def rest_of(self, items: Sequence[Item]) -> Sequence[Item]:
        """If neither neighbour is still there, the whole page: a repeat is harmless, and a gap is not."""
        if self.first_left is None:
            return items
        indexes = {item_key(item): index for index, item in enumerate(items)}
        return items[indexes.get(self.first_left, indexes.get(self.last_taken or "", -1) + 1) :]


class _Digits(str):
    """A whole number of JSON, kept as its text so that it stays exact at any size."""

    __slots__ = ()


class Service:
    """The URL that lists the items."""

    def __init__(self, spec: HttpFind, owner: Owner, egress: Egress) -> None:
        self._spec = spec
        self._owner = owner
        self._egress = egress

    async def verify(self) -> None:
        target, _ = await self._egress.endpoint(self._owner.namespace, self._spec)
        await self._egress.check(self._owner, self._spec, target)

    async def close(self) -> None:
        """The connection belongs to the namespace's pool."""

    async def get(self, cursor: str | None) -> bytes:
        target, headers = await self._egress.endpoint(self._owner.namespace, self._spec)
        if self._spec.identity:
            headers |= await self._egress.bearer(self._owner, self._spec, target)
        if cursor is not None:
            target = replace(
                target, url=target.url.without_query_params("cursor").extend_query(cursor=cursor)
            )
        if not any(name.lower() == "accept" for name in headers):
            headers = {"Accept": "application/json", **headers}
        try:
            reply = await self._egress.request(
                "GET",
                target,
                timeout=self._spec.timeout or PAGE_SECONDS,
                limit=MAX_REPLY_BYTES,
                headers=headers,
            )
        except Refusal as refusal:
            # The request arrived, so the cursor may be what the service cannot cope with.
            if refusal.maybe_sent and refusal.problem.reason is not Reason.DESTINATION_REFUSED:
                raise FindError(refusal.problem.message) from None
            raise
        if reply.status == 401 and self._spec.identity:
            await self._egress.identities.doubt(self._owner, self._spec)
        if not 200 <= reply.status < 300:
            hint = "; redirects are not followed" if 300 <= reply.status < 400 else ""
            raise FindError(f"{target.label} answered with status {reply.status}{hint}")
        return reply.body


class HttpFinder(Service):
    async def page(self, place: str | None, wanted: int) -> Page:
        at = _Place.read(place)
        return await asyncio.to_thread(_page, await self.get(at.cursor), at)


def read_reply(body: bytes, **hooks: Any) -> tuple[Sequence[Any], str | None]:
    """The entries and the cursor. A hook lets the event loop's thread run while this one parses."""
    try:
        reply = json.loads(body, **hooks)
    except (ValueError, RecursionError):
        raise FindError(f"the reply is not JSON; answer {_SHAPE}") from None
    # Go writes an empty slice as null.
    if not isinstance(reply, dict) or not isinstance(reply.get("items", ""), list | None):
        raise FindError(f"the reply has no list named items; answer {_SHAPE}")
    cursor = reply.get("cursor")
    if cursor is not None and not (_is_text(cursor) and len(str(cursor).encode()) <= MAX_CURSOR_BYTES):
        raise FindError(f"the reply's cursor must be null, or text of at most {MAX_CURSOR_BYTES} bytes")
    return reply["items"] or (), None if cursor is None else str(cursor) or None


def _page(body: bytes, at: _Place) -> Page:
    listed, cursor = read_reply(body, parse_int=_Digits, object_pairs_hook=_known_keys)
    entries = [item_of(entry) for entry in listed]
    numbers = {
        item for item, entry in zip(entries, listed, strict=True) if item and type(entry["id"]) is _Digits
    }
    items = at.rest_of(list(dict.fromkeys(filter(None, entries))))
    flaw = (
        f"{entries.count(None)} of a page's items were left out: each must be an object whose id, and "
        f"tenantId if any, is text or a whole number of at most {MAX_ID_BYTES} bytes"
    )
    return Page(
        items,
        before=lambda index: str(_Place(at.cursor, item_key(items[index - 1]), item_key(items[index]))),
        next=str(_Place(cursor)) if cursor else None,
        flaw=None if all(entries) else flaw,
        looped=bool(cursor) and cursor == at.cursor,
        numbers=numbers,
    )


def _known_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: value for key, value in pairs if key in _KEYS}


def item_of(entry: object) -> Item | None:
    if not isinstance(entry, dict):
        return None
    key, tenant = entry.get("id", ""), entry.get("tenantId", entry.get("tenant_id"))
    if not (key != "" and _is_text(key) and (tenant is None or _is_text(tenant))):
        return None
    item = Item(str(key), None if tenant is None else str(tenant))
    return item if fits(item) else None


def _is_text(value: object) -> bool:
    """Or a whole number. JSON can spell half of a surrogate pair, which nothing downstream can encode."""
    with suppress(UnicodeEncodeError):
        return type(value) is int or (isinstance(value, str) and b"\0" not in value.encode())
    return False
