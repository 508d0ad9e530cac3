"""One heap for every object's next wake-up. A herd shares one instant, and so one place in the heap.

Of the objects that are due, each namespace's are handed out oldest first, and namespaces take turns.
"""

import heapq
import math

from basalt.runtime.cache.entry import Entry
from basalt.runtime.pacing.fair_queue import FairQueue
from basalt.runtime.pacing.time_share import TimeShare


class Timers:
    def __init__(self, share: TimeShare) -> None:
        self._share = share
        self._heap: list[float] = []
        self._waking: dict[float, dict[str, dict[Entry, None]]] = {}
        """By instant and namespace."""
        self._due: FairQueue[Entry] = FairQueue()

    @property
    def earliest(self) -> float:
        """When `pop` should next be called."""
        return -math.inf if self.behind else self._heap[0] if self._heap else math.inf

    @property
    def behind(self) -> bool:
        """Whether the last `pop` left entries that were due."""
        return bool(self._due.namespaces)

    def waking_at(self, instant: float) -> list[Entry]:
        return [entry for group in self._waking.get(instant, {}).values() for entry in group]

    def set(self, entry: Entry, at: float) -> None:
        if at == entry.wake_at:
            return
        if entry.wake_at < math.inf:
            self._waking.get(entry.wake_at, {}).get(entry.namespace, {}).pop(entry, None)
            self._due.discard(entry.namespace, entry)
        entry.wake_at = at
        if at < math.inf:
            if at not in self._waking:
                self._waking[at] = {}
                heapq.heappush(self._heap, at)
            self._waking[at].setdefault(entry.namespace, {})[entry] = None

    def pop(self, now: float) -> Entry | None:
        """An entry that is due, from the namespace whose turn it is."""
        while self._heap and self._heap[0] <= now:
            for namespace, group in self._waking.pop(heapq.heappop(self._heap)).items():
                self._due.extend(namespace, reversed(group))
        if not (namespaces := self._due.namespaces):
            return None
        entry = self._due.pop(self._share.choose(namespaces))
        entry.wake_at = math.inf
        return entry
