"""The When fields, which Schedules and Reconcilers share.

Each field is checked on its own, so that all faults are reported together, and then the whole is read as a
cadence. The checks themselves belong to `basalt.cadence`.
"""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property, lru_cache, partial
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from basalt.api.base import Duration, Model, Rule
from basalt.api.conflicts import Conflict
from basalt.api.secret import OBJECT_NAME
from basalt.api.when import conflicts as when_conflicts
from basalt.api.when import rules as when_rules
from basalt.cadence import Cadence, Fields, cadence_of, cron, duration, plain, zones
from basalt.cadence.errors import Code, Invalid, quoted
from basalt.cadence.open_days import OnClosedDay

FREQUENCIES = ("every", "at", "cron", "crons", "once")
MAX_AFTER = 32
MAX_CRONS = 16
MAX_EXCEPT = 366
MAX_DAYS_OF_WEEK = 14
MAX_MONTHS = 12
MAX_CALENDAR = 63 + 1 + 253

_INSTANT = re.compile(plain.DATE_PATTERN + r"T[0-9]{2}(:[0-9]{2}){2}(\.[0-9]{1,9})?(Z|[+-][0-9]{2}:[0-9]{2})")


def text(max_length: int = 32, rules: tuple[Rule, ...] = ()) -> WithJsonSchema:
    """A bounded string. `rules` is for the entries of a list, which a model's own rules do not reach."""
    schema: dict[str, Any] = {"type": "string", "maxLength": max_length}
    if rules:
        schema["x-kubernetes-validations"] = [each.as_json() for each in rules]
    return WithJsonSchema(schema)


def read_by(read: Callable[[str], object]) -> BeforeValidator:
    """Check a value with its reader, which also bounds its length, and keep it as it was written."""

    def check(value: object) -> object:
        read(value if isinstance(value, str) else quoted(value))
        return value

    return BeforeValidator(check)


def _time_of_day(field: str) -> BeforeValidator:
    return read_by(partial(plain.minute_of_day, field=field))


def _number_or_name(read: Callable[[object], int]) -> BeforeValidator:
    def check(value: object) -> object:
        read(value)
        return value

    return BeforeValidator(check)


def _calendar(value: str) -> None:
    if len(value) > MAX_CALENDAR or not re.fullmatch(when_rules.CALENDAR_PATTERN, value):
        raise Invalid(Code.CALENDAR_INVALID, when_rules.BAD_CALENDAR)


def _instant(value: object, field: str) -> datetime:
    if isinstance(value, datetime) and value.tzinfo is not None:
        return value
    if isinstance(value, str) and _INSTANT.fullmatch(value):
        with suppress(ValueError):
            return datetime.fromisoformat(value)
    raise Invalid(
        Code.SCHEDULE_INVALID_TIME,
        f"{field}: {quoted(value)} is not an instant; write the likes of 2027-06-01T09:00:00Z",
    )


def at_most(limit: int, field: str, code: Code) -> tuple[object, ...]:
    """The annotations that bound a list in the CRD, and refuse a long one before any entry is read."""

    def check(value: object) -> object:
        if isinstance(value, list | tuple) and len(value) > limit:
            raise Invalid(code, f"{field} has {len(value)} entries; write at most {limit}")
        return value

    return Field(max_length=limit), BeforeValidator(check)


