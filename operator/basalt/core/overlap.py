"""`concurrencyPolicy`: which waiting run may start, given those that are active."""

from collections.abc import Iterator

from basalt.api.policy import CatchUp, ConcurrencyPolicy
from basalt.api.reasons import Problem, Reason
from basalt.api.status import Run, Trigger
from basalt.core import accounts, doubt, stopping
from basalt.core.conditions import can_launch
from basalt.core.requests import MAX_WAITING
from basalt.core.state import Turn

MAX_ACTIVE = 500
"""Keeps status well inside the size of an object."""
MAX_CATCHING_UP = 5


def _patient(run: Run) -> bool:
    """Caught-up and backfilled runs are never skipped for overlap."""
    return bool(run.caught_up) or run.trigger is Trigger.BACKFILL


def is_held(turn: Turn, run: Run) -> bool:
    paused = turn.definition.paused is not None and run.trigger is not Trigger.MANUAL
    return turn.ledger.deferring or paused or not turn.is_due(run)


def _inherited(turn: Turn) -> int:
    return sum(cron_job.active for cron_job in turn.seen.cron_jobs if not cron_job.gone)


def skip_overlapping(turn: Turn) -> None:
    policy, launching = turn.plan.concurrency, turn.state.launching
    if policy is not ConcurrencyPolicy.FORBID and policy is not ConcurrencyPolicy.WAIT:
        return
    judged = [
        run
        for run in turn.status.waiting
        if not (_patient(run) or run is launching or is_held(turn, run) or doubt.in_doubt(turn, run))
    ]
    if policy is ConcurrencyPolicy.WAIT:
        for run in judged[MAX_WAITING:]:
            accounts.skip(turn, run, Reason.TOO_MANY_WAITING, f"{MAX_WAITING} runs are already waiting")
        return
    # A run that is being stopped is about to free the Schedule, so a slot waits for that.
    going = next((run for run in turn.status.active if not stopping.is_ending(turn, run)), None)
    if going or _inherited(turn):
        name = f"run {going.job_name or going.run_id}" if going else f"a Job of CronJob {turn.plan.replaces}"
        for run in judged:
            accounts.skip(turn, run, Reason.OVERLAP, f"{name} was still active")


def _replaces(turn: Turn, run: Run, other: Run) -> bool:
    if run.trigger is Trigger.BACKFILL:
        return False
    if run.caught_up and turn.plan.catch_up is CatchUp.ALL:
        return not _patient(other) and other.scheduled_at < run.scheduled_at
    return True


def startable(turn: Turn) -> Iterator[Run]:
    """The waiting runs that may start, oldest first. Each is judged after the one before is dealt with."""
    policy, active = turn.plan.concurrency, turn.status.active
    candidates = [
        run
        for run in turn.status.waiting
        if not is_held(turn, run) and (turn.plan.find or turn.is_saved(run.sequence))
    ]
    # A long backfill must not keep the day's own runs waiting.
    candidates.sort(key=_patient if policy is ConcurrencyPolicy.REPLACE else _is_backfill)
    full = False
    for run in candidates:
        if policy is ConcurrencyPolicy.ALLOW:
            if len(active) >= MAX_ACTIVE:
                return
            full = full or sum(map(_patient, active)) >= MAX_CATCHING_UP
            if not (full and _patient(run)):
                yield run
            continue
        if policy is ConcurrencyPolicy.REPLACE and can_launch(turn):
            for other in [other for other in active if _replaces(turn, run, other)]:
                stopping.stop(turn, other, Problem(Reason.REPLACED, "stopped to make way for a later run"))
        if not active and not _inherited(turn):
            yield run
        return


def _is_backfill(run: Run) -> bool:
    return run.trigger is Trigger.BACKFILL
