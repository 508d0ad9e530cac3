"""Building a cadence from the When fields, and refusing fields that do not go together."""

from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from basalt.cadence import bits, cron, days, plain, words, zones
from basalt.cadence.days import Closed, Days
from basalt.cadence.errors import Code, Invalid, quoted
from basalt.cadence.slots import HORIZON, Cadence
from basalt.cadence.sources import Interval, Pattern, Source, Times
from basalt.cadence.zones import DAY

NO_FREQUENCY = "there is no frequency; write one of every, at, cron or crons"
TWO_FREQUENCIES = "every, cron and crons are each a frequency; write only one of them"
AT_WITH_CRON = "at does not go with cron or crons; write the time in the expression"
AT_WITH_INTERVAL = "at does not go with an every below a day; write every: day, or use between or cron"
WEEKDAYS_WITH_CRON = "daysOfWeek does not go with cron or crons; write the weekdays in the expression"
WEEKDAYS_WITH_MONTH = "daysOfWeek does not go with every: month; write every: week, or use dayOfMonth"
DATE_WITHOUT_MONTH = "dayOfMonth needs every: month; write that, or remove dayOfMonth"
WINDOW_WITHOUT_INTERVAL = (
    "between needs an every below a day; write the likes of every: 15m, or remove between"
)
REVERSED_BOUNDS = "notAfter is before notBefore; write a later notAfter or an earlier notBefore"

# From 2101 on, every zone follows a yearly rule. Within 28 years each date falls on each weekday, so an
# expression with no slot in that cycle never has one.
_SETTLED = days.number(date(2101, 1, 1)) * DAY
_CYCLE = 29 * 366 * DAY


class Definition(NamedTuple):
    """The When fields. None is a field that was left out; instants and `spread` are seconds."""

    every: str | None = None
    at: str | None = None
    days_of_week: tuple[str, ...] | None = None
    day_of_month: int | str | None = None
    between: tuple[str, str] | None = None
    cron: str | None = None
    crons: tuple[str, ...] | None = None
    time_zone: str | None = None
    spread: float | None = None
    """It moves no slot, but changing it counts as an edit, so it is part of the key."""
    not_before: int | None = None
    not_after: int | None = None
    except_: tuple[str, ...] = ()


@lru_cache(maxsize=16384)
def cadence_of(when: Definition) -> Cadence:
    """The cadence of a definition; equal definitions share one. Raises `Invalid`."""
    every = None if when.every is None else plain.every(when.every)
    for conflict in _conflicts(when, every):
        raise Invalid(Code.SCHEDULE_CONFLICT, conflict)

    zone = None if when.time_zone is None else zones.check(when.time_zone, "timeZone")
    if when.cron is not None or when.crons:
        sources, zone = _from_crons(when, zone)
        text = words.of_sources(sources)
    elif isinstance(every, int):
        sources, text = _sub_daily(when, every)
    else:
        sources, text = _at_one_time(when, every or "day")

    zone = zone or "UTC"
    closed = Closed.of(map(plain.closed_days, when.except_))
    start = 0 if when.not_before is None else min(max(when.not_before, 0), HORIZON)
    end = HORIZON if when.not_after is None else min(max(when.not_after + 1, 0), HORIZON)
    text += words.of_limits(closed, start or None, end - 1 if end < HORIZON else None)
    key = _key(sources, zone, closed, start, end, round((when.spread or 0) * 1000))
    return Cadence(text, zone, key, tuple(sources), closed, start, end)


def _conflicts(when: Definition, every: int | plain.Period | None) -> Iterator[str]:
    has_cron = when.cron is not None or when.crons is not None
    if every is None and when.at is None and when.cron is None and not when.crons:
        yield NO_FREQUENCY
    if sum(field is not None for field in (every, when.cron, when.crons)) > 1:
        yield TWO_FREQUENCIES
    if when.at is not None and has_cron:
        yield AT_WITH_CRON
    if when.at is not None and isinstance(every, int):
        yield AT_WITH_INTERVAL
    if when.days_of_week is not None and has_cron:
        yield WEEKDAYS_WITH_CRON
    if when.days_of_week is not None and every == "month":
        yield WEEKDAYS_WITH_MONTH
    if when.day_of_month is not None and every != "month":
        yield DATE_WITHOUT_MONTH
    if when.between is not None and not isinstance(every, int):
        yield WINDOW_WITHOUT_INTERVAL
    if when.not_before is not None and when.not_after is not None and when.not_after < when.not_before:
        yield REVERSED_BOUNDS


