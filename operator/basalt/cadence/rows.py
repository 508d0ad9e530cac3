"""The slots of a table's rows, each of which may have a zone and a cron of its own.

A table can hold a million different pairs of the two, so nothing is kept for a pair. The empty text stands
for NULL, which means the Schedule's own zone or frequency.
"""

import re
from dataclasses import replace
from functools import lru_cache

from basalt.cadence import bits, cron, crontab, frequencies, open_days, plain, zones
from basalt.cadence.days import Closed
from basalt.cadence.definition import cadence_of
from basalt.cadence.errors import Code, Invalid, quoted
from basalt.cadence.fields import Fields
from basalt.cadence.open_days import OnClosedDay
from basalt.cadence.slots import Cadence
from basalt.cadence.sources import Interval, Source, Times

EVERY_MINUTE = (1 << 60) - 1
"""A bit set of the minutes of an hour."""

_LOOKS_BACK = (60, 3600, *(days * zones.DAY for days in (1, 8, 32, 30 * 366)))
_ZONE_PREFIX = re.compile(r"^\s*(?:CRON_)?TZ=\S*")


class RowCadences:
    """Each method raises `Invalid` for a zone or a cron that cannot be read."""

    def __init__(self, own: Cadence) -> None:
        self._own = own
        self._bounds = cadence_of(_limits_of(own.fields))
        self._window = _window(own.fields.between)
        self._patterns = lru_cache(maxsize=2048)(self._pattern)
        self._clocks = lru_cache(maxsize=8192)(self._clock_shows)

    def serves(self, zone: str, text: str) -> bool:
        """Whether such a row has a frequency."""
        self.zone(zone)
        return self._patterns(text) is not None if text else not self._own.fields.no_frequency

    def zone(self, zone: str) -> str:
        if zone and zone not in zones.names():
            raise Invalid(
                Code.SCHEDULE_INVALID_TIMEZONE, f"time_zone: {quoted(zone)} is not an IANA time zone"
            )
        return zone or self._own.zone

    def next_after(self, zone: str, text: str, t: int, until: float = float("inf")) -> int | None:
        """The row's first slot in (t, until]."""
        if not text:
            slot = self._in_zone(zone).next_after(t)
            return slot if slot is not None and slot <= until else None
        bounds, zone, pattern = self._bounds, self.zone(zone), self._patterns(text)
        end = int(min(bounds.end, until + 1))
        slot = pattern.first(max(t + 1, bounds.start), end, zone, bounds.closed) if pattern else end
        return slot if slot < end else None

    def may_be_due(self, zone: str, text: str, after: int, until: int) -> bool:
        """False if the cron's time of day does not come in (after, until]. It reads no day, and never raises.

        Crons that all differ still share few times of day, so this is far quicker than `next_after`.
        """
        words = text.rsplit(None, 3)
        return len(words) < 4 or self._clocks(zone, words[0], after, until)

    def _clock_shows(self, zone: str, times: str, after: int, until: int) -> bool:
        try:
            return _daily(times).first(after + 1, until + 1, self.zone(zone), Closed()) <= until
        except Invalid:
            return True

    def last_before(self, zone: str, text: str, t: int) -> int | None:
        """Searching forwards from a little way back is far quicker than building a cadence for each cron."""
        if not text:
            return self._in_zone(zone).last_before(t)
        for back in _LOOKS_BACK:
            slot = last = self.next_after(zone, text, max(t - back - 1, -1), t - 1)
            while slot is not None:
                last, slot = slot, self.next_after(zone, text, slot, t - 1)
            if last is not None:
                return last
        return None

    def cadence(self, zone: str, text: str) -> Cadence:
        """For the questions that take more than the next slot."""
        if not text:
            return self._in_zone(zone)
        pattern = self._patterns(text)
        return replace(self._bounds, zone=self.zone(zone), sources=(pattern,) if pattern else ())

    def _in_zone(self, zone: str) -> Cadence:
        own = self._own
        return own if self.zone(zone) == own.zone else _moved(own.fields, zone)

    def _pattern(self, text: str) -> Source | None:
        """None if `between` leaves it no time of day."""
        when, source, is_daily = self._own.fields, _source(text), False
        if isinstance(source, Interval):
            if when.between:
                raise Invalid(Code.CRON_INVALID, f"cron: {quoted(text)} does not go with between")
        elif minutes := source.times.minutes & self._window:
            source, is_daily = source._replace(times=Times(minutes)), minutes.bit_count() == 1
        else:
            return None
        if not when.open_days:
            return source
        # Only a slot that is the one of its day can move to another.
        rule = (is_daily and when.on_closed_day) or OnClosedDay.SKIP
        listed = open_days.place(source.picked, self._bounds.closed.ranges, when.open_days, rule)
        return source._replace(listed=listed)


def _source(text: str) -> Source:
    if text.startswith(crontab.PREFIX):
        return crontab.parse(text)
    source, zone = cron.parse(text)
    if zone or len(text.split()) > 5:
        raise Invalid(Code.CRON_INVALID, f"cron: {quoted(text)} must have five fields, and no zone")
    return source


@lru_cache(maxsize=2048)
def _daily(times: str) -> Source:
    return _source(f"{times} * * *")


def _limits_of(when: Fields) -> Fields:
    return Fields(
        not_before=when.not_before, not_after=when.not_after, except_=when.except_, no_frequency=True
    )


def _window(between: tuple[str, str] | None) -> int:
    """The minutes of the day that `between` keeps, as a bit set."""
    if between is None:
        return -1
    opens, closes = (plain.minute_of_day(each, "between") for each in between)
    return frequencies.window(opens, closes) | 1 << closes


@lru_cache(maxsize=2048)
def _moved(when: Fields, zone: str) -> Cadence:
    """The Schedule's own frequency, read in a row's zone."""
    return cadence_of(
        when._replace(
            time_zone=zone,
            cron=when.cron and _ZONE_PREFIX.sub("", when.cron),
            crons=when.crons and tuple(_ZONE_PREFIX.sub("", each) for each in when.crons),
        )
    )


def minutes_shown(after: int, until: int) -> int:
    """The minutes of the hour that a cron must have if it is to be due in (after, until], in any zone."""
    if until - after >= 3600:
        return EVERY_MINUTE
    offsets = set()
    for zone in zones.names():
        offset = zones.era_at(zone, after).offset
        if zones.era_at(zone, until).offset != offset:
            return EVERY_MINUTE  # Every time that the clock skips is due as the gap ends.
        offsets.add(offset % 3600)
    walls = (range((after + each) // 60 + 1, (until + each) // 60 + 1) for each in offsets)
    return bits.pack({minute % 60 for wall in walls for minute in wall})


def may_be_due(first_word: str, minutes: int) -> bool:
    """Whether a cron that begins so needs a closer look. Whatever is no minute field does."""
    written = cron.minutes_of(first_word)
    return written is None or bool(written & minutes)
