"""What keeps a Job's Pods from starting, and how long they are given. It serves runs, hooks and items."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from basalt.api.policy import CatchUp
from basalt.api.reasons import Reason
from basalt.core.effects import Diagnose, Diagnosis
from basalt.core.runs.lateness import OVERDUE
from basalt.core.targets.job.memory import FIRST_LOOK, JobMemory, JobProgress, progress_of
from basalt.core.turn import Turn, View
from basalt.core.workloads.job_progress import Idle, has_started, idleness, is_between_pods
from basalt.core.workloads.jobs import Job
from basalt.core.workloads.pods import Pod

LAST_LOOK = 60
SLOW_POD = 30
"""A Pod that has been silently pending this long may have a volume that does not mount."""
STALE = 40
"""No view is this old, since its object would be halted. So after this wait the Pods need not be listed."""
EVENTS_PATIENCE = 60
"""How long a Job is spared while the Events that would show a pull cannot be read."""
SUSPENDED = "it is suspended, and nothing has resumed it"


@dataclass(frozen=True, slots=True)
class Stall:
    """A Job that has no Pod at work."""

    since: float
    deadline: float | None
    """When it is to be stopped. None if it never is, and infinite if only no later slot calls for that."""
    reason: Reason = Reason.NEVER_STARTED
    """What it is then stopped for."""
    pulled: float = 0
    """When it was last known to be pulling an image. That puts its deadline off, but no report."""


def pods_of(view: View, job: Job) -> Collection[Pod]:
    return view.seen.item_jobs.pods_of(job) if job.item else view.seen.pods_of(job)


def _deadline(view: View, launched: float, since: float) -> float:
    plan = view.plan
    if plan.policy.pod_start_timeout:
        return since + plan.policy.pod_start_timeout
    if plan.policy.catch_up is CatchUp.ALL or plan.cadence is None or view.definition.halted:
        return math.inf
    later = plan.cadence.next_after(int(launched - view.definition.offset))
    return math.inf if later is None else max(since + OVERDUE, later + view.definition.offset)


def _idleness(job: Job, pods: Collection[Pod], progress: JobProgress | None) -> Idle | None:
    """A Job whose Pod never started stays idle when that Pod goes, though it looks to be between Pods."""
    if progress and progress.idle and not progress.started and is_between_pods(job, pods):
        return None if has_started(job, pods) else Idle(progress.idle.since, started=False, lost=None)
    return idleness(job, pods)


def stall_of(view: View, job: Job, launched: float) -> Stall | None:
    if job.suspended:
        return Stall(max(job.suspended, launched), None)
    progress = view.memory[JobMemory].progress.get(job.run_id)
    if (idle := _idleness(job, pods_of(view, job), progress)) is None:
        return None
    since, started = max(idle.since, launched), idle.started or (progress and progress.started)
    if view.plan.fault or (started and not idle.lost):
        return Stall(since, None)
    pulled = progress.pulled if progress else 0
    deadline = _deadline(view, launched, moved := max(since, pulled))
    if started:  # Such a Job pauses for up to six minutes before each further Pod.
        return Stall(since, max(deadline, moved + OVERDUE), Reason.JOB_FAILED, pulled)
    return Stall(since, deadline, pulled=pulled)


def _newest(view: View, job: Job) -> Pod | None:
    return max(pods_of(view, job), key=lambda pod: (not (pod.over or pod.deleted), pod.created), default=None)


def may_be_pulling(turn: Turn, job: Job, deadline: float) -> bool:
    """A Pod's status does not show a pull. So a silent Pod's Events are read before its Job is stopped."""
    progress, pod = progress_of(turn, job.run_id), _newest(turn, job)
    if not (pod and pod.node) or pod.over or pod.deleted or pod.obstacle or progress.looked >= deadline:
        return False
    turn.ask(Diagnose(job.run_id, pod.uid))
    progress.unanswered_since = progress.unanswered_since or turn.now
    return turn.wait_until(progress.unanswered_since + EVENTS_PATIENCE)


def receive_warning(turn: Turn, request: Diagnose, found: Diagnosis | str | None) -> None:
    if (progress := turn.memory[JobMemory].progress.get(request.run_id)) is None:
        return
    if not isinstance(found, Diagnosis):
        progress.probed = request.uid, found
        return
    # However many Jobs are stuck, an object asks about one of them a second, at most.
    progress.interval = max(min(progress.interval * 2, LAST_LOOK), len(turn.memory[JobMemory].progress))
    progress.next_look = turn.now + progress.interval
    progress.looked, progress.unanswered_since = turn.now, None
    if (pulled := min(found.pulls_until, turn.now)) > progress.pulled:
        progress.pulled, progress.obstacle = pulled, None
    progress.obstacle = found.obstacle or progress.obstacle


def _find_obstacle(turn: Turn, job: Job, idle: Idle, launched: float, next_look: float) -> str | None:
    """A Pod says what is in its way, except for a volume. Only an Event says why a Pod was refused."""
    newest = _newest(turn, job)
    is_pending = newest is not None and not (newest.over or newest.deleted)
    lacks_a_pod = not (job.active or idle.lost)
    if idle.lost and not is_pending and not turn.wait_until(idle.lost.counts_until):
        return f"no Pod has replaced {idle.lost.name}, which node {idle.lost.node} has not stopped"
    if newest and newest.obstacle:
        return newest.obstacle
    if newest and is_pending and not newest.gate_version:
        if not turn.wait_until(max(next_look, max(newest.created, launched) + SLOW_POD)):
            turn.ask(Diagnose(job.run_id, newest.uid))
    # Until the Job controller has taken the Job up, there is nothing to find out.
    elif job.taken_up and lacks_a_pod and not turn.wait_until(max(next_look, job.taken_up + FIRST_LOOK)):
        turn.ask(Diagnose(job.run_id, job.uid))
    return None


def watch(turn: Turn, job: Job, launched: float) -> tuple[Stall | None, str | None]:
    """Whether the Job is stalled, and what is in its way if that is known."""
    progress, pods = progress_of(turn, job.run_id), pods_of(turn, job)
    progress.started |= has_started(job, pods)
    earlier, idle = progress.idle, None if job.suspended else _idleness(job, pods, progress)
    if idle is None or (earlier and idle.since > earlier.since and not idle.lost):
        progress.obstacle = None
    progress.idle = idle
    if idle:
        progress.obstacle = _find_obstacle(turn, job, idle, launched, progress.next_look) or progress.obstacle
    stall = stall_of(turn, job, launched)
    if stall and job.suspended and not turn.wait_until(stall.since + OVERDUE):
        return stall, SUSPENDED
    return stall, progress.obstacle
