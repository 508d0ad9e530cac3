"""What a replica remembers of the cluster. A standby keeps it too, so that it can take over at once."""

import math
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Protocol

import orjson

from basalt.api.duty import Duty
from basalt.api.instant import instant
from basalt.api.names import AnyKind, Kind, SharedKind
from basalt.api.reasons import Problem
from basalt.cluster.store import Body, Store
from basalt.core import definition as definitions
from basalt.core.cron_jobs import from_cron_job
from basalt.core.definition import Definition
from basalt.core.herds import Herds
from basalt.core.identity import CRON_JOB, Reference
from basalt.core.state import Snapshot
from basalt.runtime.cache.entry import Entry
from basalt.runtime.cache.memory_share import OVER_SHARE, MemoryShare
from basalt.runtime.cache.references import References
from basalt.runtime.cache.workloads import Callbacks, Workloads
from basalt.runtime.calendars.store import Calendars
from basalt.runtime.groups.members import Groups
from basalt.runtime.internal_errors import Activity, internal_error
from basalt.runtime.order import Order

_SET_BY_THE_SERVER = ("namespace", "name", "uid", "generation", "creationTimestamp")


class Listener(Protocol):
    def now(self) -> float: ...

    def redefining(self, entry: Entry) -> None:
        """The entry's definition is about to be replaced."""

    def changed(self, entry: Entry) -> None:
        """Something that the rules read has changed."""

    def overwritten(self, entry: Entry) -> None:
        """Someone else has written the entry's status, so its `state` is void."""

    def removed(self, entry: Entry) -> None: ...

    def read(self, entry: Entry, error: Exception | None) -> None:
        """The entry's spec has been read afresh, or reading it has raised this error."""


