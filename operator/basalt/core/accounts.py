"""Nothing is silent: every run starts and ends here, and so reaches the counters and the recent lists."""

from basalt.api.names import Kind
from basalt.api.reasons import Problem, Reason
from basalt.api.status import Counters, Item, Outcome, Result, Run, Trigger
from basalt.core import notices
from basalt.core.conditions import set_condition
from basalt.core.effects import Ended, Started
from basalt.core.problems import RECENT, note_problem
from basalt.core.state import Turn

_COUNTERS = {
    Outcome.SUCCEEDED: "succeeded",
    Outcome.FAILED: "failed",
    Outcome.SKIPPED: "skipped_overlaps",
    Outcome.MISSED: "missed",
    Outcome.UNKNOWN: "unknown",
}


def count(counters: Counters, outcome: Outcome, by: int) -> None:
    name = _COUNTERS[outcome]
    setattr(counters, name, getattr(counters, name) + by)


def _withdraw(turn: Turn, run: Run) -> None:
    if run in turn.status.waiting:
        turn.status.waiting.remove(run)
    if run.run_id in turn.state.doubtful:
        turn.state.doubtful -= {run.run_id}


def begin(turn: Turn, run: Run, at: float) -> None:
    """The run has been launched, and is active."""
    status = turn.status
    _withdraw(turn, run)
    status.active.append(run)
    status.counters.started += run.count or 1
    run.started_at, run.reason, run.message = at, None, None
    if run.trigger is Trigger.SCHEDULE:
        status.last_schedule_time = max(status.last_schedule_time or 0, run.scheduled_at)
    turn.ledger.skips = 0
    turn.effects.append(Started(run, at - turn.due(run)))
    turn.touch()


def end(
    turn: Turn,
    run: Run,
    outcome: Outcome,
    problem: Problem | None = None,
    at: float | None = None,
    item: Item | None = None,
) -> None:
    """The run, or the `run.count` slots that it stands for, has its outcome."""
    status = turn.status
    _withdraw(turn, run)
    if run in status.active:
        status.active.remove(run)
    turn.state.probes.pop(run.run_id, None)
    turn.state.lost_jobs.pop(run.run_id, None)
    run.outcome, run.finished_at = outcome, at or turn.now
    run.reason, run.message = (problem.reason, problem.message) if problem else (None, None)
    run.sequence = run.overdue = None
    status.recent_runs = [run, *status.recent_runs[: RECENT - 1]]
    count(status.counters, outcome, run.count or 1)
    if run.trigger is Trigger.BACKFILL and status.backfill:
        status.backfill.finished += 1
        status.backfill.failed += outcome is not Outcome.SUCCEEDED
    if turn.definition.owner.kind is Kind.RECONCILER and outcome is not Outcome.MISSED:
        _add_result(turn, run)
    turn.effects.append(Ended(run))
    turn.touch()

    if problem is None:
        status.last_successful_time = max(status.last_successful_time or 0, run.finished_at)
        if run.scheduled_at >= (turn.ledger.failed_slot or 0):
            turn.ledger.failed_slot = None
            set_condition(turn, "LastRunSucceeded", True, "Succeeded", "")
            notices.note_recovery(turn)
        return
    note_problem(turn, problem, run)
    if outcome in (Outcome.FAILED, Outcome.MISSED):
        # A slot that is launched after a manual run counts as newer, however long `spread` delayed it.
        slot = run.scheduled_at - (turn.definition.offset if run.trigger is Trigger.MANUAL else 0)
        turn.ledger.failed_slot = max(turn.ledger.failed_slot or 0, min(slot, turn.now))
        set_condition(turn, "LastRunSucceeded", False, problem.reason, problem.message)
    if outcome is Outcome.SKIPPED:
        turn.ledger.skips += 1
    if outcome is not Outcome.SKIPPED or turn.ledger.skips > 1:
        notices.tell_of_failure(turn, run, problem, item)


def _add_result(turn: Turn, run: Run) -> None:
    result = run.result = run.result or Result(
        turn.definition.owner.name,
        found=0,
        redispatched=0,
        failed=0,
        skipped=run.outcome is Outcome.SKIPPED,
        truncated=False,
        duration_ms=0,
        reason=run.reason,
        error=run.message if run.outcome is Outcome.FAILED else None,
    )
    counters = turn.status.counters
    counters.found = (counters.found or 0) + result.found
    counters.redispatched = (counters.redispatched or 0) + result.redispatched
    counters.failed_items = (counters.failed_items or 0) + result.failed
    notices.tell_of_result(turn, run)


def deliver(turn: Turn, run: Run, at: float) -> None:
    """The broker has the run's message, which is all that a queue run has to do."""
    begin(turn, run, at)
    end(turn, run, Outcome.SUCCEEDED, at=at)


def skip(turn: Turn, run: Run, reason: Reason, message: str) -> None:
    end(turn, run, Outcome.SKIPPED, Problem(reason, message))
