"""Telling of a run that waits in a group whose places have not changed hands for an hour.

A place that is freed while a run waits is taken at once. So the start of the newest holder says since when
nothing has ended, and a new leader finds that in status.
"""

from basalt.api.instant import stamp
from basalt.api.reasons import Problem, Reason
from basalt.core.groups.memory import MemberMemory
from basalt.core.groups.places import Group, Member
from basalt.core.runs import lateness, lifecycle
from basalt.core.turn import Turn

STANDSTILL = 3600
LOOK_AGAIN = 60
_LATE = (Reason.WAITING_FOR_GROUP, Reason.OVERDUE)


def _full_since(group: Group, waiting_since: float) -> float | None:
    """None while a place is free or is changing hands."""
    starts = [run.started_at or 0 for each in group.holders if each.status for run in each.status.active]
    # No status says when the Job of a member that has left began.
    starts += (waiting_since for each in group.holders if not each.status for _ in range(each.held))
    return None if group.unreported or len(starts) < (group.policy.limit or 1) else max(starts)


def _problem(group: Group, member: Member, since: float) -> Problem:
    return Problem(
        Reason.WAITING_FOR_GROUP,
        f"held up by {member.holders_of([group])}: no place in ScheduleGroup "
        f"{group.policy.name_in(member.namespace)} has come free since {stamp(int(since))}",
    )


def _note_ended_waits(turn: Turn) -> None:
    """Whatever holds such a run up next is told afresh."""
    for run in turn.status.waiting:
        if run.overdue and (run is turn.state.launching or run.reason is not Reason.WAITING_FOR_GROUP):
            told = (each.reason for each in turn.status.recent_problems if each.run_id == run.run_id)
            if next((reason for reason in told if reason in _LATE), None) is Reason.WAITING_FOR_GROUP:
                lifecycle.set_overdue(run, False)


def _was_told(turn: Turn, since: float) -> bool:
    """A run may be overdue for another cause, or from a standstill under an earlier holder."""
    return any(
        each.reason is Reason.WAITING_FOR_GROUP and each.last_time > since + STANDSTILL / 2
        for each in turn.status.recent_problems
    )


def report(turn: Turn) -> None:
    if turn.status.recent_problems:
        _note_ended_waits(turn)
    member, run = turn.seen.member, turn.memory[MemberMemory].next_in_line
    if member is None or run is None or run.reason is not Reason.WAITING_FOR_GROUP:
        return
    for group in member.limits:
        if (since := _full_since(group, turn.due(run))) is None:
            turn.wait_until(turn.now + LOOK_AGAIN)
        elif not turn.wait_until(since + STANDSTILL):
            if not (run.overdue and _was_told(turn, since)):
                lateness.call_overdue(turn, run, _problem(group, member, since))
            turn.wait_until(turn.now + STANDSTILL / 2)  # Nothing wakes it when the places change hands.
            return
