"""The little that the rules need to know of a Job, read from its JSON."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from basalt.api import names
from basalt.api.hooks import Hook
from basalt.api.instant import instant
from basalt.api.reasons import MAX_MESSAGE, Outcome, Reason
from basalt.core.identity import run_of_job, sequence_of, slot_of
from basalt.core.launch import Origin

_ENDINGS = {
    "Complete": Outcome.SUCCEEDED,
    "Failed": Outcome.FAILED,
    # Since Kubernetes 1.31 a Job has only one of these until its Pods end. On a dead node they never do.
    "FailureTarget": Outcome.FAILED,
    "SuccessCriteriaMet": Outcome.SUCCEEDED,
}
_MAX_GROUPS_TEXT = 4096
_REQUESTED: dict[str, Origin | Hook] = {
    Origin.BACKFILL: Origin.BACKFILL,
    Origin.RETRY: Origin.RETRY,
    **{hook: hook for hook in Hook},
}
_STOPS = {
    reason.value: reason
    for reason in (
        Reason.REPLACED,
        Reason.TIMED_OUT,
        Reason.NEVER_STARTED,
        Reason.JOB_FAILED,
        Reason.CANCELLED,
    )
}


@dataclass(frozen=True, slots=True)
class Job:
    name: str
    uid: str
    run_id: str
    origin: Origin | Hook
    scheduled_at: float
    created: float
    item: str | None = None
    item_id: str = ""
    """The beginning of its item's id, for people."""
    staged: str | None = None
    """For a staged Job, a digest of the spec that it was made from."""
    ttl: int | None = None
    grace: int = 30
    """How long its Pods may take to stop."""
    stopped: tuple[Reason, float] | None = None
    """Why and when Basalt stopped it."""
    suspended: float | None = None
    """Since when it has been suspended."""
    taken_up: float | None = None
    """When the Job controller began work on it, or last resumed it."""
    pods_watched: bool = True
    """Its Pods carry the label by which Basalt watches them. Earlier releases left it off some."""
    active: int = 0
    ready: bool = False
    succeeded: bool = False
    """One of its Pods has succeeded."""
    completions: int = 0
    """How many of the Pods that it needs have succeeded."""
    failures: int = 0
    outcome: Outcome | None = None
    settled: bool = False
    """It is `Complete` or `Failed`, and not just about to be."""
    finished: float | None = None
    message: str | None = None
    gone: bool = False
    """It has been deleted, and this is the last that was seen of it."""
    groups: tuple[str, ...] = ()
    """The ScheduleGroups in which its run was launched."""


def time_in(text: str | None) -> float | None:
    """None for a time that is missing, or that someone has garbled."""
    with suppress(ValueError):
        return instant(text) if text else None
    return None


def read_job(body: Mapping[str, Any]) -> Job | None:
    """None for a Job that is not Basalt's own, such as a copy that someone made of one.

    Anyone may edit a Job's annotations, so its run is read from its name, which cannot change.
    """
    metadata, spec, status = body["metadata"], body["spec"], body.get("status", {})
    name, notes = metadata["name"], metadata.get("annotations", {})
    owner_uid = metadata.get("labels", {}).get(names.OWNER, "")
    run_id = run_of_job(owner_uid, name, run_prefix_in(spec["template"].get("metadata", {})))
    original = notes.get(names.JOB_NAME, name)
    if run_id is None or (original != name and run_of_job(owner_uid, original)):
        return None
    _, run, *item = run_id.split("-")
    created = instant(metadata["creationTimestamp"])
    origin: Origin | Hook
    if sequence_of(run_id) is None:
        origin, scheduled_at = Origin.SCHEDULE if run.isdecimal() else Origin.RETRY, float(slot_of(run_id))
    else:
        origin = _REQUESTED.get(notes.get(names.ORIGIN), Origin.MANUAL)
        scheduled_at = time_in(notes.get(names.SCHEDULED_AT)) or created
    changed = {each["type"]: each for each in status.get("conditions", ()) if each["status"] == "True"}
    ending = next((changed[each] for each in _ENDINGS if each in changed), None)
    outcome = _ENDINGS[ending["type"]] if ending else None
    why = ending if outcome is Outcome.FAILED else None
    reason, _, at = notes.get(names.STOPPED, "").partition(" ")
    ttl, template = notes.get(names.TTL, ""), spec["template"]
    suspended_at = time_in(changed.get("Suspended", {}).get("lastTransitionTime"))
    uncounted = status.get("uncountedTerminatedPods", {})
    successes = status.get("succeeded", 0) + len(uncounted.get("succeeded", ()))
    return Job(
        name,
        metadata["uid"],
        run_id,
        Origin.ITEM if item else origin,
        scheduled_at,
        created,
        item=item[0] if item else None,
        item_id=notes.get(names.ITEM_ID, "")[:64],
        staged=notes.get(names.STAGED) if has_gate(template["spec"]) else None,
        ttl=int(ttl) if ttl.isdecimal() and len(ttl) < 12 else None,
        grace=template["spec"].get("terminationGracePeriodSeconds", 30),
        stopped=(_STOPS[reason], time_in(at) or created) if reason in _STOPS else None,
        suspended=(suspended_at or created) if spec.get("suspend") else None,
        taken_up=time_in(status.get("startTime")),
        pods_watched=names.OWNER in template.get("metadata", {}).get("labels", ()),
        active=status.get("active", 0),
        ready=bool(status.get("ready")),
        succeeded=bool(successes),
        completions=min(successes, spec.get("completions") or 1),
        failures=status.get("failed", 0) + len(uncounted.get("failed", ())),
        outcome=outcome,
        settled="Complete" in changed or "Failed" in changed,
        finished=time_in(ending.get("lastTransitionTime")) if ending else None,
        message=f"{why.get('reason')}: {why.get('message')}"[:MAX_MESSAGE] if why else None,
        gone="deletionTimestamp" in metadata,
        groups=groups_in(template.get("metadata", {})),
    )


def run_prefix_in(pod_metadata: Mapping[str, Any]) -> str | None:
    """A Job's template cannot change either."""
    prefix: str | None = pod_metadata.get("annotations", {}).get(names.RUN_PREFIX)
    return prefix


def groups_in(pod_metadata: Mapping[str, Any]) -> tuple[str, ...]:
    text = pod_metadata.get("annotations", {}).get(names.GROUPS)
    return tuple(map(sys.intern, text[:_MAX_GROUPS_TEXT].split(","))) if text else ()


def sidecars_of(pod_spec: Mapping[str, Any]) -> set[str]:
    """An init container may have any other `restartPolicy` too, and is then an ordinary one."""
    return {
        each["name"] for each in pod_spec.get("initContainers", ()) if each.get("restartPolicy") == "Always"
    }


def has_gate(pod_spec: Mapping[str, Any]) -> bool:
    return any(gate["name"] == names.STAGED for gate in pod_spec.get("schedulingGates", ()))
