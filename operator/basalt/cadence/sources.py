"""The two sources of slots: a pattern of wall-clock times, and an interval counted from the epoch.

Each answers two questions. `first` finds one slot by arithmetic. `marks` describes a whole local day, which
lets many slots be counted, and coinciding ones merged, without visiting them.
"""

from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

from basalt.cadence import bits
from basalt.cadence.day_sets import DaySet
from basalt.cadence.days import END, EVERY_DAY, Closed, Days
from basalt.cadence.zones import DAY, era_at

_WHOLE_DAY = (1 << DAY) - 1


class Times(NamedTuple):
    """Each of `seconds` in each of `minutes` of the day. Both are bit sets, and neither is empty."""

    minutes: int
    seconds: int = 1

    def has(self, second: int) -> bool:
        """Whether this second of the day is one of them."""
        return bool(self.seconds >> second % 60 & 1 and self.minutes >> second // 60 & 1)

    def first(self, least: int) -> int | None:
        """The first second of the day that is at least `least`."""
        minute, second = divmod(least, 60)
        if not self.minutes >> minute & 1 or not self.seconds >> second:
            later = bits.first(self.minutes, minute + 1)
            if later is None:
                return None
            minute, second = later, 0
        return minute * 60 + (bits.first(self.seconds, second) or 0)

    def of_day(self) -> int:
        """The seconds of the day, as a bit set."""
        return _as_seconds(self)


@lru_cache(maxsize=128)
def _as_seconds(times: Times) -> int:
    minute = {ord("0"): "0" * 60, ord("1"): f"{times.seconds:060b}"}
    return int(f"{times.minutes:b}".translate(minute), 2)


class Beat(NamedTuple):
    """Every `period` seconds, from the second `phase` of the day."""

    period: int
    phase: int

    def of_day(self) -> int:
        """The seconds of the day, as a bit set."""
        return _multiples(self.period) << self.phase & _WHOLE_DAY


@lru_cache(maxsize=128)
def _multiples(period: int) -> int:
    marks, width = 1, period
    while width < DAY:
        marks |= marks << width
        width *= 2
    return marks & _WHOLE_DAY


class Pattern(NamedTuple):
    """`times` on each of `days`, by the wall clock.

    A `fixed` pattern fires once for each wall time. If the clock skips the time, it fires as the gap ends,
    and if the clock repeats it, on the first pass. Any other pattern fires whenever the clock matches.
    """

    days: Days
    times: Times
    fixed: bool
    listed: DaySet | None = None
    """If the days follow no yearly pattern, these stand in for `days`."""

    @property
    def picked(self) -> Days | DaySet:
        return self.listed or self.days

    def first(self, t: int, end: int, zone: str, closed: Closed) -> int:
        """The first slot from `t` on; `end` or later if there is none before `end`."""
        while t < end:
            era = era_at(zone, t)
            wall = t + era.offset
            if self.fixed:
                wall = era.unseen if t == era.start else max(wall, era.unseen)
            wall = self._first_wall(wall, min(end // DAY + 3, END), closed)
            if wall - era.offset < era.end:
                return max(wall - era.offset, era.start)
            t = era.leap(t, wall)
        return end

    def _first_wall(self, wall: int, end_day: int, closed: Closed) -> int:
        """The first wall time from `wall` on. The search is given up at `end_day`."""
        day, least = divmod(wall, DAY)
        while day < end_day:
            due = closed.first_open(self.picked.first(day))
            if due == day and (second := self.times.first(least)) is not None:
                return day * DAY + second
            day, least = max(due, day + 1), 0
        return END * DAY

    def marks(self, day: int, midnight: int, second_pass: bool) -> Times | None:
        """The slots of the day that starts at `midnight`. `second_pass` is the repeated part of a fold."""
        return self.times if self.picked.has(day) and not (second_pass and self.fixed) else None


class Interval(NamedTuple):
    """Every instant that is a multiple of `seconds`."""

    seconds: int
    listed: DaySet | None = None
    """The only local days with slots."""

    @property
    def picked(self) -> Days | DaySet:
        return self.listed or EVERY_DAY

    def first(self, t: int, end: int, zone: str, closed: Closed) -> int:
        """The first slot from `t` on; `end` or later if there is none before `end`."""
        while (t := t + -t % self.seconds) < end:
            era = era_at(zone, t)
            day = (t + era.offset) // DAY
            opens = closed.first_open(self.picked.first(day))
            if opens == day:
                return t
            reopening = opens * DAY - era.offset
            t = reopening if reopening < era.end else era.leap(t, opens * DAY)
        return end

    def marks(self, day: int, midnight: int, second_pass: bool) -> Beat | None:
        """The slots of the day that starts at `midnight`. `second_pass` is the repeated part of a fold."""
        phase = -midnight % self.seconds
        return Beat(self.seconds, phase) if phase < DAY and self.picked.has(day) else None


Source = Pattern | Interval


@lru_cache(maxsize=128)
def unite(parts: tuple[Times | Beat | None, ...]) -> tuple[int, int]:
    """The seconds of a day that are in any of the parts, as a bit set, and how many they are."""
    marks = reduce(or_, (part.of_day() for part in parts if part is not None), 0)
    return marks, marks.bit_count()
