"""Which objects of a namespace fit in its share of the cache.

The oldest objects are admitted until the next would not fit. That depends only on which objects exist, and
not on the order in which they were seen, so every replica refuses the same ones.
"""

from bisect import bisect_left
from collections.abc import Iterator

from basalt.api.reasons import Problem, Reason
from basalt.runtime.cache.entry import Entry

MAX_BYTES = 64 * 2**20
OVERHEAD = 1024
"""What an object counts for besides its spec, which bounds the number of small ones."""

OVER_SHARE = Problem(
    Reason.OVER_SHARE,
    f"the older Schedules and Reconcilers of this namespace leave no room in its {MAX_BYTES // 2**20} MiB "
    "of specs; delete some, shorten their payloads, or move this one to another namespace",
)


def _age(entry: Entry) -> tuple[float, str, str]:
    definition = entry.definition
    return definition.created, definition.owner.name, definition.owner.uid


class MemoryShare:
    """One namespace's objects, oldest first."""

    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._sizes: list[int] = []
        self._admitted = 0
        """How many of the oldest fit."""
        self._used = 0

    def __bool__(self) -> bool:
        return bool(self._entries)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries)

    def put(self, entry: Entry) -> list[Entry]:
        """Add an entry, or note its new size. Returns the entries whose `admitted` has changed."""
        index, size = self._place(entry), entry.spec_bytes + OVERHEAD
        if self._entries[index : index + 1] == [entry]:
            self._take_out(index)
        self._entries.insert(index, entry)
        self._sizes.insert(index, size)
        if index < self._admitted:
            self._admitted += 1
            self._used += size
        return self._settle(index)

    def remove(self, entry: Entry) -> list[Entry]:
        """Returns the entries that there is now room for."""
        self._take_out(self._place(entry))
        return self._settle()

    def _place(self, entry: Entry) -> int:
        age, entries = _age(entry), self._entries
        is_newest = not entries or _age(entries[-1]) < age
        return len(entries) if is_newest else bisect_left(entries, age, key=_age)

    def _take_out(self, index: int) -> None:
        if index < self._admitted:
            self._admitted -= 1
            self._used -= self._sizes[index]
        del self._entries[index], self._sizes[index]

    def _settle(self, *also: int) -> list[Entry]:
        before, sizes = self._admitted, self._sizes
        while self._used > MAX_BYTES:
            self._admitted -= 1
            self._used -= sizes[self._admitted]
        while self._admitted < len(sizes) and self._used + sizes[self._admitted] <= MAX_BYTES:
            self._used += sizes[self._admitted]
            self._admitted += 1
        changed = []
        for index in (*range(min(before, self._admitted), max(before, self._admitted)), *also):
            entry = self._entries[index]
            if entry.admitted != (index < self._admitted):
                entry.admitted = not entry.admitted
                changed.append(entry)
        return changed
