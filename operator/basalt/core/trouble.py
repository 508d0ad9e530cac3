"""What a person should know of an object that is being served. It becomes the reason of `Ready`."""

from basalt.api.reasons import REFUSALS, Reason
from basalt.api.run import Run
from basalt.core.turn import View

BLOCKED = "Blocked"
FAILING = "Failing"
_OBSTACLES = REFUSALS | {Reason.POD_NOT_STARTED, Reason.UPSTREAM_FAILED}


def is_blocked(run: Run) -> bool:
    return bool(run.overdue) or run.reason in _OBSTACLES


def stuck_queue(view: View) -> str | None:
    """Why the queue that the object feeds counts as not consumed, if it does."""
    for condition in view.status.conditions:
        if condition.type == "QueueConsumed" and condition.status == "False":
            return condition.message
    return None


def trouble(view: View) -> tuple[str, str] | None:
    """A reason and a message. What is still going on comes before what has happened."""
    status = view.status
    if why := stuck_queue(view):
        return BLOCKED, f"{Reason.NOT_CONSUMED}: {why}"
    if status.active or status.waiting:
        for run in (*status.active, *status.waiting):
            if is_blocked(run):
                overdue = f"{Reason.OVERDUE}: run {run.run_id} has not started after 15 minutes"
                return BLOCKED, f"{run.reason}: {run.message}" if run.reason else overdue
        if long := next((run for run in status.active if run.reason is Reason.RUNNING_LONG), None):
            return Reason.RUNNING_LONG, f"{Reason.RUNNING_LONG}: {long.message}"
        if status.active and view.ledger.skips > 1:
            return (
                BLOCKED,
                f"{Reason.OVERLAP}: slots are skipped while run {status.active[0].run_id} is active",
            )
    if view.ledger.failed_slot is not None:
        for condition in status.conditions:
            if condition.type == "LastRunSucceeded" and condition.status == "False":
                return FAILING, f"{condition.reason}: {condition.message}"
    return None
