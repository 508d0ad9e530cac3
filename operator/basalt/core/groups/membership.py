"""A member's part: what its runs hold, whether one may take a place, and what it reports after a turn.

A Job shows a new leader that its run holds a place. A call, a sweep or an awaited message leaves no such
trace. So its run is marked `placed` in status before it is launched, and holds the place until status says
that it has ended.
"""

from collections.abc import Mapping
from itertools import islice

from basalt.api.group import MAX_LISTED
from basalt.api.hooks import Hook
from basalt.api.policy import CatchUp, ConcurrencyPolicy
from basalt.api.reasons import Problem, Reason
from basalt.api.status.run import Run, Trigger
from basalt.api.status.summary import Status
from basalt.core.destinations import TargetKind
from basalt.core.groups import numbering, places
from basalt.core.groups.line import Bid, Rank
from basalt.core.groups.memory import MemberMemory
from basalt.core.groups.places import Group, Member
from basalt.core.notices import hooks, threshold
from basalt.core.runs import admission, lifecycle, making_up
from basalt.core.runs.admission import Backlog
from basalt.core.state import Snapshot, State, placed_ids
from basalt.core.status.conditions import remove_condition, show_problem
from basalt.core.status.readiness import is_in_doubt
from basalt.core.targets.job import leftovers
from basalt.core.targets.job.memory import JobMemory
from basalt.core.turn import Turn, View
from basalt.core.verdicts import OTHER_LAUNCH, START, Verdict, Wait
from basalt.core.workloads.jobs import Job
from basalt.core.workloads.pods import Pod

UNSEEN = Problem(Reason.GROUP_UNUSABLE, "the operator cannot watch ScheduleGroups; its /readyz says why")
LIMIT_APPLIES = "LimitApplies"
PATIENCE = 30
"""How long other namespaces wait for a new leader to list one member's Jobs."""
_PLACE_WRITE = Wait(brief=True, blocks=True)


def is_used(state: State, seen: Snapshot) -> bool:
    """An object that has left its groups may still have a run that was reported for its wait in one."""
    status = state.status
    return bool(
        seen.member or seen.groups_awaited or status.groups or (status.waiting and status.recent_problems)
    )


def undecided(name: str) -> Problem:
    message = f"the operator cannot read this namespace's labels, by which ScheduleGroup {name} selects"
    return Problem(Reason.GROUP_UNUSABLE, message)


def prepare(state: State, seen: Snapshot, now: float) -> None:
    """Before a member's turn, work out what the last leader may have left unrecorded."""
    member, jobs = seen.member, state.memory[JobMemory]
    unsure = state.resuming and not state.new and jobs.inspected_up_to < state.handover.last_launch
    if not (unsure and member and member.limits and jobs.inspect_since is None):
        return
    # It may have recorded or launched a run that this leader's watches have yet to bring.
    jobs.inspect(state.handover.last_launch)
    limited = any(name in (state.status.groups or ()) for name in _names(member, member.limits))
    if limited and state.ledger.target == seen.definition.plan.target == TargetKind.CALL:
        # It made no call that status does not have as placed.
        state.rule_out_unrecorded_launches()
        for run in state.status.waiting:
            if not (run.placed or run.in_doubt):
                lifecycle.clear_doubt(state, run)


def _names(member: Member, groups: tuple[Group, ...]) -> list[str]:
    return [group.policy.name_in(member.namespace) for group in groups]


def follow(turn: Turn) -> bool:
    """Name the member's groups in status, and wake it when a pause ends or places stop being kept for it.

    Returns True while the labels of its namespace are on their way.
    """
    member, seen = turn.seen.member, turn.seen
    if member and member.spans and turn.state.resuming:
        turn.wait_until(turn.state.handover.at + PATIENCE)
    if seen.groups_awaited or not (member or turn.status.groups):
        return seen.groups_awaited
    for group in member.groups if member else ():
        turn.wait_until(group.policy.paused_until)
    for moment in member.bid.passed.values() if member and member.bid else ():
        turn.wait_until(moment)
    if member or not seen.groups_unseen:
        names = _names(member, member.groups) if member else []
        last_known = (turn.status.groups or ()) if seen.groups_unseen else ()
        turn.status.groups = [*names, *(each for each in last_known if each not in names)] or None
        limits = " and ".join(_names(member, member.limits)) if member and _is_uncounted(turn) else ""
        _show_limit(
            turn, limits and f"maxActive of ScheduleGroup {limits} cannot count its runs, as it awaits"
        )
    return False


