"""The index of which objects read which others, so that a change wakes only those that it bears on."""

from collections.abc import Collection, Iterator

from basalt.core.identity import Reference
from basalt.runtime.cache.entry import Entry


class References:
    def __init__(self) -> None:
        self._readers: dict[Reference, dict[Entry, None]] = {}

    def __iter__(self) -> Iterator[Reference]:
        return iter(self._readers)

    def add(self, entry: Entry) -> None:
        for reference in entry.definition.references:
            self._readers.setdefault(reference, {})[entry] = None

    def remove(self, entry: Entry) -> None:
        """Call this before the entry's definition is replaced."""
        for reference in entry.definition.references:
            readers = self._readers[reference]
            del readers[entry]
            if not readers:
                del self._readers[reference]

    def readers_of(self, reference: Reference) -> Collection[Entry]:
        return self._readers.get(reference, ())
