"""Why a Pod has failed, read from its JSON.

A container's termination message is never read, as it can be the end of its log. The exception is a
container that could not be started: it has written nothing, and the message is the runtime's own.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from basalt.api.instant import instant
from basalt.core.workloads.jobs import sidecars_of, time_in

DELETED = "PodDeleted"
OUT_OF_MEMORY = "OOMKilled"
NODE_RESTARTED = "NodeRestarted"
NOT_STARTED = ("StartError", "ContainerCannotRun")
"""What containerd and Docker call a container whose program they could not run."""
PROBES = {"livenessProbe": "LivenessProbeFailed", "startupProbe": "StartupProbeFailed"}
OWN_FAULTS = ("Error", OUT_OF_MEMORY, *PROBES.values())
"""The reasons of a Pod whose own program has failed."""
_MAX_WORD = 64
_MAX_DETAIL = 160
_Json = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Cause:
    pod_name: str
    reason: str
    exit_code: int | None
    container: str | None
    detail: str = ""
    """What the cluster says of an eviction, or the runtime of a program that it could not run."""
    at: float = 0
    node: str | None = None
    """The Pod's node, if the failure came from outside the Pod."""
    probed_pod: str | None = None
    """The Pod's uid, if a probe may have had the container killed."""


def _bad_endings(container: _Json) -> list[_Json]:
    """The latest first. The kubelet makes an exit code up for a container that it has lost sight of."""
    now, before = (container.get(key, {}).get("terminated", {}) for key in ("state", "lastState"))
    if now.get("exitCode") == 0:
        return []
    return [
        each
        for each in (now, before)
        if each.get("exitCode") and each.get("reason") != "ContainerStatusUnknown"
    ]


def _endings(body: _Json, status: _Json) -> list[tuple[str, _Json]]:
    """Each container that has ended badly, with how.

    A sidecar is killed even when its Pod succeeds. So it counts only while it keeps the Pod from starting.
    """
    sidecars, main = sidecars_of(body["spec"]), status.get("containerStatuses", ())
    containers = (*status.get("initContainerStatuses", ()), *main)
    found = [
        (c["name"], each) for c in containers if c.get("name") not in sidecars for each in _bad_endings(c)
    ]
    if found or status.get("phase") != "Pending" or "deletionTimestamp" in body["metadata"]:
        return found
    down = (c for c in containers if c.get("name") in sidecars and "running" not in c.get("state", {}))
    return [(c["name"], each) for c in down for each in _bad_endings(c)]


def _disruption(status: _Json) -> _Json | None:
    """The reason and message of whatever ended the whole Pod from outside."""
    if status.get("phase") == "Failed" and status.get("reason"):
        return status
    conditions = status.get("conditions", ())
    return next(
        (c for c in conditions if c["type"] == "DisruptionTarget" and c.get("status") == "True"), None
    )


def _of_container(body: _Json, container: str, ending: _Json, stopped: float | None) -> Cause:
    metadata, spec = body["metadata"], body["spec"]
    at = time_in(ending.get("finishedAt")) or instant(metadata["creationTimestamp"])
    reason, code = (ending.get("reason") or "Error")[:_MAX_WORD], int(ending["exitCode"])
    cause = Cause(metadata["name"], reason, code, container, at=at)
    if reason in NOT_STARTED:  # Each layer of the runtime puts its own words in front.
        message = ending.get("message", "").strip()
        return replace(
            cause, detail=message if len(message) <= _MAX_DETAIL else f"...{message[-_MAX_DETAIL:]}"
        )
    if (reason, code) == ("Unknown", 255):  # containerd found the container dead when it came up.
        detail = "the node or its container runtime went down"
        return replace(cause, reason=NODE_RESTARTED, detail=detail, node=spec.get("nodeName"))
    # The kubelet's last deletion moves the time to after the container's end. Then only a signal tells.
    if stopped and reason == "Error" and (at > stopped or code in (137, 143)):
        return replace(cause, reason=DELETED)
    declared = (*spec.get("initContainers", ()), *spec.get("containers", ()))
    if reason == "Error" and any(each["name"] == container and PROBES.keys() & each for each in declared):
        return replace(cause, probed_pod=metadata["uid"])
    return cause


def _was_cut_short(metadata: _Json, status: _Json, stopped: float) -> bool:
    """Whether a deleted Pod had not ended by itself. A program may exit with 0 when it is told to stop."""
    if metadata.get("deletionGracePeriodSeconds"):
        stopped -= 1  # Times are whole seconds, and a Pod that had ended would have got no grace period.
    endings = (each.get("state", {}).get("terminated", {}) for each in status.get("containerStatuses", ()))
    is_over = status.get("phase") in ("Succeeded", "Failed")
    return not is_over or any((time_in(each.get("finishedAt")) or 0) > stopped for each in endings)


def read_cause(body: _Json) -> Cause | None:
    metadata, status = body["metadata"], body.get("status", {})
    deleted = time_in(metadata.get("deletionTimestamp"))
    stopped = deleted and deleted - metadata.get("deletionGracePeriodSeconds", 0)
    cut_short = stopped and _was_cut_short(metadata, status, stopped)
    if status.get("phase") == "Succeeded" and not cut_short:
        return None
    causes: dict[str, Cause] = {}
    for container, ending in _endings(body, status):
        if container not in causes or causes[container].reason == DELETED:
            causes[container] = _of_container(body, container, ending, stopped)
    # The first container to fail often takes the others down.
    first = min(
        causes.values(), key=lambda c: (c.reason == DELETED, c.reason != OUT_OF_MEMORY, c.at), default=None
    )
    node = body["spec"].get("nodeName")
    if disruption := _disruption(status):
        return Cause(
            metadata["name"],
            (disruption.get("reason") or "Evicted")[:_MAX_WORD],
            first.exit_code if first else None,
            first.container if first else None,
            disruption.get("message", "").strip()[:_MAX_DETAIL],
            first.at if first else stopped or instant(metadata["creationTimestamp"]),
            node,
        )
    if first is None and stopped and cut_short:
        return Cause(metadata["name"], DELETED, None, None, at=stopped, node=node)
    return first


def latest(*causes: Cause | None) -> Cause | None:
    """A Pod that was merely deleted says less than any that failed."""
    return max(filter(None, causes), key=lambda each: (each.reason != DELETED, each.at), default=None)
