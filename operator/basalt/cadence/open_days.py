"""What a calendar's open days do to the days of a cadence: skip them, move them, or count business days."""

from calendar import monthrange
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from itertools import product

from basalt.cadence import bits, day_sets, days
from basalt.cadence.day_sets import ALL, LENGTH, DaySet
from basalt.cadence.days import Days

WEEKEND = (6, 0)


class OnClosedDay(StrEnum):
    SKIP = "Skip"
    NEXT = "Next"
    PREVIOUS = "Previous"


def of(weekend: Iterable[int] = WEEKEND, closed: int = 0, opened: int = 0) -> DaySet:
    """The open days of a calendar. `closed` and `opened` are the bits of day sets, and `opened` wins."""
    weekdays = day_sets.of(Days.of(weekdays=days.weekly({*range(7)} - {*weekend})))
    return DaySet(weekdays & ~closed | opened)


@lru_cache(maxsize=1024)
def place(
    picked: Days | DaySet, excepted: tuple[tuple[int, int], ...], open_: DaySet, rule: OnClosedDay
) -> DaySet:
    """The open days that get the slots written for `picked`. A slot on an excepted day is not moved."""
    written = day_sets.of(picked) & ~day_sets.of_ranges(excepted)
    if rule is OnClosedDay.NEXT:
        return DaySet(_forward(written, open_.bits))
    if rule is OnClosedDay.PREVIOUS:
        return DaySet(_mirror(_forward(_mirror(written), _mirror(open_.bits))))
    return DaySet(written & open_.bits)


def _forward(written: int, open_: int) -> int:
    # Closed days in a row are a run of ones. Adding any of them to it carries one bit to the day after it.
    closed = ALL & ~open_
    return (closed + (written & closed) | written) & open_


def _mirror(day_bits: int) -> int:
    return int(f"{day_bits:0{LENGTH}b}"[::-1], 2)


@lru_cache(maxsize=256)
def business_days(open_: DaySet, nth: int, months: int) -> DaySet:
    """The `nth` open day of each of `months`, counted from the end if it is negative.

    A month with fewer open days has the one at which the count runs out, as with `dayOfMonth: 31`.
    """
    found = first = 0
    for year, month in product(day_sets.YEARS, range(1, 13)):
        length = monthrange(year, month)[1]
        if months >> month & 1 and (in_month := open_.among(first, length)):
            found |= 1 << first + _nth(in_month, nth)
        first += length
    return DaySet(found)


@lru_cache(maxsize=4096)
def _nth(in_month: int, nth: int) -> int:
    dates = bits.unpack(in_month)
    return dates[:nth][-1] if nth > 0 else dates[nth:][0]
