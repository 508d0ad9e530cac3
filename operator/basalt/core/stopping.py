"""Ending runs that take too long, or never start."""

import math

from basalt.api.policy import CatchUp
from basalt.api.reasons import Problem, Reason
from basalt.api.status import Outcome, Run
from basalt.core import accounts, job_runs, notices
from basalt.core.definition import Target
from basalt.core.effects import Abandon, Diagnose, Inspect, StopJob
from basalt.core.pods import Pod, Progress
from basalt.core.problems import hold_up, note_problem
from basalt.core.state import Probe, Turn
from basalt.core.views import Job

OVERDUE = 15 * 60
FIRST_PROBE = 3
LAST_PROBE = 60
SLOW_POD = 30
"""A Pod that has been silently pending this long may have a volume that does not mount."""


def stop(turn: Turn, run: Run, problem: Problem) -> None:
    """A call ends at once. A Job's run ends when its Pods have."""
    if run.job_name is None:
        turn.effects.append(Abandon(run.run_id))
        turn.state.calls = tuple(each for each in turn.state.calls if each != run.run_id)
        accounts.end(turn, run, Outcome.FAILED, problem)
    elif job_runs.is_abandoned(turn, run, job := turn.seen.jobs.get(run.run_id)):
        accounts.end(turn, run, Outcome.FAILED, problem)  # Without its Job, it cannot be stopped.
    elif job and not (job.stopped or job.gone or job.outcome):
        turn.ask(StopJob(job.name, job.uid, problem.reason))


def _start_deadline(turn: Turn, run: Run, job: Job) -> float:
    plan, since = turn.plan, max(run.started_at or 0, job.taken_up or 0)
    if job.suspended:
        return math.inf
    if plan.pod_start_timeout:
        return since + plan.pod_start_timeout
    if plan.catch_up is CatchUp.ALL or plan.cadence is None or turn.definition.halted:
        return math.inf
    later = plan.cadence.next_after(int((run.started_at or 0) - turn.definition.offset))
    return math.inf if later is None else max(since + OVERDUE, later + turn.definition.offset)


def _timed_out(turn: Turn, run: Run) -> bool:
    # A sweep keeps its own time, so that it can say how far it got.
    limit = None if turn.aims_at(Target.SWEEP) or turn.plan.fault else turn.plan.timeout
    return limit is not None and turn.reached((run.started_at or 0) + limit)


def is_ending(turn: Turn, run: Run) -> bool:
    """Whether a run is being stopped, or will be unless a last look finds that it has started."""
    job = turn.seen.jobs.get(run.run_id)
    if run.job_name is None or job_runs.is_abandoned(turn, run, job):
        return False
    if job is None or job.gone or job.stopped or job.outcome:
        return True
    unstarted = not _is_working(turn, run, job) and _start_deadline(turn, run, job) <= turn.now
    return unstarted or _timed_out(turn, run)


def report_overdue(turn: Turn, run: Run, since: float) -> None:
    if not run.overdue and turn.reached(since + OVERDUE):
        run.overdue = True
        why = run.message or ("no Pod has started" if run.job_name else "it is waiting for earlier runs")
        problem = Problem(Reason.OVERDUE, f"not started after 15 minutes: {why}")
        note_problem(turn, problem, run)
        notices.tell_of_failure(turn, run, problem)


def _is_working(turn: Turn, run: Run, job: Job) -> bool:
    """Whether one of the run's Pods has started, or its init containers are at work."""
    probe, pods = turn.state.probes.get(run.run_id), turn.pods_of(job)
    if (probe and probe.started) or job.ready or job.succeeded or any(pod.progress for pod in pods):
        return True
    # Pods that are out of sight get the benefit of the doubt, unless the run is known to be stuck.
    unseen = job.failures > sum(pod.over for pod in pods) or (job.active and not job.pods_watched)
    return bool(unseen) and run.reason is not Reason.POD_NOT_STARTED


def _not_started(turn: Turn, run: Run, obstacle: str) -> None:
    hold_up(turn, run, Problem(Reason.POD_NOT_STARTED, f"Job {run.job_name}: {obstacle}"))


def receive_report(turn: Turn, request: Diagnose, warning: str | None) -> None:
    run = next((each for each in turn.status.active if each.run_id == request.run_id), None)
    probe, job = turn.state.probes.get(request.run_id), turn.seen.jobs.get(request.run_id)
    if run is None or probe is None or job is None:
        return
    # However many runs are stuck, an object asks about one of them a second, at most.
    probe.interval = max(min(probe.interval * 2, LAST_PROBE), len(turn.status.active))
    probe.next_at = turn.now + probe.interval
    if warning and not _is_working(turn, run, job):
        _not_started(turn, run, warning)


def _find_obstacle(turn: Turn, run: Run, job: Job, pods: list[Pod], probe: Probe) -> None:
    """A Pod says what is in its way, except for a volume. Only an Event says why a Pod was refused."""
    newest = max(pods, key=lambda pod: (not pod.over, pod.created), default=None)
    if newest and newest.obstacle:
        _not_started(turn, run, newest.obstacle)
    elif newest and not (newest.over or newest.gate_version):
        if turn.reached(max(probe.next_at, max(newest.created, run.started_at or 0) + SLOW_POD)):
            turn.ask(Diagnose(run.run_id, newest.uid))
    # Until the Job controller has taken the Job up, there is nothing to find out.
    elif job.taken_up and not job.active and turn.reached(max(probe.next_at, job.taken_up + FIRST_PROBE)):
        turn.ask(Diagnose(run.run_id, job.uid))


def _watch_start(turn: Turn, run: Run, job: Job) -> None:
    probe = turn.state.probes.setdefault(run.run_id, Probe(turn.now + FIRST_PROBE, FIRST_PROBE))
    pods = turn.pods_of(job)
    probe.started |= job.ready or job.succeeded or any(pod.progress is Progress.STARTED for pod in pods)
    if job.suspended:
        since = max(job.suspended, run.started_at or 0)
        if turn.reached(since + OVERDUE):
            _not_started(turn, run, "it is suspended, and nothing has resumed it")
            report_overdue(turn, run, since)
    elif _is_working(turn, run, job):
        if run.reason:
            run.reason = run.message = None
            turn.touch()
    else:
        _find_obstacle(turn, run, job, pods, probe)
        report_overdue(turn, run, run.started_at or 0)
        if not turn.plan.fault and turn.reached(deadline := _start_deadline(turn, run, job)):
            if turn.state.inspected_up_to >= deadline:
                stop(turn, run, Problem(Reason.NEVER_STARTED, ""))
            else:  # The watch of the Pods may be behind.
                turn.state.inspect_since = turn.now
                turn.ask(Inspect(turn.now))


def enforce_limits(turn: Turn) -> None:
    for run in list(turn.status.active):
        job = turn.seen.jobs.get(run.run_id)
        if job and (job.stopped or job.outcome):
            continue
        if _timed_out(turn, run):
            stop(turn, run, Problem(Reason.TIMED_OUT, "stopped at its timeout"))
        elif job and not job.gone:
            _watch_start(turn, run, job)
