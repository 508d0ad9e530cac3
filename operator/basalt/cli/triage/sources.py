"""The CronJobs and Calendars from which live objects take their slots. They are listed only if named."""

from collections.abc import Collection
from contextlib import suppress

from basalt.api.calendar import home_and_name
from basalt.api.cron_jobs import from_cron_job
from basalt.api.when.fields import When
from basalt.cadence import Cadence
from basalt.cli.cron_jobs.links import linker
from basalt.cli.live.bodies import typed
from basalt.cli.manifests.objects import Manifest
from basalt.cli.timetable.calendars import Calendars, Unusable
from basalt.cluster.client import Api, ApiError, Json
from basalt.cluster.resources import CALENDARS, CRON_JOBS, Resource


class Sources:
    def __init__(self, cron_jobs: list[Manifest], calendars: list[Manifest]) -> None:
        self._link, self._calendars = linker(cron_jobs, ""), Calendars(calendars)

    def spec_of(self, body: Json) -> Json:
        spec: Json = body.get("spec", {})
        cron_job = self._link(Manifest(body)).cron_job if "fromCronJob" in spec else None
        return from_cron_job.merged_spec(spec, cron_job.body) if cron_job else spec

    def cadence(self, when: When, namespace: str) -> Cadence | None:
        with suppress(Unusable):
            return self._calendars.cadence(when, namespace)
        return None


async def _listed(api: Api, resource: Resource, namespaces: set[str]) -> list[Manifest]:
    """The objects in those namespaces. A user who may not list them gets none."""
    with suppress(ApiError):
        if namespaces:
            path = resource.path(min(namespaces) if len(namespaces) == 1 else None)
            return list(map(Manifest, typed(resource, await api.list(path))))
    return []


async def sources_for(api: Api, bodies: Collection[Json]) -> Sources:
    specs = [(body["metadata"]["namespace"], body.get("spec", {})) for body in bodies]
    of_cron_jobs = {namespace for namespace, spec in specs if "fromCronJob" in spec}
    of_calendars = {
        home_and_name(spec["calendar"], namespace)[0] for namespace, spec in specs if "calendar" in spec
    }
    return Sources(await _listed(api, CRON_JOBS, of_cron_jobs), await _listed(api, CALENDARS, of_calendars))
