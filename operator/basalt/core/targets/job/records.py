"""Finding the Jobs that status does not know of, and making sure that the view of the Jobs can be trusted."""

import math

from basalt.api.policy import ConcurrencyPolicy
from basalt.api.reasons import Outcome
from basalt.api.status.history import entries as told_runs
from basalt.api.status.run import Run, Trigger
from basalt.core.destinations import TargetKind
from basalt.core.effects import Inspect
from basalt.core.launch import Origin
from basalt.core.runs import lifecycle
from basalt.core.state import Snapshot, State
from basalt.core.targets.job import errands, history, leftovers, staging
from basalt.core.targets.job.job_run import attach
from basalt.core.targets.job.memory import JobMemory, progress_of
from basalt.core.targets.job.staging import is_held_back
from basalt.core.turn import Turn, View
from basalt.core.verdicts import EARLIER_RUNS, START, Verdict
from basalt.core.workloads.jobs import Job

_NOT_LAUNCHED = (Outcome.MISSED, Outcome.SKIPPED, Outcome.CANCELLED)


def is_used(state: State, seen: Snapshot) -> bool:
    """Any object may have Jobs, from an earlier action, a hook or a sweep."""
    if JobMemory in state.memory or seen.jobs or seen.pods or seen.namesakes or seen.item_jobs or seen.member:
        return True
    return bool(state.status.active or state.ledger.outbox or state.ledger.target == TargetKind.JOB)


def _run_of(job: Job) -> Run:
    return Run(job.run_id, Trigger.SCHEDULE, job.scheduled_at)


def adopt_unrecorded(turn: Turn, until: float) -> None:
    """Record the Jobs of slots after `through`, which a leader created and did not live to write down."""
    jobs = (job for job in turn.seen.jobs.values() if turn.ledger.through < job.scheduled_at <= until)
    found = [job for job in jobs if job.origin is Origin.SCHEDULE and not is_held_back(turn, job)]
    for job in sorted(found, key=lambda job: job.scheduled_at):
        attach(turn, run := _run_of(job), job)
        turn.adopted += (run,)


def _among(view: View, entries: list[Run]) -> set[str]:
    """An entry for several slots names only the newest. These Jobs were made for the others all the same."""
    told = {each.slot for each in told_runs(view.status) if each.trigger is Trigger.SCHEDULE}
    oldest = min(told, default=math.inf)
    return {
        job.run_id
        for job in view.seen.jobs.values()
        for entry in entries
        if oldest < job.scheduled_at < entry.scheduled_at
        and job.scheduled_at not in told
        and job.created > (entry.finished_at or 0) - history.MIN_AGE  # Clocks differ.
    }


def _given_up(view: View) -> set[str]:
    """Only a new leader needs `_among`, as any other sees such a Job before it ends."""
    entries = [run for run in view.status.recent_runs if run.outcome in _NOT_LAUNCHED and not run.started_at]
    found = {run.run_id for run in entries}
    if view.state.resuming and (several := [run for run in entries if run.count]):
        found |= _among(view, several)
    return found


def _strays(view: View) -> list[Job]:
    """Jobs of slots that were given up: the request landed after all."""
    status = view.status
    known = {run.run_id for run in (*status.active, *status.waiting)}
    given_up = _given_up(view)
    return [
        job
        for job in view.seen.jobs.values()
        if job.origin is Origin.SCHEDULE
        and (job.run_id in given_up or not (job.outcome or job.stopped or job.gone))
        and job.scheduled_at <= view.ledger.through
        and job.run_id not in known
        and not is_held_back(view, job)
    ]


def _count_ahead(view: View) -> int:
    """The last leader's clock was ahead of this one's. Such a Job is adopted when its slot comes."""
    horizon = max(view.ledger.through, view.now - view.definition.offset)
    return sum(
        job.origin is Origin.SCHEDULE and not (job.outcome or job.gone or is_held_back(view, job))
        for job in view.seen.jobs.values()
        if job.scheduled_at > horizon and all(run.run_id != job.run_id for run in view.status.active)
    )


def _anything_at_stake(view: View) -> bool:
    if view.seen.member and view.seen.member.limits and not view.state.new:
        return True  # Its Jobs decide whether other members may start.
    upcoming = view.plan.cadence and view.plan.cadence.next_after(int(view.ledger.through))
    slots = (view.ledger.next, None if view.definition.halted else upcoming)
    return bool(view.status.waiting) or any(slot and slot <= view.now for slot in slots)


def _is_surprising(view: View) -> bool:
    """Whether the Jobs in view disagree with status. The watch may only be behind."""
    memory, jobs = view.memory[JobMemory], view.seen.jobs
    for run in view.status.active:
        progress = memory.progress.get(run.run_id)
        if run.job_name and run.run_id not in jobs and not (progress and progress.lost_at):
            return True
    return bool(jobs and _strays(view))


def receive_list(turn: Turn, request: Inspect, _: None) -> None:
    """The Jobs have just been listed, so what the view shows is true."""
    memory = turn.memory[JobMemory]
    if request.since != memory.inspect_since:
        return
    memory.inspected_up_to, memory.inspect_since = request.since, None
    for job in _strays(turn):
        lifecycle.reopen(turn.state, job.run_id)
        attach(turn, _run_of(job), job)
    for run in turn.status.active:
        if run.job_name and run.run_id not in turn.seen.jobs:
            progress = progress_of(turn, run.run_id)
            progress.lost_at = progress.lost_at or turn.now


def observe(turn: Turn) -> bool:
    """Start each waiting run whose Job exists. Returns True if the Jobs must be listed first."""
    state, memory, jobs = turn.state, turn.memory[JobMemory], turn.seen.jobs
    memory.ahead = _count_ahead(turn) if jobs else 0
    if not (jobs or memory.inspect_since or turn.status.active):
        return False
    if not any(isinstance(request, Inspect) for request in state.asked):
        if state.resuming and not _anything_at_stake(turn):
            memory.inspect_since = None
        if _is_surprising(turn):
            memory.inspect_since = turn.now
    if memory.inspect_since is not None:
        turn.ask(Inspect(memory.inspect_since))
        return True
    for run in [run for run in turn.status.waiting if run.run_id in jobs and run is not state.launching]:
        if not is_held_back(turn, jobs[run.run_id]):
            attach(turn, run, jobs[run.run_id])
    return False


def none_ahead(run: Run, view: View) -> Verdict:
    """A check of the admission chain. Such a Job is no active run yet, and must not be overlapped."""
    one_at_a_time = view.plan.policy.concurrency_policy is not ConcurrencyPolicy.ALLOW
    return EARLIER_RUNS if one_at_a_time and view.memory[JobMemory].ahead else START


def clean_up(turn: Turn) -> None:
    seen = turn.seen
    if seen.jobs or seen.item_jobs or turn.memory[JobMemory].progress:
        errands.watch(turn)
    if seen.pods or seen.namesakes:
        leftovers.watch(turn)
    if seen.jobs or seen.pods:
        staging.remove_unwanted(turn)
        staging.remove_orphans(turn)
        history.prune(turn)
    if seen.item_jobs.by_uid:
        history.prune_items(turn)
