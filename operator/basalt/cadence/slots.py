"""A cadence and the three questions it answers: which slot is next, how many were there, and which.

The next slot is found by arithmetic. Past slots are taken a local day at a time, each day a set of 86,400
bits, so the cost follows the length of the range and not the number of slots in it. Answers are cached,
because many objects with one cadence ask the same thing at the same moment.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

from basalt.cadence import whole_days
from basalt.cadence.days import END, Closed
from basalt.cadence.fields import Fields
from basalt.cadence.sources import Source, unite
from basalt.cadence.zones import DAY, era_at

HORIZON = (END - 1) * DAY
"""Slots lie from the epoch up to this instant, the start of 9998-12-31 in UTC."""

# Up to this many slots, stepping through them is cheaper than building a day's bit set.
_FEW = 4


@dataclass(frozen=True, eq=False, slots=True)
class Cadence:
    """The slots of one definition. Get one from `cadence_of`."""

    words: str
    """Short, plain English, without the zone."""
    zone: str
    """The IANA name in effect."""
    key: str
    """A digest of the meaning, which spelling does not change."""
    fields: Fields = field(repr=False)
    """What it was built from."""
    sources: tuple[Source, ...] = field(repr=False)
    closed: Closed = field(repr=False)
    start: int = field(repr=False)
    end: int = field(repr=False)
    """Slots lie from `start` up to, but without, `end`."""
    last_search: list[int] = field(default_factory=lambda: [0, -1], init=False, repr=False)
    """Where the latest search for a slot began and ended. One that spans centuries is slow to repeat."""

    def next_after(self, t: int) -> int | None:
        """The first slot strictly after `t`, or None if there is none left."""
        return _next_after(self, t)

    def last_before(self, t: float) -> int | None:
        """The last slot strictly before `t`, or None if there is none."""
        return _last_up_to(self, math.ceil(t) - 1)

    def holds(self, t: int) -> bool:
        """Whether `t` is a slot."""
        return _next_after(self, t - 1) == t

    def count(self, after: int, until: int, *, limit: int | None = None) -> int:
        """How many slots lie in (after, until].

        If there are more than `limit`, counting may stop early, and gives some number above `limit`.
        """
        few = self._few(after, until)
        return _count(self, after, until, limit) if few is None else len(few)

    def newest(self, after: int, until: int, limit: int) -> list[int]:
        """The newest `limit` slots in (after, until], oldest first."""
        if limit <= 0:
            return []
        few = self._few(after, until)
        return list(_newest(self, after, until, limit)) if few is None else few[-limit:]

    def seconds(self, after: int, until: int) -> int:
        """The slots in (after, until] as a bit set, in which `after + 1` is 0. It suits a range of days."""
        first, end, found = _next_after(self, after), min(until + 1, self.end), 0
        while first is not None and first < end:
            end, marks, _ = _stretch(self, first, end)
            found |= marks << end - after - 1
        return found

    def _few(self, after: int, until: int) -> list[int] | None:
        """All slots in (after, until], or None if there are more than a few."""
        slots: list[int] = []
        while after < until and (slot := _next_after(self, after)) is not None and slot <= until:
            if len(slots) == _FEW:
                return None
            slots.append(after := slot)
        return slots


@lru_cache(maxsize=4096)
def _next_after(cadence: Cadence, t: int) -> int | None:
    start, (began, slot) = max(t + 1, cadence.start), cadence.last_search
    if not began <= start <= slot:
        slot = _first(cadence, start, cadence.end)
        cadence.last_search[:] = start, slot
    return slot if slot < cadence.end else None


@lru_cache(maxsize=4096)
def _last_up_to(cadence: Cadence, t: int) -> int | None:
    """Look back in growing steps, so that only as many years of holidays are loaded as are needed."""
    for span in (2 * DAY, 70 * DAY, 800 * DAY, t + 1):
        if slots := cadence.newest(max(t - span, -1), t, 1):
            return slots[0]
    return None


def _first(cadence: Cadence, start: int, end: int) -> int:
    """The first slot of any source from `start` on, or `end` if there is none before it."""
    for source in cadence.sources:
        end = min(end, source.first(start, end, cadence.zone, cadence.closed))
    return end


@lru_cache(maxsize=256)
def _count(cadence: Cadence, after: int, until: int, limit: int | None) -> int:
    total, end = 0, min(until + 1, cadence.end)
    first = _next_after(cadence, after)
    while first is not None and first < end and (limit is None or total <= limit):
        era = era_at(cadence.zone, end - 1)
        # A day that holds a clock change, a fold or an end of the range is taken in stretches.
        earliest = max(first, era.start + 1, era.unseen - era.offset)
        length = 0 if (end + era.offset) % DAY else (end - earliest) // DAY
        if length > 0:
            end -= length * DAY
            total += whole_days.count(cadence.sources, cadence.closed, end, era.offset, length)
        else:
            end, _, count = _stretch(cadence, first, end)
            total += count
    return total


@lru_cache(maxsize=32)
def _newest(cadence: Cadence, after: int, until: int, limit: int) -> tuple[int, ...]:
    return tuple(islice(_backwards(cadence, after, until), limit))[::-1]


def _backwards(cadence: Cadence, after: int, until: int) -> Iterator[int]:
    """The slots in (after, until], newest first."""
    first, end = _next_after(cadence, after), min(until + 1, cadence.end)
    while first is not None and first < end:
        end, marks, _ = _stretch(cadence, first, end)
        if not marks:
            end = _before_empty_weeks(cadence, end)
        while marks:
            second = marks.bit_length() - 1
            marks ^= 1 << second
            yield end + second


def _before_empty_weeks(cadence: Cadence, end: int) -> int:
    """Move `end` back over time that has no slot, in steps that double."""
    step = 7 * DAY
    while step < end and _first(cadence, end - step, end) == end:
        end, step = end - step, step * 2
    return end


def _stretch(cadence: Cadence, first: int, end: int) -> tuple[int, int, int]:
    """The last stretch from `first` up to `end` that holds no midnight, clock change or end of a fold.

    Returns its start, its slots as a bit set of seconds since then, and their number.
    """
    era = era_at(cadence.zone, end - 1)
    day = (end - 1 + era.offset) // DAY
    midnight = day * DAY - era.offset
    fold_end = era.unseen - era.offset
    second_pass = end <= fold_end
    start = max(first, midnight, era.start, era.start if second_pass else fold_end)

    marks = count = 0
    if cadence.closed.first_open(day) == day:
        marks, count = unite(tuple(each.marks(day, midnight, second_pass) for each in cadence.sources))
    if end - start < DAY or start == era.start:
        marks = marks >> (start - midnight) & (1 << (end - start)) - 1
        # A fixed time that the clock skipped is due as the gap ends, and `marks` does not show that.
        marks |= start == era.start and _first(cadence, start, start + 1) == start
        count = marks.bit_count()
    return start, marks, count
