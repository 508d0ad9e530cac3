"""`finishWithin`: telling of a slot that has not succeeded in time, and of what holds it up. It goes on."""

import math
from dataclasses import replace

from basalt.api.instant import stamp
from basalt.api.reasons import Outcome, Problem, Reason
from basalt.api.status.run import Run, Trigger
from basalt.core.runs import lateness, lifecycle
from basalt.core.state import Snapshot, State
from basalt.core.status.readiness import Readiness, late_runs
from basalt.core.turn import Turn, View
from basalt.core.workloads.item_jobs import NO_JOBS

SETTLE = 45
"""How long a new leader may take to learn that a run which it has inherited is over."""


def is_used(state: State, seen: Snapshot) -> bool:
    """After the field has been removed, a run may still be marked as late."""
    status = state.status
    return bool(seen.definition.plan.policy.finish_within or (status.recent_problems and late_runs(status)))


def _deadline(view: View, run: Run) -> float:
    limit = view.plan.policy.finish_within
    return run.scheduled_at + limit if limit and run.trigger is Trigger.SCHEDULE else math.inf


def _known_from(view: View, run: Run) -> float:
    """Until this moment, the run may have succeeded in time under an earlier leader."""
    handover = view.state.handover
    if run.started_at is None and not view.target.may_have_been_sent(view, run):
        return 0
    if run.rows and run.started_at and run.started_at >= handover.at:
        return 0  # A run of forEach is in status before its first row goes out.
    return handover.at + SETTLE if run.scheduled_at <= handover.last_launch else 0


def _jobs_ended_at(view: View, run: Run) -> float | None:
    """A Job says when it ended. Of any other work, a leader knows only when it saw the end."""
    if run.job_name:
        return run.finished_at
    jobs = view.seen.item_jobs.by_run.get(run.run_id, NO_JOBS).ended[Outcome.SUCCEEDED]
    return max((job.finished or 0 for job in jobs.values()), default=None)


def _name(run: Run) -> str:
    return f"run {run.job_name or run.run_id}"


def _hold_up(view: View, run: Run) -> str:
    if run.outcome:
        return f"it succeeded only at {stamp(int(_jobs_ended_at(view, run) or run.finished_at or 0))}"
    if run in view.status.active:
        why = f"; {run.reason}: {run.message}" if run.reason else f"; {run.message}" if run.message else ""
        return f"{_name(run)} has been active since {stamp(int(run.started_at or 0))}{why}"
    if view.is_stopped(run):
        return "the Schedule is paused" if view.definition.paused is not None else "the Schedule is suspended"
    if run.reason:
        return f"{run.reason}: {run.message}"
    if (first := view.status.waiting[0]).reason:
        return f"it is in line behind {_name(first)}; {first.reason}: {first.message}"
    if run is not view.state.launching and view.status.active:
        return f"it waits for {_name(view.status.active[0])} to end"
    return "it has not been launched yet"


def _message(view: View, run: Run) -> str:
    deadline = stamp(int(_deadline(view, run)))
    return f"the slot {stamp(run.scheduled_at)} was not done by {deadline}: {_hold_up(view, run)}"


def _holders(view: View, run: Run) -> str:
    """Only a notice names them, as nothing wakes a waiting member when the places change hands."""
    member = view.seen.member
    groups = member.limits if member and run.reason is Reason.WAITING_FOR_GROUP else ()
    names = member.holders_of(group for group in groups if group.free <= 0) if member else ""
    return f", held by {names}" if names else ""


def _tell(turn: Turn, runs: list[Run]) -> None:
    """Slots that become late together, as after an outage, share one report about the oldest."""
    if not runs:
        return
    for run in runs:
        lifecycle.set_late(run, True)
    oldest = min(runs, key=lambda run: run.scheduled_at)
    problem = Problem(Reason.LATE, _message(turn, oldest) + _holders(turn, oldest))
    lateness.report(turn, replace(oldest, outcome=None, count=len(runs)), problem)


def report_unfinished(turn: Turn) -> None:
    found = []
    for run in (*turn.status.active, *turn.status.waiting):
        deadline = _deadline(turn, run)
        if turn.wait_until(deadline):
            lifecycle.set_late(run, False)  # An edit may have given it longer.
        elif not (run.late or run.cancelled or turn.wait_until(_known_from(turn, run))):
            found.append(run)
    _tell(turn, found)


def _succeeded_late(view: View, run: Run) -> bool:
    if run.outcome is not Outcome.SUCCEEDED or run.late or run.count:
        return False
    if ended := _jobs_ended_at(view, run):
        return ended > _deadline(view, run)
    return (run.finished_at or 0) > max(_deadline(view, run), _known_from(view, run))


def report_finished(turn: Turn) -> None:
    """A slot can pass its deadline and succeed with no turn in between, as in an outage."""
    _tell(turn, [run for run in turn.ended if _succeeded_late(turn, run)])


def readiness(view: View) -> Readiness | None:
    runs = [run for run in late_runs(view.status) if _deadline(view, run) <= view.now]
    oldest = min(runs, key=lambda run: run.scheduled_at, default=None)
    return (Reason.LATE, f"{Reason.LATE}: {_message(view, oldest)}") if oldest else None
