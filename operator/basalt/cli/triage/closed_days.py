"""Whether a Calendar closes today, and what that does to the objects that name it."""

from collections.abc import Iterator
from datetime import date
from functools import lru_cache

from basalt.api.calendar import CalendarSpec
from basalt.api.duty import STANDBY
from basalt.api.reasons import Reason
from basalt.cadence import Cadence, days, with_calendar, zones
from basalt.cadence.zones import DAY, local_time
from basalt.cli.triage import links
from basalt.cli.triage.sources import Sources
from basalt.cli.triage.states import Concern, Outlook, State
from basalt.cli.triage.subject import Subject
from basalt.cluster.client import Json

_REASON = "ClosedDay"


@lru_cache(maxsize=1024)
def why_closed(calendar: CalendarSpec, day: date) -> str | None:
    """The name of a closed day, or None for an open one."""
    if calendar.open_days.has(days.number(day)):
        return None
    name = next((each.name for each in calendar.next_closed_days(day) if each.day == str(day)), "weekend")
    return "listed as closed" if name == "closed" else name


def _in_words(day: date, name: str | None) -> str:
    return f"{day:%A} {day}{f' ({name})' if name else ''}"


def _has_a_slot_on(cadence: Cadence, day: date) -> bool:
    after = days.number(day) * DAY - 15 * 3600  # No zone is further ahead of UTC.
    while (slot := cadence.next_after(after)) and (met := local_time(cadence.zone, slot).date()) <= day:
        if met == day:
            return True
        after = (slot // 900 + 1) * 900 - 1  # In every zone, a day begins on a quarter of an hour.
    return False


def of_user(subject: Subject, sources: Sources) -> Iterator[Concern]:
    """An object that would have had a slot today."""
    body = subject.body
    stands_by = subject.conditions.get("Ready", {}).get("reason") == STANDBY
    if stands_by or subject.status.get("suspended") or not (when := sources.when(body)) or not when.calendar:
        return
    if (cadence := sources.cadence(body, when)) is None or (open_ := cadence.fields.open_days) is None:
        return
    today = local_time(cadence.zone, int(subject.outlook.now)).date()
    if open_.has(days.number(today)) or not _has_a_slot_on(with_calendar(when.cadence, None), today):
        return
    calendar = sources.calendar(when.calendar, body["metadata"]["namespace"])
    day = _in_words(today, why_closed(calendar, today) if calendar else None)
    message = f"no slot today, as Calendar {when.calendar} closes {day}"
    yield Concern(State.CLOSED, _REASON, message, waits_for=links.awaited(body, Reason.CALENDAR_UNUSABLE, ""))


def todays(calendar: Json, outlook: Outlook) -> list[date]:
    """A Calendar has no zone, so its today is that of the objects that name it."""
    users = outlook.dependants.of(links.key_of(calendar)).values()
    used = {(each.get("status") or {}).get("timeZone") for each in users} & zones.names()
    return sorted({local_time(str(zone), int(outlook.now)).date() for zone in used or {"UTC"}})


def of_calendar(subject: Subject, sources: Sources) -> Iterator[Concern]:
    metadata = subject.body["metadata"]
    if calendar := sources.calendar(metadata["name"], metadata["namespace"]):
        named = ((day, why_closed(calendar, day)) for day in todays(subject.body, subject.outlook))
        if closed := [_in_words(day, name) for day, name in named if name]:
            yield Concern(State.CLOSED, _REASON, f"closed today, {' and '.join(closed)}")
