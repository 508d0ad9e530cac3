"""The little that the rules need to know of a CronJob, read from its JSON."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import orjson

from basalt.api.cron_jobs.from_cron_job import SETTINGS, is_handed_over
from basalt.core.identity import Owner, digest
from basalt.core.workloads.jobs import time_in


@dataclass(frozen=True, slots=True)
class CronJob:
    name: str
    uid: str
    version: str
    generation: int
    created: float
    suspended: bool
    handed_over: bool
    settings: bytes
    """Its spec as JSON, without `suspend` and the template."""
    template: bytes | None
    """As JSON. It is kept only while a Schedule names the CronJob."""
    template_size: int
    allows_overlap: bool
    last_slot: float | None
    last_slot_writers: tuple[str, ...]
    """The field managers of `lastScheduleTime`."""
    last_success: float | None
    active: tuple[tuple[str, str], ...]
    """The name and uid of each Job in its status."""
    gone: bool = False

    def claimed_by(self, owner: Owner) -> float:
        """The slot that this Schedule last claimed, unless someone else has run a later one. Otherwise 0."""
        return (self.last_slot or 0) if manager_for(owner) in self.last_slot_writers else 0


def manager_for(owner: Owner) -> str:
    """The field manager under which a Schedule writes a CronJob's status. It signs each claim of a slot."""
    return f"basalt-{digest(owner.uid)}"


def read_cron_job(body: Mapping[str, Any], keep_template: bool) -> CronJob:
    metadata, spec, status = body["metadata"], body["spec"], body.get("status", {})
    template = orjson.dumps(spec.get("jobTemplate", {}))
    return CronJob(
        metadata["name"],
        metadata["uid"],
        metadata["resourceVersion"],
        metadata.get("generation", 0),
        time_in(metadata.get("creationTimestamp")) or 0,
        suspended=spec.get("suspend", False),
        handed_over=is_handed_over(body),
        settings=bytes(memoryview(orjson.dumps({key: spec[key] for key in SETTINGS if key in spec}))),
        template=bytes(memoryview(template)) if keep_template else None,  # orjson over-allocates.
        template_size=len(template),
        allows_overlap=spec.get("concurrencyPolicy", "Allow") == "Allow",
        last_slot=time_in(status.get("lastScheduleTime")),
        last_slot_writers=tuple(
            entry.get("manager", "")
            for entry in metadata.get("managedFields", ())
            if "f:lastScheduleTime" in entry.get("fieldsV1", {}).get("f:status", ())
        ),
        last_success=time_in(status.get("lastSuccessfulTime")),
        active=tuple((job.get("name", ""), job.get("uid", "")) for job in status.get("active", ())),
        gone="deletionTimestamp" in metadata,
    )
