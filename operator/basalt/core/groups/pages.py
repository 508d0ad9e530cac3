"""A group's incidents. Members that fail together share one, and a member that fails later gets a new one.

A member leaves its incident when it recovers, leaves the group or is deleted. The last to leave resolves it.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from basalt.api.hooks import Hook
from basalt.api.reasons import Reason
from basalt.api.status.ledger import Failure, Incident, Notice
from basalt.api.status.run import Trigger
from basalt.api.status.summary import RecentProblem
from basalt.core.groups.memory import GroupMemory
from basalt.core.groups.places import Group, Member, listed
from basalt.core.notices import hooks, incidents, threshold
from basalt.core.turn import Turn, View

GATHER = 10
"""How long a first failure waits for others to join it."""
GAP = 5 * 60
"""The least time between two notices of failures, and between two new incidents."""
MAX_NAMED = 50
MAX_HOLDERS = 10
MAX_INCIDENTS = 50
MAX_MEMBERS = 500
"""Past these bounds on status, members share one incident that lasts until the whole group is well."""
_WAITS = frozenset({Reason.WAITING_FOR_GROUP, Reason.LATE})


def _to_name(names: Iterable[str]) -> list[str]:
    """Namespaces take turns here too, so that the many failures of one hide none of another's."""
    counts, turns = Counter[str](), {}
    for name in sorted(names):
        namespace = name.rpartition(":")[2].rpartition("/")[0]
        turns[name] = counts[namespace]
        counts[namespace] += 1
    return sorted(sorted(turns, key=turns.__getitem__)[:MAX_NAMED])


def _named(reasons: Mapping[str, Reason]) -> str:
    by_reason: dict[str, list[str]] = {}
    for name in _to_name(reasons):
        by_reason.setdefault(reasons[name], []).append(name)
    named = "; ".join(f"{', '.join(names)} ({reason})" for reason, names in by_reason.items())
    more = f"; and {len(reasons) - MAX_NAMED} more" if len(reasons) > MAX_NAMED else ""
    return f"{len(reasons)} members did not succeed: {named}{more}" if len(reasons) > 1 else named


def _with_holders(group: Group, reasons: Iterable[Reason], message: str) -> str:
    """The holders come first, as a receiver may cut a long message short."""
    if group.policy.limit and group.free <= 0 and group.holders and not _WAITS.isdisjoint(reasons):
        return f"its places are held by {listed(map(group.name_of, group.holders), MAX_HOLDERS)}; {message}"
    return message


def notice_of(turn: Turn, group: Group, problems: Mapping[str, RecentProblem]) -> Notice:
    """One notice for the problems of these members."""
    name, latest = max(problems.items(), key=lambda each: each[1].last_time)
    reasons = {name: problem.reason for name, problem in problems.items()}
    message = _named(reasons) if len(problems) > 1 else f"{name}: {latest.message}"
    if len(problems) > 1 or group.policy.spans:  # Otherwise the member's own message names them.
        message = _with_holders(group, reasons.values(), message)
    count = sum(problem.count for problem in problems.values())
    failure = Failure(latest.reason, message, count, latest.run_id or "", latest.outcome)
    return Notice(Hook.ON_FAILURE, Trigger.SCHEDULE, latest.scheduled_at or turn.now, failure)


def _incident_of(view: View, name: str) -> Incident | None:
    return next((each for each in view.ledger.incidents or () if name in (each.members or ())), None)


def _problem_of(view: View, member: Member) -> RecentProblem | None:
    if member.well or not member.status:
        return None
    problem = hooks.lasting(member.status, Hook.ON_FAILURE, threshold.of(view.plan, member.after_failures))
    return problem and replace(problem, count=1)


def _leave(turn: Turn, name: str) -> None:
    if (incident := _incident_of(turn, name)) and incident.members and incident.failure:
        del incident.members[name]
        incident.changed_at = turn.now
        if reason := next(iter(incident.members.values()), None):
            incident.failure = Failure(reason, _named(incident.members), len(incident.members), "")


