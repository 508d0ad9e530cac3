"""Staging: a slot's Job is created early with its Pods gated, and is no run until its slot."""

from basalt.api.policy import ConcurrencyPolicy
from basalt.api.reasons import Problem, Reason
from basalt.api.status.run import Run
from basalt.core import herds
from basalt.core.effects import DeletePod, Release, StageJob, UnstageJob
from basalt.core.identity import digest
from basalt.core.runs import lifecycle
from basalt.core.runs.admission import is_held, when_due
from basalt.core.runs.target import ASK_AGAIN
from basalt.core.state import MAX_SKEW, Urgency
from basalt.core.status.recent_problems import note_problem
from basalt.core.targets.job.memory import JobMemory, progress_of
from basalt.core.turn import Turn, View
from basalt.core.workloads.jobs import Job

LINGER = 10
"""How long a staged Job is kept for a run that has to wait. Its deadline is running meanwhile."""
TOO_LATE = 2
"""This close to its slot, a member of a herd is no longer staged."""
ORPHANED = 60
"""By this age a Pod's Job is in view if it exists, since no view is that stale."""
AFTER_A_REFUSAL = 60


def is_held_back(view: View, job: Job) -> bool:
    """Whether this is a staged Job with no sign of having been released."""
    if job.staged is None or job.ready or job.succeeded or job.stopped:
        return False
    if any(not pod.gate_version for pod in view.seen.pods_of(job)):
        return False
    # One that ended after its slot may have run, whatever has become of its Pods.
    return job.finished is None or job.finished < job.scheduled_at + view.definition.offset


def _digest(view: View) -> str:
    template, groups = view.plan.action and view.plan.action.job_template, view.status.groups or ()
    return digest(template, view.zone, view.definition.offset, *view.plan.parameters, *groups)


def is_usable(view: View, job: Job) -> bool:
    """Whether a held-back Job is what a launch would create now, and is still whole."""
    broken = job.outcome or job.gone or (job.failures and view.now < job.scheduled_at)
    if broken or view.seen.staging_refused:
        return False
    return job.staged == _digest(view) and UnstageJob(job.name, job.uid) not in view.state.asked


def _joins_herds(view: View) -> bool:
    return view.seen.herds is not None and not herds.why_apart(view.plan.after, view.is_limited)


def _may_stage(view: View) -> bool:
    ahead = view.plan.policy.stage_ahead
    return not view.seen.staging_refused and (_joins_herds(view) if ahead is None else ahead > 0)


def _lead_in_herd(view: View, due: float) -> float:
    size = view.seen.herds.size_at(due) if view.seen.herds and view.now < due - TOO_LATE else 0
    return size and herds.lead_for(size, int(view.definition.owner.prefix[:4], 16) / 0xFFFF)


def stage_next(turn: Turn) -> None:
    if turn.ledger.next is None:
        return
    due, requested = turn.ledger.next + turn.definition.offset, turn.plan.policy.stage_ahead
    turn.job_due = due if _joins_herds(turn) else None
    lead = (requested or _lead_in_herd(turn, due)) if _may_stage(turn) else 0
    if not lead or turn.wait_until(due - lead):
        return
    run = turn.slot_run(turn.ledger.next)
    existing = turn.seen.jobs.get(run.run_id)
    if (existing is None or existing.gone) and not is_held(
        run, when_due(run, turn)
    ):  # Overlap is judged at the slot.
        turn.ask(StageJob(turn.launch_of(run), due, _digest(turn), bool(requested)))


def receive_stage(turn: Turn, stage: StageJob, why_not: str | None) -> float:
    """Staging that was refused is not tried again before the slot. Otherwise it is repeated only slowly."""
    return max(stage.due - turn.now, ASK_AGAIN) if why_not else ASK_AGAIN


