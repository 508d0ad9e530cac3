"""The reason and the message of `Ready`, for an object that has no fault."""

from basalt.api.instant import stamp
from basalt.api.reasons import IN_TURN, REFUSALS, Outcome, Reason
from basalt.api.status.run import Run
from basalt.api.status.summary import RecentProblem, Status
from basalt.core.status.conditions import if_false
from basalt.core.turn import View

Readiness = tuple[str, str]
BLOCKED = "Blocked"
FAILING = "Failing"
OUTCOME_UNKNOWN = "OutcomeUnknown"
WAITING = "Waiting"
RETRYING = "Retrying"
QUEUE_CONSUMED = "QueueConsumed"
_OBSTACLES = REFUSALS | {
    Reason.FIND_FAILED,
    Reason.POD_NOT_STARTED,
    Reason.UPSTREAM_FAILED,
    Reason.UPSTREAM_UNUSABLE,
}


def is_blocked(run: Run) -> bool:
    return bool(run.overdue) or run.reason in _OBSTACLES


def late_runs(status: Status) -> list[Run]:
    """The slots that have passed `finishWithin`, and are still to be done."""
    return [run for run in (*status.active, *status.waiting) if run.late and not run.cancelled]


def stopped(view: View) -> Readiness | None:
    if view.definition.paused is not None:
        return "Paused", f"paused: {view.definition.paused}"
    return ("Suspended", "no slots are served; manual runs still work") if view.plan.suspend else None


def is_in_doubt(problem: RecentProblem, status: Status) -> bool:
    """Whether a run may not have done its work, and only runs of earlier slots have succeeded since."""
    if problem.outcome is not Outcome.UNKNOWN:
        return False
    if problem.last_time > (status.last_successful_time or 0):
        return True
    for run in status.recent_runs:
        if run.run_id == problem.run_id and run.outcome is Outcome.UNKNOWN:
            return True
        if run.outcome is Outcome.SUCCEEDED and run.scheduled_at >= (problem.scheduled_at or 0):
            return False
    return False


def _wait_of(view: View, run: Run) -> str:
    since = f" (waiting since {stamp(int(view.due(run)))})" if run.reason in IN_TURN else ""
    return f"{run.reason}: {run.message}{since}"


def trouble(view: View) -> Readiness | None:
    """An obstacle comes before a past failure, and that before an ordinary wait."""
    status = view.status
    if stuck := if_false(status, QUEUE_CONSUMED):
        return BLOCKED, f"{Reason.NOT_CONSUMED}: {stuck.message}"
    if status.active or status.waiting:
        for run in (*status.active, *status.waiting):
            if is_blocked(run):
                overdue = f"{Reason.OVERDUE}: run {run.run_id} has not started after 15 minutes"
                return BLOCKED, _wait_of(view, run) if run.reason else overdue
        if long := next((run for run in status.active if run.reason is Reason.RUNNING_LONG), None):
            return Reason.RUNNING_LONG, f"{Reason.RUNNING_LONG}: {long.message}"
        if status.active and view.ledger.skips > 1:
            run = status.active[0]
            why = f"; {run.message}" if run.awaited and run.message else ""
            return BLOCKED, f"{Reason.OVERLAP}: slots are skipped while run {run.run_id} is active{why}"
    if view.ledger.failed_slot is not None and (failed := if_false(status, "LastRunSucceeded")):
        return FAILING, f"{failed.reason}: {failed.message}"
    for problem in status.recent_problems:
        if is_in_doubt(problem, status):
            return OUTCOME_UNKNOWN, f"{problem.reason}: {problem.message}"
    for run in status.waiting:
        if run.reason in IN_TURN:
            return WAITING, _wait_of(view, run)
    return None
