"""The Calendars that a replica remembers, and what each means to the objects that name it. It does no I/O.

Reading a spec may load holiday data, so that is left to `CalendarWorker`. Until an edit has been read, the
version before it holds.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from pydantic import ValidationError

from basalt.api.calendar import CALENDAR, CalendarSpec
from basalt.api.reasons import Problem, Reason
from basalt.api.spec_errors import summary_of
from basalt.cadence import Cadence, with_calendar
from basalt.cadence.day_sets import DaySet
from basalt.cluster.store import Body, Store
from basalt.core.definition import Definition
from basalt.core.identity import Reference
from basalt.runtime.cache.workloads import Callbacks


@dataclass(frozen=True, slots=True)
class Reading:
    """One generation of a Calendar. It has either a `spec` or a `fault`."""

    generation: int
    spec: CalendarSpec | None = None
    fault: str | None = None


def read(body: Body) -> Reading:
    """Safe to call in a thread."""
    generation = body["metadata"]["generation"]
    try:
        spec = CalendarSpec.model_validate(body.get("spec", {}))
    except ValidationError as error:
        return Reading(generation, fault=summary_of(error))
    _ = spec.open_days
    return Reading(generation, spec)


@dataclass(slots=True, eq=False)
class Calendar:
    reference: Reference
    body: Body
    reading: Reading | None = None
    reported: date | None = None
    """The day on which this replica last wrote its status, or found that in order."""


class Calendars:
    def __init__(self, changed: Callable[[Reference], None]) -> None:
        self._changed = changed
        self.store = Store(Callbacks(self._put, self._remove))
        self.known: dict[Reference, Calendar] = {}
        self.unread: dict[Calendar, None] = {}
        self.on_unread: Callable[[], object] = tuple
        self._watches: Mapping[str | None, bool | str] = {None: True}

    def follow_watches(self, watches: Mapping[str | None, bool | str], named: Iterable[Reference]) -> None:
        """`watches` says of each served namespace, or of None for all, whether its Calendars are in view.

        In place of False it may give the reason why they will not be until a person acts. `named` are all
        the references that objects have.
        """
        if watches != self._watches:
            self._watches = watches
            for reference in [each for each in named if each.kind == CALENDAR]:
                self._changed(reference)

    def open_days(self, reference: Reference) -> DaySet | Problem | None:
        """None while the answer is on its way."""
        watch = self._watches.get(reference.namespace, self._watches.get(None))
        calendar = self.known.get(reference)
        if watch is None:
            why = "is in a namespace that this operator does not serve"
        elif isinstance(watch, str):
            why = f"cannot be read: {watch}"
        elif not watch or (calendar and calendar.reading is None):
            return None
        elif calendar is None or calendar.reading is None:
            why = "does not exist; create it, or correct the name in calendar"
        elif calendar.reading.spec is None:
            why = f"is invalid: {calendar.reading.fault}"
        else:
            return calendar.reading.spec.open_days
        return Problem(Reason.CALENDAR_UNUSABLE, f"Calendar {reference.namespace}/{reference.name} {why}")

    def cadence_of(self, definition: Definition) -> Cadence | None:
        """An object's slots, for anything but its own rules. None while its Calendar cannot be used."""
        cadence, reference = definition.plan.cadence, definition.calendar
        if cadence is None or reference is None:
            return cadence
        days = self.open_days(reference)
        return with_calendar(cadence, days) if isinstance(days, DaySet) else None

    def has_read(self, calendar: Calendar, reading: Reading) -> None:
        calendar.reading = reading
        if reading.generation == calendar.body["metadata"]["generation"]:
            self.unread.pop(calendar, None)
        self._changed(calendar.reference)

    def _put(self, body: Body) -> Reference:
        metadata = body["metadata"]
        reference = Reference(CALENDAR, metadata["namespace"], metadata["name"])
        kept: dict[str, Any] = {key: body[key] for key in ("spec", "status") if key in body}
        kept["metadata"] = {key: metadata[key] for key in ("uid", "generation", "resourceVersion")}
        calendar = self.known.get(reference)
        if calendar is None or calendar.body["metadata"]["uid"] != metadata["uid"]:
            if calendar:
                self._remove(calendar.body["metadata"]["uid"], reference, None)
            calendar = self.known[reference] = Calendar(reference, kept)
        calendar.body = kept
        if calendar.reading is None or calendar.reading.generation != metadata["generation"]:
            self.unread[calendar] = None
            self.on_unread()
        return reference

    def _remove(self, uid: str, reference: Reference, _: Body | None) -> None:
        calendar = self.known.get(reference)
        if calendar and calendar.body["metadata"]["uid"] == uid:
            del self.known[reference]
            self.unread.pop(calendar, None)
            self._changed(reference)
