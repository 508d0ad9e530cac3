"""From a jobTemplate and a tick to the Job that is sent. What is wrong inside is for the server to say."""

import math
import re
from contextlib import suppress
from typing import Any

import orjson

from basalt.api import names, parameters
from basalt.api.instant import stamp
from basalt.api.status.run import Trigger
from basalt.cadence.zones import local_time
from basalt.cluster.client import Json
from basalt.cluster.writes import reference
from basalt.core.effects import StageJob
from basalt.core.identity import is_shared, item_key, job_name, label_value, prefix_of
from basalt.core.launch import RUN_ORIGINS, Launch
from basalt.core.workloads.pods import JOB_NAME

# As with a CronJob, these mean nothing in a template. Any other key is sent on, so that a typo is refused.
_NOT_COPIED = frozenset({
    "creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "finalizers", "generateName",
    "generation", "managedFields", "namespace", "resourceVersion", "selfLink", "uid",
})  # fmt: skip
_SCHEDULED_TIMESTAMP = "batch.kubernetes.io/cronjob-scheduled-timestamp"
_RESERVED = frozenset({names.STAGED, names.STOPPED, names.TTL, names.ITEM, names.ITEM_ID})


def _environment(launch: Launch, fired_at: float) -> list[Json]:
    values = launch.tick(fired_at)
    if launch.item:
        values |= {"itemId": launch.item.id, "tenantId": launch.item.tenant_id, "payload": launch.payload}
    variables = {"BASALT_" + re.sub("(?=[A-Z])", "_", key).upper(): value for key, value in values.items()}
    variables |= {parameters.variable(name): value for name, value in launch.parameters}
    return [
        {
            "name": name,
            # The kubelet would expand $(NAME) in an item's id.
            "value": (value if isinstance(value, str) else orjson.dumps(value).decode()).replace("$", "$$"),
        }
        for name, value in variables.items()
        if value is not None
    ]


def _mapping(parent: Json, key: str) -> Any:
    if parent.get(key) is None:
        parent[key] = {}
    return parent[key]


def _pod_labels(job: Json) -> Any:
    return _mapping(_mapping(job["spec"]["template"], "metadata"), "labels")


def _as_from_a_cron_job(job: Json, launch: Launch) -> None:
    """Give the Job what tools and containers read from one that a CronJob made."""
    metadata = job["metadata"]
    if launch.trigger is Trigger.MANUAL:
        metadata["annotations"]["cronjob.kubernetes.io/instantiate"] = "manual"
    local = local_time(launch.time_zone, int(launch.scheduled_at)).isoformat()
    metadata["annotations"][_SCHEDULED_TIMESTAMP] = local.replace("+00:00", "Z")
    # The API server gives a Job that has no labels those of its Pods. Basalt's own would prevent that.
    if not metadata.get("labels"):
        own_selector = job["spec"].get("manualSelector")
        generated = {} if own_selector else dict.fromkeys(("job-name", JOB_NAME), metadata["name"])
        metadata["labels"] = {**_pod_labels(job), **generated}


def _note_what_pods_count_towards(metadata: Json, launch: Launch) -> None:
    """A Pod can outlive its Job and its owner, so it says itself which run and limits it counts towards."""
    ours = names.ORIGIN, names.GROUPS, names.RUN_PREFIX
    notes = {k: v for k, v in (metadata.get("annotations") or {}).items() if k not in ours}
    if is_shared(launch.owner, launch.run_id):
        notes[names.RUN_PREFIX] = prefix_of(launch.run_id)
    if launch.origin not in RUN_ORIGINS:
        notes[names.ORIGIN] = launch.origin
    elif launch.groups:
        notes[names.GROUPS] = ",".join(launch.groups)
    if notes or "annotations" in metadata:
        metadata["annotations"] = notes


def _gate(job: Json, stage: StageJob, now: float) -> None:
    spec = job["spec"]
    job["metadata"]["annotations"][names.STAGED] = stage.digest
    _pod_labels(job)[names.STAGED] = "true"
    pod = spec["template"]["spec"]
    pod["schedulingGates"] = [*(pod.get("schedulingGates") or ()), {"name": names.STAGED}]
    if spec.get("activeDeadlineSeconds") is not None:
        spec["activeDeadlineSeconds"] += math.ceil(max(stage.due - now, 0))  # It counts from creation.


def manifest(launch: Launch, now: float, stage: StageJob | None = None) -> Json:
    assert launch.action.job_template is not None
    owner, name = launch.owner, job_name(launch.owner, launch.run_id)
    job: Json = {**orjson.loads(launch.action.job_template), "apiVersion": "batch/v1", "kind": "Job"}
    # A part of the template that has the wrong shape is sent unchanged, so that the server names it.
    with suppress(AttributeError, TypeError):
        metadata = job["metadata"] = {
            k: v for k, v in _mapping(job, "metadata").items() if k not in _NOT_COPIED
        }
        # The owner is not the controller, or a CronJob of its name would take the Job for its own.
        metadata |= {"name": name, "ownerReferences": [reference(owner)]}
        metadata["annotations"] = {
            **{k: v for k, v in _mapping(metadata, "annotations").items() if k not in _RESERVED},
            names.JOB_NAME: name,
            names.RUN_ID: launch.run_id,
            names.ORIGIN: launch.origin,
            names.SCHEDULED_AT: stamp(launch.scheduled_at),
            **({names.ITEM: item_key(launch.item), names.ITEM_ID: launch.item.id} if launch.item else {}),
        }
    with suppress(AttributeError, KeyError, TypeError):
        spec, pod = job["spec"], job["spec"]["template"]["spec"]
        _as_from_a_cron_job(job, launch)
        _pod_labels(job)[owner.kind.label] = label_value(owner)
        _pod_labels(job)[names.OWNER] = owner.uid
        _note_what_pods_count_towards(spec["template"]["metadata"], launch)
        pod["restartPolicy"] = pod.get("restartPolicy") or "Never"
        tick = _environment(launch, stage.due if stage else now)
        ours = {variable["name"] for variable in tick}
        for container in (*(pod.get("initContainers") or ()), *pod["containers"]):
            # First, so that the container's own variables can refer to them.
            container["env"] = [*tick, *(v for v in container.get("env") or () if v.get("name") not in ours)]
        # The Job is the record of its slot, so Basalt applies the TTL itself, once status has the outcome.
        if type(ttl := spec.get("ttlSecondsAfterFinished")) is int and ttl >= 0:
            job["metadata"]["annotations"][names.TTL] = str(spec.pop("ttlSecondsAfterFinished"))
        if stage:
            _gate(job, stage, now)
    with suppress(AttributeError, TypeError):
        _mapping(job["metadata"], "labels").update(
            {owner.kind.label: label_value(owner), names.OWNER: owner.uid}
        )
    return job
