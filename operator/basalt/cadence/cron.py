"""The cron dialect: a Kubernetes CronJob's, plus seconds, weekday 7, `L`, `5L`, `5#2` and a zone prefix.

croniter only expands ranges and steps. It reads some terms differently from a CronJob (`5-1` wraps, `9-9` is
the whole field, `R` is random), so the grammar here checks each term first and passes on only plain ranges.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from croniter import croniter

from basalt.cadence import bits, days, duration, zones
from basalt.cadence.days import Days
from basalt.cadence.errors import Code, Invalid, quoted
from basalt.cadence.sources import Interval, Pattern, Source, Times

MAX_LENGTH = 128

MACROS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}

_WORD = re.compile(r"[^ \t\r\n]+")
_PREFIX = re.compile(r"(?:CRON_)?TZ=(.*)")
_TERM = re.compile(r"(?:[*?]|(?P<low>[0-9]+|[a-z]+)(?:-(?P<high>[0-9]+|[a-z]+))?)(?:/(?P<step>[0-9]+))?")
_ONE_WEEK = re.compile(r"(?P<last>[0-9]+)l|(?P<weekday>[0-9]+|[a-z]+)#(?P<nth>[0-9]+)")
_ANY = re.compile(r"[*?](?:/0*1)?")


class Expression(NamedTuple):
    """A parsed expression, and the zone that its prefix names."""

    source: Source
    zone: str | None


class _Field(NamedTuple):
    name: str
    position: int
    """The field's index in an expression for croniter."""
    low: int
    high: int
    names: tuple[str, ...] = ()


_MINUTE = _Field("minute", 0, 0, 59)
_HOUR = _Field("hour", 1, 0, 23)
_DATE = _Field("day of month", 2, 1, 31)
_MONTH = _Field("month", 3, 1, 12, days.MONTHS)
_WEEKDAY = _Field("weekday", 4, 0, 7, days.SHORT_WEEKDAYS)
_SECOND = _Field("second", 5, 0, 59)


class _Fault(Exception):
    """A fault in an expression. `parse` adds the name of the field that holds it."""


def parse(text: str, field: str = "cron") -> Expression:
    """Read one expression. `field` is its name in messages."""
    try:
        if len(text) > MAX_LENGTH:
            raise _Fault(f"is too long; write at most {MAX_LENGTH} characters, or split it over crons")
        words, zone = _WORD.findall(text), None
        if words and (prefix := _PREFIX.fullmatch(words[0])):
            words, zone = words[1:], zones.check(prefix[1], field)
        if not text.isascii():
            raise _Fault("has a character that is not ASCII; write plain digits, letters and spaces")
        return Expression(_source([word.lower() for word in words]), zone)
    except _Fault as fault:
        raise Invalid(Code.CRON_INVALID, f"{field}: {quoted(text)} {fault}") from None


def _source(words: list[str]) -> Source:
    match words:
        case ["@every", length]:
            return _interval(length)
        case [macro] if macro in MACROS:
            return _source(MACROS[macro].split())
        case [macro, *_] if macro.startswith("@"):
            raise _Fault(f"is no shorthand; write one of {', '.join(MACROS)}, or the likes of @every 90m")
        case [_, _, _, _, _]:
            return _pattern("0", *words)
        case [_, _, _, _, _, _]:
            return _pattern(*words)
    raise _Fault(
        f"has {len(words)} field{'' if len(words) == 1 else 's'}; "
        "write five (minute, hour, day of month, month, weekday), or six with seconds first"
    )


def _interval(length: str) -> Interval:
    try:
        seconds = duration.parse(length)
    except ValueError as error:
        raise _Fault(f"has a bad interval: {error}") from None
    if seconds < 1 or not seconds.is_integer():
        raise _Fault("has a bad interval; write a whole number of seconds, at least 1s")
    return Interval(int(seconds))


def _pattern(second: str, minute: str, hour: str, date: str, month: str, weekday: str) -> Pattern:
    seconds, minutes = _values(_SECOND, second), _values(_MINUTE, minute)
    times = Times(sum(minutes << 60 * each for each in bits.unpack(_values(_HOUR, hour))), seconds)
    return Pattern(_days(date, month, weekday), times, fixed=minute[0] not in "*?" and hour[0] not in "*?")


