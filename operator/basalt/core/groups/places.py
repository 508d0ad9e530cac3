"""Who has a group's places, and who gets the next one.

There is no lock. After each of its turns a member reports how many places its runs hold, and which run wants
one. All of this is in memory, and a new leader builds it again: a group grants nothing until each of its
members has reported.

Members that need the same groups stand in one line, so a freed place costs a look at the head of each line,
however many members there are.

A run that needs several groups takes all its places at once, and later runs may pass it meanwhile. That alone
could starve it. So once only runs that have passed it are in its way, its other places are kept free. They
are kept for a limited time, in case such a run hangs, and for longer the longer it has waited.
A team has its own groups in hand, so a place that other namespaces share is never kept for a run that waits
in one of those.
"""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from basalt.api.group import MAX_LISTED
from basalt.api.status.summary import RecentProblem, Status
from basalt.core.groups.line import Bid, Line, Rank, in_turn
from basalt.core.groups.policy import Policy

KEEP_AT_LEAST = 15 * 60


def listed(names: Iterable[str], most: int = 3) -> str:
    ordered = sorted(names)
    more = f" and {len(ordered) - most} more" if len(ordered) > most else ""
    return f"{', '.join(ordered[:most])}{more}"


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
    lines: dict[tuple["Group", ...], Line] = field(default_factory=dict)
    """The lines that need this group, by all the groups that they need. None of them is empty."""
    waiting: int = 0
    """How many bids are in those lines."""
    had_turn: set[str] = field(default_factory=set)
    """The namespaces that have had a place in this round. It stays empty in a group within one namespace."""
    numbers: dict["Member", int] = field(default_factory=dict)
    """What the members at the front of the line show as their number."""
    renumber_at: float = 0
    recorded: frozenset[str] = frozenset()
    """The namespaces that hold places by the status in the cluster, though they may no longer be selected."""
    unserved: set["Member"] = field(default_factory=set)
    """Members that are halted, or that another operator serves."""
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

    def name_of(self, member: "Member") -> str:
        return member.name if member.namespace == self.policy.namespace else member.full_name

    def in_turn(self) -> Iterator[Bid]:
        return in_turn(self.lines.values(), self.had_turn)


@dataclass(slots=True, eq=False)
class Member:
    uid: str
    namespace: str
    name: str
    """With `reconciler:` before a Reconciler's."""
    full_name: str
    """With its namespace."""
    groups: tuple[Group, ...] = ()
    limits: tuple[Group, ...] = ()
    """Those of its groups in which a run needs a place."""
    spans: bool = False
    """It is in a group across namespaces."""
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
        return [
            (f"by ScheduleGroup {group.policy.name_in(self.namespace)}: {pause.reason}", pause.until)
            for group in self.groups
            if (pause := group.policy.pause)
        ]

    def holders_of(self, groups: Iterable[Group]) -> str:
        """Who has the places of these groups. A member is never told the names in other namespaces."""
        holders = {each for group in groups for each in group.holders}
        own = listed({each.name for each in holders if each.namespace == self.namespace})
        if all(each.namespace == self.namespace for each in holders):
            return own
        return f"{own} and runs in other namespaces" if own else "runs in other namespaces"

    def has_place_for(self, run_id: str) -> bool:
        return self.bid is not None and self.bid.granted and self.bid.run_id == run_id

    @property
    def may_walk_in(self) -> bool:
        """Whether each of its groups has a free place that nobody waits for."""
        return all(group.free > 0 and not group.lines for group in self.limits)


def _take_turn(group: Group, namespace: str, new_round: bool) -> None:
    if new_round:
        group.had_turn.clear()
    group.had_turn.add(namespace)


def hold(member: Member, held: int) -> None:
    for group in member.groups if held != member.held else ():
        group.held += held - member.held
        if group.policy.spans and held > member.held and not (member.bid and member.bid.granted):
            # It has walked in, or a new leader has found it.
            _take_turn(group, member.namespace, new_round=not group.lines)
        if held:
            group.holders[member] = None
        else:
            del group.holders[member]
    member.held = held


def set_reported(member: Member, reported: bool) -> None:
    for group in member.groups:
        group.unreported += member.reported - reported
    member.reported = reported


