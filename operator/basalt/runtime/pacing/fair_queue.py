"""A work queue of objects in which namespaces take turns, so that none waits behind another's backlog."""

from collections import OrderedDict

from basalt.runtime.cache.entry import Entry


class FairQueue:
    """Holds each entry at most once. Within a namespace, entries leave in the order in which they came."""

    def __init__(self) -> None:
        self.namespaces: OrderedDict[str, OrderedDict[Entry, None]] = OrderedDict()
        """Those that have entries here, beginning with the one whose turn it is."""

    def __len__(self) -> int:
        return sum(map(len, self.namespaces.values()))

    def __contains__(self, entry: Entry) -> bool:
        return entry in self.namespaces.get(entry.namespace, ())

    def add(self, entry: Entry) -> None:
        queue = self.namespaces.get(entry.namespace)
        if queue is None:
            queue = self.namespaces[entry.namespace] = OrderedDict()
        queue[entry] = None

    def discard(self, entry: Entry) -> None:
        if queue := self.namespaces.get(entry.namespace):
            queue.pop(entry, None)
            if not queue:
                del self.namespaces[entry.namespace]

    def pop(self, namespace: str) -> Entry:
        """The namespace's first entry. Its next turn then comes last."""
        queue = self.namespaces[namespace]
        entry, _ = queue.popitem(last=False)
        if queue:
            self.namespaces.move_to_end(namespace)
        else:
            del self.namespaces[namespace]
        return entry