def _gather(turn: Turn, memory: GroupMemory, name: str, problem: RecentProblem) -> None:
    memory.unpaged[name] = problem
    paged = (each.changed_at if each.members is None else each.since for each in turn.ledger.incidents or ())
    memory.page_at = min(memory.page_at, max(turn.now + GATHER, max(paged, default=-math.inf) + GAP))


def note_failure(turn: Turn, memory: GroupMemory, name: str, problem: RecentProblem) -> None:
    """A failure pages even if it is over by then, as a missed slot often is."""
    # A new leader reads failures again that a chat had yet to hear of. The pager has had the older ones.
    paged_until = max((each.changed_at for each in turn.ledger.incidents or ()), default=-math.inf)
    known = memory.recovering and problem.last_time < max(paged_until, turn.state.handover.last_seen - GAP)
    if not known and _incident_of(turn, name) is None:
        _gather(turn, memory, name, problem)


def tell_again(turn: Turn, names: Iterable[str]) -> None:
    """These members go on failing, which must page again if someone has resolved their incident by hand."""
    for incident in dict.fromkeys(_incident_of(turn, name) for name in names):
        if incident and turn.now >= incident.since + GAP:
            incidents.tell_again(turn, incident)


def _open(turn: Turn, group: Group, memory: GroupMemory) -> None:
    problems, memory.unpaged, memory.page_at = memory.unpaged, {}, math.inf
    if not problems:
        return
    notice, others = notice_of(turn, group, problems), incidents.open_ones(turn)
    members = {name: problems[name].reason for name in map(group.name_of, group.unwell) if name in problems}
    room = MAX_MEMBERS - sum(len(each.members or ()) for each in others)
    fits = len(members) <= room and len(others) < MAX_INCIDENTS
    if not fits and (shared := next((each for each in others if each.members is None), None)):
        shared.failure, shared.changed_at = notice.failure, turn.now
        incidents.tell_again(turn, shared)
        return
    incident = incidents.add(turn, notice)
    incident.number, incident.members = incident.sequence, dict(sorted(members.items())) if fits else None


def _name_members(turn: Turn, group: Group, memory: GroupMemory, incident: Incident) -> None:
    """An earlier release kept one incident for the whole group. It becomes that of those who need it."""
    problems = {group.name_of(each): problem for each in group.unwell if (problem := _problem_of(turn, each))}
    if problems:
        notice = notice_of(turn, group, problems)
        incident.scheduled_at, incident.failure = notice.scheduled_at, notice.failure
    if len(problems) <= MAX_MEMBERS:
        incident.members = {name: problems[name].reason for name in sorted(problems)}
    memory.unpaged = {name: problem for name, problem in memory.unpaged.items() if name not in problems}


def follow(turn: Turn, group: Group, memory: GroupMemory, troubled: Iterable[Member]) -> None:
    """`troubled` are the members that have joined or left, or whose problems have changed."""
    if incidents.pager_of(turn.plan) is None and not incidents.open_ones(turn):
        memory.unpaged, memory.page_at, memory.unwell = {}, math.inf, set()
        return
    if turn.state.resuming:  # Some may have gone while no leader ran.
        present = set(map(group.name_of, group.members))
        for name in [name for each in incidents.open_ones(turn) for name in each.members or ()]:
            if name not in present:
                _leave(turn, name)
    changed, memory.unwell = {*troubled, *(memory.unwell ^ group.unwell)}, set(group.unwell)
    for member in sorted(changed, key=lambda each: (each in group.members, each.full_name)):
        name = group.name_of(member)
        if member not in group.members:
            memory.unpaged.pop(name, None)
            _leave(turn, name)
        elif member.reported and member.well:
            _leave(turn, name)
        elif (problem := _problem_of(turn, member)) and not _incident_of(turn, name):
            _gather(turn, memory, name, memory.unpaged.get(name, problem))
    for incident in incidents.open_ones(turn):
        if incident.members is None and incident.number is None and not group.unreported:
            _name_members(turn, group, memory, incident)
        if not (group.unwell or group.unreported if incident.members is None else incident.members):
            incidents.resolve(turn, incident)
    if not turn.wait_until(memory.page_at):
        _open(turn, group, memory)
