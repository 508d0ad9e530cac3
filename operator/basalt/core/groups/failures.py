"""A group's `onFailure`: its members' failures, gathered into a few notices.

The failures are read from the members' `recentProblems`. The group's `ledger.through` says up to when they
have been told, so a new leader tells what the last one was still gathering.
"""

import math
from dataclasses import replace

from basalt.api.reasons import Reason
from basalt.api.status.summary import RecentProblem, Status
from basalt.core.groups import pages
from basalt.core.groups.memory import GroupMemory
from basalt.core.groups.pages import GAP, GATHER
from basalt.core.groups.places import Group, Member
from basalt.core.notices import hooks, threshold
from basalt.core.slots import cursor
from basalt.core.turn import Turn

_UNDER_WAY = (
    Reason.OVERDUE,
    Reason.RUNNING_LONG,
    Reason.NOT_CONSUMED,
    Reason.WAITING_FOR_GROUP,
    Reason.LATE,
    Reason.SELF_PAUSED,
)


def _is_failure(problem: RecentProblem, status: Status, after_failures: int) -> bool:
    """Whether a Schedule's own `onFailure` would be told of it."""
    if problem.outcome is None:
        return problem.reason in _UNDER_WAY
    return threshold.is_reached(after_failures, problem.in_a_row, problem.outcome, status.ledger)


def _read(turn: Turn, memory: GroupMemory, name: str, member: Member, status: Status) -> None:
    counts, after_failures = memory.counts.get(name), threshold.of(turn.plan, member.after_failures)
    # An object that joins the group does not bring its past along.
    since = turn.ledger.through if memory.recovering else turn.now - GATHER
    memory.counts[name] = {(each.reason, each.outcome): each.count for each in status.recent_problems}
    for problem in reversed(status.recent_problems):
        if counts is None:
            new = problem.count if problem.first_time >= since else int(problem.last_time >= since)
        else:
            new = problem.count - counts.get((problem.reason, problem.outcome), 0)
        if new > 0 and _is_failure(problem, status, after_failures):
            new = threshold.with_those_held_back(after_failures, problem.in_a_row, new)
            earlier = memory.untold.get(name)
            memory.untold[name] = replace(problem, count=new + (earlier.count if earlier else 0))
            repeat_at = memory.told.get((name, problem.reason), -math.inf) + hooks.QUIET
            memory.tell_at = min(memory.tell_at, max(turn.now + GATHER, memory.told_at + GAP, repeat_at))
            pages.note_failure(turn, memory, name, replace(problem, count=new))


def _tell(turn: Turn, group: Group, memory: GroupMemory, recovered: bool = False) -> None:
    untold, memory.untold, memory.tell_at = memory.untold, {}, math.inf
    notice = pages.notice_of(turn, group, untold)
    notice.recovered = recovered or None
    hooks.post(turn, notice)
    if not recovered:
        memory.told = {key: at for key, at in memory.told.items() if at > turn.now - hooks.QUIET}
        memory.told |= {(name, problem.reason): turn.now for name, problem in untold.items()}
        memory.told_at = turn.now
        pages.tell_again(turn, untold)


def _tell_of_recovery(turn: Turn, group: Group, memory: GroupMemory) -> None:
    """Repeats that were kept for the end of the hour go with it. A failure that is news is told first."""
    if any((name, problem.reason) not in memory.told for name, problem in memory.untold.items()):
        return
    if memory.untold:
        _tell(turn, group, memory, recovered=True)
    else:
        hooks.tell_of_recovery(turn)
    memory.told = {}


def tell(turn: Turn, group: Group, memory: GroupMemory) -> None:
    troubled, group.troubled = group.members if turn.state.resuming else group.troubled, {}
    for member in troubled:
        if member not in group.members:
            memory.counts.pop(group.name_of(member), None)
        elif member.reported and member.status:
            _read(turn, memory, group.name_of(member), member, member.status)
    if not group.policy.has_hook:
        memory.untold, memory.tell_at = {}, math.inf
    pages.follow(turn, group, memory, troubled)
    if not turn.wait_until(memory.tell_at):
        _tell(turn, group, memory)
    memory.recovering &= group.unreported > 0
    if turn.ledger.incident and not (group.unwell or group.unreported):
        _tell_of_recovery(turn, group, memory)
    if not (memory.untold or memory.unpaged or group.unreported):
        cursor.move(turn.ledger, int(turn.now))
