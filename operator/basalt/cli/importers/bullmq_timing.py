"""When a BullMQ job scheduler fires, as When fields."""

import re

from pydantic import BaseModel, Field

from basalt.api.instant import stamp
from basalt.api.when.fields import When
from basalt.cadence import Cadence, cron
from basalt.cadence.slots import HORIZON
from basalt.cadence.sources import Pattern
from basalt.cadence.zones import DAY
from basalt.cli.importers import clock_changes, intervals
from basalt.cli.importers.entries import Converted, Unmatched
from basalt.cli.importers.readable import readable

MAX_LIMIT = 100_000
_MACROS = {
    "@secondly": "* * * * * *",
    "@minutely": "* * * * *",
    "@weekdays": "0 0 * * 1-5",
    "@weekends": "0 0 * * 0,6",
    **cron.MACROS,
}
_STEP_TO_SUNDAY = re.compile(r"(?:^|,)(?!0|sun)\w+(?:-7)?/")
_NO_ZONE = (
    "No tz: BullMQ follows the worker's clock, the Schedule UTC. The next job is due at a time that fits "
    "UTC. If the workers' zone is another all the same, set timeZone."
)
_MOVED = (
    "No cadence has this interval at these times, so the Schedule counts from the Unix epoch. The period is "
    "the same, but the times move once."
)
_FRACTION = "BullMQ's times have a fraction of a second, which the Schedule's slots leave off."
_SECONDS = "A cycle of days keeps to whole minutes, so the slots are up to 59 s before BullMQ's times."
_LIMIT = (
    "limit has become notAfter, the slot of the last run that is left. A slot that is skipped uses up a run."
)


class Repeat(BaseModel):
    """BullMQ's repeat options. Instants and lengths are in milliseconds."""

    pattern: str | None = Field(default=None, max_length=1024)
    every: int | None = None
    tz: str | None = None
    utc: bool | None = None
    offset: int | None = None
    limit: int | None = None
    count: int = 1
    """How many jobs it has made, the next one included."""
    end_date: int | None = Field(default=None, alias="endDate", ge=0, lt=253_000_000_000_000)


def _expression(pattern: str) -> str:
    """The pattern in Basalt's dialect, where BullMQ 5, BullMQ 6 and Basalt agree on what it means."""
    words = _MACROS.get(pattern, pattern).split()
    words[:0] = ["*"] * (5 - len(words))
    date, weekday = words[-3], words[-1].lower()
    if _STEP_TO_SUNDAY.search(weekday):
        raise Unmatched("BullMQ's versions disagree on a step in the weekday field; list the weekdays")
    if not {date, weekday} & {"*", "?"}:
        dates, weekdays = (cron.parse(f"0 0 {each}").source for each in (f"{date} * *", f"* * {weekday}"))
        assert isinstance(dates, Pattern) and isinstance(weekdays, Pattern)
        if "#" in weekday or max(_days_of_january(dates), _days_of_january(weekdays)) >= 29:
            raise Unmatched("BullMQ's versions disagree on this pair of day fields; write * in one of them")
    return " ".join(words)


def _days_of_january(pattern: Pattern) -> int:
    return sum(pattern.days.has(day) for day in range(31))


def _of_pattern(repeat: Repeat, pattern: str, due: int, now: int) -> Converted:
    zone = "UTC" if repeat.tz == "utc" or (repeat.utc and not repeat.tz) else repeat.tz
    when = {**readable(_expression(pattern)), "timeZone": zone or "UTC"}
    cadence = When.model_validate(when).cadence
    # A first job that is due already may come from `immediately`.
    if cadence.next_after(due - 1) != due and (due > now or repeat.count > 1):
        cause = "a repeatStrategy" if zone else "workers that are not on UTC; give the scheduler a tz"
        raise Unmatched(f"its next job, at {stamp(due)}, does not fit its pattern, which points to {cause}")
    return Converted(when, list(clock_changes.notes(cadence, now, "BullMQ")) if zone else [_NO_ZONE])


def _of_interval(every: int, due_millis: int) -> Converted:
    period = intervals.whole_seconds(every / 1000)
    if when := intervals.through(due_millis // 1000, period):
        return Converted(dict(when), [_FRACTION] if due_millis % 1000 else [])
    if period % DAY == 0 and (when := intervals.through(due_millis // 60_000 * 60, period)):
        return Converted(when, [_SECONDS])
    return Converted(intervals.from_epoch(period) | {"notBefore": stamp(due_millis // 1000)}, [_MOVED])


def _last_run(cadence: Cadence, due: int, runs: int) -> int:
    if runs > MAX_LIMIT:
        raise Unmatched(f"its limit leaves more than {MAX_LIMIT:,} runs; remove the limit")
    for _ in range(runs - 1):
        due = cadence.next_after(due) or due
    return due


def timing(repeat: Repeat, due_millis: int, now: int) -> Converted:
    """`due_millis` is when the scheduler's next job is due."""
    due = due_millis // 1000
    if not 0 <= due < HORIZON:
        raise Unmatched("the time of its next job is out of range")
    if repeat.every:
        converted = _of_interval(repeat.every, due_millis)
    elif repeat.pattern:
        converted = _of_pattern(repeat, repeat.pattern, due, now)
    else:
        raise Unmatched("it has neither pattern nor every")
    cadence, ends = When.model_validate(converted.spec).cadence, []
    if (cadence.next_after(now) or due) < due:  # It has a startDate that has not come.
        converted.spec["notBefore"] = stamp(due)
    if repeat.end_date:
        ends.append(repeat.end_date // 1000)
    if repeat.limit:
        first = cadence.next_after(due - 1) if "notBefore" in converted.spec else due
        ends.append(_last_run(cadence, first or due, repeat.limit - repeat.count + 1))
        converted.notes.append(_LIMIT)
    if ends:
        converted.spec["notAfter"] = stamp(min(ends))
    return converted
