"""A member's part: what its runs hold, whether one may take a place, and what it reports after a turn.

A Job shows a new leader that its run holds a place. A call, a sweep or an awaited message leaves no such
trace. So its run is marked `placed` in status before it is launched, and holds the place until status says
that it has ended.
"""

from dataclasses import replace

from basalt.api.reasons import Outcome, Problem, Reason
from basalt.api.run import Run, Trigger
from basalt.core import notices
from basalt.core.definition import with_plan
from basalt.core.groups import places
from basalt.core.groups.places import Claim, Member
from basalt.core.state import Snapshot, State, placed_ids
from basalt.core.targets.kinds import TargetKind
from basalt.core.turn import Turn, View

UNSEEN = Problem(Reason.GROUP_UNUSABLE, "the operator cannot watch ScheduleGroups; its /readyz says why")


def prepare(member: Member, state: State, seen: Snapshot, now: float) -> None:
    """Before a member's turn. A group's pause counts as its own for the turn, and leaves no mark on it."""
    for group in member.groups:
        if (reason := group.policy.pause_at(now)) is not None:
            paused = replace(seen.definition, paused=f"by ScheduleGroup {group.policy.name}: {reason}")
            seen.definition = with_plan(paused, paused.plan)
            break
    # The last leader may have recorded or launched a run that this one's watches have yet to bring.
    unsure = state.resuming and not state.new and state.inspected_up_to < state.handover.last_launch
    if unsure and member.limits and state.inspect_since is None:
        state.inspect_since = state.handover.last_launch


def follow(turn: Turn) -> None:
    """Name the member's groups in status, and wake it when a pause ends or places stop being kept for it."""
    member = turn.seen.member
    if member or not turn.seen.groups_unseen:
        turn.status.groups = [group.policy.name for group in member.groups] if member else None
    for group in member.groups if member else ():
        turn.wait_until(group.policy.paused_until)
    for moment in member.claim.passed.values() if member and member.claim else ():
        turn.wait_until(moment)


def takes_a_place(view: View) -> bool:
    action = view.plan.action
    return action is not None and (view.plan.find is not None or action.queue is None or view.plan.awaits)


def is_limited(view: View) -> bool:
    return bool(view.seen.member and view.seen.member.limits) and takes_a_place(view)


def _elsewhere(name: str, loss: str) -> Problem:
    message = f"another shard serves ScheduleGroup {name}, so {loss}; give both the labels of one shard"
    return Problem(Reason.GROUP_UNUSABLE, message)


def obstacle(view: View) -> Problem | None:
    """Why none of the object's runs can be launched."""
    member = view.seen.member
    if view.seen.groups_unseen and view.status.groups:
        return UNSEEN
    for group in member.groups if member else ():
        if group.policy.limit and not group.policy.served:
            return _elsewhere(group.policy.name, "its limit cannot be kept and nothing is launched")
    return None


def fault(view: View) -> Problem | None:
    """Why the object is `Stalled`."""
    if problem := obstacle(view):
        return problem
    for group in view.seen.member.groups if view.seen.member else ():
        if group.policy.has_hook and not group.policy.served:
            return _elsewhere(group.policy.name, "its onFailure is not told of this object")
    return None


def _held(view: View) -> int:
    state = view.state
    held = {*state.saved.placed, *placed_ids(view.status), *(run.run_id for run in view.status.active)}
    if state.launching and takes_a_place(view):
        held.add(state.launching.run_id)
    if view.ledger.unconfirmed and view.plan.awaits:  # A worker may have its message.
        held.add(view.ledger.unconfirmed.run_id)
    return len(held) + state.jobs_ahead


def has_place(run: Run, view: View, member: Member) -> bool:
    if member.claim and member.claim.run_id == run.run_id:
        return member.claim.granted
    return member.may_walk_in and _held(view) <= member.held


def why_it_waits(member: Member) -> Problem:
    full = [group for group in member.limits if group.free <= 0] or member.limits
    names = " and ".join(group.policy.name for group in full)
    return Problem(Reason.WAITING_FOR_GROUP, f"waiting for a place in ScheduleGroup {names}")


def must_be_placed(run: Run, view: View) -> bool:
    return not run.placed and is_limited(view) and view.ledger.target != TargetKind.JOB


def place(turn: Turn, run: Run) -> None:
    # A run is launched only once status has it as placed, so no earlier leader has launched this one.
    run.placed = True
    turn.state.maybe_sent -= {run.run_id}


def report(member: Member, state: State, seen: Snapshot, now: float) -> None:
    """Tell the member's groups how its turn has left it."""
    view, run = View(state, seen, now), state.next_in_line
    held, unsure = _held(view), state.resuming or state.inspect_since is not None
    # Until the Jobs have been listed, a launch whose reply was lost may have created one.
    places.hold(member, max(held, member.held) if unsure else held)
    places.set_reported(member, not state.resuming)
    if run and state.status.waiting and member.limits:
        is_backfill = run.trigger is Trigger.BACKFILL
        places.queue_up(Claim(is_backfill, view.due(run), member.name, run.run_id, member))
    else:
        places.withdraw(member)
    member.status = state.status
    problems = state.status.recent_problems
    if member.problems is not problems and not state.resuming:
        member.problems = problems
        for group in member.groups:
            group.troubled[member] = None
    failed_at = max((each.last_time for each in problems if each.outcome is Outcome.UNKNOWN), default=0)
    places.set_well(member, notices.is_well(view) and failed_at <= (state.status.last_successful_time or 0))
