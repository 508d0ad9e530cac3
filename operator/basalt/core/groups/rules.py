"""A group's own turn. It launches no runs: it tells its hook of failures, and sums its use up in status."""

import math
from collections.abc import Sequence
from itertools import islice

from basalt.api import group as groups
from basalt.api.group import MAX_LISTED, MAX_NAMESPACES, GroupStatus
from basalt.core.effects import EndPause, Reply
from basalt.core.groups import failures, membership, reach
from basalt.core.groups.memory import GroupMemory, Usage
from basalt.core.groups.places import Group, Member
from basalt.core.groups.reach import REACHES_ALL, Reach
from basalt.core.notices import outbox
from basalt.core.requests import requesters
from basalt.core.runs import obstacles
from basalt.core.runs.obstacles import Obstacles
from basalt.core.runs.replies import take_replies
from basalt.core.state import Snapshot, State, Urgency
from basalt.core.status import summary
from basalt.core.status.conditions import remove_condition, set_condition, show_problem
from basalt.core.targets.job import errands, history
from basalt.core.turn import Turn

DESCRIBE_EVERY = 1
"""However fast its members come and go, a group's use is written no more often than this."""
TIDY_AFTER = 30
"""The annotations of a pause outlast it by this long, for members in other shards, which cannot be seen."""


def decide(
    group: Group, served: Reach, state: State, seen: Snapshot, replies: Sequence[Reply], now: float
) -> Turn:
    turn = Turn(state, seen, now)
    before = summary.fingerprint(turn)
    memory = turn.memory[GroupMemory]
    take_replies(turn, replies)
    # Until the labels have been read it has no members, and would take them all to have left.
    is_blind = state.resuming and group.policy.reads_namespaces and not served.labels
    if is_blind and not served.unreadable:
        return turn
    if not is_blind:
        failures.tell(turn, group, memory)
    if not requesters.awaits_policy(turn):
        requesters.finish(turn)
    if not is_blind:
        state.finish_takeover()
        _tidy_pause(turn, group)
    outbox.send(turn)
    errands.follow_notices(turn)
    errands.watch(turn)
    history.prune(turn)
    obstacles.verify(turn)
    _measure(turn, group, memory)
    if state.status.observed_generation == seen.definition.generation:
        _describe(turn, group, served)
    turn.save(summary.urgency_since(turn, before))
    return turn


def _measure(turn: Turn, group: Group, memory: GroupMemory) -> None:
    if turn.wait_until(min(memory.described_at, turn.now) + DESCRIBE_EVERY):
        return
    namespaces = {each.namespace for each in group.holders} if group.policy.spans else set()
    if group.unreported:  # Not all are known yet.
        namespaces |= group.recorded
    usage = Usage(
        len(group.members),
        group.held,
        group.waiting,
        tuple(map(group.name_of, islice(group.holders, MAX_LISTED))),
        tuple(group.name_of(bid.member) for bid in islice(group.in_turn(), MAX_LISTED)),
        tuple(sorted(namespaces)[:MAX_NAMESPACES]),
    )
    if usage != memory.usage:
        memory.usage, memory.described_at = usage, turn.now
        turn.save(Urgency.ROUTINE)


def _has_got_past(member: Member, until: float) -> bool:
    ledger = member.status.ledger if member.reported and member.status else None
    if ledger is None or (ledger.paused_until or math.inf) <= until:
        return False
    return member.saved_through >= min(ledger.through, math.ceil(until) - 1)


def _tidy_pause(turn: Turn, group: Group) -> None:
    """Remove the annotations of a pause that has ended, once each member's status has got past it."""
    pause = group.policy.pause
    if not (pause and pause.by_hand and pause.until) or turn.wait_until(pause.until + TIDY_AFTER):
        return
    if all(_has_got_past(member, pause.until) for member in group.members):
        turn.ask(EndPause(turn.seen.version))
    else:
        turn.wait_until(turn.now + TIDY_AFTER)


def _not_stopped(turn: Turn, group: Group) -> str:
    """A pause cannot stop the CronJob of a member to which it has not been handed over."""
    ledgers = [ledger for member in group.members if member.status and (ledger := member.status.ledger)]
    if any(ledger.source_uid or ledger.replaces for ledger in ledgers):
        turn.wait_until(turn.now + obstacles.RECHECK)
    count = sum(ledger.deferring for ledger in ledgers)
    return (
        f"; it does not stop the CronJobs of {count} of its members, which say WaitingForCronJob"
        if count
        else ""
    )


def _describe(turn: Turn, group: Group, served: Reach) -> None:
    paused, ineffective = group.policy.pause_at(turn.now), reach.fault(group.policy, served)
    turn.status.suspended = paused is not None and not ineffective
    turn.wait_until(group.policy.paused_until)
    membership.describe_limit(turn, group)
    if gap := reach.gap(group, served):
        show_problem(turn, REACHES_ALL, False, gap)
    else:
        remove_condition(turn, REACHES_ALL)
    if fault := ineffective or turn.memory[Obstacles].fault:
        summary.show_fault(turn, fault)
        return
    if not group.members:
        set_condition(turn, "Ready", True, "NoMembers", "the selector matches no Schedule or Reconciler")
    elif paused is not None:
        set_condition(turn, "Ready", True, "Paused", f"paused: {paused}{_not_stopped(turn, group)}")
    else:
        set_condition(turn, "Ready", True, "Selecting", "")
    set_condition(turn, "Stalled", False, "Valid", "")


def dump(state: State) -> bytes:
    """The status to store. A Schedule's status can be loaded from it, with all that a new leader needs."""
    status, usage = state.status, state.memory[GroupMemory].usage or Usage()
    stored = GroupStatus(
        observed_generation=status.observed_generation,
        member_count=usage.members,
        active_count=usage.active,
        waiting_count=usage.waiting,
        active_members=list(usage.active_members),
        active_namespaces=list(usage.active_namespaces) or None,
        waiting_members=list(usage.waiting_members),
        suspended=bool(status.suspended),
        paused_by=status.paused_by,
        recent_problems=list(status.recent_problems),
        conditions=list(status.conditions),
        ledger=state.ledger,
    )
    return groups.dump(stored)
