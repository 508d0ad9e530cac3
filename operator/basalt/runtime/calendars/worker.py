"""The slow work on Calendars: reading their specs in a thread, and keeping their status current.

Every shard reads every Calendar in the namespaces that it serves, whatever its labels. Status follows from
the spec and the date alone, so the leader of any shard may write it.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any, Literal

import orjson
from prometheus_client import Metric
from pydantic import TypeAdapter

from basalt.api.calendar import CalendarStatus
from basalt.api.instant import instant
from basalt.api.reasons import Problem, Reason
from basalt.api.status.summary import Condition
from basalt.cluster import writes
from basalt.cluster.client import Api, ApiError, Json
from basalt.cluster.informer import Informer
from basalt.cluster.resources import CALENDARS
from basalt.runtime.cache.objects import Cache
from basalt.runtime.calendars.store import Calendar, Reading, read
from basalt.runtime.metrics import catalog
from basalt.runtime.metrics.logs import crash_fields

POLL = 0.25
AFTER_A_FAILURE = 5
NOTICE = timedelta(days=60)
"""So long before its holiday data ends, a Calendar says so."""

_log = logging.getLogger(__name__)


def _since(stored: Any, kind: str, holds: str, now: float) -> float:
    with suppress(KeyError, TypeError, ValueError):
        for condition in stored["conditions"]:
            if (condition["type"], condition["status"]) == (kind, holds):
                return instant(condition["lastTransitionTime"])
    return now


def status_of(reading: Reading, stored: Any, today: date, now: float) -> Json:
    """Safe to call in a thread."""
    fault = Problem(Reason.INVALID_DEFINITION, reading.fault) if reading.fault else None
    reason, message = (fault.reason.value, fault.message) if fault else ("Valid", "")
    if reading.spec and (missing := reading.spec.missing_holidays(today, today + NOTICE)):
        reason, message = "HolidaysUnknown", missing
    status = CalendarStatus(reading.generation, reading.spec.next_closed_days(today) if reading.spec else [])
    for kind, is_true in (("Ready", not fault), ("Stalled", bool(fault))):
        holds: Literal["True", "False"] = "True" if is_true else "False"
        since = _since(stored, kind, holds, int(now))
        status.conditions.append(Condition(kind, holds, reason, message, since, reading.generation))
    written: Json = TypeAdapter(CalendarStatus).dump_python(status, mode="json", by_alias=True)
    return written


def _about(calendar: Calendar) -> dict[str, str]:
    return {"namespace": calendar.reference.namespace, "object": calendar.reference.name}


def _read(calendar: Calendar) -> Reading:
    body = calendar.body
    try:
        return read(body)
    except Exception as error:
        _log.error("calendar:crashed", extra={**_about(calendar), **crash_fields(error)})
        return Reading(body["metadata"]["generation"], fault=f"reading it raised {type(error).__name__}")


def _observed_generation(calendar: Calendar) -> object:
    status = calendar.body.get("status")
    return status.get("observedGeneration") if isinstance(status, dict) else None


class CalendarWorker:
    def __init__(
        self, api: Api, cache: Cache, informers: Sequence[Informer], leads: Callable[[], bool]
    ) -> None:
        self._api, self._cache, self._calendars, self._leads = api, cache, cache.calendars, leads
        self._informers = [informer for informer in informers if informer.resource == CALENDARS]
        self._work = asyncio.Event()
        self._calendars.on_unread = self._work.set
        self._follow_watches()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._keep_reading())
            group.create_task(self._keep_reporting())
            while True:
                settled = self._follow_watches()
                await asyncio.sleep(POLL if settled else POLL / 5)

    def _follow_watches(self) -> bool:
        """Returns False while some objects wait for a watch."""
        watches: dict[str | None, bool | str] = {
            each.namespace: each.in_sync or (each.refused and each.error) or False
            for informer in self._informers
            for each in (informer, *informer.apart.values())
        }
        self._calendars.follow_watches(watches, self._cache.references)
        return all(watches.values())

    async def _keep_reading(self) -> None:
        while await self._work.wait():
            self._work.clear()
            for calendar in list(self._calendars.unread):
                self._calendars.has_read(calendar, await asyncio.to_thread(_read, calendar))

    async def _keep_reporting(self) -> None:
        while True:
            today, pause = datetime.now(UTC).date(), POLL
            for calendar in list(self._calendars.known.values()) if self._leads() else ():
                try:
                    await self._report(calendar, today)
                except ApiError as error:
                    if error.status not in (404, 409):
                        _log.warning("calendar:unsaved", extra={**_about(calendar), "error": str(error)})
                        pause = AFTER_A_FAILURE
                except Exception as error:
                    _log.error("calendar:crashed", extra={**_about(calendar), **crash_fields(error)})
                    pause = AFTER_A_FAILURE
            await asyncio.sleep(pause)

    async def _report(self, calendar: Calendar, today: date) -> None:
        """Once for each generation and day, so that shards with different holiday data do not take turns."""
        reading, body = calendar.reading, calendar.body
        if reading is None or calendar in self._calendars.unread:
            return
        if calendar.reported == today and _observed_generation(calendar) == reading.generation:
            return
        status = await asyncio.to_thread(status_of, reading, body.get("status"), today, time.time())
        if status != body.get("status"):
            if not self._leads():
                return
            path = CALENDARS.path(calendar.reference.namespace, calendar.reference.name)
            version = body["metadata"]["resourceVersion"]
            self._calendars.store.put(
                await writes.replace_status(self._api, path, version, orjson.dumps(status))
            )
        calendar.reported = today

    def families(self) -> Iterator[Metric]:
        stalled, users = catalog.CALENDAR_STALLED.family(), catalog.CALENDAR_USERS.family()
        for reference, calendar in self._calendars.known.items() if self._leads() else ():
            stalled.add_metric(reference[1:], bool(calendar.reading and calendar.reading.fault))
            users.add_metric(reference[1:], len(self._cache.references.readers_of(reference)))
        yield from (stalled, users)
