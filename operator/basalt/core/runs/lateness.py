"""Telling of runs that have not started for too long, or that have been active for too long."""

from collections.abc import Callable

from basalt.api.reasons import Problem, Reason
from basalt.api.status.run import Run
from basalt.core.notices import hooks
from basalt.core.runs import lifecycle
from basalt.core.status.recent_problems import note_problem
from basalt.core.turn import Turn

OVERDUE = 15 * 60


def call_overdue(turn: Turn, run: Run, problem: Problem) -> None:
    lifecycle.set_overdue(run, True)
    report(turn, run, problem)


def report(turn: Turn, run: Run, problem: Problem) -> None:
    """Tell status and the hooks of a problem that is no outcome."""
    note_problem(turn, problem, run)
    hooks.tell(turn, run, problem)


def report_overdue(turn: Turn, run: Run, since: float, presumed_cause: str) -> None:
    if not run.overdue and not turn.wait_until(since + OVERDUE):
        message = f"not started after 15 minutes: {run.message or presumed_cause}"
        call_overdue(turn, run, Problem(Reason.OVERDUE, message))


def _past_warn_after(run: Run) -> Problem:
    return Problem(Reason.RUNNING_LONG, f"run {run.run_id} has been active for longer than its warnAfter")


def report_long_runs(turn: Turn) -> None:
    if limit := turn.plan.policy.warn_after:
        report_longer_than(turn, limit, _past_warn_after)


def report_longer_than(turn: Turn, limit: float, problem_of: Callable[[Run], Problem]) -> None:
    for run in turn.status.active:
        if run.cancelled or turn.wait_until((run.started_at or 0) + limit):
            continue
        problem = problem_of(run)
        if run.reason is None:  # Whatever keeps it from starting says more.
            lifecycle.explain(run, problem)
        if not run.warned:
            lifecycle.set_warned(run)
            report(turn, run, problem)