_Every = Annotated[str, read_by(plain.every), text(duration.MAX_LENGTH)]
_At = Annotated[str, _time_of_day("at"), text()]
_From = Annotated[str, _time_of_day("between.from"), text()]
_To = Annotated[str, _time_of_day("between.to"), text()]
_DaysOfWeek = Annotated[
    tuple[Annotated[str, read_by(plain.weekday), text()], ...],
    *at_most(MAX_DAYS_OF_WEEK, "daysOfWeek", Code.SCHEDULE_INVALID_TIME),
]
_INT_OR_STRING = WithJsonSchema({"x-kubernetes-int-or-string": True, "maxLength": 32})
_DayOfMonth = Annotated[int | Literal["last"], _number_or_name(plain.day_of_month), _INT_OR_STRING]
_BusinessDay = Annotated[int | Literal["last"], _number_or_name(plain.business_day), _INT_OR_STRING]
_Months = Annotated[
    tuple[Annotated[int | str, _number_or_name(plain.month), _INT_OR_STRING], ...],
    *at_most(MAX_MONTHS, "months", Code.SCHEDULE_INVALID_TIME),
]
_StartingOn = Annotated[str, read_by(partial(plain.day, field="startingOn")), text()]
_Calendar = Annotated[str, read_by(_calendar), text(MAX_CALENDAR)]
_Once = Annotated[str, read_by(plain.once), text(40)]
_Cron = Annotated[str, read_by(cron.parse), text(cron.MAX_LENGTH)]
_CronsEntry = Annotated[
    str, read_by(partial(cron.parse, field="crons")), text(cron.MAX_LENGTH, when_rules.CRONS_ENTRY)
]
_Crons = Annotated[tuple[_CronsEntry, ...], *at_most(MAX_CRONS, "crons", Code.CRON_INVALID)]
_Zone = Annotated[str, read_by(partial(zones.check, field="timeZone")), text(zones.MAX_NAME)]
_NotBefore = Annotated[datetime, BeforeValidator(partial(_instant, field="notBefore"))]
_NotAfter = Annotated[datetime, BeforeValidator(partial(_instant, field="notAfter"))]
_Except = Annotated[
    tuple[Annotated[str, read_by(plain.closed_days), text(rules=when_rules.days_entry("except"))], ...],
    *at_most(MAX_EXCEPT, "except", Code.SCHEDULE_INVALID_TIME),
]
_After = Annotated[
    tuple[Annotated[str, Field(max_length=253, pattern=OBJECT_NAME)], ...],
    Field(min_length=1, max_length=MAX_AFTER),
]


class Between(Model):
    """A daily window of local time. Both ends are included, and it may cross midnight."""

    rules: ClassVar[tuple[Rule, ...]] = when_rules.BETWEEN

    from_: _From = Field(alias="from")
    """When the window opens, as HH:mm."""
    to: _To
    """When it closes, as HH:mm. A time before from is past midnight."""


@lru_cache(maxsize=4096)
def _no_slots(upstreams: tuple[str, ...], zone: str | None) -> Cadence:
    """What is known of `after` alone until the upstreams' cadences are."""
    daily = cadence_of(Fields(time_zone=zone))
    return replace(daily, words=f"after {', '.join(upstreams)}", key=f"after {daily.zone}", end=0)


