"""Readers of the fields that need no cron: `every`, `once`, times of day, weekdays, months and days."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import Literal, NamedTuple

from basalt.cadence import days, duration
from basalt.cadence.errors import Code, Invalid, quoted
from basalt.cadence.zones import DAY

TIME_PATTERN = "([01]?[0-9]|2[0-3]):([0-5][0-9])"
DATE_PATTERN = "[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])"
ONCE_PATTERN = (
    DATE_PATTERN + r"T(?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:\.[0-9]{1,9})?)?"
    "(?:Z|[+-](?:[01][0-9]|2[0-3]):[0-5][0-9])?"
)
CYCLE_PATTERN = "0*([1-9][0-9]{0,3})([dw])"

SUB_DAILY = tuple(
    count * unit
    for unit, cycle in ((1, 60), (60, 60), (3600, 24))
    for count in range(1, cycle)
    if cycle % count == 0
)
"""The lengths in seconds that `every` may have below a day."""

Period = Literal["day", "week", "month"]


class Cycle(NamedTuple):
    """An `every` of whole days or weeks."""

    days: int
    in_weeks: bool


Every = int | Period | Cycle

_NAMED: dict[str, int | Period] = {"minute": 60, "hour": 3600, "day": "day", "week": "week", "month": "month"}
_WEEKDAYS = {spelling: day for day, name in enumerate(days.WEEKDAYS) for spelling in (name, name[:3])}
_MONTHS = {spelling: at for at, name in enumerate(days.MONTH_NAMES, 1) for spelling in (name, name[:3])}


def _is_not(field: str, value: object, what: str, advice: str) -> Invalid:
    return Invalid(Code.SCHEDULE_INVALID_TIME, f"{field}: {quoted(value)} is not {what}; write {advice}")


def every(text: str, counted: bool = False) -> Every:
    """A period of the calendar, a cycle, or the seconds of a sub-daily interval.

    `1d` is `day`, unless it is `counted` from a first day.
    """
    if text in _NAMED:
        return _NAMED[text]
    if len(text) <= duration.MAX_LENGTH and (cycle := re.fullmatch(CYCLE_PATTERN, text)):
        length = int(cycle[1]) * (7 if cycle[2] == "w" else 1)
        return Cycle(length, cycle[2] == "w") if length > 1 or counted else "day"
    try:
        seconds = duration.parse(text)
    except ValueError:
        seconds = 0.0
    if seconds == DAY:
        return "day"
    if seconds in SUB_DAILY:
        return int(seconds)
    example = text if seconds >= 1 and seconds.is_integer() else "90m"
    raise Invalid(
        Code.SCHEDULE_INVALID_INTERVAL,
        f"every: {quoted(text)} is not minute, hour, day, week, month, seconds or minutes that divide 60, "
        "hours that divide 24, or whole days or weeks (10d, 2w); "
        f'write one of those, or cron: "@every {example}"',
    )


def minute_of_day(text: str, field: str) -> int:
    """The minutes from midnight to `HH:mm` or `H:mm`."""
    time = re.fullmatch(TIME_PATTERN, text)
    if time is None:
        raise _is_not(field, text, "a time of day", 'HH:mm, from "00:00" to "23:59"')
    return int(time[1]) * 60 + int(time[2])


def weekday(text: str, field: str = "daysOfWeek") -> int:
    """The number of a short or full name in any letter case."""
    if text.lower() not in _WEEKDAYS:
        raise _is_not(field, text, "a weekday", "a name such as mon or Monday")
    return _WEEKDAYS[text.lower()]


def day_of_month(value: object) -> int:
    """1 to 31, where `last` is 31: both mean the last day of every month."""
    if value == "last":
        return 31
    if type(value) is not int or not 1 <= value <= 31:
        raise _is_not("dayOfMonth", value, "a day of the month", "1 to 31 without quotes, or last")
    return value


def business_day(value: object) -> int:
    """1 to 31 from the start of the month, or -1 to -31 from its end, where `last` is -1."""
    if value == "last":
        return -1
    if type(value) is not int or not 1 <= abs(value) <= 31:
        raise _is_not(
            "businessDay",
            value,
            "an open day of the month",
            "1 to 31 without quotes, last, or the likes of -2 for the one before the last",
        )
    return value


def month(value: object) -> int:
    """1 to 12, from a number or from a short or full name in any letter case."""
    if isinstance(value, str) and value.lower() in _MONTHS:
        return _MONTHS[value.lower()]
    if type(value) is not int or not 1 <= value <= 12:
        raise _is_not("months", value, "a month", "a name such as jan, or 1 to 12 without quotes")
    return value


def day(text: str, field: str) -> int:
    """The number of a day that is written as `2027-01-05`."""
    if re.fullmatch(DATE_PATTERN, text):
        with suppress(ValueError):
            return days.number(date.fromisoformat(text))
    raise _is_not(field, text, "a day", "the likes of 2027-01-05")


def once(text: str) -> datetime:
    """An instant, or a local time, which has no `tzinfo`."""
    if re.fullmatch(ONCE_PATTERN, text) and "1970" <= text < "9999":
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    raise _is_not(
        "once", text, "a local time or an instant", "the likes of 2027-03-09T03:00 or 2027-03-09T02:00:00Z"
    )


def closed_days(text: str, field: str = "except") -> tuple[int, int]:
    """The first and last day of one entry of a list of days."""
    try:
        if not re.fullmatch(f"{DATE_PATTERN}(?:/{DATE_PATTERN})?", text):
            raise ValueError(text)
        first, last = date.fromisoformat(text[:10]), date.fromisoformat(text[-10:])
    except ValueError:
        raise _is_not(
            field, text, "a day or a range of days", "the likes of 2027-12-25 or 2027-08-01/2027-08-15"
        ) from None
    if last < first:
        raise Invalid(Code.SCHEDULE_INVALID_TIME, f"{field}: {text} is reversed; write {last}/{first}")
    return days.number(first), days.number(last)
