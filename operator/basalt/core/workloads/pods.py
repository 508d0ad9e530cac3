"""The little that the rules need to know of a Pod, read from its JSON."""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from basalt.api import names
from basalt.api.instant import instant
from basalt.api.reasons import MAX_MESSAGE
from basalt.core.identity import run_of_job
from basalt.core.workloads.jobs import groups_in, has_gate, run_prefix_in, sidecars_of, time_in
from basalt.core.workloads.pod_failures import Cause, read_cause

JOB_TRACKING = "batch.kubernetes.io/job-tracking"
"""The Job controller's finalizer, which it can forget if the Job is replaced while its view is stale."""
JOB_UID = "batch.kubernetes.io/controller-uid"
JOB_NAME = "batch.kubernetes.io/job-name"
STOP_MARGIN = 30
"""How long past its grace period a Pod, perhaps on a dead node, is taken to be running."""

_STEPS = ("PodScheduled", "Initialized")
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
    moved: float = 0
    """When it last made progress. Nobody asks that while it is at work."""
    counts_until: float = math.inf
    """Once it has been deleted, when it is taken to have stopped."""
    node: str | None = None
    run_id: str | None = None
    serves_a_run: bool = True
    """It is not the Pod of a hook or an item."""
    groups: tuple[str, ...] = ()
    """The ScheduleGroups in which its run was launched."""
    succeeded: bool = False
    """If it has a `cause` too, it was told to stop and then exited with 0."""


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
    sidecars = sidecars_of(spec)
    for init in status.get("initContainerStatuses", ()):
        if init.get("name") in sidecars or not _has_run(init):
            continue
        if init["state"].get("terminated", {}).get("exitCode") != 0:
            if status.get("phase") == "Failed":
                return Progress.STARTED
            blocked = any(_waits_for(each) for each in main)
            return Progress.PENDING if blocked else Progress.INITIALIZING
    return Progress.PENDING


def _steps(spec: _Json, status: _Json, over: bool) -> Iterator[str | None]:
    """The times of a Pod's progress. What a Pod can repeat, as a crashing sidecar does, is no progress."""
    sidecars = sidecars_of(spec)
    for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
        state = container.get("state", {})
        if container.get("name") not in sidecars and _has_run(container):
            yield state.get("terminated", {}).get("finishedAt")
        if not container.get("restartCount"):
            yield state.get("running", {}).get("startedAt")
    for condition in () if over else status.get("conditions", ()):
        if condition["type"] in _STEPS and condition.get("status") == "True":
            yield condition.get("lastTransitionTime")


def _obstacle(status: _Json, cause: Cause | None) -> str | None:
    if status.get("phase") == "Failed" and status.get("reason"):
        return f"{status['reason']}: {status.get('message')}"
    if cause and cause.container and status.get("phase") == "Pending":
        return f"container {cause.container} keeps ending, with exit code {cause.exit_code}"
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
    job_name = sys.intern(job.get("name") or labels.get(JOB_NAME, ""))
    progress, cause, node = _progress(spec, status), read_cause(body), spec.get("nodeName")
    created, over = instant(metadata["creationTimestamp"]), status.get("phase") in ("Succeeded", "Failed")
    steps = _steps(spec, status, over) if over or progress is Progress.PENDING else ()
    # The time of a deletion is the end of the grace period.
    deleted = time_in(metadata.get("deletionTimestamp"))
    obstacle = _obstacle(status, cause) if progress is Progress.PENDING else None
    return Pod(
        metadata["name"],
        metadata["uid"],
        job_name=job_name,
        job_uid=job.get("uid") or labels.get(JOB_UID, ""),
        created=created,
        progress=progress,
        obstacle=obstacle and obstacle[:MAX_MESSAGE],
        over=over,
        deleted="deletionTimestamp" in metadata,
        gate_version=metadata["resourceVersion"] if has_gate(spec) else None,
        tracked=JOB_TRACKING in metadata.get("finalizers", ()),
        cause=cause,
        applied=any(each.get("operation") == "Apply" for each in metadata.get("managedFields", ())),
        moved=max((0 if over else created, *(time_in(each) or 0 for each in steps))),
        counts_until=deleted + STOP_MARGIN if deleted else math.inf,
        node=node and sys.intern(node),
        run_id=run_of_job(labels.get(names.OWNER, ""), job_name, run_prefix_in(metadata)),
        serves_a_run=names.ORIGIN not in metadata.get("annotations", ()),
        groups=groups_in(metadata),
        succeeded=status.get("phase") == "Succeeded",
    )
