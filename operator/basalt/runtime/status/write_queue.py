"""Whose status is written next.

There is a queue for each urgency, for large objects and for small ones. These take turns, so a failure is
behind hardly any routine write, and no flood of failures can stop routine status.
"""

from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple

from basalt.core.state import Saved, State, Urgency
from basalt.runtime.cache.entry import Entry
from basalt.runtime.pacing.fair_queue import FairQueue

LARGE = 64 * 1024
"""The API server stores and sends the whole object at each write, so a spec above this size makes it slow."""


class WriteKind(NamedTuple):
    urgency: Urgency
    large: bool


MayWrite = Callable[[str, WriteKind, int], bool]
"""Whether a namespace may begin a write of this kind now, given its backlog.

As namespaces take turns, each of its waiting writes counts once for every namespace that has any.
"""


class Write(NamedTuple):
    """A status to be written, if the object is still at `version`."""

    entry: Entry
    state: State
    version: str
    status: bytes
    saved: Saved
    kind: WriteKind


class WriteQueue:
    def __init__(self) -> None:
        kinds = [WriteKind(each, large) for each in reversed(Urgency) if each for large in (False, True)]
        self._queues = OrderedDict((kind, FairQueue[Entry]()) for kind in kinds)
        """The kind whose turn it is comes first."""
        self._places: dict[Entry, FairQueue[Entry]] = {}

    def __len__(self) -> int:
        return len(self._places)

    def add(self, entry: Entry, state: State) -> None:
        queue = self._queues[WriteKind(state.unsaved, entry.spec_bytes > LARGE)]
        if self._places.get(entry) is not queue:
            self.discard(entry)
            self._places[entry] = queue
            queue.add(entry.namespace, entry)

    def discard(self, entry: Entry) -> None:
        if (queue := self._places.pop(entry, None)) is not None:
            queue.discard(entry.namespace, entry)

    def pop(self, may_write: MayWrite | None = None) -> tuple[Entry, WriteKind] | None:
        for kind, queue in self._queues.items():
            for namespace, waiting in queue.namespaces.items():
                if may_write is None or may_write(namespace, kind, len(waiting) * len(queue.namespaces)):
                    self._queues.move_to_end(kind)
                    entry = queue.pop(namespace)
                    del self._places[entry]
                    return entry, kind
        return None
