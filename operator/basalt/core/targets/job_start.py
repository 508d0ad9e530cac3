"""Whether a Job's Pods have started, what is in their way, and how long they are given."""

import math

from basalt.api.policy import CatchUp
from basalt.api.reasons import Problem, Reason
from basalt.api.run import Run
from basalt.core import lifecycle, notices
from basalt.core.effects import Diagnose, Inspect
from basalt.core.job_progress import JobProgress
from basalt.core.jobs import Job
from basalt.core.notices import OVERDUE
from basalt.core.pods import Pod, Progress
from basalt.core.turn import Turn, View

FIRST_LOOK = 3
LAST_LOOK = 60
SLOW_POD = 30
"""A Pod that has been silently pending this long may have a volume that does not mount."""


def progress_of(turn: Turn, run: Run) -> JobProgress:
    return turn.state.progress.setdefault(run.run_id, JobProgress(turn.now + FIRST_LOOK, FIRST_LOOK))


def _deadline(view: View, run: Run, job: Job) -> float:
    plan, since = view.plan, max(run.started_at or 0, job.taken_up or 0)
    if job.suspended or plan.fault:
        return math.inf
    if plan.policy.pod_start_timeout:
        return since + plan.policy.pod_start_timeout
    if plan.policy.catch_up is CatchUp.ALL or plan.cadence is None or view.definition.halted:
        return math.inf
    later = plan.cadence.next_after(int((run.started_at or 0) - view.definition.offset))
    return math.inf if later is None else max(since + OVERDUE, later + view.definition.offset)


def _is_working(view: View, run: Run, job: Job) -> bool:
    """Whether one of the run's Pods has started, or its init containers are at work."""
    progress, pods = view.state.progress.get(run.run_id), view.seen.pods_of(job)
    if (progress and progress.started) or job.ready or job.succeeded or any(pod.progress for pod in pods):
        return True
    # Pods that are out of sight get the benefit of the doubt, unless the run is known to be stuck.
    unseen = job.failures > sum(pod.over for pod in pods) or (job.active and not job.pods_watched)
    return bool(unseen) and run.reason is not Reason.POD_NOT_STARTED


def is_out_of_time(view: View, run: Run, job: Job) -> bool:
    return not _is_working(view, run, job) and _deadline(view, run, job) <= view.now


def _not_started(turn: Turn, run: Run, obstacle: str) -> None:
    lifecycle.hold_up(turn, run, Problem(Reason.POD_NOT_STARTED, f"Job {run.job_name}: {obstacle}"))


def receive_warning(turn: Turn, request: Diagnose, warning: str | None) -> None:
    run, job = turn.active_run(request.run_id), turn.seen.jobs.get(request.run_id)
    if run is None or job is None:
        return
    # However many runs are stuck, an object asks about one of them a second, at most.
    progress = progress_of(turn, run)
    progress.interval = max(min(progress.interval * 2, LAST_LOOK), len(turn.status.active))
    progress.next_look = turn.now + progress.interval
    if warning and not _is_working(turn, run, job):
        _not_started(turn, run, warning)


def _find_obstacle(turn: Turn, run: Run, job: Job, pods: list[Pod], next_look: float) -> None:
    """A Pod says what is in its way, except for a volume. Only an Event says why a Pod was refused."""
    newest = max(pods, key=lambda pod: (not pod.over, pod.created), default=None)
    if newest and newest.obstacle:
        _not_started(turn, run, newest.obstacle)
    elif newest and not (newest.over or newest.gate_version):
        if not turn.wait_until(max(next_look, max(newest.created, run.started_at or 0) + SLOW_POD)):
            turn.ask(Diagnose(run.run_id, newest.uid))
    # Until the Job controller has taken the Job up, there is nothing to find out.
    elif job.taken_up and not job.active and not turn.wait_until(max(next_look, job.taken_up + FIRST_LOOK)):
        turn.ask(Diagnose(run.run_id, job.uid))


def watch(turn: Turn, run: Run, job: Job) -> bool:
    """Show in status what keeps a run from starting. Returns True if it is to be stopped for that."""
    progress, pods = progress_of(turn, run), turn.seen.pods_of(job)
    progress.started |= job.ready or job.succeeded or any(pod.progress is Progress.STARTED for pod in pods)
    if job.suspended:
        since = max(job.suspended, run.started_at or 0)
        if not turn.wait_until(since + OVERDUE):
            _not_started(turn, run, "it is suspended, and nothing has resumed it")
            notices.report_overdue(turn, run, since, "")
        return False
    if _is_working(turn, run, job):
        run.overdue = None
        if run.reason is not Reason.RUNNING_LONG:
            run.reason = run.message = None
        return False
    _find_obstacle(turn, run, job, pods, progress.next_look)
    notices.report_overdue(turn, run, run.started_at or 0, "no Pod has started")
    if turn.wait_until(deadline := _deadline(turn, run, job)):
        return False
    if turn.state.inspected_up_to < deadline:  # The watch of the Pods may be behind.
        turn.state.inspect_since = turn.now
        turn.ask(Inspect(turn.now))
    return turn.state.inspected_up_to >= deadline
