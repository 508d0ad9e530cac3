"""The CronJobs, Calendars and groups that bear on live objects' slots. They are listed only if named."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache

import orjson
from pydantic import ValidationError

from basalt.api.calendar import CalendarSpec
from basalt.api.cron_jobs import from_cron_job
from basalt.api.when.fields import When
from basalt.cadence import Cadence, duration
from basalt.cli.cron_jobs.links import cron_job_findings, linker
from basalt.cli.groups.selection import Selection
from basalt.cli.live.bodies import CALENDAR, CRON_JOB, typed
from basalt.cli.manifests.objects import Manifest
from basalt.cli.timetable.calendars import Calendars, Unusable
from basalt.cli.timetable.holds import Holds, holds_on
from basalt.cli.timetable.served import as_served
from basalt.cli.triage import links, rows
from basalt.cluster.client import Api, ApiError, Json
from basalt.cluster.resources import CALENDARS, CRON_JOBS, Resource
from basalt.core.identity import spread_offset

_FEW = 10
"""So many namespaces are listed one by one, which a user may be allowed who may not list them all."""
_FIELDS = frozenset(info.alias or name for name, info in When.model_fields.items())


@lru_cache(maxsize=16384)
def _read(fields: bytes) -> When | None:
    try:
        return When.model_validate(orjson.loads(fields))
    except ValidationError:
        return None


def offset_of(body: Json) -> int:
    """How many seconds after each slot the object launches."""
    if rows.has_rows(body) or not (spread := body.get("spec", {}).get("spread")):
        return 0
    metadata = body["metadata"]
    with suppress(ValueError):
        return int(spread_offset(metadata["namespace"], metadata["name"], duration.parse(spread)))
    return 0


class Sources:
    def __init__(self, bodies: Collection[Json] = ()) -> None:
        manifests = list(map(Manifest, bodies))
        self._link, self._calendars, self._groups = (
            linker(manifests, ""),
            Calendars(manifests),
            Selection(bodies),
        )

    def when(self, body: Json) -> When | None:
        """None if the spec is invalid, or if it lies in a CronJob that is not at hand."""
        spec: Json = body.get("spec", {})
        if "fromCronJob" in spec:
            cron_job = self._link(Manifest(body)).cron_job
            if cron_job is None or cron_job_findings(cron_job):
                return None
            spec = from_cron_job.merged_spec(spec, cron_job.body)
        return _read(orjson.dumps({key: each for key, each in spec.items() if key in _FIELDS}))

    def calendar(self, reference: str, namespace: str) -> CalendarSpec | None:
        with suppress(Unusable):
            return self._calendars.spec(reference, namespace)
        return None

    def cadence(self, body: Json, when: When | None = None) -> Cadence | None:
        """The object's own slots, if it has any and they can be told."""
        when = when or self.when(body)
        if when is None or when.follows_only or when.cadence.fields.no_frequency:
            return None
        calendar = when.calendar and self.calendar(when.calendar, body["metadata"]["namespace"])
        return as_served(body, when, calendar or None)

    def holds(self, body: Json, when: When) -> Holds:
        return holds_on(body, when.suspend, self._groups)


async def listed(api: Api, resource: Resource, keys: Iterable[str]) -> list[Json]:
    """The objects in the namespaces of those keys. A user who may not list them gets none."""
    namespaces, found = {key.split("/")[1] for key in keys}, []
    for namespace in sorted(namespaces) if len(namespaces) <= _FEW else [None]:
        with suppress(ApiError):
            found += typed(resource, await api.list(resource.path(namespace)))
    return found


async def sources_for(api: Api, bodies: Iterable[Json], known: Collection[Json] = ()) -> Sources:
    """`known` are the Calendars and groups that are at hand already."""
    wanted = {key for body in bodies for key in links.named_by(body)} - set(map(links.key_of, known))
    found = list(known)
    for kind, resource in (CRON_JOB, CRON_JOBS), (CALENDAR, CALENDARS):
        found += await listed(api, resource, (key for key in wanted if key.startswith(f"{kind}/")))
    return Sources(found)
