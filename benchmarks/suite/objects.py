"""What the contestants are given. Every Job has the same template, whoever creates it."""

import time

LABEL = "benchmark"
"""Names the Schedule or CronJob on everything that comes of it."""
GATE = "benchmark/gate"
LIFT = {"metadata": {"managedFields": [{}]}, "spec": {"schedulingGates": None}}
"""The cheapest patch that lifts a gate."""
_GROUPS = {"schedules": "apis/basalt.dev/v1", "jobs": "apis/batch/v1", "cronjobs": "apis/batch/v1"}


def path(resource, namespace):
    return f"/{_GROUPS.get(resource, 'api/v1')}/namespaces/{namespace}/{resource}"


def names(size):
    return [f"s{number}" for number in range(size)]


def name_of(body):
    return body["metadata"]["labels"][LABEL]


def daily(slot):
    """A six-field cron expression with this slot, and no other for a day."""
    moment = time.gmtime(slot)
    return f"{moment.tm_sec} {moment.tm_min} {moment.tm_hour} * * *"


def template(name, **pod):
    pod = {"restartPolicy": "Never", "containers": [{"name": "main", "image": "busybox"}], **pod}
    metadata = {"labels": {LABEL: name}}
    return {"metadata": metadata, "spec": {"template": {"metadata": metadata, "spec": pod}}}


def _object(version, kind, name, spec):
    metadata = {"name": name, "labels": {LABEL: name}}
    return {"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec}


def job(name, **pod):
    return _object("batch/v1", "Job", name, template(name, **pod)["spec"])


def cron_job(name, slot):
    spec = {"schedule": daily(slot).removeprefix("0 "), "timeZone": "UTC", "jobTemplate": template(name)}
    return _object("batch/v1", "CronJob", name, spec)


def schedule(name, **spec):
    return _object("basalt.dev/v1", "Schedule", name, spec)


def job_schedule(name, slot, **spec):
    return schedule(name, cron=daily(slot), jobTemplate=template(name), **spec)


def is_checked(body):
    return body.get("status", {}).get("observedGeneration") == body["metadata"]["generation"]


def is_ungated(pod):
    return not pod["spec"].get("schedulingGates")