class When(Model):
    """When the slots are. There is exactly one frequency: every, cron, crons, once, or at or after alone."""

    rules: ClassVar[tuple[Rule, ...]] = when_rules.WHEN
    conflicts: ClassVar[tuple[Conflict, ...]] = when_conflicts.CONFLICTS

    every: _Every | None = None
    """minute, hour, day, week (Sunday) or month (the 1st); or seconds or minutes that divide 60, or hours
    that divide 24, counted from local midnight: 30s, 5m, 2h; or whole weeks or days, counted from startingOn:
    2w, 10d."""
    starting_on: _StartingOn | None = None
    """The local day, such as 2027-01-05, from which an every in weeks or days is counted. No slot is written
    for an earlier day."""
    at: _At | None = None
    """The local time of day, as HH:mm; 00:00 if left out. With an every of a day or more, or alone, which
    means daily."""
    days_of_week: _DaysOfWeek | None = None
    """The only local days that have slots, by short or full name in any letter case. With every: week they
    replace Sunday. Not with cron, crons or every: month."""
    day_of_month: _DayOfMonth | None = None
    """With every: month, 1 to 31 or last. In a shorter month, 29 to 31 mean its last day."""
    business_day: _BusinessDay | None = None
    """With every: month, the nth open day, from 1; last; or -2 for the one before the last, and so on. With
    no calendar, Monday to Friday are open. In a month with too few open days, the slot is on the day at which
    the count runs out."""
    months: _Months | None = None
    """The only months that have slots, by name or as 1 to 12. Not with cron, crons or once."""
    between: Between | None = None
    """With an every below a day, keeps only the slots in this window of local time. Both ends are included,
    and it may cross midnight."""
    cron: _Cron | None = None
    """A CronJob's expression, or six fields with seconds first. Also weekday 7, L, 5L, 5#2, and @every 90m,
    which counts from the Unix epoch."""
    crons: _Crons | None = Field(
        default=None, description=f"Up to {MAX_CRONS} cron expressions. Slots that coincide fire once."
    )
    once: _Once | None = None
    """One slot, at a local time (2027-03-09T03:00) or an instant (2027-03-09T02:00:00Z). It never fires if it
    had passed when it was written."""
    after: _After | None = None
    """Schedules of this namespace. Alone, it gives one run for each slot of the least frequent, once that and
    the others' closest slots have succeeded. With a frequency, a slot waits until the latest slot of each, at
    or before its own, has succeeded. Manual runs do not wait."""
    time_zone: _Zone | None = None
    """An IANA name, such as Europe/Lisbon. If left out, the zone of a CRON_TZ prefix, or UTC."""
    spread: Duration | None = None
    """Delays every launch by a fixed offset below this duration, hashed from the namespace and name."""
    not_before: _NotBefore | None = None
    """No slot is earlier than this instant, such as 2027-06-01T09:00:00Z."""
    not_after: _NotAfter | None = None
    """No slot is later than this instant."""
    except_: _Except | None = Field(
        default=None,
        alias="except",
        description=f"Up to {MAX_EXCEPT} local days (2027-12-25) or ranges of days with both ends included "
        "(2027-08-01/2027-08-15) that have no slots.",
    )
    calendar: _Calendar | None = None
    """The Calendar whose closed days have no slots: NAME, or NAMESPACE/NAME in any namespace that the
    operator serves."""
    on_closed_day: OnClosedDay | None = None
    """What becomes of a slot on a closed day: Skip (the default), or Next or Previous, which move it to the
    same time on the nearest open day. A cadence below a day takes only Skip."""
    suspend: bool = Field(default=False, strict=True)
    """Stops scheduled slots. Manual runs still work."""

    @cached_property
    def cadence(self) -> Cadence:
        """The slots, before any Calendar is applied. Objects with equal fields share one instance."""
        if self.follows_only:
            return _no_slots(self.after or (), self.time_zone)
        return cadence_of(
            Fields(
                every=self.every,
                at=self.at,
                days_of_week=self.days_of_week,
                day_of_month=self.day_of_month,
                between=None if self.between is None else (self.between.from_, self.between.to),
                cron=self.cron,
                crons=self.crons,
                time_zone=self.time_zone,
                spread=self.spread,
                not_before=None if self.not_before is None else math.ceil(self.not_before.timestamp()),
                not_after=None if self.not_after is None else math.floor(self.not_after.timestamp()),
                except_=self.except_ or (),
                months=self.months,
                starting_on=self.starting_on,
                once=self.once,
                business_day=self.business_day,
                calendar=self.calendar,
                on_closed_day=self.on_closed_day,
                no_frequency=self.leaves_slots_to_rows() and not any(getattr(self, f) for f in FREQUENCIES),
            )
        )

    @model_validator(mode="after")
    def _has_a_cadence(self) -> Self:
        if not self.borrows_its_frequency() or any(getattr(self, name) is not None for name in FREQUENCIES):
            _ = self.cadence
        return self

    @property
    def follows_only(self) -> bool:
        """Whether `after` is the frequency. The cadence then has no slots of its own."""
        if self.after is None or self.borrows_its_frequency():
            return False
        return not any(getattr(self, name) for name in FREQUENCIES)

    def borrows_its_frequency(self) -> bool:
        """Whether something else gives the slots if no frequency is written."""
        return False

    def leaves_slots_to_rows(self) -> bool:
        """Whether, if no frequency is written, there are no slots but those of the rows' own crons."""
        return False

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy that does not inherit the cached cadence, which `update` may have outdated."""
        copy = super().model_copy(update=update, deep=deep)
        vars(copy).pop("cadence", None)
        return copy