def set_unserved(member: Member, unserved: bool) -> None:
    for group in member.groups:
        (group.unserved.add if unserved else group.unserved.discard)(member)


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
    line.remove(bid)
    for group in limits:
        group.waiting -= 1
        group.numbers.pop(bid.member, None)
        if not line.fronts:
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
    member.bid, line = bid, member.limits[0].lines.get(member.limits) or Line()
    line.add(bid)
    for group in member.limits:
        group.lines[member.limits] = line
        group.waiting += 1
        if group.policy.spans and group.waiting <= MAX_LISTED:
            group.numbers[member] = group.waiting


def regroup(member: Member, groups: Iterable[Group]) -> None:
    """Move a member, with the places that it holds. Call this too when a policy of its groups has changed."""
    held, reported, bid = member.held, member.reported, member.bid
    withdraw(member)
    hold(member, 0)
    set_reported(member, True)
    set_unserved(member, False)
    set_use(member, making_up=False, uncounted=False)  # Its next turn says so again.
    for group in member.groups:
        del group.members[member]
        group.troubled[member] = None
        group.unwell.discard(member)
    # A Pod's list of groups is read only up to a length, so those that a team cannot change come first.
    member.groups = tuple(
        sorted(groups, key=lambda each: (not each.policy.spans, each.policy.name, each.uid))
    )
    member.spans = any(group.policy.spans for group in member.groups)
    member.limits = tuple(group for group in member.groups if group.policy.limit and group.policy.served)
    for group in member.groups:
        group.members[member] = group.troubled[member] = None
    hold(member, held)
    set_reported(member, reported)
    set_well(member, member.well)
    if bid and member.limits:
        bid.granted = False
        queue_up(bid)


def _heads_near(groups: Iterable[Group]) -> list[tuple[bool, Bid]]:
    """The head of each line of these groups, and of every line that competes with one of them."""
    found: dict[tuple[Group, ...], Line] = {}
    pending = list(groups)
    seen = set(pending)
    while pending:
        if (group := pending.pop()).free <= 0 and group.policy.spans:
            continue  # It has nothing to give, and may have a line for each namespace.
        for needed, line in group.lines.items():
            found[needed] = line
            pending += (group for group in needed if group not in seen)
            seen.update(needed)
    return [line.head(_had_turn(needed)) for needed, line in found.items()]


def _had_turn(needed: tuple[Group, ...]) -> set[str]:
    """Groups across namespaces come first in `needed`."""
    if len(needed) == 1 or not needed[1].policy.spans:
        return needed[0].had_turn
    return set[str]().union(*(group.had_turn for group in needed))


def _keeps_places(bid: Bid, now: float) -> bool:
    return all(group.free > 0 or bid.passed.get(group, 0) > now for group in bid.member.limits)


def _next_in_turn(groups: Iterable[Group], now: float) -> tuple[Bid | None, list[Bid]]:
    """The first bid that can have its places, and the earlier ones that it passes."""
    heads = _heads_near(groups)
    heapq.heapify(heads)
    kept, passed, keeping = Counter[Group](), list[Bid](), set[str]()
    while heads:
        _, bid = heapq.heappop(heads)
        limits, namespace = bid.member.limits, bid.member.namespace
        if not (lacking := [group for group in limits if group.free <= kept[group]]):
            return bid, passed
        if not _keeps_places(bid, now):
            passed.append(bid)
        elif namespace not in keeping and all(group.policy.spans for group in lacking):
            keeping.add(namespace)
            kept.update(limits)
        else:
            kept.update(group for group in limits if not group.policy.spans)
            passed += [bid] if bid.member.spans else []
    return None, passed


def grant(groups: Iterable[Group], now: float) -> list[Member]:
    """Hand out the free places of these groups. Returns the members whose turn must be run."""
    near, woken = dict.fromkeys(groups), list[Member]()
    while True:
        bid, passed = _next_in_turn(near, now)
        if bid is None:
            return woken
        _leave_line(bid)
        bid.granted = True
        woken.append(member := bid.member)
        for group in member.limits:
            near[group] = None
            group.granted += 1
            woken += _pass(passed, group, now)
            if group.policy.spans:
                _take_turn(group, member.namespace, new_round=member.namespace in group.had_turn)


def _pass(earlier: list[Bid], group: Group, now: float) -> list[Member]:
    """A later run takes a place in a group. Returns the members that now need a timer."""
    passed = [bid for bid in earlier if group in bid.member.limits]
    untimed = [bid.member for bid in passed if bid.passed.get(group, 0) <= now]
    for bid in passed:
        bid.passed[group] = now + max(0 if bid.rank is Rank.BACKFILL else now - bid.due, KEEP_AT_LEAST)
    return untimed
