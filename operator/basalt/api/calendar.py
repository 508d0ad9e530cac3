"""A Calendar: which days are open, for the Schedules and Reconcilers that name it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, partial, reduce
from operator import or_
from typing import Annotated, Any, ClassVar

from pydantic import Field

from basalt.api.base import Model, Rule
from basalt.api.status.part import Part
from basalt.api.status.summary import Condition
from basalt.api.when import rules as when_rules
from basalt.api.when.fields import MAX_DAYS_OF_WEEK, at_most, read_by, text
from basalt.cadence import day_sets, days, open_days, plain, public_holidays
from basalt.cadence.day_sets import DaySet
from basalt.cadence.errors import Code
from basalt.cadence.public_holidays import Place

CALENDAR = "Calendar"
MAX_CODES = 16
MAX_DAYS = 1000
CLOSED_DAYS_SHOWN = 10


def _only(known: Iterable[str], entry: str, message: str) -> list[Any]:
    cel = f"self.all({entry}, {when_rules.is_one_of(known, entry)})"
    return [Rule(cel, f"{Code.CALENDAR_INVALID}: {message}").as_json()]


def _only_known_codes(schema: dict[str, Any]) -> None:
    """Listing the codes loads every country, so that is done only when the CRD is made."""
    message = f"publicHolidays has an unknown code; {public_holidays.ADVICE}"
    schema["x-kubernetes-validations"] = _only(public_holidays.codes(), "code", message)


def _only_known_categories(schema: dict[str, Any]) -> None:
    message = f"categories has an unknown name; write one of {', '.join(public_holidays.categories())}"
    schema["x-kubernetes-validations"] = _only(public_holidays.categories(), "name", message)


_Categories = Annotated[
    tuple[Annotated[str, read_by(public_holidays.check_category), text(public_holidays.MAX_LENGTH)], ...],
    Field(json_schema_extra=_only_known_categories),
    *at_most(MAX_CODES, "categories", Code.CALENDAR_INVALID),
]
_Codes = Annotated[
    tuple[Annotated[str, read_by(public_holidays.check), text(public_holidays.MAX_LENGTH)], ...],
    Field(json_schema_extra=_only_known_codes),
    *at_most(MAX_CODES, "publicHolidays", Code.CALENDAR_INVALID),
]
_Weekend = Annotated[
    tuple[Annotated[str, read_by(partial(plain.weekday, field="weekend")), text()], ...],
    *at_most(MAX_DAYS_OF_WEEK, "weekend", Code.SCHEDULE_INVALID_TIME),
]
_ClosedEntry = Annotated[
    str, read_by(partial(plain.closed_days, field="closed")), text(rules=when_rules.days_entry("closed"))
]
_OpenEntry = Annotated[
    str, read_by(partial(plain.closed_days, field="open")), text(rules=when_rules.days_entry("open"))
]
_Closed = Annotated[tuple[_ClosedEntry, ...], *at_most(MAX_DAYS, "closed", Code.SCHEDULE_INVALID_TIME)]
_Open = Annotated[tuple[_OpenEntry, ...], *at_most(MAX_DAYS, "open", Code.SCHEDULE_INVALID_TIME)]


@dataclass(frozen=True, slots=True)
class ClosedDay(Part):
    """A public holiday, or a day that `closed` lists."""

    day: str
    """Such as 2027-12-25."""
    name: str
    """The holiday's name in English, or `closed`."""


@dataclass(slots=True)
class CalendarStatus(Part):
    """Whether the Calendar can be used, and what it closes next."""

    observed_generation: int = -1
    """The generation of the spec that has been checked."""
    next_closed_days: list[ClosedDay] = field(default_factory=list)
    """The next ten, from today in UTC. Ordinary weekends are left out."""
    conditions: list[Condition] = field(default_factory=list)
    """Ready and Stalled."""


class CalendarSpec(Model):
    """Which days are open. Each Schedule or Reconciler reads them in its own time zone."""

    rules: ClassVar[tuple[Rule, ...]] = (when_rules.WEEKEND,)

    public_holidays: _Codes = ()
    """Closes the public holidays and the weekends of countries (DE), regions (DE-BY) or markets (NYSE)."""
    categories: _Categories = ()
    """Further kinds of holiday to close in those places, such as bank or government."""
    weekend: _Weekend | None = None
    """The weekdays that are closed. Write [] for none. If left out, it is the weekend of each place in
    publicHolidays, or sat and sun if that is empty."""
    closed: _Closed = ()
    """Further closed days (2027-12-24), or ranges with both ends included (2027-12-27/2027-12-31)."""
    open: _Open = ()
    """Days or ranges that are open, whatever the other fields say."""

    @cached_property
    def _places(self) -> dict[str, Place]:
        return {
            code: public_holidays.place(code, frozenset(self.categories)) for code in self.public_holidays
        }

    @cached_property
    def _closed(self) -> int:
        return day_sets.of_ranges(map(plain.closed_days, self.closed))

    @cached_property
    def opened(self) -> DaySet:
        return DaySet(day_sets.of_ranges(map(plain.closed_days, self.open)))

    def _named_days(self) -> int:
        return reduce(or_, (each.holidays for each in self._places.values()), self._closed)

    @cached_property
    def open_days(self) -> DaySet:
        if self.weekend is None and self._places:
            days_off = reduce(or_, (each.days_off for each in self._places.values()), self._closed)
            return open_days.of((), days_off, self.opened.bits)
        weekend = open_days.WEEKEND if self.weekend is None else map(plain.weekday, self.weekend)
        return open_days.of(weekend, self._named_days(), self.opened.bits)

    def missing_holidays(self, today: date, until: date) -> str | None:
        """Says whose holidays are unknown between two days. `closed` makes up for a year that it names."""
        for year in range(today.year, until.year + 1):
            first = days.number(date(year, 1, 1))
            ended = [code for code, each in self._places.items() if year >= (each.unknown_from or math.inf)]
            if ended and not DaySet(self._closed).among(first, days.number(date(year + 1, 1, 1)) - first):
                return (
                    f"the holiday data of {' and '.join(ended)} ends before {year}, so holidays in {year} "
                    "count as open; list them in closed, or upgrade Basalt"
                )
        return None

    def next_closed_days(self, today: date) -> list[ClosedDay]:
        closed, day = DaySet(self._named_days() & ~self.open_days.bits), days.number(today) - 1
        found: list[int] = []
        while len(found) < CLOSED_DAYS_SHOWN and (day := closed.first(day + 1)) < days.END:
            found.append(day)
        years = {days.calendar_date(day).year for day in found}
        lists = [
            public_holidays.named(code, years, frozenset(self.categories)) for code in self.public_holidays
        ]
        names = ("; ".join(dict.fromkeys(each[day] for each in lists if day in each)) for day in found)
        return [
            ClosedDay(str(days.calendar_date(day)), name or "closed")
            for day, name in zip(found, names, strict=True)
        ]


def home_and_name(reference: str, namespace: str) -> tuple[str, str]:
    """The Calendar that an object of that namespace means by NAME or NAMESPACE/NAME."""
    home, _, name = reference.rpartition("/")
    return home or namespace, name
