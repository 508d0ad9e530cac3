"""Warnings about the days that a Calendar closes, and about those that it may have been meant to close."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import lru_cache

from basalt.api.calendar import CalendarSpec
from basalt.api.when.fields import When
from basalt.cadence import Cadence, days, public_holidays
from basalt.cadence.zones import DAY, era_at
from basalt.cli.manifests.objects import Finding, Manifest
from basalt.cli.output import listed
from basalt.cli.timetable.calendars import Calendars, Unusable

AHEAD = 366
NAMED = 3


def _of_calendar(spec: CalendarSpec, today: date) -> Iterator[tuple[str, str]]:
    if missing := spec.missing_holidays(today, date(today.year + 1, 12, 31)):
        yield "publicHolidays", missing
    for category in spec.categories:
        if not any(category in public_holidays.categories_of(code) for code in spec.public_holidays):
            message = f"no place in publicHolidays has the category {category}, so it closes nothing"
            yield "categories", message


@lru_cache(maxsize=64)
def _doubtful_days(spec: CalendarSpec, today: date) -> list[tuple[int, str]]:
    """Open days that a category or a region closes, each in words. The most widely closed come first."""
    first, years = days.number(today) - 1, range(today.year, today.year + 2)
    closers: defaultdict[int, dict[str, str]] = defaultdict(dict)
    for closer, holidays in public_holidays.left_open(
        spec.public_holidays, frozenset(spec.categories), years
    ):
        for day, name in holidays.items():
            if first <= day <= first + AHEAD and spec.open_days.has(day) and not spec.opened.has(day):
                closers[day][closer] = name

    def weight(day: int) -> tuple[bool, int, int]:
        return not any("category" in each for each in closers[day]), -len(closers[day]), day

    def in_words(day: int) -> str:
        (closer, name), *others = closers[day].items()
        return (
            f"{days.calendar_date(day)} ({name}, in {closer}{f' and {len(others)} more' if others else ''})"
        )

    return [(day, in_words(day)) for day in sorted(closers, key=weight)]


def _has_a_slot_on(cadence: Cadence, day: int, now: int) -> bool:
    begins, ends = (each * DAY - era_at(cadence.zone, each * DAY).offset for each in (day, day + 1))
    slot = cadence.next_after(max(begins - 1, now))
    return slot is not None and slot < ends


def _of_slots(
    spec: When, namespace: str, calendars: Calendars, now: int, today: date
) -> Iterator[tuple[str, str]]:
    try:
        cadence = calendars.cadence(spec, namespace)
    except Unusable as error:
        yield "calendar", str(error).removeprefix("calendar: ")
        return
    if cadence.next_after(now) is None:
        if spec.calendar and spec.cadence.next_after(now) is not None:
            yield "calendar", f"{spec.calendar} closes every day that would have a slot; see onClosedDay"
        elif spec.once:
            yield "once", "no slot is left, so an object that is created now never runs"
    elif spec.calendar:
        doubtful = _doubtful_days(calendars.spec(spec.calendar, namespace), today)
        if found := [words for day, words in doubtful if _has_a_slot_on(cadence, day, now)]:
            named = listed(found, NAMED) + (" such days" if found[NAMED:] else "")
            advice = f"name the category or the region in {spec.calendar}, or list the day in its field open"
            yield "calendar", f"a slot falls on {named}; {advice}"


def warnings(
    manifest: Manifest, spec: object, namespace: str, calendars: Calendars, now: int
) -> list[Finding]:
    today = datetime.fromtimestamp(now, UTC).date()
    if isinstance(spec, CalendarSpec):
        found = _of_calendar(spec, today)
    elif isinstance(spec, When) and (spec.once or spec.calendar):
        found = _of_slots(spec, manifest.key(namespace)[0], calendars, now, today)
    else:
        return []
    return [
        manifest.finding(("spec", field), f"{field}: {message}", warning=True) for field, message in found
    ]
