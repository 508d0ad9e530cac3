"""Jobs and Pods that no active run stands for, and that a limit must count all the same."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from basalt.api.reasons import Outcome
from basalt.core.launch import RUN_ORIGINS
from basalt.core.runs.admission import Occupant
from basalt.core.turn import Turn, View
from basalt.core.workloads.jobs import Job
from basalt.core.workloads.pods import Pod

_Pods = Mapping[str, Mapping[str, Pod]]


class Leftover(NamedTuple):
    """What is left of one run."""

    run_id: str
    what: str
    """Such as `Pod backup-x7k2p`."""
    stopping: bool
    """Kubernetes is ending it, or is about to."""
    until: float
    """When it stops counting, even if it is still there."""
    groups: tuple[str, ...]


def _counts(pod: Pod, job: Job | None, now: float) -> bool:
    """Whether a Pod may be running."""
    if pod.over or pod.gate_version or pod.counts_until <= now:
        return False
    # A Job is complete only when its other Pods have ended, so the watch of this one is merely behind.
    return pod.deleted or not (job and job.settled and job.outcome is Outcome.SUCCEEDED)


def _of_pods(jobs: Mapping[str, Job], pods: _Pods, now: float) -> Iterator[Leftover]:
    for of_job in pods.values():
        living = [pod for pod in of_job.values() if not pod.over]
        if not (living and (run_id := living[0].run_id)):
            continue
        if (job := jobs.get(run_id)) and job.name != living[0].job_name:
            continue  # Someone has made a copy of the Job, which is no run.
        if not (counted := [pod for pod in living if _counts(pod, job, now)]):
            continue
        last = max(counted, key=lambda pod: pod.counts_until)
        if job.origin in RUN_ORIGINS if job else last.serves_a_run:
            stopping = last.deleted or bool(job and not job.gone and (job.outcome or job.stopped))
            yield Leftover(run_id, f"Pod {last.name}", stopping, last.counts_until, (job or last).groups)


def at_work(jobs: Mapping[str, Job], pods: _Pods, now: float) -> list[Leftover]:
    """Each run of one object that has a Pod, or a Job that may yet make one."""
    found = {each.run_id: each for each in _of_pods(jobs, pods, now)}
    for job in jobs.values():
        ended = job.outcome or job.stopped or job.gone
        held_back = job.staged and not (job.run_id in found or job.failures or job.succeeded)
        if job.origin in RUN_ORIGINS and not (ended or held_back):
            found[job.run_id] = Leftover(job.run_id, f"Job {job.name}", False, math.inf, job.groups)
    return list(found.values())


def of_ended_runs(view: View) -> list[Leftover]:
    """The Pods of the object's own runs that have their outcome."""
    if not view.seen.pods:
        return []
    found = list(_of_pods(view.seen.jobs, view.seen.pods, view.now))
    unfinished = {run.run_id for run in (*view.status.active, *view.status.waiting)} if found else ()
    return [each for each in found if each.run_id not in unfinished and not _is_to_be_adopted(view, each)]


def _is_to_be_adopted(view: View, leftover: Leftover) -> bool:
    job = view.seen.jobs.get(leftover.run_id)
    return job is not None and not (job.outcome or job.stopped or job.gone)


def _in_the_way(view: View) -> list[Leftover]:
    """Those, and whatever a deleted object of the same name has left running."""
    found = of_ended_runs(view)
    for jobs, pods in view.seen.namesakes:
        found += at_work(jobs, pods, view.now)
    return found


def occupants(view: View) -> list[Occupant]:
    return [Occupant(f"{each.what} of an earlier run", each.stopping) for each in _in_the_way(view)]


def watch(turn: Turn) -> None:
    """No event comes when a Pod on a dead node stops counting."""
    if turn.status.waiting or turn.seen.member:
        for each in _in_the_way(turn):
            turn.wait_until(each.until)