def describe_limit(turn: Turn, group: Group) -> None:
    """In a group's own turn, name the members that its limit cannot hold."""
    if group.unreported:
        return
    names = ", ".join(sorted(map(group.name_of, islice(group.uncounted, MAX_LISTED))))
    more = f" and {others} more" if (others := len(group.uncounted) - MAX_LISTED) > 0 else ""
    _show_limit(turn, names and f"maxActive cannot count the runs of {names}{more}, for which Basalt awaits")


def _show_limit(turn: Turn, why_not: str) -> None:
    """The condition is there only while it is false."""
    if why_not:
        message = f"{why_not} no result; set queue.awaitResult, or change the selector"
        show_problem(turn, LIMIT_APPLIES, False, Problem(Reason.NOT_AWAITED, message))
    else:
        remove_condition(turn, LIMIT_APPLIES)


def _is_uncounted(view: View) -> bool:
    return view.plan.action is not None and not view.plan.takes_a_place


def _elsewhere(view: View, group: Group, loss: str) -> Problem:
    name = group.policy.name_in(view.definition.owner.namespace)
    message = f"another shard serves ScheduleGroup {name}, so {loss}; give both the labels of one shard"
    return Problem(Reason.GROUP_UNUSABLE, message)


def obstacle(view: View) -> Problem | None:
    """Why none of the object's runs can be launched."""
    member = view.seen.member
    if view.seen.groups_unseen and view.status.groups:
        return view.seen.groups_unseen
    for group in member.groups if member else ():
        if group.policy.limit and not group.policy.served:
            return _elsewhere(view, group, "its limit cannot be kept and nothing is launched")
    return None


def fault(view: View) -> Problem | None:
    """Why the object is `Stalled`."""
    if not view.status.groups:
        return None
    if problem := obstacle(view):
        return view.plan.fault or problem
    for group in view.seen.member.groups if view.seen.member else ():
        if group.policy.has_hook and not group.policy.served:
            return view.plan.fault or _elsewhere(view, group, "its onFailure is not told of this object")
    return None


def _held(view: View) -> int:
    state = view.state
    held = {*state.saved.placed, *placed_ids(view.status), *(run.run_id for run in view.status.active)}
    if state.launching and view.plan.takes_a_place:
        held.add(state.launching.run_id)
    if view.ledger.unconfirmed and view.plan.awaits:  # A worker may have its message.
        held.add(view.ledger.unconfirmed.run_id)
    return len(held) + view.memory[JobMemory].ahead + len(leftovers.of_ended_runs(view))


def groups_are_usable(run: Run, view: View) -> Verdict:
    problem = view.status.groups and obstacle(view)
    return Wait(problem=problem) if problem else START


def has_a_place(run: Run, view: Backlog) -> Verdict:
    """This comes after every check that could keep a run waiting for long, so no such run holds a place."""
    member = view.seen.member
    if member is None or not view.is_limited:
        return START
    if run.placed or run.run_id in view.state.saved.placed:
        return START if run.placed and run.run_id in view.state.saved.placed else _PLACE_WRITE
    if not view.blocked and _may_take_a_place(run, view, member):
        return START
    return Wait(problem=_why_it_waits(member), blocks=True)


def _may_take_a_place(run: Run, view: View, member: Member) -> bool:
    if member.bid and member.bid.run_id == run.run_id:
        return member.bid.granted
    return member.may_walk_in and _held(view) <= member.held


def _why_it_waits(member: Member) -> Problem:
    full = [group for group in member.limits if group.free <= 0] or member.limits
    names = " and ".join(numbering.describe(group, member) for group in full)
    return Problem(Reason.WAITING_FOR_GROUP, f"waiting for a place in ScheduleGroup {names}")


def reserve(turn: Turn, run: Run) -> Verdict:
    """Take the place of a run that has been admitted, unless its Job will show that."""
    if run.placed or not turn.is_limited or turn.ledger.target == TargetKind.JOB:
        return START
    lifecycle.set_placed(run, True)
    # A run is launched only once status has it as placed, so no earlier leader has launched this one.
    if not run.in_doubt:
        lifecycle.clear_doubt(turn.state, run)
    return START if turn.target.records_first else _PLACE_WRITE


