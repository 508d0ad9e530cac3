"""`status.recentProblems`: what did not succeed, kept where ordinary runs cannot push it out."""

from basalt.api.reasons import Problem
from basalt.api.status.run import Run, Trigger
from basalt.api.status.summary import RecentProblem
from basalt.core.effects import Report
from basalt.core.turn import Turn

RECENT = 10
REPEATS_WITHIN = 120


def note_problem(turn: Turn, problem: Problem, run: Run | None = None, in_a_row: int | None = None) -> None:
    """Put a problem in status, and report it."""
    outcome, count = (run.outcome, run.count or 1) if run else (None, 1)
    entry = RecentProblem(problem.reason, problem.message, count, turn.now, turn.now, outcome)
    if run:
        entry.run_id, entry.scheduled_at, entry.in_a_row = run.run_id, run.scheduled_at, in_a_row
    others, is_repeat = [], False
    for earlier in turn.status.recent_problems:
        if (earlier.reason, earlier.outcome) == (entry.reason, entry.outcome):
            entry.count += earlier.count
            entry.first_time = earlier.first_time
            is_repeat = run is not None and _repeats(turn, run, earlier)
        else:
            others.append(earlier)
    turn.status.recent_problems = [entry, *others[: RECENT - 1]]
    turn.effects.append(Report(problem.reason, problem.message, is_repeat=is_repeat))


def _repeats(turn: Turn, run: Run, earlier: RecentProblem) -> bool:
    since = max(turn.now - REPEATS_WITHIN, turn.status.last_successful_time or 0)
    return run.trigger is Trigger.SCHEDULE and run.outcome is not None and earlier.last_time > since