def _from_crons(when: Definition, zone: str | None) -> tuple[list[Source], str | None]:
    texts = {f"crons[{index}]": text for index, text in enumerate(when.crons or ())}
    if when.cron is not None:
        texts["cron"] = when.cron
    expressions = {field: cron.parse(text, field) for field, text in texts.items()}

    named_by = "timeZone"
    for field, expression in expressions.items():
        if zone is None:
            zone, named_by = expression.zone, field
        elif expression.zone not in (None, zone):
            raise Invalid(
                Code.SCHEDULE_CONFLICT,
                f"{field} names the zone {expression.zone}, but {named_by} names {zone}; "
                "write the zone once, in timeZone",
            )
    for field, expression in expressions.items():
        if zone is not None and _always_in_a_gap(expression.source, zone):
            raise Invalid(
                Code.CRON_INVALID,
                f"{field}: {quoted(texts[field])} never comes, as the clocks of {zone} skip that time; "
                "write another hour, or a fixed minute",
            )
    return list(dict.fromkeys(expression.source for expression in expressions.values())), zone


def _always_in_a_gap(source: Source, zone: str) -> bool:
    if isinstance(source, Interval) or source.fixed or source.days.months == days.ALL_MONTHS:
        return False
    return source.first(_SETTLED, _SETTLED + _CYCLE, zone, Closed()) >= _SETTLED + _CYCLE


def _weekdays(when: Definition, otherwise: Days) -> Days:
    if when.days_of_week is None:
        return otherwise
    if not when.days_of_week:
        raise Invalid(Code.SCHEDULE_INVALID_TIME, "daysOfWeek is empty; write at least one day, or remove it")
    return Days.of(weekdays=days.weekly(map(plain.weekday, when.days_of_week)))


def _sub_daily(when: Definition, every: int) -> tuple[list[Source], str]:
    picked = _weekdays(when, days.EVERY_DAY)
    minutes, seconds = bits.pack(range(0, 1440, max(every // 60, 1))), bits.pack(range(0, 60, every))
    sources: list[Source] = [Pattern(picked, Times(minutes, seconds), fixed=False)]
    if when.between is None:
        return sources, words.of_sources(sources)

    opens = plain.minute_of_day(when.between[0], "between.from")
    closes = plain.minute_of_day(when.between[1], "between.to")
    inside = minutes & bits.pack((opens + each) % 1440 for each in range((closes - opens) % 1440))
    # The window includes its closing instant, but not the rest of that minute.
    closing = minutes & 1 << closes
    parts = [Times(inside | closing)] if seconds == 1 else [Times(inside, seconds), Times(closing)]
    sources = [Pattern(picked, times, fixed=False) for times in parts if times.minutes]
    if not sources:
        raise Invalid(
            Code.SCHEDULE_CONFLICT,
            f"between holds no slot of every: {when.every}, which counts from midnight; "
            "write a wider window or a shorter every",
        )
    return sources, words.of_window(every, opens, closes, picked)


def _at_one_time(when: Definition, period: plain.Period) -> tuple[list[Source], str]:
    minute = 0 if when.at is None else plain.minute_of_day(when.at, "at")
    day = 1 if when.day_of_month is None else plain.day_of_month(when.day_of_month)
    if period != "month":
        picked = [_weekdays(when, Days.of(weekdays=days.weekly([0])) if period == "week" else days.EVERY_DAY)]
    elif day in (29, 30):
        picked = [Days(dates=1 << day), Days(months=1 << 2, dates=1 << days.LAST_DATE)]
    else:
        picked = [Days(dates=1 << (days.LAST_DATE if day == 31 else day))]
    sources: list[Source] = [Pattern(each, Times(1 << minute), fixed=True) for each in picked]
    return sources, words.of_month_end(day, minute) if len(sources) > 1 else words.of_sources(sources)


def _key(sources: list[Source], zone: str, closed: Closed, start: int, end: int, spread_ms: int) -> str:
    """Keys are stored in status: a change to this text makes every object look edited after an upgrade."""
    rows = sorted(
        (each.seconds,) if isinstance(each, Interval) else (*each.days, *each.times, int(each.fixed))
        for each in sources
    )
    groups = (rows, closed.ranges, [(start, end, spread_ms)])
    text = "|".join(";".join(",".join(map(str, row)) for row in group) for group in groups)
    return sha256(f"{zone}|{text}".encode()).hexdigest()[:16]