def leave_line(turn: Turn) -> None:
    """Each admission finds afresh which run is next in line."""
    turn.memory[MemberMemory].next_in_line = None


def line_up(turn: Turn, run: Run, wait: Wait, view: Backlog) -> Problem | None:
    """Put a waiting run in line if it lacks only a place. Returns what it says meanwhile."""
    member, memory, problem = turn.seen.member, turn.memory[MemberMemory], wait.problem
    if member is None or not turn.is_limited:
        return None
    # A run behind its object's own launch stands in line meanwhile, or later runs would pass it.
    next_out = wait is OTHER_LAUNCH and turn.plan.policy.concurrency_policy is ConcurrencyPolicy.ALLOW
    if next_out and admission.has_room(run, view) is START:
        problem = _why_it_waits(member)
    if wait.request or (problem and problem.reason is Reason.WAITING_FOR_GROUP):
        memory.next_in_line = memory.next_in_line or run
    return problem


def _bid(run: Run, view: View, member: Member) -> Bid:
    rank, due = Rank.LIVE, view.due(run)
    if run.trigger is Trigger.BACKFILL:
        rank = Rank.BACKFILL
    elif making_up.is_retry(run):
        rank = Rank.MAKING_UP
    elif run.caught_up and view.plan.policy.catch_up is CatchUp.ALL:
        # Where slots keep their order, a backlog with a slot on time behind it ranks as that slot.
        holds_up_a_slot = any(map(making_up.came_on_time, reversed(view.status.waiting)))
        rank, due = (Rank.LIVE, view.now) if holds_up_a_slot else (Rank.MAKING_UP, due)
    return Bid(rank, due, member.name, run.run_id, member)


def _may_be_estimated(view: View) -> bool:
    return view.memory[JobMemory].inspect_since is None or view.now >= view.state.handover.at + PATIENCE


def stand_in(
    member: Member,
    status: Status,
    launching: Run | None,
    jobs: Mapping[str, Job],
    pods: Mapping[str, Mapping[str, Pod]],
    now: float,
) -> None:
    """Report for a member whose rules have not been run. A run holds a place unless its Job has ended."""
    unfinished = {*placed_ids(status), *(run.run_id for run in (*status.active, launching) if run)}
    held = {run_id for run_id in unfinished if not (run_id in jobs and jobs[run_id].outcome)}
    places.hold(member, len(held | {each.run_id for each in leftovers.at_work(jobs, pods, now)}))
    places.set_reported(member, True)
    places.set_well(member, hooks.lasting(status, Hook.ON_FAILURE) is None)
    member.status = status


def report(member: Member, state: State, seen: Snapshot, now: float) -> None:
    """Tell the member's groups how its turn has left it."""
    view, run = View(state, seen, now), state.memory[MemberMemory].next_in_line
    held, unsure = _held(view), state.resuming or state.memory[JobMemory].inspect_since is not None
    # Until the Jobs have been listed, a launch whose reply was lost may have created one.
    places.hold(member, max(held, member.held) if unsure else held)
    places.set_reported(member, not state.resuming)
    if state.resuming and member.spans and _may_be_estimated(view):
        # Its takeover may be waiting for its team's own database, which must not hold other namespaces up.
        stand_in(member, state.status, state.launching, seen.jobs, seen.pods, now)
        places.hold(member, max(held, member.held))
    if member.limits:
        places.set_use(member, any(map(making_up.makes_up, making_up.under_way(view))), _is_uncounted(view))
    if run and state.status.waiting and member.limits:
        places.queue_up(_bid(run, view, member))
    else:
        places.withdraw(member)
    member.status, member.saved_through = state.status, state.saved.through
    member.after_failures = threshold.of(view.plan)
    problems = state.status.recent_problems
    if member.problems is not problems and not state.resuming:
        member.problems = problems
        for group in member.groups:
            group.troubled[member] = None
    is_well = hooks.is_well(view) and not any(is_in_doubt(each, state.status) for each in problems)
    places.set_well(member, is_well or view.stands_by)
