"""A Calendar: which days are open, for the Schedules and Reconcilers that name it."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, partial
from typing import Annotated, Any, ClassVar

from pydantic import ConfigDict, Field, with_config
from pydantic.alias_generators import to_camel

from basalt.api import when_rules
from basalt.api.base import Model, Rule
from basalt.api.status import Condition
from basalt.api.when import MAX_DAYS_OF_WEEK, at_most, read_by, text
from basalt.cadence import day_sets, days, open_days, plain, public_holidays
from basalt.cadence.day_sets import DaySet
from basalt.cadence.errors import Code

CALENDAR = "Calendar"
MAX_CODES = 16
MAX_DAYS = 1000
CLOSED_DAYS_SHOWN = 10

_AS_STATUS = ConfigDict(alias_generator=to_camel)


def _only_known_codes(schema: dict[str, Any]) -> None:
    """Listing the codes loads every country, so that is done only when the CRD is made."""
    schema["x-kubernetes-validations"] = [
        {
            "rule": f"self.all(code, {when_rules.is_one_of(public_holidays.codes(), 'code')})",
            "message": f"{Code.CALENDAR_INVALID}: publicHolidays has an unknown code; "
            f"{public_holidays.ADVICE}",
        }
    ]


_Codes = Annotated[
    tuple[Annotated[str, read_by(public_holidays.closed), text(public_holidays.MAX_LENGTH)], ...],
    Field(max_length=MAX_CODES, json_schema_extra=_only_known_codes),
    at_most(MAX_CODES, "publicHolidays", Code.CALENDAR_INVALID),
]
_Weekend = Annotated[
    tuple[Annotated[str, read_by(partial(plain.weekday, field="weekend")), text()], ...],
    Field(max_length=MAX_DAYS_OF_WEEK),
    at_most(MAX_DAYS_OF_WEEK, "weekend", Code.SCHEDULE_INVALID_TIME),
]
_ClosedEntry = Annotated[
    str, read_by(partial(plain.closed_days, field="closed")), text(rules=when_rules.days_entry("closed"))
]
_OpenEntry = Annotated[
    str, read_by(partial(plain.closed_days, field="open")), text(rules=when_rules.days_entry("open"))
]
_Closed = Annotated[
    tuple[_ClosedEntry, ...],
    Field(max_length=MAX_DAYS),
    at_most(MAX_DAYS, "closed", Code.SCHEDULE_INVALID_TIME),
]
_Open = Annotated[
    tuple[_OpenEntry, ...], Field(max_length=MAX_DAYS), at_most(MAX_DAYS, "open", Code.SCHEDULE_INVALID_TIME)
]


@with_config(_AS_STATUS)
@dataclass(frozen=True, slots=True)
class ClosedDay:
    """A public holiday, or a day that `closed` lists."""

    day: str
    """Such as 2027-12-25."""
    name: str
    """The holiday's name in English, or `closed`."""


@with_config(_AS_STATUS)
@dataclass(slots=True)
class CalendarStatus:
    """Whether the Calendar can be used, and what it closes next."""

    observed_generation: int = -1
    """The generation of the spec that has been checked."""
    next_closed_days: list[ClosedDay] = field(default_factory=list)
    """The next ten, from today in UTC. Ordinary weekends are left out."""
    conditions: list[Condition] = field(default_factory=list)
    """Ready and Stalled."""


class CalendarSpec(Model):
    """Which days are open. Each Schedule or Reconciler reads them in its own time zone."""

    rules: ClassVar[tuple[Rule, ...]] = when_rules.WEEKEND

    public_holidays: _Codes = ()
    """Closes the public holidays of countries (DE), regions (DE-BY) or markets (NYSE)."""
    weekend: _Weekend = ("sat", "sun")
    """The weekdays that are closed; sat and sun if left out. Write [] for none."""
    closed: _Closed = ()
    """Further closed days (2027-12-24), or ranges with both ends included (2027-12-27/2027-12-31)."""
    open: _Open = ()
    """Days or ranges that are open, whatever the other fields say."""

    def _named_days(self) -> int:
        found = day_sets.of_ranges(map(plain.closed_days, self.closed))
        for code in self.public_holidays:
            found |= public_holidays.closed(code)
        return found

    @cached_property
    def open_days(self) -> DaySet:
        opened = day_sets.of_ranges(map(plain.closed_days, self.open))
        return open_days.of(map(plain.weekday, self.weekend), self._named_days(), opened)

    def next_closed_days(self, today: date) -> list[ClosedDay]:
        closed, day = DaySet(self._named_days() & ~self.open_days.bits), days.number(today) - 1
        found: list[int] = []
        while len(found) < CLOSED_DAYS_SHOWN and (day := closed.first(day + 1)) < days.END:
            found.append(day)
        years = {days.calendar_date(day).year for day in found}
        lists = [public_holidays.named(code, years) for code in self.public_holidays]
        names = ("; ".join(dict.fromkeys(each[day] for each in lists if day in each)) for day in found)
        return [
            ClosedDay(str(days.calendar_date(day)), name or "closed")
            for day, name in zip(found, names, strict=True)
        ]