def receive_release(turn: Turn, request: Release, refusal: str | None) -> float | None:
    for run in turn.status.active if refusal else ():
        if any(pod.name == request.name for pod in turn.seen.pods.get(run.job_name or "", {}).values()):
            progress_of(turn, run.run_id).obstacle = f"the gate of its Pod cannot be lifted: {refusal}"
    return AFTER_A_REFUSAL if refusal else None


def receive_deletion(turn: Turn, request: DeletePod, refusal: str | None) -> float:
    """A Pod is not deleted twice while the watch is behind."""
    return 60 * AFTER_A_REFUSAL if refusal else ASK_AGAIN


def release(turn: Turn, run: Run, job: Job) -> bool:
    """Lift the gates of an active run's Pods. Returns False if it has to be launched afresh instead."""
    if not job.staged:
        return True
    if turn.seen.staging_refused and is_held_back(turn, job) and not (job.failures or run.cancelled):
        if turn.state.is_awaiting(Release):
            return True
        lifecycle.put_back(turn.state, run)
        turn.memory[JobMemory].progress.pop(run.run_id, None)
        progress_of(turn, run.run_id).written_at = turn.next_sequence()
        return False
    for pod in turn.seen.pods_of(job):
        if pod.gate_version:
            turn.ask(Release(pod.name, pod.gate_version, pod.applied))
    return True


def _keep(turn: Turn, job: Job) -> bool:
    """Keep a held-back Job for as long as its slot may still use it. Returns False once it cannot."""
    if not _may_stage(turn) or not is_usable(turn, job):
        return False
    run = next((run for run in turn.status.waiting if run.run_id == job.run_id), None)
    if run is None:
        return job.scheduled_at == turn.ledger.next and job.run_id == turn.slot_run(job.scheduled_at).run_id
    if is_held(run, when_due(run, turn)):
        return False
    return turn.plan.policy.concurrency_policy is ConcurrencyPolicy.REPLACE or turn.wait_until(
        turn.due(run) + LINGER
    )


def _may_have_started_elsewhere(view: View, job: Job) -> bool:
    """An earlier leader may have the Job's run as active, and may yet record that."""
    was_due = job.scheduled_at + view.definition.offset <= view.state.handover.at + MAX_SKEW
    return was_due and not view.state.written


def _may_be_removed(turn: Turn, job: Job) -> bool:
    """Not while status has its run as active: a new leader would take the Job's absence for a failure."""
    if not (why := turn.seen.staging_refused):
        return True
    progress = progress_of(turn, job.run_id)
    if not progress.told:
        progress.told = True
        message = f"no more Jobs are staged in this namespace, as a Pod's gate could not be lifted: {why}"
        note_problem(turn, Problem(Reason.STAGING_REFUSED, message), turn.slot_run(job.scheduled_at))
    return turn.is_saved(progress.written_at)


def _ask_for_a_write(turn: Turn) -> None:
    if not (memory := turn.memory[JobMemory]).awaits_write:
        memory.awaits_write = True
        turn.save(Urgency.FIRST)


def remove_unwanted(turn: Turn) -> None:
    staged = [job for job in turn.seen.jobs.values() if job.staged and not job.gone]
    active = {run.run_id for run in turn.status.active} if staged else set()
    for job in staged:
        if job.run_id not in active and is_held_back(turn, job) and not _keep(turn, job):
            if _may_have_started_elsewhere(turn, job):
                _ask_for_a_write(turn)
            elif _may_be_removed(turn, job):
                turn.ask(UnstageJob(job.name, job.uid))


def remove_orphans(turn: Turn) -> None:
    """The garbage collector misses a Job's deletion if it next sees another Job under the same name."""
    gated = [pod for pods in turn.seen.pods.values() for pod in pods.values() if pod.gate_version]
    existing = {job.uid for job in turn.seen.jobs.values() if not job.gone} if gated else ()
    for pod in gated:
        orphan = pod.job_uid not in existing and (pod.tracked or not pod.deleted)
        if orphan and pod.gate_version and not turn.wait_until(pod.created + ORPHANED):
            turn.ask(DeletePod(pod.name, pod.gate_version))
