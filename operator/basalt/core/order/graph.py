"""Who follows whom in one namespace, and what makes an `after` unusable."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from basalt.api.reasons import Problem, Reason
from basalt.api.status.ledger import SlotRecord
from basalt.api.status.summary import Status
from basalt.cadence import Cadence
from basalt.cadence.rounds import MAX_DEPTH, Rounds
from basalt.core.definition import Plan
from basalt.core.order.cycles import find_cycle

_CYCLE = "after: there is a cycle"


@dataclass(slots=True, eq=False)
class Node:
    """An object that has `after`, or a Schedule that one names."""

    name: str
    uid: str = ""
    plan: Plan | None = None
    """None while this shard has no such Schedule."""
    status: Status | None = None
    """None until this leader has brought it up to date."""
    cadence: Cadence | None = None
    """Its slots, with its Calendar or its own upstreams applied. They are kept if it is deleted."""
    hindrance: Problem | None = None
    """Why none of its slots can succeed until a person acts."""
    upstreams: tuple["Node", ...] = ()
    followers: dict["Node", None] = field(default_factory=dict)
    waits_for: frozenset["Node"] = frozenset()
    holds_up: dict["Node", None] = field(default_factory=dict)
    """The followers that have it in `waits_for`."""
    progress: object = None
    """What its followers last saw of it."""
    _fault: Problem | None = None
    checked: bool = False
    """Whether `fault` has been worked out since the last edit of anything that it follows."""

    @property
    def fault(self) -> Problem | None:
        if not self.checked:
            message = _check(self)
            self._fault, self.checked = Problem(Reason.UPSTREAM_UNUSABLE, message) if message else None, True
        return self._fault

    @property
    def record(self) -> SlotRecord | None:
        return self.status.ledger.record if self.status and self.status.ledger else None

    @property
    def is_too_deep(self) -> bool:
        return isinstance(self.cadence, Rounds) and self.cadence.depth >= MAX_DEPTH

    @property
    def upstream_cadences(self) -> tuple[Cadence, ...] | None:
        """None unless all of them are known. In a cycle, each would be made from the others for ever."""
        known = tuple(each.cadence for each in self.upstreams if each.cadence and not each.is_too_deep)
        return known if len(known) == len(self.upstreams) and not self.in_a_cycle else None

    @property
    def in_a_cycle(self) -> bool:
        return self.fault is not None and self.fault.message.startswith(_CYCLE)


def _check(node: Node) -> str | None:
    if node.followers and (cycle := find_cycle(node, lambda each: each.upstreams)):
        return f"{_CYCLE}, {' after '.join(each.name for each in cycle)}"
    for upstream in node.upstreams:
        name, plan = upstream.name, upstream.plan
        if plan is None:
            return f"after: this namespace has no Schedule {name}, or another shard serves it"
        if plan.action and plan.action.ends_at_the_broker:
            return f"after: a run of {name} ends when the broker has its message; give it queue.awaitResult"
    return None


def downstream(node: Node) -> Iterator[Node]:
    """The node's followers, and theirs in turn."""
    seen, pending = set[Node](), [node]
    while pending:
        for follower in pending.pop().followers:
            if follower not in seen:
                seen.add(follower)
                pending.append(follower)
                yield follower
