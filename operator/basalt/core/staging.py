"""`stageAhead`: a slot's Job is created early with its Pods gated, and is no run until its slot."""

from basalt.api.policy import ConcurrencyPolicy
from basalt.core.effects import DeletePod, Release, Stage, Unstage
from basalt.core.identity import digest
from basalt.core.state import Turn
from basalt.core.views import Job

LINGER = 10
"""How long a staged Job is kept for a run that has to wait. Its deadline is running meanwhile."""
ORPHANED = 60
"""By this age a Pod's Job is in view if it exists, since no view is that stale."""


def is_held_back(turn: Turn, job: Job) -> bool:
    """Whether this is a staged Job with no sign of having been released."""
    if job.staged is None or job.ready or job.succeeded or job.stopped:
        return False
    if any(not pod.gate_version for pod in turn.pods_of(job)):
        return False
    # One that ended after its slot may have run, whatever has become of its Pods.
    return job.finished is None or job.finished < job.scheduled_at + turn.definition.offset


def _digest(turn: Turn) -> str:
    action = turn.plan.action
    return digest(action and action.job_template, turn.zone, turn.definition.offset)


def is_usable(turn: Turn, job: Job) -> bool:
    """Whether a held-back Job is what a launch would create now, and is still whole."""
    broken = job.outcome or job.gone or (job.failures and turn.now < job.scheduled_at)
    return not broken and job.staged == _digest(turn) and Unstage(job.name, job.uid) not in turn.state.asked


def _is_wanted(turn: Turn, job: Job) -> bool:
    if not turn.plan.stage_ahead or turn.definition.paused is not None or not is_usable(turn, job):
        return False
    run = next((run for run in turn.status.waiting if run.run_id == job.run_id), None)
    if run is None:
        return job.scheduled_at == turn.ledger.next
    return turn.plan.concurrency is ConcurrencyPolicy.REPLACE or not turn.reached(turn.due(run) + LINGER)


def remove_orphans(turn: Turn) -> None:
    """The garbage collector misses a Job's deletion if it next sees another Job under the same name."""
    gated = [pod for pods in turn.seen.pods.values() for pod in pods.values() if pod.gate_version]
    existing = {job.uid for job in turn.seen.jobs.values() if not job.gone} if gated else ()
    for pod in gated:
        orphan = pod.job_uid not in existing and (pod.tracked or not pod.deleted)
        if orphan and pod.gate_version and turn.reached(pod.created + ORPHANED):
            turn.ask(DeletePod(pod.name, pod.gate_version))


def stage(turn: Turn) -> None:
    """Release the Pods of active runs, remove staged Jobs that will not run, and stage the next slot."""
    jobs, plan = turn.seen.jobs, turn.plan
    staged = [job for job in jobs.values() if job.staged and not job.gone]
    active = {run.run_id for run in turn.status.active} if staged else set()
    for job in staged:
        if job.run_id not in active:
            if is_held_back(turn, job) and not _is_wanted(turn, job):
                turn.ask(Unstage(job.name, job.uid))
        elif not job.stopped:
            for pod in turn.pods_of(job):
                if pod.gate_version:
                    turn.ask(Release(pod.name, pod.gate_version))
    if not plan.stage_ahead or plan.action is None or turn.ledger.next is None:
        return
    run = turn.slot_run(turn.ledger.next)
    existing = jobs.get(run.run_id)
    if (existing is None or existing.gone) and turn.reached(turn.due(run) - plan.stage_ahead):
        turn.ask(Stage(turn.launch_of(run), turn.due(run), _digest(turn)))
