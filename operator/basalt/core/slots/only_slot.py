"""`once`: no later slot makes up for its only one, so that is never passed over in silence."""

from basalt.core.status.readiness import Readiness
from basalt.core.turn import View


def written_in_time(view: View, after: int, until: int) -> list[int]:
    """The slot, if the edit that set it was made before it and is seen only now that it has passed."""
    cadence, edited_at = view.plan.cadence, view.definition.edited_at
    if cadence is None or edited_at is None or view.definition.halted or view.status.suspended:
        return []
    return cadence.newest(max(after, int(edited_at)), until, 1)


def passed_over(view: View) -> Readiness | None:
    """Says so if `once` has passed without becoming a run."""
    cadence, status = view.plan.cadence, view.status
    if view.ledger.next is not None or cadence is None or cadence.fields.once is None:
        return None
    unconfirmed = [view.ledger.unconfirmed] if view.ledger.unconfirmed else []
    runs = (*status.waiting, *status.active, *status.recent_runs, *unconfirmed)
    known = {status.last_schedule_time, *(run.scheduled_at for run in runs)}
    known.update(problem.scheduled_at for problem in status.recent_problems)
    if (slot := cadence.next_after(-1)) is None or slot in known:
        return None
    return "AlreadyPassed", "once had passed when it was written or resumed, so it never runs"
