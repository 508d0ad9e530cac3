"""Whose status is written next.

Urgent and routine writes alternate while both kinds wait. So a failure is behind at most one routine write,
and no flood of failures can stop routine status. Within each kind, namespaces take turns.
"""

from collections.abc import Callable

from basalt.core.state import Urgency
from basalt.runtime.entry import Entry
from basalt.runtime.fair_queue import FairQueue

MayWrite = Callable[[str, Urgency, int], bool]
"""Whether a namespace may begin a write of this urgency now, given how many of them it has waiting."""


class WriteQueue:
    def __init__(self) -> None:
        self._urgent, self._routine = FairQueue(), FairQueue()
        self._last = Urgency.ROUTINE

    def __len__(self) -> int:
        return len(self._urgent) + len(self._routine)

    def __bool__(self) -> bool:
        return bool(self._urgent or self._routine)

    def add(self, entry: Entry, urgency: Urgency) -> None:
        if urgency is Urgency.FIRST:
            self._routine.discard(entry)
            self._urgent.add(entry)
        else:
            self._routine.add(entry)

    def discard(self, entry: Entry) -> None:
        self._urgent.discard(entry)
        self._routine.discard(entry)

    def pop(self, may_write: MayWrite | None = None) -> Entry | None:
        kinds = (Urgency.FIRST, self._urgent), (Urgency.ROUTINE, self._routine)
        for urgency, queue in reversed(kinds) if self._last is Urgency.FIRST else kinds:
            for namespace, waiting in queue.backlogs() if queue else ():
                if may_write is None or may_write(namespace, urgency, waiting):
                    self._last = urgency
                    return queue.pop(namespace)
        return None
