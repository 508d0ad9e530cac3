"""Keeping the graph of `after` in step with the cache, and waking followers when an upstream moves on."""

from collections.abc import Callable

from basalt.api.names import Kind
from basalt.core.order.graph import Node, downstream
from basalt.core.state import State
from basalt.runtime.entry import Entry


class Order:
    def __init__(self, wake: Callable[[str], None]) -> None:
        """`wake` takes an object's uid."""
        self._wake = wake
        self._schedules: dict[str, dict[str, Entry]] = {}
        """By namespace and name."""
        self._nodes: dict[tuple[str, str], Node] = {}
        """Those of Schedules, by namespace and name. Nothing can follow a Reconciler."""

    def put(self, entry: Entry) -> None:
        """The entry is new, or has a new definition."""
        owner, plan = entry.definition.owner, entry.definition.plan
        if owner.kind is Kind.SCHEDULE:
            named = self._schedules.setdefault(entry.namespace, {})
            if (namesake := named.get(owner.name, entry)) is not entry:
                if namesake.definition.created > entry.definition.created:
                    return
                self._detach(namesake)  # A list shows a new object before it shows that the old one is gone.
            named[owner.name] = entry
            if plan.after or (self._nodes and (entry.namespace, owner.name) in self._nodes):
                entry.node = self._node(entry.namespace, owner.name)
        elif plan.after:
            entry.node = entry.node or Node(owner.name)
        if (node := entry.node) and (node.plan is not plan or len(node.upstreams) != len(plan.after)):
            node.uid, node.plan = owner.uid, plan
            self._link(entry.namespace, node, plan.after)

    def remove(self, entry: Entry) -> None:
        named, name = self._schedules.get(entry.namespace, {}), entry.definition.owner.name
        if named.get(name) is entry:
            del named[name]
            if not named:
                del self._schedules[entry.namespace]
        self._detach(entry)

    def _detach(self, entry: Entry) -> None:
        if node := entry.node:
            entry.node, node.uid, node.plan, node.status = None, "", None, None
            self._link(entry.namespace, node, ())

    def _node(self, namespace: str, name: str) -> Node:
        node = self._nodes.get((namespace, name))
        if node is None:
            node = self._nodes[namespace, name] = Node(name)
            if entry := self._schedules.get(namespace, {}).get(name):
                entry.node, node.uid, node.plan = node, entry.definition.owner.uid, entry.definition.plan
        return node

    def _link(self, namespace: str, node: Node, names: tuple[str, ...]) -> None:
        earlier, node.upstreams = node.upstreams, tuple(self._node(namespace, name) for name in names)
        for upstream in earlier:
            del upstream.followers[node]
        for upstream in node.upstreams:
            if not upstream.followers:
                self._wake(upstream.uid)  # It begins its record.
            upstream.followers[node] = None
        node.checked = False
        for follower in downstream(node, lambda _: earlier != node.upstreams):
            follower.checked = False
            self._wake(follower.uid)
        for each in (*earlier, node):
            self._drop_if_alone(namespace, each)

    def _drop_if_alone(self, namespace: str, node: Node) -> None:
        if not (node.upstreams or node.followers) and self._nodes.get((namespace, node.name)) is node:
            del self._nodes[namespace, node.name]
            if (entry := self._schedules.get(namespace, {}).get(node.name)) and entry.node is node:
                entry.node = None

    def report(self, node: Node, state: State) -> None:
        """The node's object has had a turn."""
        status, ledger = state.status, state.ledger
        node.status = None if state.resuming else status
        newest = status.recent_runs[:1]
        progress = node.status and (ledger.through, ledger.next, ledger.when, ledger.record is None, newest)
        if progress == node.progress:
            return
        node.progress = progress
        for follower in downstream(node, lambda each: each.plan and each.plan.follows_only):
            if follower in node.followers or (follower.status and follower.status.waiting):
                self._wake(follower.uid)

    def interrupt(self, entry: Entry) -> None:
        """The object is not being served, so its status may fall behind."""
        if entry.node:
            entry.node.status = entry.node.progress = None
