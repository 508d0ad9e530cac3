"""Keeping the graph of `after` in step with the cache, and waking followers when an upstream moves on."""

from collections.abc import Callable

from basalt.api.names import Kind
from basalt.core.order import upstreams
from basalt.core.order.graph import Node, downstream
from basalt.core.turn import View
from basalt.runtime.cache.entry import Entry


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
            node.hindrance = None
            self._wait_for(node, frozenset())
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
            if not upstream.followers and upstream not in earlier:
                upstream.status = upstream.cadence = None
                self._wake(upstream.uid)  # It must now keep a record of its slots.
            upstream.followers[node] = None
        node.checked = False
        for follower in downstream(node) if earlier != node.upstreams else node.followers:
            follower.checked = False
            self._wake(follower.uid)
        for each in (*earlier, node):
            self._drop_if_alone(namespace, each)

    def _drop_if_alone(self, namespace: str, node: Node) -> None:
        if not (node.upstreams or node.followers) and self._nodes.get((namespace, node.name)) is node:
            del self._nodes[namespace, node.name]
            self._wait_for(node, frozenset())
            if (entry := self._schedules.get(namespace, {}).get(node.name)) and entry.node is node:
                entry.node = None

    def report(self, node: Node, view: View, waits_for: frozenset[Node]) -> None:
        """The node's object has had a turn."""
        status, ledger = view.status, view.ledger
        self._wait_for(node, waits_for)
        node.status = None if view.state.resuming else status
        if not (node.status and node.followers):
            node.progress = None
            return
        is_known = not view.plan.follows_only or node.upstream_cadences
        node.cadence = view.plan.cadence if is_known else None
        node.hindrance = upstreams.hindrance(view)
        runs = status.recent_runs[:1], [run.message for run in status.waiting[:1]]
        slots = ledger.through, ledger.next, ledger.when, ledger.record is None
        if node.progress != (progress := (slots, runs, node.cadence, node.hindrance)):
            node.progress = progress
            for follower in node.followers:
                self._wake(follower.uid)

    def _wait_for(self, node: Node, waits_for: frozenset[Node]) -> None:
        if waits_for == node.waits_for:
            return
        # A set's own order follows memory addresses, and a seeded history must replay exactly.
        for upstream in sorted((waits_for ^ node.waits_for) - {node}, key=lambda each: each.name):
            if upstream in waits_for:
                upstream.holds_up[node] = None
            else:
                del upstream.holds_up[node]
            self._wake(upstream.uid)
        node.waits_for = waits_for

    def interrupt(self, entry: Entry) -> None:
        """The object is not being served, so its status may fall behind."""
        if entry.node:
            entry.node.status = entry.node.progress = None
