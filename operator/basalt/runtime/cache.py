"""What a replica remembers of the cluster. A standby keeps it too, so that it can take over at once."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import orjson

from basalt.api.instant import instant
from basalt.api.names import Kind
from basalt.cluster.mirror import Body, Mirror
from basalt.core import definition as definitions
from basalt.core.decide import Armed
from basalt.core.definition import Definition
from basalt.core.effects import Reply
from basalt.core.state import Handover, Snapshot, State
from basalt.runtime.workloads import Keeper, Workloads


@dataclass(slots=True, eq=False)
class Entry:
    """One Schedule or Reconciler."""

    definition: Definition
    version: str
    stored: bytes | None = None
    """The status in the cluster, as JSON, until it is read into `state`."""
    stored_writer: str | None = None
    next_run: float = math.inf
    """By the stored status."""
    state: State | None = None
    lineage: str = ""
    """What the `writer` of every status that comes from this `state` begins with."""
    not_before: float = 0
    handover: Handover | None = None
    """Set when a term begins, until the rules have first been run in it."""
    replies: tuple[Reply, ...] = ()
    armed: Armed | None = None
    wake_at: float = math.inf
    saving: bool = False
    reported: dict[str, float] | None = None
    """When each reason last gave an Event."""


class Listener(Protocol):
    def redefining(self, entry: Entry) -> None:
        """The entry's definition is about to be replaced."""

    def changed(self, entry: Entry) -> None:
        """Something that the rules read has changed."""

    def overwritten(self, entry: Entry) -> None:
        """Someone else has written the entry's status, so its `state` is void."""

    def removed(self, entry: Entry) -> None: ...


class Cache:
    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self.entries: dict[str, Entry] = {}
        self._replacing: dict[tuple[str, str], set[Entry]] = {}
        self._served: dict[tuple[Kind, str, str], float] = {}
        """How far each deleted object had got, so that a namesake repeats no slot even if clocks differ."""
        self._served_earlier: dict[tuple[Kind, str, str], float] = {}
        self.object_mirrors = {
            kind: Mirror(Keeper(partial(self._put_object, kind), self._remove_object)) for kind in Kind
        }
        self.workloads = Workloads(self._tell, self._tell_successors)

    def snapshot(self, entry: Entry) -> Snapshot:
        return self.workloads.snapshot(entry.definition, entry.version)

    def age(self) -> None:
        """Forget what was already gone at the last call. Calls should be a couple of minutes apart."""
        self._served, self._served_earlier = {}, self._served
        self.workloads.age()
        for mirror in self.object_mirrors.values():
            mirror.age()

    def _put_object(self, kind: Kind, body: Body) -> None:
        metadata, status = body["metadata"], body.get("status", {})
        entry = self.entries.get(metadata["uid"])
        if "deletionTimestamp" in metadata:
            self._remove_object(metadata["uid"], None, body)
            return
        definition = definitions.read(kind, body, entry.definition if entry else None)
        changed = entry is None or definition != entry.definition
        if entry is None:
            name = (kind, definition.owner.namespace, definition.owner.name)
            entry = self.entries[definition.owner.uid] = Entry(definition, "")
            entry.not_before = self._served.get(name) or self._served_earlier.get(name, 0)
        elif changed:
            self._listener.redefining(entry)
            self._index(entry, set.discard)
            entry.definition = definition
        self._index(entry, set.add)
        entry.version = metadata["resourceVersion"]
        writer = status.get("ledger", {}).get("writer")
        ours = writer == entry.stored_writer or (writer or "").startswith(entry.lineage)
        if entry.state is None or not ours:
            entry.stored = bytes(memoryview(orjson.dumps(status)))  # orjson over-allocates.
            entry.next_run = instant(status["nextRunTime"]) if "nextRunTime" in status else math.inf
            if entry.state:
                self._listener.overwritten(entry)
            changed = True
        entry.stored_writer = writer
        if changed or definition.run_now:  # A claim names the version.
            self._listener.changed(entry)

    def _index(self, entry: Entry, change: Callable[[set[Entry], Entry], None]) -> None:
        for name in entry.definition.cron_jobs:
            key = (entry.definition.owner.namespace, name)
            change(self._replacing.setdefault(key, set()), entry)
            if not self._replacing[key]:
                del self._replacing[key]

    def _remove_object(self, uid: str, _: None, body: Body | None) -> None:
        if entry := self.entries.pop(uid, None):
            owner = entry.definition.owner
            if entry.state:
                self._served[owner.kind, owner.namespace, owner.name] = entry.state.ledger.through
            self._index(entry, set.discard)
            self._listener.removed(entry)

    def _tell(self, owner_uid: str) -> None:
        if entry := self.entries.get(owner_uid):
            self._listener.changed(entry)

    def _tell_successors(self, cron_job: tuple[str, str]) -> None:
        for entry in self._replacing.get(cron_job, ()):
            self._listener.changed(entry)