@lru_cache(maxsize=256)
def is_unrestricted(day_field: str) -> bool:
    """Whether a day field has a bare `*` or `?`, and so leaves the choice of days to the other one."""
    return any(map(_ANY.fullmatch, day_field.split(",")))


@lru_cache(maxsize=1024)
def _days(date: str, month: str, weekday: str) -> Days:
    dates = weekdays = 0
    for term in date.split(","):
        dates |= 1 << days.LAST_DATE if term == "l" else _values(_DATE, term)
    months = _values(_MONTH, month)
    for term in weekday.split(","):
        weekdays |= _weekdays(term)

    # If both fields are restricted, a day needs to match only one of them.
    if is_unrestricted(date):
        dates = 0
    elif is_unrestricted(weekday):
        weekdays = 0
    elif "#" in weekday and date.startswith("*/") and dates == 1 << 1:
        # Other crons read a leading * as "both fields must match", and this is the idiom that relies on it.
        raise _Fault("steps past the end of the month beside a # weekday; write * as the day of month")

    picked = Days.of(months, dates, weekdays)
    if not picked.ever_come():
        raise _Fault("names a date that never comes; write a day that the month has, or L for its last")
    return picked


@lru_cache(maxsize=256)
def _weekdays(term: str) -> int:
    one = _ONE_WEEK.fullmatch(term)
    if one is None:
        return days.weekly(bits.unpack(_values(_WEEKDAY, term)))
    if one["last"]:
        return days.in_week(_value(_WEEKDAY, one["last"]), days.LAST_WEEK)
    if not 1 <= int(one["nth"]) <= 5:
        raise _Fault(f"has the weekday {quoted(term)}; write 1 to 5 after the #")
    return days.in_week(_value(_WEEKDAY, one["weekday"]), int(one["nth"]) - 1)


def minutes_of(text: str) -> int | None:
    """The minutes that a minute field names, as a bit set; or None if the text is no such field."""
    try:
        return _values(_MINUTE, text)
    except _Fault:
        return None


@lru_cache(maxsize=4096)
def _values(field: _Field, text: str) -> int:
    values = 0
    for term in text.split(","):
        values |= _expand(field, *_range(field, term))
    return values


@lru_cache(maxsize=1024)
def _range(field: _Field, term: str) -> tuple[int, int, int]:
    """A term's first value, last value and step."""
    parts = _TERM.fullmatch(term)
    if parts is None:
        raise _Fault(
            f"has the {field.name} {quoted(term)}; write *, a value, or the likes of 1-5, */2 or 1,3"
        )
    step = int(parts["step"] or 1)
    if step == 0:
        raise _Fault(f"has a step of zero in the {field.name}; write 1 or more after the /")
    # Sunday is 7 only where it is written so: an open range ends on Saturday.
    top = 6 if field is _WEEKDAY else field.high
    if parts["low"] is None:
        return field.low, top, step
    low = _value(field, parts["low"])
    if parts["high"] is None:
        return low, max(low, top) if parts["step"] else low, step
    high = _value(field, parts["high"])
    if high < low:
        pieces = (f"{a}-{b}" if a < b else str(a) for a, b in ((low, max(low, top)), (field.low, high)))
        raise _Fault(f"has the reversed {field.name} range {quoted(term)}; write {','.join(pieces)}")
    return low, high, step


def _value(field: _Field, text: str) -> int:
    if text in field.names:
        return field.low + field.names.index(text)
    if text.isdigit() and field.low <= int(text) <= field.high:
        return int(text)
    names = f" or {field.names[0]} to {field.names[-1]}" if field.names else ""
    raise _Fault(f"has the {field.name} {quoted(text)}; write {field.low} to {field.high}{names}")


@lru_cache(maxsize=1024)
def _expand(field: _Field, low: int, high: int, step: int) -> int:
    if low + step > high:
        return 1 << low
    fields = ["*"] * 6
    fields[field.position] = f"{low}-{high}/{step}"
    values = croniter.expand(" ".join(fields))[0][field.position]
    if values == ["*"]:
        return bits.pack(range(field.low, field.high + 1))
    return bits.pack(map(int, values))
