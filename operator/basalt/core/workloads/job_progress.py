"""Whether a Job is getting anywhere. The answer is the same for the Job of a run, a hook or an item."""

from collections.abc import Collection
from dataclasses import dataclass

from basalt.core.workloads.jobs import Job
from basalt.core.workloads.pods import Pod, Progress


@dataclass(frozen=True, slots=True)
class Idle:
    """A Job of which no Pod is at work."""

    since: float
    """When one of its Pods last made progress. While a Pod is given time to stop, this is still to come."""
    started: bool
    """One of its Pods has been at work before."""
    lost: Pod | None
    """A Pod that has been deleted and has not ended. If that lasts, its node is gone."""


def has_started(job: Job, pods: Collection[Pod]) -> bool:
    return job.ready or job.succeeded or any(pod.progress is Progress.STARTED for pod in pods)


def is_between_pods(job: Job, pods: Collection[Pod]) -> bool:
    """A failed Pod that is out of sight may have been at work, and gets the benefit of the doubt."""
    return all(pod.over for pod in pods) and (has_started(job, pods) or job.failures > len(pods))


def idleness(job: Job, pods: Collection[Pod]) -> Idle | None:
    if job.ready or (job.active and not job.pods_watched) or is_between_pods(job, pods):
        return None
    since, lost = max(job.created, job.taken_up or 0), None
    for pod in pods:
        if pod.deleted and not pod.over:
            since, lost = max(since, pod.counts_until), pod
        elif pod.progress and not pod.over:
            return None
        else:
            since = max(since, pod.moved)
    return Idle(since, has_started(job, pods), lost)
