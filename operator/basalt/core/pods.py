"""The little that the rules need to know of a Pod, read from its JSON."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from basalt.api.instant import instant
from basalt.api.reasons import MAX_MESSAGE
from basalt.core.causes import Cause, read_cause
from basalt.core.jobs import has_gate

JOB_TRACKING = "batch.kubernetes.io/job-tracking"
"""The Job controller's finalizer, which it can forget if the Job is replaced while its view is stale."""
JOB_UID = "batch.kubernetes.io/controller-uid"
JOB_NAME = "batch.kubernetes.io/job-name"

_ORDINARY = ("ContainerCreating", "PodInitializing")
_SAME_FAULT = {"ErrImagePull": "ImagePullBackOff"}
"""The kubelet goes back and forth between these, which is no news."""
_Json = Mapping[str, Any]


class Progress(IntEnum):
    PENDING = 0
    INITIALIZING = 1
    """An init container is at work. The main containers may yet fail to start."""
    STARTED = 2
    """Each of the main containers has run, or an init container has failed the Pod."""


@dataclass(frozen=True, slots=True)
class Pod:
    name: str
    uid: str
    job_name: str
    job_uid: str
    created: float
    progress: Progress
    obstacle: str | None
    """What keeps it from starting, or ended it before it started, in the cluster's own words."""
    over: bool
    """None of its containers runs, or ever will."""
    deleted: bool
    gate_version: str | None
    """While it has Basalt's scheduling gate, its resourceVersion."""
    tracked: bool
    """It still has the Job controller's finalizer."""
    cause: Cause | None = None
    """Its latest failure."""
    applied: bool = False
    """Someone has used server-side apply on it, and so relies on its managedFields."""


def _has_run(container: _Json) -> bool:
    state = container.get("state", {})
    if "terminated" in state:
        # The kubelet makes this state up for the containers of a Pod that it gives up on.
        return state["terminated"].get("reason") != "ContainerStatusUnknown" or _ran_before(container)
    return "running" in state or _ran_before(container)


def _ran_before(container: _Json) -> bool:
    return bool(container.get("restartCount") or container.get("lastState") or container.get("containerID"))


def _waits_for(container: _Json) -> str | None:
    waiting = container.get("state", {}).get("waiting", {})
    if (reason := waiting.get("reason", _ORDINARY[0])) in _ORDINARY:
        return None
    return f"{_SAME_FAULT.get(reason, reason)}: {waiting.get('message') or container.get('image')}"


def _progress(spec: _Json, status: _Json) -> Progress:
    main = status.get("containerStatuses", ())
    if status.get("phase") == "Succeeded" or (main and all(map(_has_run, main))):
        return Progress.STARTED
    sidecars = {each["name"] for each in spec.get("initContainers", ()) if each.get("restartPolicy")}
    for init in status.get("initContainerStatuses", ()):
        if init.get("name") in sidecars or not _has_run(init):
            continue
        if init["state"].get("terminated", {}).get("exitCode") != 0:
            if status.get("phase") == "Failed":
                return Progress.STARTED
            blocked = any(_waits_for(each) for each in main)
            return Progress.PENDING if blocked else Progress.INITIALIZING
    return Progress.PENDING


def _obstacle(status: _Json) -> str | None:
    if status.get("phase") == "Failed" and status.get("reason"):
        return f"{status['reason']}: {status.get('message')}"
    containers: Sequence[_Json] = (
        *status.get("initContainerStatuses", ()),
        *status.get("containerStatuses", ()),
    )
    for container in containers:
        if fault := _waits_for(container):
            return fault
    for condition in status.get("conditions", ()):
        evicted = condition["type"] == "DisruptionTarget" and condition.get("status") == "True"
        if evicted or condition.get("reason") == "Unschedulable":
            return f"{condition.get('reason')}: {condition.get('message')}"
    return None


def read_pod(body: _Json) -> Pod:
    metadata, spec, status = body["metadata"], body["spec"], body.get("status", {})
    # A Pod that is orphaned loses its owner and keeps its labels. With manualSelector it has only the owner.
    labels = metadata.get("labels", {})
    job: _Json = next((each for each in metadata.get("ownerReferences", ()) if each.get("controller")), {})
    progress = _progress(spec, status)
    obstacle = _obstacle(status) if progress is Progress.PENDING else None
    return Pod(
        metadata["name"],
        metadata["uid"],
        job_name=sys.intern(job.get("name") or labels.get(JOB_NAME, "")),
        job_uid=job.get("uid") or labels.get(JOB_UID, ""),
        created=instant(metadata["creationTimestamp"]),
        progress=progress,
        obstacle=obstacle and obstacle[:MAX_MESSAGE],
        over=status.get("phase") in ("Succeeded", "Failed"),
        deleted="deletionTimestamp" in metadata,
        gate_version=metadata["resourceVersion"] if has_gate(spec) else None,
        tracked=JOB_TRACKING in metadata.get("finalizers", ()),
        cause=read_cause(body),
        applied=any(each.get("operation") == "Apply" for each in metadata.get("managedFields", ())),
    )
