"""Slots in short, plain English, for status and `kubectl get`."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from itertools import groupby

from basalt.cadence import bits, days, plain
from basalt.cadence.days import Closed, Days
from basalt.cadence.open_days import OnClosedDay
from basalt.cadence.sources import Interval, Source, Times

_WEEKS = ("1st", "2nd", "3rd", "4th", "5th", "last")
_MOST_TIMES = 4
_MOST_SOURCES = 3


def of_sources(sources: Sequence[Source]) -> str:
    """The first few sources in full, and how many others there are."""
    shown = [_source(source) for source in sources[:_MOST_SOURCES]]
    others = len(sources) - len(shown)
    return "; ".join([*shown, f"and {others} more"] if others else shown)


def of_window(seconds: int, opens: int, closes: int, picked: Days) -> str:
    """An interval between two minutes of the day."""
    return f"{_every(seconds)} from {_clock(opens)} to {_clock(closes)} {_days(picked)}".rstrip()


def of_month_end(date: int, minute: int, months: int) -> str:
    """A day of the month that February may lack."""
    return f"at {_clock(minute)} on day {date} (or the last) of {_months(months)}"


def of_business_day(nth: int, minute: int, months: int) -> str:
    """An open day of the month, counted from its end if `nth` is negative."""
    day = "the last business day" if nth == -1 else f"business day {abs(nth)}"
    return f"at {_clock(minute)} on {day}{' from the end' if nth < -1 else ''} of {_months(months)}"


def of_cycle(every: plain.Cycle, start: int, minute: int, picked: Days) -> str:
    """Whole weeks or days from the day `start`."""
    count, unit = (every.days // 7, "week") if every.in_weeks else (every.days, "day")
    period = unit if count == 1 else f"{count} {unit}s"
    return f"every {period} from {days.calendar_date(start)} at {_clock(minute)} {_days(picked)}".rstrip()


def of_once(written: datetime) -> str:
    """A local time or an instant, as it was written."""
    precision = "seconds" if written.second or written.tzinfo else "minutes"
    return f"once at {written.isoformat(timespec=precision).replace('+00:00', 'Z')}"


def of_calendar(name: str, rule: OnClosedDay | None) -> str:
    """A suffix. `rule` is None for a cadence that counts business days, and so meets no closed day."""
    if rule is None:
        return f", by calendar {name}"
    if rule is OnClosedDay.SKIP:
        return f", on open days of {name}"
    return f", or the {rule.lower()} open day of {name}"


def of_limits(closed: Closed, start: int | None, last: int | None) -> str:
    """What is taken away from the slots, as a suffix."""
    text = "" if start is None else f", from {_instant(start)}"
    text += "" if last is None else f", until {_instant(last)}"
    total = sum(end - first + 1 for first, end in closed.ranges)
    if total == 1:
        return f"{text}, except {days.calendar_date(closed.ranges[0][0])}"
    return f"{text}, except {total} days" if total else text


def _source(source: Source) -> str:
    if isinstance(source, Interval):
        return _every(source.seconds)
    times, picked = _times(source.times), _days(source.days)
    if picked:
        return f"{times} {picked}"
    return f"daily {times}" if times.startswith("at") else times


def _every(seconds: int) -> str:
    units = ((86400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))
    size, unit = next(each for each in units if seconds % each[0] == 0)
    if seconds == 86400:
        return "every 24 hours"
    return f"every {unit}" if seconds == size else f"every {seconds // size} {unit}s"


def _times(times: Times) -> str:
    of_day, seconds = bits.unpack(times.minutes), bits.unpack(times.seconds)
    hours, minutes = sorted({each // 60 for each in of_day}), sorted({each % 60 for each in of_day})
    second_step, minute_step, hour_step = _step(seconds, 60), _step(minutes, 60), _step(hours, 24)

    if len(seconds) == 1 and len(of_day) <= _MOST_TIMES:
        suffix = f":{seconds[0]:02}" if seconds[0] else ""
        return "at " + ", ".join(_clock(minute) + suffix for minute in of_day)

    if seconds == [0] and not minute_step:
        past = "" if minutes == [0] else " at " + _runs(minutes, ":{:02}".format)
        if hour_step:
            return _every(hour_step * 3600) + past
        if len(minutes) == 1 and hours[-1] - hours[0] == len(hours) - 1:
            return f"every hour from {_clock(of_day[0])} to {_clock(of_day[-1])}"
        text = f"every hour{past}"
    elif seconds == [0] and minute_step:
        text = _every(minute_step * 60)
    elif second_step:
        text = _every(second_step) + ("" if minute_step == 1 else f" in minute {_runs(minutes)}")
    elif minute_step:
        text = f"{_every(minute_step * 60)} at second {_runs(seconds)}"
    else:
        text = f"every hour at second {_runs(seconds)} of minute {_runs(minutes)}"
    if hour_step == 1:
        return text
    if minute_step and hours[-1] - hours[0] == len(hours) - 1:
        return f"{text} from {_clock(of_day[0])} to {_clock(of_day[-1])}"
    return f"{text} in hour {_runs(hours)}"


def _days(picked: Days) -> str:
    """Empty for every day of the year."""
    months = _months(picked.months)
    within = "" if picked.months == days.ALL_MONTHS else f"in {months}"
    if picked.dates == days.ALL_DATES:
        return within

    numbered = bits.unpack(picked.dates & days.ALL_DATES)
    dates = [f"day {_runs(numbered)}"] if numbered else []
    if picked.dates >> days.LAST_DATE & 1:
        dates.append("the last day")
    if not picked.weekdays:
        return f"on {' and '.join(dates)} of {months}"

    whole = [day for day in range(7) if picked.weekdays & days.weekly([day]) == days.weekly([day])]
    # Monday first, so that a weekend reads Sat,Sun.
    weekdays = [_runs(sorted(day or 7 for day in whole), _weekday)] if whole else []
    single = bits.unpack(picked.weekdays & ~days.weekly(whole))
    weekdays += [f"the {_WEEKS[bit // 7]} {_weekday(bit)}" for bit in single]
    if dates:
        text = f"on {' and '.join(dates)} or on {'any ' if whole else ''}{' and '.join(weekdays)}"
        return f"{text}, {within}" if within else text
    return f"on {' and '.join(weekdays)} {within}".rstrip()


def _months(months: int) -> str:
    if months == days.ALL_MONTHS:
        return "the month"
    return _runs(bits.unpack(months), lambda month: days.MONTHS[month - 1].title())


def _step(values: list[int], cycle: int) -> int | None:
    """The distance between values that start at zero and go evenly round the cycle."""
    step = cycle // len(values)
    return step if len(values) > 1 and values == list(range(0, cycle, step)) and cycle % step == 0 else None


def _runs(values: list[int], name: Callable[[int], str] = str) -> str:
    """Like `1-5,8,9`, or `1,3..31` for a long, even series."""
    if len(values) > 5 and values[1] - values[0] > 1:
        series = range(values[0], values[-1] + 1, values[1] - values[0])
        if values == list(series):
            return f"{name(values[0])},{name(values[1])}..{name(values[-1])}"
    parts = []
    for _, group in groupby(enumerate(values), lambda pair: pair[1] - pair[0]):
        run = [name(value) for _, value in group]
        parts += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else run
    return ",".join(parts)


def _weekday(day: int) -> str:
    return days.SHORT_WEEKDAYS[day % 7].title()


def _clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"


def _instant(t: int) -> str:
    return f"{datetime.fromtimestamp(t, UTC):%Y-%m-%dT%H:%M:%SZ}"
