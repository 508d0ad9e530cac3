"""One CronJob as a Schedule."""

from typing import Any

from basalt.api import names
from basalt.api.cron_jobs.from_cron_job import cadence_of, policy_of
from basalt.api.cron_jobs.template_drift import ADDED_BY_THE_SERVER
from basalt.cadence.errors import Invalid
from basalt.cli.cron_jobs.links import CronJobSpec
from basalt.cli.importers.entries import resource
from basalt.cli.importers.readable import readable
from basalt.cli.importers.report import Json

ORIGINAL = "basalt/imported-schedule"
# These tie the CronJob to the tool that applied it.
_BOOKKEEPING = (
    "kubectl.kubernetes.io/last-applied-configuration",
    "argocd.argoproj.io/tracking-id",
    "meta.helm.sh/",
    "kustomize.toolkit.fluxcd.io/name",
    "helm.toolkit.fluxcd.io/name",
)
# A Schedule that stands beside its CronJob is no part of that release. These would go stale or get it pruned.
_OF_THE_RELEASE = frozenset({
    "app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "app.kubernetes.io/version", "chart",
    "applyset.kubernetes.io/part-of", "argocd.argoproj.io/instance", "helm.sh/chart", "heritage",
})  # fmt: skip
_POD_DEFAULTS: Json = {"securityContext": {}} | {
    key: ADDED_BY_THE_SERVER[key][0]
    for key in ("dnsPolicy", "schedulerName", "terminationGracePeriodSeconds")
}
_CONTAINER_DEFAULTS: Json = {"resources": {}} | {
    key: ADDED_BY_THE_SERVER[key][0] for key in ("terminationMessagePath", "terminationMessagePolicy")
}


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
    expression, zone = cadence_of(spec.schedule, spec.time_zone)
    try:
        when = readable(expression)
    except Invalid as fault:
        if "never comes" not in fault.detail:
            raise
        # With its end in the past, it does not fire even if someone resumes it.
        when = {"cron": "@yearly", "notAfter": "2000-01-01T00:00:00Z", "suspend": True}
    return {**when, **({"timeZone": zone} if zone else {})}


def schedule(metadata: Json, cron_job: CronJobSpec) -> Json:
    """Raises `Invalid` if the expression cannot be read."""
    spec, kept = _when(cron_job), _metadata(metadata)
    if "notAfter" in spec and isinstance(annotations := kept.get("annotations", {}), dict):
        kept["annotations"] = annotations | {ORIGINAL: cron_job.schedule}
    if cron_job.suspend:
        spec["suspend"] = True
    spec |= policy_of(cron_job.model_dump(by_alias=True))
    spec["replacesCronJob"] = metadata.get("name")
    spec["jobTemplate"] = _template(cron_job.job_template, stored="uid" in metadata)
    return resource(names.Kind.SCHEDULE.value, kept, spec)


def clock(metadata: Json) -> Json:
    """A Schedule that leaves its definition in the CronJob. Groups, shards and filters go by its labels."""
    labels = _metadata(metadata).get("labels", {})
    kept = {key: metadata.get(key) for key in ("name", "namespace")}
    kept["labels"] = {key: value for key, value in labels.items() if key not in _OF_THE_RELEASE}
    return resource(names.Kind.SCHEDULE.value, kept, {"fromCronJob": {}})
