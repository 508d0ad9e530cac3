"""The When fields as a cadence is built from them. `api.when` has checked that they go together."""

from typing import NamedTuple

from basalt.cadence.day_sets import DaySet
from basalt.cadence.open_days import OnClosedDay


class Fields(NamedTuple):
    """The When fields. None is a field that was left out; instants and `spread` are seconds."""

    every: str | None = None
    at: str | None = None
    days_of_week: tuple[str, ...] | None = None
    day_of_month: int | str | None = None
    between: tuple[str, str] | None = None
    cron: str | None = None
    crons: tuple[str, ...] | None = None
    time_zone: str | None = None
    spread: float | None = None
    """It moves no slot, but changing it counts as an edit, so it is part of the key."""
    not_before: int | None = None
    not_after: int | None = None
    except_: tuple[str, ...] = ()
    months: tuple[int | str, ...] | None = None
    starting_on: str | None = None
    once: str | None = None
    business_day: int | str | None = None
    calendar: str | None = None
    on_closed_day: OnClosedDay | None = None
    open_days: DaySet | None = None
    """What `calendar` says. Until that is known, the slots are those that there would be with no calendar."""
    no_frequency: bool = False
    """There are no slots. The other fields are for rows that have a cron of their own."""

    @property
    def moves(self) -> bool:
        return self.on_closed_day in (OnClosedDay.NEXT, OnClosedDay.PREVIOUS)

    @property
    def follows_open_days(self) -> bool:
        """Whether a calendar decides where a slot falls, and not only whether it is kept."""
        return self.moves or self.business_day is not None
