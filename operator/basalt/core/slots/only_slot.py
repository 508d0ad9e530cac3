"""`once`: no later slot makes up for its only one, so that is never passed over in silence."""

from basalt.core.turn import View


def written_in_time(view: View, after: int, until: int) -> list[int]:
    """The slot, if the edit that set it was made before it and is seen only now that it has passed."""
    cadence, edited_at = view.plan.cadence, view.definition.edited_at
    if cadence is None or edited_at is None or view.definition.halted or view.status.suspended:
        return []
    return cadence.newest(max(after, int(edited_at)), until, 1)


def was_passed_over(view: View) -> bool:
    """For an object with no slot left: whether its `once` has passed without becoming a run."""
    cadence, status = view.plan.cadence, view.status
    if cadence is None or cadence.fields.once is None or (slot := cadence.next_after(-1)) is None:
        return False
    unconfirmed = [view.ledger.unconfirmed] if view.ledger.unconfirmed else []
    runs = (*status.waiting, *status.active, *status.recent_runs, *unconfirmed)
    return not (
        slot == status.last_schedule_time
        or any(run.scheduled_at == slot for run in runs)
        or any(problem.scheduled_at == slot for problem in status.recent_problems)
    )
