"""The slots of a live object whose Calendar has left its mark in status."""

from collections.abc import Mapping
from typing import Any

import orjson

from basalt.api.calendar import CalendarSpec
from basalt.api.reasons import Reason
from basalt.api.status import summary
from basalt.api.when.fields import When
from basalt.cadence import Cadence, with_calendar


def as_served(body: Mapping[str, Any], when: When, calendar: CalendarSpec | None) -> Cadence | None:
    """The slots of a live object, less one that has run and that an edit of its Calendar has since moved.

    A team may name a Calendar that it may not read. The open days that its own status remembers then do.
    """
    if when.calendar is None:
        return when.cadence
    stored = (body.get("status") or {}).get("ledger")
    if calendar and not (isinstance(stored, dict) and "stoodFor" in stored):
        return with_calendar(when.cadence, calendar.open_days)
    # Slow to import.
    from basalt.core.calendars.applying import as_remembered
    from basalt.core.calendars.moved_slots import without_repeats

    status = summary.load(orjson.dumps(body.get("status") or {}))
    if calendar:
        cadence = with_calendar(when.cadence, calendar.open_days)
    elif (
        status.ledger
        and status.ledger.calendar
        and all(each.reason != Reason.CALENDAR_UNUSABLE for each in status.conditions)
    ):
        cadence = as_remembered(when.cadence, status.ledger)
    else:
        return None
    return without_repeats(cadence, status.ledger) if status.ledger else cadence
