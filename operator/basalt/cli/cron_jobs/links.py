"""Pairs each Schedule that has `fromCronJob` with its CronJob, so that `check` can merge the two."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field, ValidationError

from basalt.api import names
from basalt.api.base import Model
from basalt.api.cron_jobs.from_cron_job import is_handed_over, names_served_by
from basalt.api.spec_errors import spec_errors
from basalt.cli.manifests.objects import Finding, Manifest


class CronJobSpec(Model):
    schedule: str = Field(max_length=1024)
    job_template: dict[str, Any]
    time_zone: str | None = None
    concurrency_policy: Literal["Allow", "Forbid", "Replace"] | None = None
    starting_deadline_seconds: int | None = Field(default=None, ge=0, strict=True)
    successful_jobs_history_limit: int | None = Field(default=None, ge=0, strict=True)
    failed_jobs_history_limit: int | None = Field(default=None, ge=0, strict=True)
    suspend: bool | None = Field(default=None, strict=True)


def is_cron_job(body: dict[str, Any]) -> bool:
    return body.get("kind") == "CronJob" and str(body.get("apiVersion")).startswith("batch/")


def cron_job_findings(cron_job: Manifest) -> list[Finding]:
    if not isinstance(cron_job.metadata.get("annotations") or {}, dict):
        return [cron_job.finding(("metadata", "annotations"), "metadata.annotations: write a mapping")]
    try:
        # The cluster has judged its own CronJobs, and may know fields that are newer than this model.
        CronJobSpec.model_validate(cron_job.body.get("spec"), extra=None if cron_job.file else "ignore")
    except ValidationError as error:
        return [cron_job.finding(("spec", *fault.path), fault.message) for fault in spec_errors(error)]
    return []


def cron_job_name(schedule: Manifest) -> str | None:
    """The name of the CronJob that a Schedule's `fromCronJob` points to."""
    match schedule.body:
        case {"apiVersion": names.API_VERSION, "kind": "Schedule", "spec": {"fromCronJob": dict(reference)}}:
            return str(reference.get("name") or schedule.metadata.get("name"))
    return None


def is_annotated(cron_job: Manifest) -> bool:
    annotations = cron_job.metadata.get("annotations")
    return isinstance(annotations, dict) and annotations.get(names.HANDED_OVER) == "true"


def linker(among: Iterable[Manifest], default_namespace: str) -> Callable[[Manifest], Manifest]:
    """A function that gives a Schedule its `cron_job`, if that is among these objects."""
    cron_jobs = {each.key(default_namespace): each for each in among if is_cron_job(each.body)}

    def link(manifest: Manifest) -> Manifest:
        name = cron_job_name(manifest)
        cron_job = cron_jobs.get((manifest.key(default_namespace)[0], name)) if name else None
        return replace(manifest, cron_job=cron_job) if cron_job else manifest

    return link


def linked(source: Iterable[Manifest | Finding], default_namespace: str) -> list[Manifest | Finding]:
    """The same objects, where each such Schedule has its `cron_job` if that is among them."""
    items = list(source)
    link = linker((each for each in items if isinstance(each, Manifest)), default_namespace)
    return [link(each) if isinstance(each, Manifest) else each for each in items]


def hand_over_findings(manifests: Sequence[Manifest], default_namespace: str) -> Iterator[Finding]:
    """The CronJobs that would run never, twice or unwanted. `manifests` have been through `linked`."""
    served: dict[tuple[str, str], Manifest] = {}
    for each in manifests:
        if each.cron_job:
            first = served.setdefault(each.cron_job.key(default_namespace), each)
            if first.key(default_namespace) != each.key(default_namespace):
                message = f"fromCronJob: Schedule {first.title} names the same CronJob; keep only one of them"
                yield each.finding(("spec", "fromCronJob"), message, warning=True)
            match each.body, each.cron_job.body:
                case {"spec": {"suspend": True}}, {"spec": dict(theirs)} if not theirs.get("suspend"):
                    message = (
                        f"suspend: CronJob {each.cron_job.title} is not suspended, so it goes on running"
                    )
                    yield each.finding(("spec", "suspend"), message, warning=True)
    named = {
        (each.key(default_namespace)[0], name) for each in manifests for name in names_served_by(each.body)
    }
    for each in manifests:
        if is_cron_job(each.body) and is_annotated(each) and each.key(default_namespace) not in named:
            stopped = not cron_job_findings(each) and is_handed_over(each.body)
            message = f"has {names.HANDED_OVER}, but no Schedule in these files names it in fromCronJob"
            if stopped:
                message += ", so it never runs; add the file that has its Schedule, or revert the hand-over"
            yield each.finding(("metadata", "annotations"), message, warning=not stopped)
