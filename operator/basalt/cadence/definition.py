"""Building a cadence from the When fields: the frequency, then the calendar, then the bounds."""

from functools import lru_cache
from hashlib import sha256

from basalt.cadence import frequencies, open_days, plain, words, zones
from basalt.cadence.day_sets import DaySet
from basalt.cadence.days import Closed
from basalt.cadence.fields import Fields
from basalt.cadence.open_days import OnClosedDay
from basalt.cadence.slots import HORIZON, Cadence
from basalt.cadence.sources import Interval, Source


@lru_cache(maxsize=16384)
def cadence_of(when: Fields) -> Cadence:
    """The cadence of a definition; equal definitions share one. Raises `Invalid`."""
    every = None if when.every is None else plain.every(when.every, counted=when.starting_on is not None)
    zone = None if when.time_zone is None else zones.check(when.time_zone, "timeZone")
    closed = Closed.of(map(plain.closed_days, when.except_))
    start = 0 if when.not_before is None else min(max(when.not_before, 0), HORIZON)
    end = HORIZON if when.not_after is None else min(max(when.not_after + 1, 0), HORIZON)
    limits = words.of_limits(closed, start or None, end - 1 if end < HORIZON else None)

    sources: list[Source]
    if when.no_frequency:
        sources, text = [], "by each row's cron"
    elif when.once is not None:
        # One slot is an interval of a second, with bounds that leave only that second.
        sources, (slot, text) = [Interval(1)], frequencies.once(when, when.once, zone or "UTC")
        start, end = (0, 0) if slot is None or not start <= slot < end else (slot, slot + 1)
    elif when.cron is not None or when.crons:
        sources, zone = frequencies.of_crons(when, zone)
        text = words.of_sources(sources)
    elif isinstance(every, int):
        sources, text = frequencies.sub_daily(when, every)
    elif isinstance(every, plain.Cycle):
        sources, text = frequencies.in_cycles(when, every)
    elif when.business_day is not None:
        sources, text = frequencies.on_business_day(when)
    else:
        sources, text = frequencies.at_one_time(when, every or "day")

    rule = when.on_closed_day or OnClosedDay.SKIP
    if when.open_days and when.once is None:
        sources = [_on_open_days(each, closed, when.open_days, rule) for each in sources]
    if when.calendar is not None:
        text += words.of_calendar(when.calendar, None if when.business_day else rule)
    zone = zone or "UTC"
    key = _key(when, sources, zone, closed, start, end)
    return Cadence(text + limits, zone, key, when, tuple(sources), closed, start, end)


def with_calendar(cadence: Cadence, open_: DaySet | None) -> Cadence:
    """The cadence, given the open days of the Calendar that it names; or None, if they are unknown."""
    return cadence_of(cadence.fields._replace(open_days=open_))


def _on_open_days(source: Source, closed: Closed, open_: DaySet, rule: OnClosedDay) -> Source:
    return source._replace(listed=open_days.place(source.picked, closed.ranges, open_, rule))


def _row(source: Source) -> tuple[int, ...]:
    listed = (source.listed.digest(),) if source.listed else ()
    if isinstance(source, Interval):
        return (source.seconds, *listed)
    return (*(listed or source.days), *source.times, int(source.fixed))


def _key(when: Fields, sources: list[Source], zone: str, closed: Closed, start: int, end: int) -> str:
    """Keys are stored in status: a change to this text makes every object look edited after an upgrade."""
    groups = (sorted(map(_row, sources)), closed.ranges, [(start, end, round((when.spread or 0) * 1000))])
    text = "|".join(";".join(",".join(map(str, row)) for row in group) for group in groups)
    if when.calendar is not None:
        text += f"|{when.on_closed_day or OnClosedDay.SKIP}"
    return sha256(f"{zone}|{text}".encode()).hexdigest()[:16]
