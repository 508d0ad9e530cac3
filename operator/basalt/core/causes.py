"""Why a Pod has failed, read from its JSON.

A container's termination message is never read, as it can be the end of its log.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from basalt.api.instant import instant
from basalt.core.jobs import time_in

DELETED = "PodDeleted"
OUT_OF_MEMORY = "OOMKilled"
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
    """What the cluster says of an eviction."""
    at: float = 0


def _endings(spec: _Json, status: _Json) -> Iterator[tuple[str, _Json]]:
    """Each container that has ended badly, with how. A sidecar is killed even when its Pod succeeds."""
    sidecars = {each["name"] for each in spec.get("initContainers", ()) if each.get("restartPolicy")}
    for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
        now, before = (container.get(key, {}).get("terminated", {}) for key in ("state", "lastState"))
        if container.get("name") not in sidecars and now.get("exitCode") != 0:
            for ending in (now, before):
                # The kubelet makes an exit code up for a container that it has lost sight of.
                if ending.get("exitCode") and ending.get("reason") != "ContainerStatusUnknown":
                    yield container["name"], ending


def _disruption(status: _Json) -> _Json | None:
    """The reason and message of whatever ended the whole Pod from outside."""
    if status.get("phase") == "Failed" and status.get("reason"):
        return status
    conditions = status.get("conditions", ())
    return next(
        (c for c in conditions if c["type"] == "DisruptionTarget" and c.get("status") == "True"), None
    )


def read_cause(body: _Json) -> Cause | None:
    metadata, status = body["metadata"], body.get("status", {})
    disruption, endings = _disruption(status), list(_endings(body["spec"], status))
    if status.get("phase") == "Succeeded" or not (disruption or endings):
        return None
    created, deleted = instant(metadata["creationTimestamp"]), time_in(metadata.get("deletionTimestamp"))
    stopped = deleted and deleted - metadata.get("deletionGracePeriodSeconds", 0)
    causes: dict[str, Cause] = {}
    for container, ending in endings:
        at, code = time_in(ending.get("finishedAt")) or created, int(ending["exitCode"])
        reason = (ending.get("reason") or "Error")[:_MAX_WORD]
        # The kubelet's last deletion moves the time to after the container's end. Then only a signal tells.
        if stopped and reason == "Error" and (at > stopped or code in (137, 143)):
            reason = DELETED
        if container not in causes or causes[container].reason == DELETED:
            causes[container] = Cause(metadata["name"], reason, code, container, at=at)
    # The first container to fail often takes the others down.
    first = min(
        causes.values(), key=lambda c: (c.reason == DELETED, c.reason != OUT_OF_MEMORY, c.at), default=None
    )
    if disruption is None:
        return first
    return Cause(
        metadata["name"],
        (disruption.get("reason") or "Evicted")[:_MAX_WORD],
        first.exit_code if first else None,
        first.container if first else None,
        disruption.get("message", "").strip()[:_MAX_DETAIL],
        first.at if first else stopped or created,
    )


def latest(*causes: Cause | None) -> Cause | None:
    """A Pod that was merely deleted says less than any that failed."""
    return max(filter(None, causes), key=lambda each: (each.reason != DELETED, each.at), default=None)
