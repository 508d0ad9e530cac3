"""One heap for every object's next wake-up. A herd shares one instant, and so one place in the heap.

Of the objects that are due, each namespace's are handed out oldest first, and namespaces take turns.
"""

import heapq
import math
from collections import OrderedDict, deque

from basalt.runtime.cache.entry import Entry
from basalt.runtime.pacing.time_share import TimeShare

_Group = dict[Entry, None]
"""The entries of one namespace that wake at one instant."""


class Timers:
    def __init__(self, share: TimeShare) -> None:
        self._share = share
        self._heap: list[float] = []
        self._waking: dict[float, dict[str, _Group]] = {}
        self._due: OrderedDict[str, deque[tuple[float, _Group]]] = OrderedDict()

    @property
    def earliest(self) -> float:
        """When `pop` should next be called."""
        return -math.inf if self._due else self._heap[0] if self._heap else math.inf

    @property
    def behind(self) -> bool:
        """Whether the last `pop` left entries that were due."""
        return bool(self._due)

    def waking_at(self, instant: float) -> list[Entry]:
        return [entry for group in self._waking.get(instant, {}).values() for entry in group]

    def count_at(self, instant: float) -> int:
        return sum(map(len, self._waking.get(instant, {}).values()))

    def set(self, entry: Entry, at: float) -> None:
        if at == entry.wake_at:
            return
        if (groups := self._waking.get(entry.wake_at)) and (group := groups.get(entry.namespace)):
            group.pop(entry, None)
        entry.wake_at = at
        if at < math.inf:
            if at not in self._waking:
                self._waking[at] = {}
                heapq.heappush(self._heap, at)
            self._waking[at].setdefault(entry.namespace, {})[entry] = None

    def pop(self, now: float) -> Entry | None:
        """An entry that is due, from the namespace whose turn it is."""
        while self._heap and self._heap[0] <= now:
            at = heapq.heappop(self._heap)
            for namespace, group in self._waking.pop(at).items():
                if group:
                    self._due.setdefault(namespace, deque()).append((at, group))
        while self._due:
            namespace = self._share.choose(self._due)
            groups = self._due[namespace]
            at, group = groups[0]
            entry, _ = group.popitem()
            if not group:
                groups.popleft()
            if groups:
                self._due.move_to_end(namespace)
            else:
                del self._due[namespace]
            if entry.wake_at == at:  # Otherwise its timer was set again after it had come due.
                entry.wake_at = math.inf
                return entry
        return None
