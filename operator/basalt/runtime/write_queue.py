"""Whose status is written next.

Urgent and routine writes alternate while both kinds wait. So a failure is behind at most one routine write,
and no flood of failures can stop routine status. Within each kind, namespaces take turns.
"""

from collections.abc import Callable
from dataclasses import dataclass

from basalt.core.state import Saved, State, Urgency
from basalt.runtime.entry import Entry
from basalt.runtime.fair_queue import FairQueue

MayWrite = Callable[[str, Urgency, int], bool]
"""Whether a namespace may begin a write of this urgency now, given how many of them it has waiting."""


@dataclass(frozen=True, slots=True)
class Write:
    """A status to be written, if the object is still at `version`."""

    entry: Entry
    state: State
    version: str
    status: bytes
    saved: Saved
    urgency: Urgency


class WriteQueue:
    def __init__(self) -> None:
        self._urgent, self._routine = FairQueue(), FairQueue()
        self._order = [(Urgency.FIRST, self._urgent), (Urgency.ROUTINE, self._routine)]
        """The kind whose turn it is comes first."""

    def __len__(self) -> int:
        return len(self._urgent) + len(self._routine)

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
        for urgency, queue in self._order:
            for namespace, waiting in queue.namespaces.items():
                if may_write is None or may_write(namespace, urgency, len(waiting)):
                    if queue is self._order[0][1]:
                        self._order.reverse()
                    return queue.pop(namespace)
        return None
