"""Sets of days that follow no yearly pattern, such as a calendar's open days or every tenth day.

A set has one bit for each day from 1970 to 2099, which is as far as public holidays are known. That is
6 KiB, so a search for the next day is one shift, even if there is none left.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from hashlib import sha256

from basalt.cadence import bits, days
from basalt.cadence.days import END, Days

YEARS = range(1970, 2100)
LENGTH = days.number(date(YEARS.stop, 1, 1))
ALL = (1 << LENGTH) - 1


@dataclass(frozen=True, slots=True)
class DaySet:
    """It answers the same questions as `Days`."""

    bits: int = field(repr=False)

    def has(self, day: int) -> bool:
        return bool(self.among(day, 1))

    def among(self, day: int, length: int) -> int:
        """Which of the `length` days from `day` on are in the set, as a bit set in which `day` is 0."""
        return (self.bits >> day if day >= 0 else self.bits << -day) & (1 << length) - 1

    def first(self, day: int) -> int:
        """The first of them from `day` on; `END` or later if there is none."""
        found = bits.first(self.bits, max(day, 0))
        return max(day, END) if found is None else found

    def digest(self) -> int:
        """A short number that stands for the set in a cadence's key."""
        return int.from_bytes(sha256(self.bits.to_bytes(LENGTH // 8 + 1)).digest()[:8])


@lru_cache(maxsize=256)
def of(picked: Days | DaySet) -> int:
    """The bits of any choice of days."""
    return picked.among(0, LENGTH)


def of_ranges(ranges: Iterable[tuple[int, int]]) -> int:
    """The bits of ranges that include both their ends."""
    found = 0
    for first, last in ranges:
        if last >= 0 and first < LENGTH:
            found |= (1 << min(last + 1, LENGTH)) - (1 << max(first, 0))
    return found


@lru_cache(maxsize=256)
def cycle(start: int, period: int, offsets: int, months: int) -> DaySet:
    """In each `period` days from `start` on, the days in the bit set `offsets`, if they are in `months`."""
    if start < 0:
        start = start % period - period
    found, width = offsets, period
    while start + width < LENGTH:
        found |= found << width
        width *= 2
    return DaySet(DaySet(found).among(-start, LENGTH) & of(Days(months)))