class Cache:
    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self.entries: dict[str, Entry] = {}
        self._shares: dict[str, MemoryShare] = {}
        self.references = References()
        self._served: dict[tuple[AnyKind, str, str], float] = {}
        """How far each deleted object had got, so that a namesake repeats no slot even if clocks differ."""
        self._served_earlier: dict[tuple[AnyKind, str, str], float] = {}
        self.object_stores: dict[AnyKind, Store] = {
            kind: Store(Callbacks(partial(self._put_object, kind), self._remove_object)) for kind in Kind
        }
        self.object_stores[SharedKind.GROUP] = Store(Callbacks(self._put_group, self._remove_group))
        self.workloads = Workloads(self._tell, self._cron_job_changed, self._is_named)
        self.groups = Groups(listener, self.entries, self._shares, self._tell, self.workloads)
        self.workloads.on_grouped = self.groups.recount
        self.order = Order(self._tell)
        self.herds: Herds | None = Herds()
        self.cluster_name: str | None = None
        self.duty: Duty | None = None
        self.calendars = Calendars(self.wake_readers)
        self.on_read: Callable[[Definition, Body, bool], None] = lambda *_: None
        """Is given each version of an object, its metadata, and whether its spec has just been edited."""

    @property
    def namespaces(self) -> Collection[str]:
        """Those that have objects."""
        return self._shares.keys()

    def snapshot(self, entry: Entry) -> Snapshot:
        seen = self.workloads.snapshot(entry.definition, entry.version)
        if calendar := entry.definition.calendar:
            seen.calendar = self.calendars.open_days(calendar)
        seen.member, seen.node, seen.herds = entry.member, entry.node, self.herds
        seen.cluster_name, seen.duty = self.cluster_name, self.duty
        if self.groups.unseen or self.groups.spanning:
            self.groups.note_doubts(entry, seen)
        return seen

    def expect_job(self, entry: Entry, due: float | None) -> None:
        if self.herds and (due or self.herds.members):
            for uid in self.herds.expect(entry.definition.owner.uid, due):
                self._tell(uid)

    def age(self) -> None:
        """Forget what was already gone at the last call. Calls should be a couple of minutes apart."""
        self._served, self._served_earlier = {}, self._served
        self.workloads.age()
        self.calendars.store.age()
        for store in self.object_stores.values():
            store.age()

    def hide_groups(self, namespaces: set[str | None]) -> None:
        """The groups of these namespaces, and of no others, cannot be watched. None stands for all."""
        self.groups.unseen = namespaces
        for entry in self.entries.values():
            if entry.member or (entry.state and entry.state.status.groups):
                self._listener.changed(entry)

    def _put_group(self, body: Body) -> str:
        """Every shard knows every group, and only the one that serves it has an entry for it."""
        namespace, uid = body["metadata"]["namespace"], body["metadata"]["uid"]
        if "deletionTimestamp" in body["metadata"]:
            self._remove_group(uid, namespace, body)
        elif (group := self.groups.put(body)).policy.served:
            self._put_object(SharedKind.GROUP, body)
            self.entries[uid].group = group
        else:
            self._remove_object(uid, None, body)
        return str(namespace)

    def _remove_group(self, uid: str, namespace: str, body: Body | None) -> None:
        self._remove_object(uid, None, body)
        self.groups.remove(namespace, uid)

    def _put_object(self, kind: AnyKind, body: Body) -> None:
        metadata = body["metadata"]
        if "deletionTimestamp" in metadata:
            self._remove_object(metadata["uid"], None, body)
            return
        entry, changed = self._put_definition(kind, body)
        entry.version = metadata["resourceVersion"]
        has_new_status = self._put_status(entry, body.get("status", {}))
        if (labels := metadata.get("labels")) != entry.labels or (changed and self.groups.by_namespace):
            self.groups.label(entry, labels)
        if (
            changed or has_new_status or entry.definition.run_now
        ):  # Claiming a run-now needs the newest version.
            self._listener.changed(entry)

    def _put_definition(self, kind: AnyKind, body: Body) -> tuple[Entry, bool]:
        """Returns the object's entry, and whether its definition has changed."""
        entry = self.entries.get(body["metadata"]["uid"])
        earlier = entry.definition if entry else None
        if entry and entry.partial and entry.admitted:
            earlier = None  # Its spec is read again, though the generation is the same.
        error = None
        try:
            definition = definitions.read(kind, body, earlier)
        except Exception as raised:
            error, definition = raised, _unreadable(kind, body, raised)
        new = entry is None
        if entry is None:
            entry = self._add(definition)
        if earlier is None or definition.plan is not earlier.plan:
            self._listener.read(entry, error)
            definition = self._within_share(entry, definition, _size(body))
            entry.partial = error is not None or not entry.admitted
        self.on_read(definition, body["metadata"], definition.generation > entry.definition.generation)
        return entry, self._redefine(entry, definition) or new

    def _within_share(self, entry: Entry, definition: Definition, size: int) -> Definition:
        """Complete a definition from its CronJob, if it has one. Without room, it loses its actions."""
        if source := definition.plan.source:
            cron_job = self.workloads.cron_job(Reference(CRON_JOB, entry.namespace, source.name))
            definition = from_cron_job.follow(definition, cron_job)
            size = len(source.spec) + (cron_job.template_size if cron_job else 0)
        entry.spec_bytes = size
        if (share := self._shares.get(entry.namespace)) is None:
            share = self._shares[entry.namespace] = MemoryShare()
        self._follow_share([other for other in share.put(entry) if other is not entry])
        return (
            definition
            if entry.admitted
            else _without_actions(definition, definition.plan.fault or OVER_SHARE)
        )

    def _is_named(self, cron_job: Reference) -> bool:
        return any(entry.admitted for entry in self.references.readers_of(cron_job))

    def _cron_job_changed(self, cron_job: Reference) -> None:
        for entry in list(self.references.readers_of(cron_job)):
            if entry.definition.plan.source:
                self._redefine(entry, self._within_share(entry, entry.definition, 0))
                entry.partial |= not entry.admitted
        self.wake_readers(cron_job)

    def _add(self, definition: Definition) -> Entry:
        owner = definition.owner
        entry = self.entries[owner.uid] = Entry(definition, "")
        name = (owner.kind, owner.namespace, owner.name)
        entry.not_before = self._served.get(name) or self._served_earlier.get(name, 0)
        self.references.add(entry)
        self.order.put(entry)
        return entry

    def _redefine(self, entry: Entry, definition: Definition) -> bool:
        if definition is entry.definition or definition == entry.definition:
            return False
        self._listener.redefining(entry)
        self.references.remove(entry)
        entry.definition = definition
        self.references.add(entry)
        self.order.put(entry)
        return True

    def _follow_share(self, entries: list[Entry]) -> None:
        """These entries have lost their room or gained some, through a change to another object."""
        for entry in entries:
            if not entry.admitted:
                definition = entry.definition
                self._redefine(entry, _without_actions(definition, definition.plan.fault or OVER_SHARE))
                entry.partial = True
            self._listener.changed(entry)

    def _put_status(self, entry: Entry, status: Body) -> bool:
        """Keep a status that did not come from the entry's `state`, and say whether this was one."""
        writer = _writer(status)
        ours = writer == entry.stored_writer or (writer or "").startswith(entry.lineage)
        entry.stored_writer = writer
        if entry.state and ours:
            return False
        try:
            entry.stored = bytes(memoryview(orjson.dumps(status)))  # orjson over-allocates.
        except orjson.JSONEncodeError:
            entry.stored = b"null"  # It is then handled like any other status that cannot be loaded.
        try:
            entry.next_run = instant(status["nextRunTime"])
        except (KeyError, TypeError, ValueError):
            entry.next_run = math.inf
        if entry.state:
            self._listener.overwritten(entry)
        return True

    def _remove_object(self, uid: str, _: None, body: Body | None) -> None:
        if entry := self.entries.pop(uid, None):
            owner = entry.definition.owner
            if entry.state:
                self._served[owner.kind, owner.namespace, owner.name] = entry.state.ledger.through
            self.references.remove(entry)
            self._listener.removed(entry)
            self.order.remove(entry)
            self.groups.leave(entry)
            self._follow_share(self._shares[entry.namespace].remove(entry))
            if not self._shares[entry.namespace]:
                del self._shares[entry.namespace]

    def _tell(self, owner_uid: str) -> None:
        if entry := self.entries.get(owner_uid):
            self._listener.changed(entry)

    def wake_readers(self, changed: Reference) -> None:
        for entry in self.references.readers_of(changed):
            self._listener.changed(entry)


def _without_actions(definition: Definition, fault: Problem) -> Definition:
    """The cadence stays, so that the slots which the object loses are counted."""
    plan = replace(definition.plan, action=None, target=None, hooks=(), find=None, fault=fault)
    return replace(definition, plan=plan)


def _unreadable(kind: AnyKind, body: Body, error: Exception) -> Definition:
    """A stand-in that holds nothing which a user wrote."""
    metadata = {key: body["metadata"][key] for key in _SET_BY_THE_SERVER}
    definition = definitions.read(kind, {"metadata": metadata})
    return _without_actions(definition, internal_error(Activity.READING, error))


def _size(body: Body) -> int:
    try:
        return len(orjson.dumps(body.get("spec")))
    except orjson.JSONEncodeError:
        return 0  # Such a spec is invalid, and is not kept.


def _writer(status: Body) -> str | None:
    try:
        writer = status["ledger"]["writer"]
    except (KeyError, TypeError):
        return None
    return writer if isinstance(writer, str) else None
