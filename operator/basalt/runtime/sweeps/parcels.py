"""From items to launches: one for each, or with `batch` one for several of a tenant."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from basalt.api.instant import stamp
from basalt.api.status.run import Item
from basalt.core.identity import digest
from basalt.core.launch import Launch

MAX_SAFE_INTEGER = 2**53 - 1
"""JavaScript, and any JSON reader that uses doubles, rounds a larger number to another item's id."""
MAX_BATCH_BYTES = 96 * 1024
"""Celery on RabbitMQ has the tick in a header, and a frame holds 128 KiB."""
ENTRY_BYTES = 140
"""What an entry of a batch takes besides its texts."""

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]*")


@dataclass(slots=True)
class Entry:
    """An item that is to be launched."""

    item: Item
    key: str
    """Its `item_key`."""
    is_number: bool
    zone: str = ""
    previous: int | None = None
    """Its own slot before this one."""
    index: int = 0
    """Its place on its page."""
    payload: dict[str, Any] | None = None
    args: bytes | None = None
    size: int = 0
    """Of those two, in bytes."""


@dataclass(slots=True, eq=False)
class Parcel:
    launch: Launch
    entries: Sequence[Entry]


class Packer:
    def __init__(self, run: Launch, batch: int | None) -> None:
        self._run, self._batch = run, batch
        queue, http = run.action.queue, run.action.http
        self._reads_any_number = queue is not None and queue.traits.has_python_workers
        self._document = (queue and queue.payload) or (http and http.payload) or b""
        self._payload: dict[str, Any] = orjson.loads(self._document or b"{}")

    def pack(self, entries: Sequence[Entry]) -> list[Parcel]:
        if self._batch is None:
            return [Parcel(self._alone(entry), (entry,)) for entry in entries]
        groups: list[list[Entry]] = []
        size = 0
        for entry in entries:
            size += (own := self._size(entry))
            last = groups[-1] if groups else None
            if (
                last
                and len(last) < self._batch
                and size <= MAX_BATCH_BYTES
                and _share_a_tenant(last[0], entry)
            ):
                last.append(entry)
            else:
                groups.append([entry])
                size = own
        return [Parcel(self._together(group), group) for group in groups]

    def _arrives_exactly(self, number: str) -> bool:
        """Whether the worker would read this JSON number unchanged."""
        is_whole = _WHOLE_NUMBER.fullmatch(number) is not None
        return is_whole and (
            len(number) < 16 or self._reads_any_number or abs(int(number)) <= MAX_SAFE_INTEGER
        )

    def _launch(self, suffix: str, zone: str, previous: int | None, size: int) -> Launch:
        """`dataclasses.replace` would take four times as long."""
        run = self._run
        return Launch(
            run.owner,
            run.action,
            run.origin,
            run.position,
            f"{run.run_id}-{suffix}",
            run.trigger,
            run.scheduled_at,
            zone or run.time_zone,
            previous,
            size=size,
            attempt=run.attempt,
            parameters=run.parameters,
            timeout=run.timeout,
            groups=run.groups,
            maybe_sent=run.maybe_sent,
        )

    def _alone(self, entry: Entry) -> Launch:
        launch = self._launch(entry.key, entry.zone, entry.previous, entry.size)
        launch.item, launch.payload, launch.args = entry.item, entry.payload, entry.args
        if id_field := self._run.id_field:
            launch.id_field = id_field
            launch.id_is_number = entry.is_number and self._arrives_exactly(entry.item.id)
        return launch

    def _size(self, entry: Entry) -> int:
        texts = f"{entry.item.id}{entry.item.tenant_id}{entry.zone}{self._run.run_id}"
        return ENTRY_BYTES + len(texts.encode()) + entry.size + len(self._document)

    def _together(self, entries: Sequence[Entry]) -> Launch:
        """Its id follows from all its items, so that a batch that is put together anew is no repeat."""
        run = self._run
        launch = self._launch(
            digest(*(each.key for each in entries), size=8), "", run.previous, sum(map(self._size, entries))
        )
        launch.items = [
            {
                "id": each.item.id,
                "tenantId": each.item.tenant_id,
                "runId": f"{run.run_id}-{each.key}",
                "timeZone": each.zone or run.time_zone,
                "previousScheduledAt": None if each.previous is None else stamp(each.previous),
                "payload": self._payload | each.payload if each.payload else self._payload,
            }
            for each in entries
        ]
        return launch


def _share_a_tenant(one: Entry, other: Entry) -> bool:
    return one.item.tenant_id == other.item.tenant_id
