"""Which local days have slots. A day is its number since 1970-01-01; weekdays run from 0, Sunday."""

from bisect import bisect_right
from calendar import isleap, monthrange
from collections.abc import Iterable
from datetime import date
from functools import cache, lru_cache
from typing import NamedTuple, Self

from basalt.cadence import bits

_EPOCH = date(1970, 1, 1).toordinal()

END = date(9999, 1, 1).toordinal() - _EPOCH
"""The first day that is past the end of every cadence."""

WEEKDAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
SHORT_WEEKDAYS = tuple(name[:3] for name in WEEKDAYS)
MONTH_NAMES = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
MONTHS = tuple(name[:3] for name in MONTH_NAMES)

ALL_MONTHS = bits.pack(range(1, 13))
ALL_DATES = bits.pack(range(1, 32))
LAST_DATE = 0
LAST_WEEK = 5


def number(day: date) -> int:
    """The day's number."""
    return day.toordinal() - _EPOCH


def calendar_date(day: int) -> date:
    """The date with that number."""
    return date.fromordinal(day + _EPOCH)


def weekday(day: int) -> int:
    """The weekday of the day with that number."""
    return (day + 4) % 7


def in_week(weekday: int, week: int) -> int:
    """`Days.weekdays` for one weekday of a month: its first is in week 0, its last in `LAST_WEEK`."""
    return 1 << (7 * week + weekday % 7)


def weekly(weekdays: Iterable[int]) -> int:
    """`Days.weekdays` for these weekdays in every week."""
    return sum({in_week(weekday, week) for weekday in weekdays for week in range(LAST_WEEK + 1)})


_EVERY_WEEKDAY = weekly(range(7))


class Days(NamedTuple):
    """The days of `months` that are among `dates` or among `weekdays`. All three are bit sets."""

    months: int = ALL_MONTHS
    dates: int = ALL_DATES
    weekdays: int = 0

    @classmethod
    def of(cls, months: int = ALL_MONTHS, dates: int = 0, weekdays: int = 0) -> Self:
        """Like the constructor, but all the ways to pick every day give equal values."""
        if dates & ALL_DATES == ALL_DATES or weekdays == _EVERY_WEEKDAY:
            return cls(months)
        return cls(months, dates, weekdays)

    def has(self, day: int) -> bool:
        """Whether `day` is one of them."""
        return self == EVERY_DAY or bool(self.among(day, 1))

    def among(self, day: int, length: int) -> int:
        """Which of the `length` days from `day` on are among them, as a bit set in which `day` is 0."""
        year, today = _place(day)
        found, known = 0, -today
        while known < length:
            in_year, opens_on = _shape(year)
            found |= _of_year(self, in_year, opens_on) << known + today
            year, known = year + 1, known + in_year
        return found >> today & (1 << length) - 1

    def first(self, day: int) -> int:
        """The first of them from `day` on; `END` or later if there is none."""
        if day >= END or self == EVERY_DAY:
            return day
        year, today = _place(day)
        new_year = day - today
        while new_year < END:
            length, opens_on = _shape(year)
            if picked := _of_year(self, length, opens_on) >> today:
                return new_year + today + (bits.first(picked) or 0)
            year, new_year, today = year + 1, new_year + length, 0
        return END

    def ever_come(self) -> bool:
        """Whether any such day exists. 30 February does not."""
        return bool(_dates(self, _longest(self.months), 0) or self.weekdays)


EVERY_DAY = Days()


@cache
def _longest(months: int) -> int:
    return max(monthrange(2000, month)[1] for month in bits.unpack(months))


@lru_cache(maxsize=2048)
def _place(day: int) -> tuple[int, int]:
    """A day's year, and how many days of that year come before it."""
    year = calendar_date(day).year
    return year, day - number(date(year, 1, 1))


@cache
def _shape(year: int) -> tuple[int, int]:
    """A year's length in days, and its first weekday. These decide which days a cron picks from it."""
    return 365 + isleap(year), date(year, 1, 1).isoweekday() % 7


@lru_cache(maxsize=4096)
def _of_year(days: Days, length: int, opens_on: int) -> int:
    """The days that `days` picks from a year of this shape, as a bit set in which 1 January is 0."""
    picked = before = 0
    for month, in_month in enumerate((31, length - 337, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31), 1):
        if days.months >> month & 1:
            picked |= _dates(days, in_month, (opens_on + before) % 7) >> 1 << before
        before += in_month
    return picked


def _dates(days: Days, length: int, opens_on: int) -> int:
    """The dates that `days` picks from a month of this shape."""
    picked = days.dates & (2 << length) - 2 | (days.dates >> LAST_DATE & 1) << length
    return picked | _on_weekdays(days.weekdays, length, opens_on) if days.weekdays else picked


@lru_cache(maxsize=4096)
def _on_weekdays(weekdays: int, length: int, opens_on: int) -> int:
    def picked(today: int) -> bool:
        weekday = opens_on + today - 1
        return bool(
            weekdays & in_week(weekday, (today - 1) // 7)
            or (today + 7 > length and weekdays & in_week(weekday, LAST_WEEK))
        )

    return bits.pack(filter(picked, range(1, length + 1)))


class Closed(NamedTuple):
    """The days without slots, as ranges that are sorted, include their ends and do not touch."""

    ranges: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of(cls, ranges: Iterable[tuple[int, int]]) -> Self:
        """Merge ranges given in any order."""
        merged: list[tuple[int, int]] = []
        for first, last in sorted(ranges):
            if merged and first <= merged[-1][1] + 1:
                merged[-1] = merged[-1][0], max(last, merged[-1][1])
            else:
                merged.append((first, last))
        return cls(tuple(merged))

    def first_open(self, day: int) -> int:
        """The first day from `day` on that is not closed."""
        begun = bisect_right(self.ranges, (day + 1,))
        return max(day, self.ranges[begun - 1][1] + 1) if begun else day

    def open_among(self, day: int, length: int) -> int:
        """Which of the `length` days from `day` on are not closed, as a bit set in which `day` is 0."""
        found = (1 << length) - 1
        begun = bisect_right(self.ranges, (day + 1,))
        for first, last in self.ranges[max(begun - 1, 0) : bisect_right(self.ranges, (day + length,))]:
            if last >= day:
                found &= ~((1 << min(last + 1 - day, length)) - (1 << max(first - day, 0)))
        return found
