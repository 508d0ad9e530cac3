"""A work queue of objects in which namespaces take turns, so that none waits behind another's backlog."""

from collections import OrderedDict
from collections.abc import Iterator

from basalt.runtime.entry import Entry


class FairQueue:
    """Holds each entry at most once. Within a namespace, entries leave in the order in which they came."""

    def __init__(self) -> None:
        self._queues: OrderedDict[str, OrderedDict[Entry, None]] = OrderedDict()

    def __bool__(self) -> bool:
        return bool(self._queues)

    def __len__(self) -> int:
        return sum(map(len, self._queues.values()))

    def __contains__(self, entry: Entry) -> bool:
        return entry in self._queues.get(entry.namespace, ())

    def add(self, entry: Entry) -> None:
        queue = self._queues.get(entry.namespace)
        if queue is None:
            queue = self._queues[entry.namespace] = OrderedDict()
        queue[entry] = None

    def discard(self, entry: Entry) -> None:
        if queue := self._queues.get(entry.namespace):
            queue.pop(entry, None)
            if not queue:
                del self._queues[entry.namespace]

    def backlogs(self) -> Iterator[tuple[str, int]]:
        """Each namespace and how many entries it has here, beginning with the one whose turn it is."""
        return ((namespace, len(queue)) for namespace, queue in self._queues.items())

    def pop(self, namespace: str | None = None) -> Entry:
        """The first entry of a namespace, by default the one whose turn it is. Its next turn comes last."""
        if namespace is None:
            namespace = next(iter(self._queues))
        queue = self._queues[namespace]
        entry, _ = queue.popitem(last=False)
        if queue:
            self._queues.move_to_end(namespace)
        else:
            del self._queues[namespace]
        return entry
