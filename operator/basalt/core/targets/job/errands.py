"""Following the Jobs that are no runs: those of hooks, and those of a Reconciler's items.

They get a run's start deadline and cause. Status has no entry for them, so trouble is reported as a problem.
"""

import math
from dataclasses import replace

from basalt.api.hooks import Hook
from basalt.api.reasons import Outcome, Problem, Reason
from basalt.api.status.run import Run, Trigger
from basalt.core.effects import StopJob
from basalt.core.identity import request_id
from basalt.core.notices import hooks
from basalt.core.runs import lifecycle
from basalt.core.runs.lateness import OVERDUE
from basalt.core.status.recent_problems import note_problem
from basalt.core.targets.job import cause, start, success
from basalt.core.targets.job.history import ITEMS_AT_ONCE
from basalt.core.targets.job.memory import JobMemory, progress_of
from basalt.core.targets.job.start import STALE, Stall
from basalt.core.turn import Turn, View
from basalt.core.workloads.jobs import Job

LASTING = 60
"""An obstacle is reported once it has lasted this long."""
HUNG = 24 * 3600
"""A Job that has been going for this long is reported. It is not stopped."""
FAILURES_AT_ONCE = 500
_MORE = 0.05


def _stand_in(job: Job) -> Run:
    """It carries the Job's cause, and is in no list of runs."""
    return Run(job.run_id, Trigger.SCHEDULE, job.scheduled_at, outcome=Outcome.FAILED, job_name=job.name)


def _is_out_of_time(turn: Turn, job: Job, stall: Stall) -> bool:
    if stall.deadline is None:
        return False
    # Unlike a run's Job, these get a deadline even if no slot follows, or they would pile up.
    deadline = max(stall.since, stall.pulled) + OVERDUE if stall.deadline == math.inf else stall.deadline
    return not (turn.wait_until(deadline + STALE) or start.may_be_pulling(turn, job, deadline))


def _stop(turn: Turn, job: Job, stall: Stall, obstacle: str | None) -> tuple[Run, Problem]:
    turn.ask(StopJob(job.name, job.uid, stall.reason))
    cause.record(turn, run := _stand_in(job), job)
    return run, cause.stopped(turn, run, job, stall.reason, obstacle)


def _why_stuck(job: Job, stall: Stall, obstacle: str | None) -> tuple[float, str]:
    """From when a stalled Job is worth a report, and in which words. Waiting for a node is ordinary."""
    is_fault = obstacle and not obstacle.startswith("Unschedulable")
    return stall.since + (
        LASTING if is_fault else OVERDUE
    ), f"Job {job.name}: {obstacle or 'no Pod has started'}"


def _why_hung(job: Job) -> tuple[float, str]:
    return job.created + HUNG, f"Job {job.name}, which is over a day old"


# Hooks.


def _watch_hooks(turn: Turn) -> None:
    """Report and stop each hook's Job that does not start, even if its notice has been given up."""
    for job in turn.seen.jobs.values():
        if not isinstance(job.origin, Hook) or job.outcome or job.stopped or job.gone:
            continue
        stall, obstacle = start.watch(turn, job, job.created)
        progress = turn.memory[JobMemory].progress[job.run_id]
        due, words = _why_stuck(job, stall, obstacle) if stall else _why_hung(job)
        if stall and _is_out_of_time(turn, job, stall):
            _stop(turn, job, stall, obstacle)
        if not (progress.told or turn.wait_until(due)):
            progress.told = True
            note_problem(turn, Problem(Reason.HOOK_FAILED, f"{job.origin}: {words}"))


def _hook_has_ended(turn: Turn, run_id: str, job_name: str) -> tuple[bool, str | None]:
    """Whether a hook's Job is over, and why it has failed if it has."""
    job = turn.seen.jobs.get(run_id)
    if job and job.outcome is Outcome.SUCCEEDED:
        is_known, doubt = judge_success(turn, job)
        return is_known, doubt.message if doubt else None
    if job is None or (job.gone and not (job.outcome or job.stopped)):
        is_certain = job is not None or not turn.wait_until(turn.state.handover.at + STALE)
        return is_certain, f"Job {job_name} was deleted before it finished"
    if not (job.outcome or job.stopped):
        return False, None
    cause.record(turn, run := _stand_in(job), job)
    obstacle = progress_of(turn, run_id).obstacle
    if job.stopped:
        return True, cause.stopped(turn, run, job, job.stopped[0], obstacle).message
    return not cause.is_awaited(turn, run, job), cause.failed(turn, run, job, obstacle).message


