"""Each frequency as sources of slots and as words, before a calendar or the bounds take any slot away."""

import math
from collections.abc import Iterable
from datetime import UTC, date

from basalt.cadence import bits, cron, day_sets, days, open_days, plain, words
from basalt.cadence.day_sets import DaySet
from basalt.cadence.days import Closed, Days
from basalt.cadence.errors import Code, Invalid, quoted
from basalt.cadence.fields import Fields
from basalt.cadence.open_days import OnClosedDay
from basalt.cadence.sources import Interval, Pattern, Source, Times
from basalt.cadence.zones import DAY, era_at

MOVE_BELOW_A_DAY = "a cadence below a day cannot be moved to another day; write onClosedDay: Skip"
CYCLE_WITHOUT_START = (
    "an every in weeks or days needs the day that it counts from; write the likes of startingOn: 2027-01-05"
)

# From 2101 on, every zone follows a yearly rule. Within 28 years each date falls on each weekday, so an
# expression with no slot in that cycle never has one.
_SETTLED = days.number(date(2101, 1, 1)) * DAY
_CYCLE = 29 * 366 * DAY
_FEBRUARY = 1 << 2


def of_crons(when: Fields, zone: str | None) -> tuple[list[Source], str | None]:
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
        if when.moves:
            _check_movable(expression.source)
    return list(dict.fromkeys(expression.source for expression in expressions.values())), zone


def _check_movable(source: Source) -> None:
    if isinstance(source, Interval) and source.seconds >= DAY:
        raise Invalid(
            Code.SCHEDULE_CONFLICT,
            "@every has no local time that could move to another day; "
            "write the likes of every: 2d with startingOn, or onClosedDay: Skip",
        )
    if isinstance(source, Interval) or source.times.of_day().bit_count() > 1:
        raise Invalid(Code.SCHEDULE_CONFLICT, f"{MOVE_BELOW_A_DAY}, or one time in each of crons")


def _always_in_a_gap(source: Source, zone: str) -> bool:
    if isinstance(source, Interval) or source.fixed or source.days.months == days.ALL_MONTHS:
        return False
    return source.first(_SETTLED, _SETTLED + _CYCLE, zone, Closed()) >= _SETTLED + _CYCLE


def _months(when: Fields) -> int:
    if when.months is None:
        return days.ALL_MONTHS
    if not when.months:
        raise Invalid(Code.SCHEDULE_INVALID_TIME, "months is empty; write at least one month, or remove it")
    return bits.pack(map(plain.month, when.months))


def _weekdays(when: Fields, otherwise: Iterable[int]) -> Days:
    if when.days_of_week == ():
        raise Invalid(Code.SCHEDULE_INVALID_TIME, "daysOfWeek is empty; write at least one day, or remove it")
    weekdays = map(plain.weekday, when.days_of_week) if when.days_of_week else otherwise
    return Days.of(_months(when), weekdays=days.weekly(weekdays))


def _minute(when: Fields) -> int:
    return 0 if when.at is None else plain.minute_of_day(when.at, "at")


def window(opens: int, closes: int) -> int:
    """The minutes of the day from `opens` up to, but without, `closes`, as a bit set."""
    return bits.pack((opens + each) % 1440 for each in range((closes - opens) % 1440))


def sub_daily(when: Fields, every: int) -> tuple[list[Source], str]:
    picked = _weekdays(when, range(7))
    minutes, seconds = bits.pack(range(0, 1440, max(every // 60, 1))), bits.pack(range(0, 60, every))
    sources: list[Source] = [Pattern(picked, Times(minutes, seconds), fixed=False)]
    if when.between is None:
        return sources, words.of_sources(sources)

    opens = plain.minute_of_day(when.between[0], "between.from")
    closes = plain.minute_of_day(when.between[1], "between.to")
    inside = minutes & window(opens, closes)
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


def at_one_time(when: Fields, period: plain.Period) -> tuple[list[Source], str]:
    minute, months = _minute(when), _months(when)
    day = 1 if when.day_of_month is None else plain.day_of_month(when.day_of_month)
    if period != "month":
        picked = [_weekdays(when, [0] if period == "week" else range(7))]
    elif day in (29, 30) and months & _FEBRUARY:
        picked = [Days(months, 1 << day)] * (months != _FEBRUARY) + [Days(_FEBRUARY, 1 << days.LAST_DATE)]
    else:
        picked = [Days(months, 1 << (days.LAST_DATE if day == 31 else day))]
    sources: list[Source] = [Pattern(each, Times(1 << minute), fixed=True) for each in picked]
    return sources, words.of_month_end(day, minute, months) if len(sources) > 1 else words.of_sources(sources)


def _on(picked: DaySet, minute: int) -> Pattern:
    return Pattern(days.EVERY_DAY, Times(1 << minute), fixed=True, listed=picked)


def on_business_day(when: Fields) -> tuple[list[Source], str]:
    minute, months, nth = _minute(when), _months(when), plain.business_day(when.business_day)
    picked = open_days.business_days(when.open_days or open_days.of(), nth, months)
    return [_on(picked, minute)], words.of_business_day(nth, minute, months)


def in_cycles(when: Fields, every: plain.Cycle) -> tuple[list[Source], str]:
    """Each cycle begins on the weekday of `startingOn`, and has its slots in its first seven days."""
    if when.starting_on is None:
        raise Invalid(Code.SCHEDULE_INVALID_INTERVAL, CYCLE_WITHOUT_START)
    minute, start = _minute(when), plain.day(when.starting_on, "startingOn")
    shown = _weekdays(when, [days.weekday(start)] if every.in_weeks else range(7))
    offsets = shown._replace(months=days.ALL_MONTHS).among(start % 7, 7) if every.in_weeks else 1
    picked = day_sets.cycle(start, every.days, offsets, shown.months)
    return [_on(picked, minute)], words.of_cycle(every, start, minute, shown)


def once(when: Fields, text: str, zone: str) -> tuple[int | None, str]:
    """The one slot, or None if `except` or the calendar leaves none."""
    written = plain.once(text)
    slot = math.ceil(written.replace(tzinfo=written.tzinfo or UTC).timestamp())
    if written.tzinfo:
        wall = slot + era_at(zone, slot).offset
    else:
        wall, slot = slot, _when_the_clock_shows(slot, zone)
    day = wall // DAY
    if when.open_days and not when.open_days.has(day):
        picked = DaySet(day_sets.of_ranges([(day, day)]))
        excepted = tuple(map(plain.closed_days, when.except_))
        moved = open_days.place(picked, excepted, when.open_days, when.on_closed_day or OnClosedDay.SKIP)
        if not moved.bits:
            return None, words.of_once(written)
        slot = _when_the_clock_shows(moved.first(0) * DAY + wall % DAY, zone)
    return slot, words.of_once(written)


def _when_the_clock_shows(wall: int, zone: str) -> int:
    """The instant of a wall time. A skipped one comes as the gap ends, and a repeated one comes once."""
    era = era_at(zone, wall - DAY)
    while wall - era.offset >= era.end:
        era = era_at(zone, era.end)
    return max(wall - era.offset, era.start)
