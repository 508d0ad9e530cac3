"""One CronJob as a Schedule."""

import re
from typing import Any, Literal

from pydantic import Field

from basalt.api import names
from basalt.api.base import Model
from basalt.cadence.errors import Invalid
from basalt.cli.importers.readable import readable

Json = dict[str, Any]

MAX_HISTORY = 1000
ORIGINAL = "basalt/imported-schedule"
_PREFIX = re.compile(r"(?:CRON_)?TZ=(\S*) ")
# These tie the CronJob to the tool that applied it.
_BOOKKEEPING = (
    "kubectl.kubernetes.io/last-applied-configuration",
    "argocd.argoproj.io/tracking-id",
    "meta.helm.sh/",
    "kustomize.toolkit.fluxcd.io/name",
    "helm.toolkit.fluxcd.io/name",
)
_POD_DEFAULTS = {
    "dnsPolicy": "ClusterFirst",
    "schedulerName": "default-scheduler",
    "securityContext": {},
    "terminationGracePeriodSeconds": 30,
}
_CONTAINER_DEFAULTS = {
    "resources": {},
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
}


class CronJobSpec(Model):
    schedule: str = Field(max_length=1024)
    job_template: Json
    time_zone: str | None = None
    concurrency_policy: Literal["Allow", "Forbid", "Replace"] | None = None
    starting_deadline_seconds: int | None = Field(default=None, ge=0, strict=True)
    successful_jobs_history_limit: int | None = Field(default=None, ge=0, strict=True)
    failed_jobs_history_limit: int | None = Field(default=None, ge=0, strict=True)
    suspend: bool | None = Field(default=None, strict=True)


def _without(fields: Any, defaults: Json) -> Any:
    if not isinstance(fields, dict):
        return fields
    return {key: value for key, value in fields.items() if key not in defaults or value != defaults[key]}


def _template(template: Any, stored: bool) -> Any:
    """A Job's or a Pod's template. If it was `stored` in a cluster, the server's defaults are removed."""
    if not isinstance(template, dict):
        return template
    metadata = _without(template.get("metadata"), {"creationTimestamp": None})
    rest = {key: value for key, value in template.items() if key != "metadata"}
    match rest.get("spec"):
        case {"template": pod}:
            rest["spec"] = {**rest["spec"], "template": _template(pod, stored)}
        case dict(pod) if stored:
            rest["spec"] = pod = _without(pod, _POD_DEFAULTS)
            for key in ("initContainers", "containers"):
                if isinstance(pod.get(key), list):
                    pod[key] = [_without(each, _CONTAINER_DEFAULTS) for each in pod[key]]
    return {"metadata": metadata, **rest} if metadata else rest


def _metadata(metadata: Json) -> Json:
    kept = {key: metadata.get(key) for key in ("name", "namespace", "labels", "annotations")}
    for key in ("labels", "annotations"):
        if isinstance(pairs := kept[key], dict):
            kept[key] = {name: value for name, value in pairs.items() if not name.startswith(_BOOKKEEPING)}
    return {key: value for key, value in kept.items() if value}


def _when(spec: CronJobSpec) -> Json:
    expression, zone = " ".join(spec.schedule.split()), spec.time_zone
    if prefix := _PREFIX.match(expression):
        # The CronJob controller lets a prefix win over timeZone.
        expression, zone = expression[prefix.end() :], prefix[1]
    try:
        when = readable(expression)
    except Invalid as fault:
        if "never comes" not in fault.detail:
            raise
        # With its end in the past, it does not fire even if someone resumes it.
        when = {"cron": "@yearly", "notAfter": "2000-01-01T00:00:00Z", "suspend": True}
    return {**when, **({"timeZone": zone} if zone else {})}


def _duration(seconds: int) -> str:
    parts = (seconds // 3600, "h"), (seconds // 60 % 60, "m"), (seconds % 60, "s")
    return "".join(f"{number}{unit}" for number, unit in parts if number) or "1s"


def schedule(metadata: Json, cron_job: CronJobSpec) -> Json:
    """Raises `Invalid` if the expression cannot be read."""
    spec, kept = _when(cron_job), _metadata(metadata)
    if "notAfter" in spec and isinstance(annotations := kept.get("annotations", {}), dict):
        kept["annotations"] = annotations | {ORIGINAL: cron_job.schedule}
    if cron_job.suspend:
        spec["suspend"] = True
    if cron_job.concurrency_policy not in (None, "Allow"):
        spec["concurrencyPolicy"] = cron_job.concurrency_policy
    if cron_job.starting_deadline_seconds is not None:
        spec["startingDeadline"] = _duration(cron_job.starting_deadline_seconds)
    limits = (
        ("succeeded", cron_job.successful_jobs_history_limit, 3),
        ("failed", cron_job.failed_jobs_history_limit, 1),
    )
    if history := {key: min(n, MAX_HISTORY) for key, n, usual in limits if n is not None and n != usual}:
        spec["jobHistory"] = history
    spec["replacesCronJob"] = metadata.get("name")
    spec["jobTemplate"] = _template(cron_job.job_template, stored="uid" in metadata)
    return {
        "apiVersion": names.API_VERSION,
        "kind": names.Kind.SCHEDULE.value,
        "metadata": kept,
        "spec": spec,
    }
