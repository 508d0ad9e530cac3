"""When a Schedule may launch beside its CronJob, and what it writes into that CronJob's status."""

import math
from collections.abc import Iterator

from basalt.api.status.run import Run, Trigger
from basalt.core.cron_jobs.cron_job import CronJob
from basalt.core.cron_jobs.cut_over import SETTLE, CutOver
from basalt.core.effects import UpdateCronJob
from basalt.core.identity import run_of_job
from basalt.core.runs.admission import Occupant
from basalt.core.turn import Turn, View
from basalt.core.verdicts import START, Verdict, Wait


def _is_claimed(run: Run, view: View) -> bool:
    claims = (cron_job.claimed_by(view.definition.owner) for cron_job in view.seen.cron_jobs)
    return run.trigger is Trigger.SCHEDULE and run.scheduled_at <= max(claims, default=0)


def cron_job_has_stopped(run: Run, view: View) -> Verdict:
    return Wait() if view.ledger.deferring and not _is_claimed(run, view) else START


def slot_is_claimed(run: Run, view: View) -> Verdict:
    """With `fromCronJob`, a slot is first written into the CronJob, so that resuming it repeats nothing."""
    if (
        not view.plan.source
        or view.plan.fault
        or run.trigger is not Trigger.SCHEDULE
        or _is_claimed(run, view)
    ):
        return START
    (cron_job,) = view.seen.cron_jobs
    return Wait(
        request=UpdateCronJob(cron_job.name, cron_job.version, last_slot=run.scheduled_at), brief=True
    )


def occupants(view: View) -> Iterator[Occupant]:
    """The CronJobs that have a Job of their own going."""
    uid = view.definition.owner.uid
    for cron_job in view.seen.cron_jobs:
        if not cron_job.gone and any(not run_of_job(uid, name) for name, _ in cron_job.active):
            yield Occupant(f"a Job of CronJob {cron_job.name}", foreign=True)


def late_from(run: Run, view: View, due: float) -> float:
    """The wait at a cut-over is not held against a slot."""
    settled_at, limit = view.memory[CutOver].settled_at or 0, view.plan.policy.starting_deadline or 0
    return settled_at if settled_at - SETTLE - limit < due < settled_at else due


def _slot_dealt_with(turn: Turn, cron_job: CronJob) -> int | None:
    """The newest slot, if it is no longer to be run and the CronJob does not know that."""
    cadence, definition, until = turn.plan.cadence, turn.definition, int(turn.ledger.through)
    if cadence is None or turn.ledger.deferring:
        return None
    if definition.halted:
        # With replacesCronJob, a pause is also the first step of a rollback by hand, which drops no slot.
        if not (turn.plan.source and cron_job.handed_over):
            return None
        until = int(turn.now - definition.offset)
        turn.wait_until((cadence.next_after(until) or math.inf) + definition.offset)
    after = int(max(cron_job.last_slot or 0, definition.created))
    slot = max(cadence.newest(after, until, 1), default=None) if after < until else None
    waiting = [run.scheduled_at for run in turn.status.waiting if run.trigger is Trigger.SCHEDULE]
    return None if slot in waiting else slot


def keep_current(turn: Turn) -> None:
    """Tell a CronJob of its Schedule's slots, successes and Jobs, which it goes by if it is resumed."""
    for cron_job in turn.seen.cron_jobs:
        if cron_job.gone or any(isinstance(request, UpdateCronJob) for request in turn.state.asked):
            continue
        slot, succeeded, active = _slot_dealt_with(turn, cron_job), None, cron_job.active
        if turn.plan.source:
            success = int(turn.status.last_successful_time or 0)
            succeeded = success if success > (cron_job.last_success or 0) else None
            active = _active_jobs(turn, cron_job)
        if slot or succeeded or set(active) != set(cron_job.active):
            turn.ask(UpdateCronJob(cron_job.name, cron_job.version, slot, succeeded, active))


def _active_jobs(view: View, cron_job: CronJob) -> tuple[tuple[str, str], ...]:
    """Its own Jobs, and those of the Schedule that its policy must count."""
    jobs, uid = view.seen.jobs, view.definition.owner.uid
    running = (job for run in view.status.active if (job := jobs.get(run.run_id)) and not job.gone)
    # Under Allow, only `basalt hand-back` lists a Job, which it has given to the CronJob.
    ours = [(job.name, job.uid) for job in running]
    ours = [each for each in ours if each in cron_job.active or not cron_job.allows_overlap]
    return (*(each for each in cron_job.active if not run_of_job(uid, each[0])), *ours)
