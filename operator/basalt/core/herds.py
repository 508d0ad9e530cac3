"""Herds: Jobs that are due so close together that the Job controller would make their Pods late."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import orjson

PODS_A_SECOND = 9
"""About as many as the Job controller of a default cluster makes."""
WINDOW = 3
"""Jobs that are due in the same window of this many seconds are counted together."""
CALM = PODS_A_SECOND * WINDOW
"""Up to this many Jobs in a window are no herd."""
PACE = 6
"""How many Jobs of a herd are staged in a second. It leaves the Job controller room for other Jobs."""
MIN_LEAD, MAX_LEAD = 10, 300
_GROWTH = 1.4
"""A herd's members work out their times again whenever it has grown by this factor."""

_PINNED = "the Pod names its node"
"""Such a Pod cannot be gated."""
_COUNTED = ("pods", "count/pods", "count/jobs.batch", "cpu", "memory", "ephemeral-storage")
_COMPUTE = ("requests.", "limits.", "hugepages-")


def lead_for(size: int, place: float = 1) -> float:
    """How long before its slot a Job is staged. `place`, from 0 to 1, paces the members of a herd."""
    return MIN_LEAD + place * min(size / PACE, MAX_LEAD - MIN_LEAD)


def why_never_staged(job_template: bytes, stage_ahead: float | None) -> str | None:
    """Why no Job of a spec is staged. `stageAhead` stages an unfit Job too, if its Pod can be gated."""
    if stage_ahead == 0:
        return "stageAhead is 0s"
    why = why_job_is_unfit(orjson.loads(job_template))
    return why if stage_ahead is None or why == _PINNED else None


def why_apart(after: Collection[str], is_limited: bool) -> str | None:
    """Why a Job does not come with the others of its slot, and so belongs to no herd."""
    if after:
        return "the Job waits for its upstreams"
    return "the Job waits for a place in its group" if is_limited else None


def why_job_is_unfit(job: Any) -> str | None:
    """Why staging could harm this Job or others, so that it is staged only on request."""
    for path, is_unfit, why in (
        ("spec.template.spec.nodeName", bool, _PINNED),
        ("spec.suspend", bool, "the Job is suspended"),
        ("spec.completions", _is_several, "the Job has several Pods"),
        ("spec.parallelism", _is_several, "the Job has several Pods"),
        ("spec.managedBy", _is_foreign, "another controller manages the Job"),
        ("metadata.labels", _names_a_queue, "another controller manages the Job"),
        ("spec.template.spec.volumes", _has_ephemeral, "the Pod has an ephemeral volume"),
        ("spec.template.spec.resourceClaims", bool, "the Pod has a resource claim"),
    ):
        found = job
        for key in path.split("."):
            found = found.get(key) if isinstance(found, dict) else None
        if found and is_unfit(found):
            return why
    return None


def _is_several(count: object) -> bool:
    return count != 1


def _is_foreign(manager: object) -> bool:
    return manager != "kubernetes.io/job-controller"


def _names_a_queue(labels: object) -> bool:
    """Kueue suspends such a Job as it is created."""
    return isinstance(labels, dict) and "kueue.x-k8s.io/queue-name" in labels


def _has_ephemeral(volumes: object) -> bool:
    return isinstance(volumes, list) and any(isinstance(v, dict) and "ephemeral" in v for v in volumes)


def counts_gated_pods(quotas: Iterable[Mapping[str, Any]]) -> bool:
    """Whether a staged Job would use up any of these ResourceQuotas."""
    limited = (name for quota in quotas for name in quota.get("spec", {}).get("hard", ()))
    return any(
        name in _COUNTED or (name.startswith(_COMPUTE) and name != "requests.storage") for name in limited
    )


@dataclass(slots=True)
class _Window:
    members: dict[str, None] = field(default_factory=dict)
    size: int = 0
    """The most members that it has had."""
    announced: int = 0
    """Its size when its members were last woken."""


class Herds:
    """When the next Job of each object is due. All of it is in memory, and a new leader counts again."""

    def __init__(self, calm: int = CALM) -> None:
        self._calm = calm
        self._windows: dict[int, _Window] = {}
        self.members: dict[str, int] = {}
        """The window of each object, by its uid."""

    def size_at(self, due: float) -> int:
        """The size of the herd at that time, or 0 if there is none."""
        window = self._windows.get(int(due // WINDOW))
        return window.size if window and window.size > self._calm else 0

    def expect(self, uid: str, due: float | None) -> list[str]:
        """Note when an object's next Job is due. Returns the objects whose herd has grown markedly."""
        key, earlier = None if due is None else int(due // WINDOW), self.members.get(uid)
        if key == earlier:
            return []
        if earlier is not None:
            del self.members[uid], self._windows[earlier].members[uid]
            if not self._windows[earlier].members:
                del self._windows[earlier]
        if key is None:
            return []
        window = self._windows.setdefault(key, _Window())
        self.members[uid], window.members[uid] = key, None
        window.size = max(window.size, len(window.members))
        if window.size <= max(self._calm, window.announced * _GROWTH):
            return []
        window.announced = window.size
        return list(window.members)
