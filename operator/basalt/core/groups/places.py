"""Who has a group's places, and who gets the next one.

There is no lock. After each of its turns a member reports how many places its runs hold, and which run wants
one. All of this is in memory, and a new leader builds it again: a group grants nothing until each of its
members has reported.

Members that need the same groups stand in one line, so a freed place costs a look at the head of each line,
however many members there are.

A run that needs several groups takes all its places at once, and later runs may pass it meanwhile. That alone
could starve it. So once only runs that have passed it are in its way, its other places are kept free. They
are kept for a limited time, in case such a run hangs, and for longer the longer it has waited.
"""

import heapq
from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto

from basalt.api.status.summary import RecentProblem, Status
from basalt.core.groups.policy import Policy

KEEP_AT_LEAST = 15 * 60


class Rank(IntEnum):
    """A place goes to a run of a lower rank first, so that no slot on time waits for one that makes up."""

    LIVE = auto()
    MAKING_UP = auto()
    """A retry, or a slot of a backlog."""
    BACKFILL = auto()


@dataclass(slots=True, order=True)
class Bid:
    """A member's next run that wants a place. Bids sort in the order in which they are served."""

    rank: Rank
    due: float
    name: str
    run_id: str = field(compare=False)
    member: "Member" = field(compare=False)
    granted: bool = field(default=False, compare=False)
    passed: dict["Group", float] = field(default_factory=dict, compare=False)
    """The groups in which a later run has passed this one, and until when that keeps places free for it."""


@dataclass(slots=True, eq=False)
class Group:
    uid: str
    policy: Policy
    members: dict["Member", None] = field(default_factory=dict)
    holders: dict["Member", None] = field(default_factory=dict)
    held: int = 0
    granted: int = 0
    """Places that members have been given, and will take in their next turn."""
    unreported: int = 0
    lines: dict[tuple["Group", ...], list[Bid]] = field(default_factory=dict)
    """The lines that need this group, by all the groups that they need. None of them is empty."""
    troubled: dict["Member", None] = field(default_factory=dict)
    """Members that have joined or left, or whose problems have changed since the group's last turn."""
    unwell: set["Member"] = field(default_factory=set)
    """Members that have not succeeded since they last failed."""
    making_up: set["Member"] = field(default_factory=set)
    """Members that hold a place with a backfill, a catch-up or a retry."""
    uncounted: dict["Member", None] = field(default_factory=dict)
    """Members whose runs take no place, because nothing tells when they end."""

    @property
    def free(self) -> int:
        return 0 if self.unreported else (self.policy.limit or 0) - self.held - self.granted


@dataclass(slots=True, eq=False)
class Member:
    uid: str
    name: str
    """With `reconciler:` before a Reconciler's."""
    groups: tuple[Group, ...] = ()
    limits: tuple[Group, ...] = ()
    """Those of its groups in which a run needs a place."""
    reported: bool = False
    held: int = 0
    well: bool = True
    after_failures: int = 1
    bid: Bid | None = None
    status: Status | None = None
    saved_through: float = 0
    """The `ledger.through` that its status in the cluster holds."""
    problems: Sequence[RecentProblem] | None = None
    """Its `recentProblems` as last reported. A change replaces the list."""

    @property
    def pauses(self) -> list[tuple[str, float | None]]:
        """The reason and the end of each pause of its groups."""
        paused = ((group.policy.name, pause) for group in self.groups if (pause := group.policy.pause))
        return [(f"by ScheduleGroup {name}: {pause.reason}", pause.until) for name, pause in paused]

    def has_place_for(self, run_id: str) -> bool:
        return self.bid is not None and self.bid.granted and self.bid.run_id == run_id

    @property
    def may_walk_in(self) -> bool:
        """Whether each of its groups has a free place that nobody waits for."""
        return all(group.free > 0 and not group.lines for group in self.limits)


def hold(member: Member, held: int) -> None:
    for group in member.groups if held != member.held else ():
        group.held += held - member.held
        if held:
            group.holders[member] = None
        else:
            del group.holders[member]
    member.held = held


def set_reported(member: Member, reported: bool) -> None:
    for group in member.groups:
        group.unreported += member.reported - reported
    member.reported = reported


