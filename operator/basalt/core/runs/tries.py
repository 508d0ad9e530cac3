"""The rules for a run that has failed, and that `retry` has sent back to wait for its next try.

A try's id follows from no slot, so it is recorded first and launched afterwards. It gets its `sequence` only
when its pause is over, and only one try of an object has a sequence at a time. So tries go out in the order
of their numbers, as the mark in Redis needs, and no leader can have launched a try that has none.
"""

import math

from basalt.api.reasons import Outcome, Reason
from basalt.api.status.run import Run
from basalt.core.runs import admission, lifecycle
from basalt.core.runs.retry_policy import NEXT_SLOT, about_the_next_try, tries_end_at
from basalt.core.state import Snapshot, State
from basalt.core.status.readiness import RETRYING, Readiness
from basalt.core.turn import Turn, View
from basalt.core.verdicts import START, Skip, Verdict, Wait


def is_used(state: State, seen: Snapshot) -> bool:
    """An edit may have removed `retry` from an object that has tries."""
    if seen.definition.plan.policy.retry:
        return True
    status = state.status
    return bool(status.counters.retries is not None and (status.waiting or status.active))


def _why_over(run: Run, view: View) -> str | None:
    retry = view.plan.policy.retry
    if not view.plan.fault and (run.attempt or 1) > (retry.attempts if retry else 1):
        return "an edit of retry has left it no further try"
    if run.rows and not (view.plan.rows or view.plan.fault):
        return "an edit has removed forEach"
    if view.ledger.deferring:
        return "its CronJob has the slots again"
    return NEXT_SLOT if view.now >= tries_end_at(view, run) else None


def pause_is_over(run: Run, view: View) -> Verdict:
    if run.retry_at is None:
        return START
    if why := _why_over(run, view):
        return Skip(Outcome.FAILED, Reason.SUPERSEDED, why)
    return Wait(run.retry_at) if view.now < run.retry_at else START


def is_numbered(run: Run, view: View) -> Verdict:
    return Wait() if run.attempt and run.sequence is None else START


def number_the_next(turn: Turn) -> None:
    """The write that records the number brings the turn in which the try is launched."""
    tries = [run for run in turn.status.waiting if run.attempt]
    for run in tries:
        turn.wait_until(tries_end_at(turn, run))
    if not any(run.sequence for run in tries):
        due = (run for run in tries if not admission.is_held(run, turn))
        if first := min(due, key=turn.due, default=None):
            lifecycle.number(turn, first)


def late_from(run: Run, view: View, due: float) -> float:
    """The time for which a try was in a slot's way is not held against the slot."""
    if not run.gave_way:
        return due
    status = view.status
    if any(each.attempt for each in status.active):
        return math.inf
    ends = [each.finished_at or 0 for each in status.recent_runs if each.attempt]
    ends += (
        each.last_try.finished_at for each in status.waiting if each.last_try and (each.attempt or 0) > 2
    )
    return max([due, *ends])


def readiness(view: View) -> Readiness | None:
    for run in (*view.status.waiting, *view.status.active):
        if run.last_try:
            return RETRYING, f"{Reason.WAITING_TO_RETRY}: {about_the_next_try(view, run).message}"
    return None
