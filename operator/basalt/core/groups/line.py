"""The order in which waiting members are served.

Namespaces take turns, in rounds. Each gets one place in a round, however many of its members wait. Within a
round, and within a namespace, the lowest rank goes first, and then the run that has been due longest.
"""

import heapq
from bisect import bisect_left, insort
from collections.abc import Collection, Container, Iterator
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from basalt.core.groups.places import Group, Member


class Rank(IntEnum):
    """A place goes to a run of a lower rank first, so that no slot on time waits for one that makes up."""

    LIVE = auto()
    MAKING_UP = auto()
    """A retry, or a slot of a backlog."""
    BACKFILL = auto()


@dataclass(slots=True, order=True)
class Bid:
    """A member's next run that wants a place."""

    rank: Rank
    due: float
    name: str
    run_id: str = field(compare=False)
    member: "Member" = field(compare=False)
    granted: bool = field(default=False, compare=False)
    passed: dict["Group", float] = field(default_factory=dict, compare=False)
    """The groups in which a later run has passed this one, and until when that keeps places free for it."""


def _remove(bids: list[Bid], bid: Bid) -> None:
    del bids[next(at for at in range(bisect_left(bids, bid), len(bids)) if bids[at] is bid)]


@dataclass(slots=True)
class Line:
    """The bids of the members that need the same groups."""

    by_namespace: dict[str, list[Bid]] = field(default_factory=dict)
    fronts: list[Bid] = field(default_factory=list)
    """The first bid of each namespace, in order."""

    def add(self, bid: Bid) -> None:
        bids = self.by_namespace.setdefault(bid.member.namespace, [])
        insort(bids, bid)
        if bids[0] is bid:
            if len(bids) > 1:
                _remove(self.fronts, bids[1])
            insort(self.fronts, bid)

    def remove(self, bid: Bid) -> None:
        bids = self.by_namespace[bid.member.namespace]
        was_front = bids[0] is bid
        _remove(bids, bid)
        if was_front:
            _remove(self.fronts, bid)
            if bids:
                insort(self.fronts, bids[0])
            else:
                del self.by_namespace[bid.member.namespace]

    def head(self, had_turn: Container[str]) -> tuple[bool, Bid]:
        """Whether its next bid must wait for the next round, and that bid."""
        for bid in self.fronts:
            if bid.member.namespace not in had_turn:
                return False, bid
        return True, self.fronts[0]


def in_turn(lines: Collection[Line], had_turn: Collection[str]) -> Iterator[Bid]:
    """The bids of one group's lines, in the order in which they would be served if no more came."""
    served: dict[str, Bid | None] = dict.fromkeys(had_turn)
    for bid in heapq.merge(*(line.fronts for line in lines)):
        if bid.member.namespace not in served:
            served[bid.member.namespace] = bid
            yield bid
    lists: dict[str, list[list[Bid]]] = {}
    for line in lines:
        for namespace, bids in line.by_namespace.items():
            lists.setdefault(namespace, []).append(bids)
    queues = []
    for namespace, each in lists.items():
        queues.append(iter(each[0]) if len(each) == 1 else iter(heapq.merge(*each)))
        if served[namespace]:
            next(queues[-1])
    while len(queues) > 1:
        heads = [(head, queue) for queue in queues if (head := next(queue, None))]
        yield from sorted(head for head, _ in heads)
        queues = [queue for _, queue in heads]
    for queue in queues:
        yield from queue
