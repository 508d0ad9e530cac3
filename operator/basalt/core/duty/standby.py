"""What an object says, and whom it tells, around a switch."""

import math
from dataclasses import replace

from basalt.api.duty import STANDBY, Assignment
from basalt.api.instant import stamp
from basalt.api.reasons import Problem, Reason
from basalt.api.status.run import Trigger
from basalt.core.cron_jobs.cut_over import running
from basalt.core.notices import hooks
from basalt.core.order.upstreams import unmet
from basalt.core.rows.memory import has_own_times
from basalt.core.runs import lateness, lifecycle
from basalt.core.state import Urgency
from basalt.core.status.readiness import Readiness
from basalt.core.turn import Turn, View

CALM_AFTER = 2
SPREAD = 10
"""Objects note over this many seconds that duty has begun, so that their turns delay no first slot."""
FIRST_SLOT_SOON = 60


def _has_slots_left(view: View, known: Assignment) -> bool:
    """Whether any slot that has come is still to be served, or has no outcome."""
    runs = (*view.status.active, *view.status.waiting)
    if view.ledger.unconfirmed or any(run.trigger is Trigger.SCHEDULE for run in runs):
        return True
    after, until = known.part_of(int(view.ledger.through), int(view.now))
    is_unread = has_own_times(view) and after < until and not view.definition.halted
    return is_unread or (view.ledger.next or math.inf) <= view.now


def _shows_a_failure(turn: Turn, known: Assignment) -> bool:
    """The cluster's last failure stands until the next slot, whose outcome is another cluster's to tell."""
    until, cadence = known.until or math.inf, turn.plan.cadence
    if known.standing_by or turn.now < until or cadence is None or hooks.is_well(turn):
        return False
    following = cadence.next_after(int(until) - 1)
    return not has_own_times(turn) if following is None else turn.wait_until(following)


def _wake_at_the_switch(turn: Turn, known: Assignment) -> None:
    if known.until:
        turn.wait_until(known.until)
    if known.since and turn.now < known.since < (turn.ledger.next or math.inf) - FIRST_SLOT_SOON:
        share = int(turn.definition.owner.prefix[:4], 16) / 0xFFFF
        turn.wait_until(known.since + CALM_AFTER + SPREAD * share)


def follow(turn: Turn) -> None:
    """Begin or end standing by."""
    known = turn.ledger.duty
    assert known is not None
    _wake_at_the_switch(turn, known)
    stands_by = not (known.holds(turn.now) or _has_slots_left(turn, known) or _shows_a_failure(turn, known))
    if stands_by != bool(known.standing_by):
        turn.ledger.duty = replace(known, standing_by=stands_by or None)
        turn.save(Urgency.ROUTINE)
        if stands_by:
            lifecycle.forget_failures(turn)
            turn.wait_until(turn.now + 0.001)  # A queue's mark may hold launches that status lacks.


def report_straddling_rounds(turn: Turn) -> None:
    """No run here will ever release such a round, so it is told of at once."""
    for run in turn.status.waiting if turn.plan.after else ():
        lacking = unmet(turn, run.scheduled_at) if turn.is_open(run) and not run.overdue else ()
        if lack := next((each for each in lacking if each.foreign), None):
            lateness.call_overdue(turn, run, Problem(Reason.OVERDUE, lack.problem.message))


def readiness(view: View) -> Readiness | None:
    known = view.ledger.duty
    if known is None or not known.standing_by or running(view):  # No duty stops a CronJob that has the slots.
        return None
    message = f"this cluster stands by in the fleet {known.fleet}"
    if known.since and view.now < known.since < (known.until or math.inf):
        message += f", and serves the slots from {stamp(known.since)}"
    if view.definition.paused is not None:
        message += f"; the object is also paused: {view.definition.paused}"
    elif view.plan.suspend:
        message += "; the object is also suspended"
    return STANDBY, message


def slots_elsewhere(view: View) -> Readiness | None:
    """An object with no slot to come in this cluster may have some, or its only one, in another."""
    known, cadence = view.ledger.duty, view.plan.cadence
    if known is None or cadence is None or view.ledger.next is not None:
        return None
    if known.until and (has_own_times(view) or cadence.next_after(int(known.until) - 1)):
        return "Scheduled", f"the slots from {stamp(known.until)} are another cluster's"
    only = cadence.next_after(-1) if cadence.fields.once else None
    if only and only > view.definition.created and not known.holds(only):
        return "NoMoreSlots", f"this cluster is not on duty for its only slot, {stamp(only)}"
    return None
