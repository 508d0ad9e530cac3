"""Who follows whom in one namespace, and what makes an `after` unusable."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from basalt.api.reasons import Problem, Reason
from basalt.api.status import Status
from basalt.core.definition import Plan
from basalt.core.order.cycles import find_cycle


@dataclass(slots=True, eq=False)
class Node:
    """An object that has `after`, or a Schedule that one names."""

    name: str
    uid: str = ""
    plan: Plan | None = None
    """None while this shard has no such Schedule."""
    status: Status | None = None
    """None until this leader has brought it up to date."""
    upstreams: tuple["Node", ...] = ()
    followers: dict["Node", None] = field(default_factory=dict)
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


def _check(node: Node) -> str | None:
    for upstream in node.upstreams:
        name, plan = upstream.name, upstream.plan
        if plan is None:
            return f"after: this namespace has no Schedule {name}, or another shard serves it"
        if plan.action and plan.action.queue and not plan.awaits:
            return f"after: a run of {name} ends when the broker has its message; give it queue.awaitResult"
    if node.followers and (cycle := find_cycle(node, lambda each: each.upstreams)):
        return f"after: there is a cycle, {' after '.join(each.name for each in cycle)}"
    return None


def downstream(node: Node, through: Callable[[Node], object]) -> Iterator[Node]:
    """The node's followers, and in turn those of each follower for which `through` is true."""
    seen, pending = set[Node](), [node]
    while pending:
        for follower in pending.pop().followers:
            if follower not in seen:
                seen.add(follower)
                yield follower
                if through(follower):
                    pending.append(follower)
