"""What the conditions say of the rows, and why rows with times of their own do not go with `after`."""

from basalt.api.instant import stamp
from basalt.api.reasons import Problem, Reason
from basalt.api.status.run import Run, Trigger
from basalt.core.rows.memory import RowMemory, has_own_times
from basalt.core.rows.surveys import bad_rows_in_words
from basalt.core.status.readiness import BLOCKED, Readiness
from basalt.core.turn import View
from basalt.core.verdicts import START, Verdict, Wait

_NO_ROUND = "have zones or crons of their own, so they make no common round; remove after, or those columns"


def _of_its_upstreams(view: View) -> Problem | None:
    for each in view.seen.node.upstreams if view.seen.node else ():
        if each.status and each.status.rows and each.status.rows.own_times:
            return Problem(Reason.UPSTREAM_UNUSABLE, f"after: the rows of {each.name} {_NO_ROUND}")
    return None


def fault(view: View) -> Problem | None:
    """Why the object is `Stalled`."""
    node, rows = view.seen.node, view.status.rows
    if rows and rows.own_times and (view.plan.after or (node and node.followers)) and not view.plan.fault:
        return Problem(
            Reason.UPSTREAM_UNUSABLE, f"after: the rows of {view.definition.owner.name} {_NO_ROUND}"
        )
    return None if view.plan.fault else _of_its_upstreams(view)


def makes_a_round(run: Run, view: View) -> Verdict:
    if not view.plan.after or run.trigger is not Trigger.SCHEDULE:
        return START
    if problem := fault(view):
        return Wait(problem=problem)
    is_unread = view.plan.rows and not (view.status.rows and view.status.rows.own_times is not None)
    return Wait() if is_unread and view.memory[RowMemory].slots.problem is None else START


def unreadable(view: View) -> Readiness | None:
    if not (view.status.rows and view.status.rows.unreadable):
        return None
    waits = f" (the slots after {stamp(view.ledger.through)} wait)" if has_own_times(view) else ""
    return BLOCKED, f"{Reason.FIND_FAILED}: {view.status.rows.unreadable}{waits}"


def readiness(view: View) -> Readiness | None:
    rows = view.status.rows
    if rows and rows.bad:
        return Reason.BAD_ROWS, f"{Reason.BAD_ROWS}: {bad_rows_in_words(rows)}"[:400]
    if rows and view.ledger.next is None and view.plan.cadence and view.plan.cadence.fields.no_frequency:
        return "Scheduled", "no row has a slot to come"
    return None
