"""Keeping a backfill or a catch-up from outrunning its hooks, whose notices would then be dropped."""

from basalt.api.policy import CatchUp
from basalt.api.reasons import Problem, Reason
from basalt.api.status.run import Run, Trigger
from basalt.core.notices import hooks
from basalt.core.turn import View
from basalt.core.verdicts import START, Verdict, Wait

MAX_AHEAD = 20


def _can_wait(run: Run, view: View) -> bool:
    """A slot cannot wait if it could then be missed, or if it would hold up one that is on time."""
    if run.trigger is Trigger.BACKFILL:
        return True
    policy = view.plan.policy
    if not run.caught_up or policy.catch_up is not CatchUp.ALL or policy.starting_deadline:
        return False
    return all(each.caught_up or each.trigger is not Trigger.SCHEDULE for each in view.status.waiting)


def hooks_keep_up(run: Run, view: View) -> Verdict:
    """A check of the admission chain."""
    outbox = view.ledger.outbox
    if len(outbox) < MAX_AHEAD or not _can_wait(run, view):
        return START
    down = {notice.hook for notice in outbox if hooks.is_down(view, notice)}
    awaited = [notice.hook for notice in outbox if notice.hook not in down]
    if len(awaited) < MAX_AHEAD:
        return START
    message = f"waiting for {awaited[-1]} to take the notices of earlier runs"
    return Wait(problem=Problem(Reason.WAITING_FOR_HOOK, message))