def follow_notices(turn: Turn) -> None:
    """A notice that was launched as a Job stays in the outbox until that has ended."""
    for notice in tuple(turn.ledger.outbox):
        if notice.job_name:
            run_id = request_id(turn.definition.owner, notice.sequence or 0)
            has_ended, failure = _hook_has_ended(turn, run_id, notice.job_name)
            if has_ended:
                hooks.drop(turn, notice, failure)


# Items.


def _fail(turn: Turn, run: Run, problem: Problem, count: int) -> None:
    if not turn.target.awaits_items:
        lifecycle.fail_items(turn, replace(run, count=count if count > 1 else None), problem)


def judge_success(turn: Turn, job: Job) -> tuple[bool, Problem | None]:
    """Whether it is known yet if a Job's success can be believed, and why it cannot be."""
    doubt = success.doubt(turn, run := _stand_in(job), job)
    return not success.is_awaited(turn, run, job), doubt


def why_it_failed(turn: Turn, job: Job) -> Problem:
    cause.record(turn, run := _stand_in(job), job)
    return (
        cause.stopped(turn, run, job, job.stopped[0], None)
        if job.stopped
        else cause.failed(turn, run, job, None)
    )


def _stop_items(turn: Turn) -> None:
    """Once its Job has been stopped, an item is no longer busy, and the next sweep can try it again."""
    items, stopped = turn.seen.item_jobs, []
    for job in items.first(items.starting, ITEMS_AT_ONCE):
        stall, obstacle = start.watch(turn, job, job.created)
        if stall is None or stall.deadline is None:
            continue
        if not _is_out_of_time(turn, job, stall):
            if stall.pulled:
                continue
            break
        failure, progress = _stop(turn, job, stall, obstacle), turn.memory[JobMemory].progress[job.run_id]
        if not progress.told:
            progress.told = True
            stopped.append(failure)
    if stopped:
        _fail(turn, *stopped[0], len(stopped))


def _reported_until(view: View) -> float:
    """The failures up to here are no news: an earlier leader has reported them, or has swept since."""
    times = (each.last_time for each in view.status.recent_problems if each.reason is Reason.JOB_FAILED)
    return min(max(next(times, 0), view.status.last_successful_time or 0), view.state.handover.at)


def _report_failed_items(turn: Turn) -> None:
    items, known = turn.seen.item_jobs, _reported_until(turn)
    jobs = items.first(items.unreported, FAILURES_AT_ONCE)
    # The first is explained, and those that have failed by then are counted with it.
    if (jobs[0].finished or 0) <= known:
        jobs = [job for job in jobs if (job.finished or 0) <= known]
    else:
        cause.record(turn, run := _stand_in(jobs[0]), jobs[0])
        if cause.is_awaited(turn, run, jobs[0]):
            return
        _fail(turn, run, cause.failed(turn, run, jobs[0], None), len(jobs))
    del items.unreported[: len(jobs)]
    if items.unreported:
        turn.wait_until(turn.now + _MORE)


def stuck_item(turn: Turn) -> Problem | None:
    """Why an item that sweeps leave alone is getting nowhere, if there is one."""
    items = turn.seen.item_jobs
    for job in (*items.first(items.starting, 1), *items.first(items.waiting, 1)):
        stall, obstacle = start.watch(turn, job, job.created)
        if stall and (stuck := _why_stuck(job, stall, obstacle))[0] <= turn.now:
            return Problem(Reason.ITEM_FAILED, f"an item waits for {stuck[1]}")
    for job in items.first(items.running, 1):
        if (hung := _why_hung(job))[0] <= turn.now:
            return Problem(Reason.ITEM_FAILED, f"an item waits for {hung[1]}")
    return None


# Both.


def _forget_ended(turn: Turn) -> None:
    """Keep what has been learnt only of the Jobs that are still followed."""
    items, progress = turn.seen.item_jobs, turn.memory[JobMemory].progress
    followed = {run.run_id for run in (*turn.status.active, *turn.status.waiting)}
    if progress.keys() <= followed:
        return
    noticed = {notice.job_name for notice in turn.ledger.outbox}
    for job in turn.seen.jobs.values():
        if job.name in noticed or not (job.outcome or job.stopped or job.gone):
            followed.add(job.run_id)
    for line in (items.starting, items.waiting, items.unreported):
        followed.update(job.run_id for job in items.first(line, ITEMS_AT_ONCE))
    for run_id in progress.keys() - followed:
        del progress[run_id]


def watch(turn: Turn) -> None:
    _watch_hooks(turn)
    if turn.seen.item_jobs.starting:
        _stop_items(turn)
    if turn.seen.item_jobs.unreported:
        _report_failed_items(turn)
    if turn.memory[JobMemory].progress:
        _forget_ended(turn)