def set_well(member: Member, well: bool) -> None:
    member.well = well
    for group in member.groups:
        (group.unwell.discard if well else group.unwell.add)(member)


def set_use(member: Member, making_up: bool, uncounted: bool) -> None:
    for group in member.limits:
        (group.making_up.add if making_up else group.making_up.discard)(member)
        if uncounted:
            group.uncounted[member] = None
        else:
            group.uncounted.pop(member, None)


def _leave_line(bid: Bid) -> None:
    limits = bid.member.limits
    line = limits[0].lines[limits]
    index = bisect_left(line, bid)
    del line[next(at for at in range(index, len(line)) if line[at] is bid)]
    for group in () if line else limits:
        del group.lines[limits]


def withdraw(member: Member) -> None:
    bid, member.bid = member.bid, None
    if bid and bid.granted:
        for group in member.limits:
            group.granted -= 1
    elif bid:
        _leave_line(bid)


def queue_up(bid: Bid) -> None:
    """Put a bid in line, in place of its member's earlier one."""
    member, earlier = bid.member, bid.member.bid
    if earlier and earlier.run_id == bid.run_id and (earlier.granted or earlier.rank is bid.rank):
        return
    if earlier and not earlier.granted and earlier.rank is bid.rank and earlier < bid:
        # A slot that supersedes another keeps its turn, or a frequent member would never reach the front.
        earlier.run_id = bid.run_id
        return
    withdraw(member)
    member.bid, line = bid, member.limits[0].lines.get(member.limits, [])
    insort(line, bid)
    for group in member.limits:
        group.lines[member.limits] = line


def regroup(member: Member, groups: Iterable[Group]) -> None:
    """Move a member, with the places that it holds. Call this too when a policy of its groups has changed."""
    held, reported, bid = member.held, member.reported, member.bid
    withdraw(member)
    hold(member, 0)
    set_reported(member, True)
    set_use(member, making_up=False, uncounted=False)  # Its next turn says so again.
    for group in member.groups:
        del group.members[member]
        group.troubled[member] = None
        group.unwell.discard(member)
    member.groups = tuple(sorted(groups, key=lambda group: (group.policy.name, group.uid)))
    member.limits = tuple(group for group in member.groups if group.policy.limit and group.policy.served)
    for group in member.groups:
        group.members[member] = group.troubled[member] = None
    hold(member, held)
    set_reported(member, reported)
    set_well(member, member.well)
    if bid and member.limits:
        bid.granted = False
        queue_up(bid)


def _lines_near(groups: Iterable[Group]) -> list[list[Bid]]:
    """The lines of these groups, and every line that competes with one of them."""
    found: dict[tuple[Group, ...], list[Bid]] = {}
    pending = list(groups)
    seen = set(pending)
    while pending:
        for needed, line in pending.pop().lines.items():
            found[needed] = line
            pending += (group for group in needed if group not in seen)
            seen.update(needed)
    return list(found.values())


def _keeps_places(bid: Bid, now: float) -> bool:
    return all(group.free > 0 or bid.passed.get(group, 0) > now for group in bid.member.limits)


def grant(groups: Iterable[Group], now: float) -> list[Member]:
    """Hand out the free places of these groups. Returns the members whose turn must be run."""
    lines, woken = _lines_near(groups), []
    heapq.heapify(lines)
    kept, passed = Counter[Group](), list[Bid]()
    while lines:
        line = heapq.heappop(lines)
        bid, limits = line[0], line[0].member.limits
        if all(group.free > kept[group] for group in limits):
            _leave_line(bid)
            bid.granted = True
            woken.append(bid.member)
            for group in limits:
                group.granted += 1
                woken += _pass(passed, group, now)
            if line:
                heapq.heappush(lines, line)
        elif _keeps_places(bid, now):
            kept.update(limits)
        else:
            passed.append(bid)
    return woken


def _pass(earlier: list[Bid], group: Group, now: float) -> list[Member]:
    """A later run takes a place in a group. Returns the members that now need a timer."""
    passed = [bid for bid in earlier if group in bid.member.limits]
    untimed = [bid.member for bid in passed if bid.passed.get(group, 0) <= now]
    for bid in passed:
        bid.passed[group] = now + max(0 if bid.rank is Rank.BACKFILL else now - bid.due, KEEP_AT_LEAST)
    return untimed
