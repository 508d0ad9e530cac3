"""The Job is the record of its slot: status follows the Jobs, whoever created them."""

from basalt.api.reasons import Problem, Reason
from basalt.api.status import Outcome, Run
from basalt.core import accounts
from basalt.core.definition import Target
from basalt.core.effects import Inspect
from basalt.core.launch import Lane
from basalt.core.pods import Pod
from basalt.core.staging import is_held_back
from basalt.core.state import Turn
from basalt.core.views import Job

DEFAULT_GRACE = 30
STOP_MARGIN = 30
"""How long past their grace period a stopped Job's Pods, perhaps on a dead node, keep its run active."""
_NOT_LAUNCHED = (Outcome.MISSED, Outcome.SKIPPED)
_STOPPED = {
    Reason.REPLACED: "was stopped to make way for a later run",
    Reason.TIMED_OUT: "was stopped at its timeout",
    Reason.NEVER_STARTED: "was stopped, as none of its Pods had started",
}


def attach(turn: Turn, run: Run, job: Job, at: float | None = None) -> None:
    run.job_name = job.name
    accounts.begin(turn, run, at or (max(job.created, turn.due(run)) if job.staged else job.created))


def adopt_unrecorded(turn: Turn, until: float) -> set[int]:
    """Record the Jobs of slots after `through`, which a leader created and did not live to write down."""
    through = turn.ledger.through
    found = [
        job
        for job in turn.seen.jobs.values()
        if through < job.scheduled_at <= until and job.lane is Lane.SCHEDULE and not is_held_back(turn, job)
    ]
    for job in sorted(found, key=lambda job: job.scheduled_at):
        attach(turn, turn.slot_run(job.scheduled_at), job)
    return {int(job.scheduled_at) for job in found}


def _strays(turn: Turn) -> list[Job]:
    """Jobs of slots that were given up: the request landed after all."""
    status = turn.status
    known = {run.run_id for run in (*status.active, *status.waiting)}
    given_up = {run.run_id for run in status.recent_runs if run.outcome in _NOT_LAUNCHED}
    return [
        job
        for job in turn.seen.jobs.values()
        if (job.run_id in given_up or not (job.outcome or job.stopped or job.gone))
        and job.lane is Lane.SCHEDULE
        and job.scheduled_at <= turn.ledger.through
        and job.run_id not in known
        and not is_held_back(turn, job)
    ]


def _take_back(turn: Turn, job: Job) -> None:
    status = turn.status
    entry = next((run for run in status.recent_runs if run.run_id == job.run_id), None)
    if entry:
        status.recent_runs.remove(entry)
    if entry and entry.outcome is Outcome.SKIPPED:
        status.counters.skipped_overlaps -= 1
    elif status.counters.missed:
        status.counters.missed -= 1
    attach(turn, turn.slot_run(job.scheduled_at), job)


def _anything_at_stake(turn: Turn) -> bool:
    upcoming = turn.plan.cadence and turn.plan.cadence.next_after(int(turn.ledger.through))
    slots = (turn.ledger.next, None if turn.definition.halted else upcoming)
    return bool(turn.status.waiting) or any(slot and slot <= turn.now for slot in slots)


def view_is_sound(turn: Turn) -> bool:
    """Whether the Jobs in view can be acted on. If they may be out of date, they are listed first."""
    state, jobs = turn.state, turn.seen.jobs
    if not (jobs or turn.aims_at(Target.JOB) or state.inspect_since):
        return True
    strays = _strays(turn) if jobs else []
    if turn.inspected:
        state.inspected_up_to, state.inspect_since = state.inspect_since or 0, None
        state.lost_jobs = {
            run.run_id: state.lost_jobs.get(run.run_id, turn.now)
            for run in turn.status.active
            if run.job_name and (run.run_id not in jobs or jobs[run.run_id].gone)
        }
        for job in strays:
            _take_back(turn, job)
        return True
    if state.resuming and not _anything_at_stake(turn) and not _inspecting(turn):
        state.inspect_since = None
    unseen = [run for run in turn.status.active if run.job_name and run.run_id not in jobs]
    missing = any(run.run_id not in state.lost_jobs for run in unseen)
    if (missing or strays) and not _inspecting(turn):
        state.inspect_since = turn.now
    if state.inspect_since is None:
        return True
    turn.ask(Inspect(state.inspect_since))
    return False


def _inspecting(turn: Turn) -> bool:
    return any(isinstance(request, Inspect) for request in turn.state.asked)


def living_pods(turn: Turn, run: Run, job: Job | None) -> list[Pod]:
    pods = turn.pods_of(job) if job else turn.seen.pods.get(run.job_name or "", {}).values()
    return [pod for pod in pods if not (pod.over or pod.gate_version)]


def is_abandoned(turn: Turn, run: Run, job: Job | None) -> bool:
    """Whether a run's Pods work on without their Job, which was deleted without them or lost its label."""
    pods = living_pods(turn, run, job) if job is None or job.gone else ()
    return any(pod.progress and not pod.deleted for pod in pods)


def _pods_have_gone(turn: Turn, run: Run, job: Job | None, since: float) -> bool:
    if is_abandoned(turn, run, job):
        turn.state.lost_jobs[run.run_id] = turn.now
        return False
    patience = (job.grace if job else DEFAULT_GRACE) + STOP_MARGIN
    return not living_pods(turn, run, job) or turn.reached(since + patience)


def _ending(turn: Turn, run: Run, job: Job | None) -> tuple[Outcome, Problem | None] | None:
    """Before Kubernetes 1.31 a Job is marked failed while its Pods still run, so those are asked too."""
    if job and job.outcome is Outcome.SUCCEEDED:
        return Outcome.SUCCEEDED, None
    obstacle = f"; {run.message}" if run.message else ""
    if job and job.stopped:
        reason, since = job.stopped
        if not (job.outcome or job.gone or job.suspended or turn.reached(since + job.grace + STOP_MARGIN)):
            return None
        problem = Problem(reason, f"Job {job.name} {_STOPPED[reason]}{obstacle}")
    elif job and job.outcome:
        since = job.finished or job.created
        problem = Problem(Reason.JOB_FAILED, f"Job {job.name} failed: {job.message}{obstacle}")
    elif job is None or job.gone:
        since = turn.state.lost_jobs.setdefault(run.run_id, turn.now)
        problem = Problem(Reason.JOB_DELETED, f"Job {run.job_name} was deleted before it finished")
    else:
        return None
    return (Outcome.FAILED, problem) if _pods_have_gone(turn, run, job, since) else None


def follow_jobs(turn: Turn) -> None:
    """A waiting run whose Job exists is active, and an active run whose Job has ended is over."""
    jobs = turn.seen.jobs
    for run in [run for run in turn.status.waiting if run.run_id in jobs and run is not turn.state.launching]:
        if not is_held_back(turn, jobs[run.run_id]):
            attach(turn, run, jobs[run.run_id])
    for run in [run for run in turn.status.active if run.job_name]:
        job = jobs.get(run.run_id)
        if ending := _ending(turn, run, job):
            at = max(job.finished, run.started_at or 0) if job and job.finished else None
            accounts.end(turn, run, *ending, at=at)
