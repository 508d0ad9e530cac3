"""Sorting the next rows of a page into those that a run launches, and those that it only counts."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import isnan
from typing import Any

import orjson

from basalt.api.status.rows import KEY_LENGTH, NamedRow, RowProgress
from basalt.api.status.run import Item
from basalt.core.identity import item_key
from basalt.core.row_requests import FanOut, Obstacle
from basalt.core.row_slots import Verdict
from basalt.finders.finder import MAX_ID_BYTES, fits
from basalt.finders.row_source import BAD_ID, MAX_PAYLOAD_BYTES, Row, Wanted
from basalt.runtime.sweeps.parcels import Entry, Packer, Parcel

MAX_SEEN = 1000
"""The most rows that are looked at in one turn of the event loop."""
MAX_BYTES = 1024 * 1024
MAX_DEPTH = 100
_BAD_PAYLOAD = f"its payload is not a JSON object of at most {MAX_PAYLOAD_BYTES // 1024} KiB"
_BAD_ARGS = "its args are not a JSON array"
_BAD_SINCE = "its since is not an instant, such as 2027-01-15T08:00:00Z"


@dataclass(frozen=True, slots=True)
class LeftOut:
    """A row that is wanted, and gets no launch."""

    index: int
    counter: str
    """The field of `RowProgress` that counts it."""
    item: Item
    fault: str = ""


@dataclass(frozen=True, slots=True)
class Portion:
    parcels: Sequence[Parcel]
    left_out: Sequence[LeftOut]
    end: int
    """The index of the first row that is not in it."""


def with_failures(progress: RowProgress, items: Sequence[Item], why: str) -> RowProgress:
    return progress.with_failures(
        [(item_key(each), NamedRow.of(each.id, each.tenant_id, why)) for each in items]
    )


def with_left_out(progress: RowProgress, left_out: Sequence[LeftOut]) -> RowProgress:
    for each in left_out:
        if each.fault:
            progress = with_failures(progress, [each.item], each.fault)
    return progress.plus(**Counter(each.counter for each in left_out if not each.fault))


def keys_in(only: str) -> frozenset[str]:
    return frozenset(only[at : at + KEY_LENGTH] for at in range(0, len(only), KEY_LENGTH))


def _parsed(text: str | None, kind: type) -> tuple[Any, int]:
    """A column's JSON, and its size. JSON's null is as good as NULL. Raises ValueError or TypeError."""
    if not text or (value := orjson.loads(text)) is None:
        return None, 0
    if not isinstance(value, kind):
        raise TypeError
    size = len(text) if text.isascii() else len(text.encode())
    # orjson writes less deep than it reads, and the value goes inside a message.
    if size > MAX_PAYLOAD_BYTES or (size > 2 * MAX_DEPTH and text.count("{") + text.count("[") > MAX_DEPTH):
        size = len(orjson.dumps([[[[value]]]])) - 8
    return value, size


def _fill(entry: Entry, row: Row, is_batched: bool) -> str | None:
    """Give the entry what its row has for the action. Returns what is wrong with the row, if anything is."""
    tenant, row_id, _, _, _, since, payload, args = row
    if len(row_id) + len(tenant or "") > MAX_ID_BYTES // 4 and not fits(entry.item):
        return BAD_ID
    if since is not None and isnan(since):
        return _BAD_SINCE
    if not (payload or args):
        return None
    fault = _BAD_PAYLOAD
    with suppress(ValueError, TypeError):
        entry.payload, entry.size = _parsed(payload, dict)
        fault = _BAD_ARGS
        listed, size = _parsed(args, list)
        entry.args, entry.size = args.encode() if args and size else None, entry.size + size
        if listed and is_batched:
            return "it has args, for which a batch has no place"
        return _BAD_PAYLOAD if entry.size > MAX_PAYLOAD_BYTES else None
    return fault


class Sorter:
    def __init__(self, order: FanOut, wanted: Wanted, obstacle: Callable[[str], Obstacle | None]) -> None:
        self._order, self._wanted, self._obstacle = order, wanted, obstacle
        self._slot = int(order.launch.scheduled_at)
        self._packer = Packer(order.launch, order.source.batch)
        self._makes_jobs = order.launch.action.job_template is not None

    def _fault(self, entry: Entry, row: Row) -> str | None:
        """Only a row that is run alone can have a bad timing, as such a row is never due."""
        of_its_timing = self._wanted.choice.fault(row[3], row[4]) if self._wanted.item else None
        return of_its_timing or _fill(entry, row, self._order.source.batch is not None)

    def portion(self, rows: Sequence[Row], start: int, most: int, only: frozenset[str] | None) -> Portion:
        """Up to `most` launches for the rows from `start` on."""
        batch, takes, verdict = self._order.source.batch or 1, self._wanted.takes, self._wanted.choice.verdict
        entries: list[Entry] = []
        left_out: list[LeftOut] = []
        end, size = start, 0
        previous: tuple[str | None, str] | None = None
        for index in range(start, min(start + MAX_SEEN + batch, len(rows))):
            tenant, row_id, is_number, zone, cron, _, _, _ = row = rows[index]
            is_repeat = previous is not None and row_id == previous[1] and tenant == previous[0]
            if not is_repeat and (len(entries) == most * batch or size >= MAX_BYTES):
                break
            end = index + 1
            if is_repeat or not takes(row):
                continue
            previous, item = (tenant, row_id), Item(row_id, tenant)
            key = item_key(item)
            if only is not None and key not in only:
                continue
            entry = Entry(item, key, is_number, zone, index=index)
            obstacle = self._obstacle(key) if self._makes_jobs else None
            if obstacle is Obstacle.EXISTS:
                left_out.append(LeftOut(index, "sent", item))
            elif verdict(zone, cron) is Verdict.OVERTAKEN:
                left_out.append(LeftOut(index, "missed", item))
            elif fault := self._fault(entry, row):
                left_out.append(LeftOut(index, "failed", item, fault))
            elif obstacle is Obstacle.SKIP:
                left_out.append(LeftOut(index, "skipped", item))
            else:
                entry.previous = self._wanted.choice.previous(zone, cron, self._slot)
                entries.append(entry)
                size += entry.size
        parcels = self._packer.pack(entries)
        # A batch that the next rows could fill is left for the next portion.
        keep = min(
            most, len(parcels) - (end < len(rows) and len(parcels) > 1 and len(parcels[-1].entries) < batch)
        )
        if keep < len(parcels):
            end = parcels[keep].entries[0].index
            left_out = [each for each in left_out if each.index < end]
        return Portion(parcels[:keep], left_out, end)
