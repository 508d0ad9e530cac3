"""Celery's crontab, for rows that come from django-celery-beat's table: `@celery 0 12 13 * friday`.

It differs from cron in three ways. A day must match both day fields. A range may wrap, as in `22-2`.
Only the first three letters of a name count.
"""

import re
from functools import lru_cache

from basalt.cadence import bits, day_sets, days
from basalt.cadence.days import Days
from basalt.cadence.errors import Code, Invalid, quoted
from basalt.cadence.sources import Pattern, Times

PREFIX = "@celery "
MAX_LENGTH = 192
"""Celery's users write lists where cron's write ranges. One of 59 minutes takes 166 characters."""

_TERM = re.compile(r"(?:\*|(?P<low>\w+)-(?P<high>\w+))(?:/(?P<step>0*[1-9][0-9]*))?|(?P<value>\w+)", re.ASCII)
_NAMES = {
    **{name: number for number, name in enumerate(days.SHORT_WEEKDAYS)},
    **{name: number for number, name in enumerate(days.MONTHS, 1)},
}
_FIELDS = {
    "minute": range(60),
    "hour": range(24),
    "day of month": range(1, 32),
    "month": range(1, 13),
    "weekday": range(7),
}


def parse(text: str) -> Pattern:
    """Read `PREFIX` and five fields, in cron's order. Raises `Invalid`."""
    words = text.lower().split()[1:]
    try:
        if len(text) > MAX_LENGTH or len(words) != len(_FIELDS):
            raise ValueError(f"needs five fields, and at most {MAX_LENGTH} characters")
        minutes, hours, dates, months, weekdays = map(_values, _FIELDS, words)
        picked, listed = _days(dates, months, weekdays)
    except ValueError as fault:
        raise Invalid(Code.CRON_INVALID, f"cron: {quoted(text)} {fault}") from None
    times = Times(sum(minutes << 60 * hour for hour in bits.unpack(hours)))
    return Pattern(picked, times, fixed=words[0][0] != "*" and words[1][0] != "*", listed=listed)


@lru_cache(maxsize=1024)
def _days(dates: int, months: int, weekdays: int) -> tuple[Days, day_sets.DaySet | None]:
    by_date = Days.of(months, dates)
    by_weekday = Days.of(months, weekdays=days.weekly(bits.unpack(weekdays)))
    if not by_date.ever_come():
        raise ValueError("names a date that never comes")
    if by_date == Days(months):
        return by_weekday, None
    if by_weekday == Days(months):
        return by_date, None
    return by_date, day_sets.DaySet(day_sets.of(by_date) & day_sets.of(by_weekday))


@lru_cache(maxsize=1024)
def _values(field: str, text: str) -> int:
    every, found = _FIELDS[field], list[int]()
    for term in text.split(","):
        parts = _TERM.fullmatch(term)
        if parts is None:
            raise ValueError(f"has the {field} {quoted(term)}; write *, a value, or the likes of 1-5 or */2")
        span = list(every)
        if first := parts["low"] or parts["value"]:
            low, high = _place(field, first), _place(field, parts["high"] or first)
            span = (span[low:] + span[:low])[: (high - low) % len(every) + 1]
        found += span[:: int(parts["step"] or 1)]
    return bits.pack(found)


def _place(field: str, text: str) -> int:
    """A value's index among those of its field."""
    every, value = _FIELDS[field], int(text) if text.isdigit() else _NAMES.get(text[:3])
    if value is None or value not in every:
        raise ValueError(f"has the {field} {quoted(text)}; write {every[0]} to {every[-1]}")
    return every.index(value)
