"""The queue in which namespaces take turns, so that none waits behind another's backlog."""

from collections import OrderedDict
from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)


class FairQueue(Generic[T]):
    """Holds each item at most once. Within a namespace, items leave in the order in which they came."""

    def __init__(self) -> None:
        self.namespaces: OrderedDict[str, OrderedDict[T, None]] = OrderedDict()
        """Those that have items here, beginning with the one whose turn it is."""

    def __len__(self) -> int:
        return sum(map(len, self.namespaces.values()))

    def holds(self, namespace: str, item: T) -> bool:
        return item in self.namespaces.get(namespace, ())

    def add(self, namespace: str, item: T) -> None:
        queue = self.namespaces.get(namespace)
        if queue is None:
            queue = self.namespaces[namespace] = OrderedDict()
        queue[item] = None

    def extend(self, namespace: str, items: Iterable[T]) -> None:
        if added := dict.fromkeys(items):
            self.namespaces.setdefault(namespace, OrderedDict()).update(added)

    def discard(self, namespace: str, item: T) -> None:
        if queue := self.namespaces.get(namespace):
            queue.pop(item, None)
            if not queue:
                del self.namespaces[namespace]

    def pop(self, namespace: str) -> T:
        """The namespace's first item. Its next turn then comes last."""
        queue = self.namespaces[namespace]
        item, _ = queue.popitem(False)
        if queue:
            self.namespaces.move_to_end(namespace)
        else:
            del self.namespaces[namespace]
        return item
