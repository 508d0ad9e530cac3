"""A group's `onFailure`: its members' failures, gathered into a few notices.

The failures are read from the members' `recentProblems`. The group's `ledger.through` says up to when they
have been told, so a new leader tells what the last one was still gathering.
"""

import math
from dataclasses import replace

from basalt.api.hooks import Hook
from basalt.api.ledger import Failure, Notice
from basalt.api.reasons import Outcome, Reason
from basalt.api.run import Trigger
from basalt.api.status import RecentProblem, Status
from basalt.core import notices
from basalt.core.groups.memory import GroupMemory
from basalt.core.groups.places import Group, Member
from basalt.core.turn import Turn

GATHER = 10
"""How long a first failure waits for others to join it."""
GAP = 5 * 60
"""The least time between two notices of failures."""
MAX_NAMED = 50


def _is_failure(problem: RecentProblem, status: Status) -> bool:
    """Whether a Schedule's own `onFailure` would be told of it."""
    if problem.outcome is Outcome.SKIPPED:
        return status.ledger is not None and status.ledger.skips > 1
    return problem.outcome is not None or problem.reason in (Reason.OVERDUE, Reason.RUNNING_LONG)


def _read(turn: Turn, memory: GroupMemory, member: Member, status: Status) -> None:
    counts = memory.counts.get(member.name)
    # An object that joins the group does not bring its past along.
    since = turn.ledger.through if memory.recovering else turn.now - GATHER
    memory.counts[member.name] = {(each.reason, each.outcome): each.count for each in status.recent_problems}
    for problem in reversed(status.recent_problems):
        if counts is None:
            new = problem.count if problem.first_time >= since else int(problem.last_time >= since)
        else:
            new = problem.count - counts.get((problem.reason, problem.outcome), 0)
        if new > 0 and _is_failure(problem, status):
            earlier = memory.untold.get(member.name)
            memory.untold[member.name] = replace(problem, count=new + (earlier.count if earlier else 0))
            repeat_at = memory.told.get((member.name, problem.reason), -math.inf) + notices.QUIET
            memory.tell_at = min(memory.tell_at, max(turn.now + GATHER, memory.told_at + GAP, repeat_at))


def _message(untold: dict[str, RecentProblem]) -> str:
    (name, latest), *others = sorted(untold.items())
    if not others:
        return f"{name}: {latest.message}"
    by_reason: dict[str, list[str]] = {}
    for name in sorted(untold)[:MAX_NAMED]:
        by_reason.setdefault(untold[name].reason, []).append(name)
    named = "; ".join(f"{', '.join(names)} ({reason})" for reason, names in by_reason.items())
    more = f"; and {len(untold) - MAX_NAMED} more" if len(untold) > MAX_NAMED else ""
    return f"{len(untold)} members did not succeed: {named}{more}"


def _tell(turn: Turn, memory: GroupMemory) -> None:
    untold = memory.untold
    latest = max(untold.values(), key=lambda problem: problem.last_time)
    count = sum(problem.count for problem in untold.values())
    failure = Failure(latest.reason, _message(untold), count, latest.run_id or "", latest.outcome)
    notices.post(turn, Notice(Hook.ON_FAILURE, Trigger.SCHEDULE, latest.scheduled_at or turn.now, failure))
    memory.told = {key: at for key, at in memory.told.items() if at > turn.now - notices.QUIET}
    memory.told |= {(name, problem.reason): turn.now for name, problem in untold.items()}
    memory.untold, memory.tell_at, memory.told_at = {}, math.inf, turn.now


def tell(turn: Turn, group: Group, memory: GroupMemory) -> None:
    troubled, group.troubled = group.members if turn.state.resuming else group.troubled, {}
    for member in troubled:
        if member not in group.members:
            memory.counts.pop(member.name, None)
        elif member.reported and member.status:
            _read(turn, memory, member, member.status)
    if not group.policy.has_hook:
        memory.untold, memory.tell_at = {}, math.inf
    if not turn.wait_until(memory.tell_at):
        _tell(turn, memory)
    memory.recovering &= group.unreported > 0
    if memory.untold or group.unreported:
        return
    turn.ledger.through = max(turn.ledger.through, int(turn.now))
    if turn.ledger.incident and not group.unwell:
        notices.resolve(turn, Trigger.SCHEDULE, int(turn.now))
        memory.told = {}
