"""One Schedule, Reconciler or ScheduleGroup of a simulation, and what people do to it."""

import math
from dataclasses import dataclass

from basalt.api import names
from basalt.api.instant import instant, stamp
from basalt.api.names import Kind, SharedKind
from basalt.core import definition as definitions
from basalt.core.requests.pauses import as_of
from rig.simulation.world import key_in


@dataclass
class Era:
    """A time in which one object had the same slots."""

    definition: definitions.Definition
    since: float
    until: float = math.inf
    recorded: bool = False
    """A status was written that knew of it."""


class Subject:
    def __init__(self, world, name, spec, annotations=None, labels=None, namespace="ns"):
        self.world, self.name, self.namespace, self.key = world, name, namespace, key_in(namespace, name)
        self.kind = (
            Kind.RECONCILER if "find" in spec else SharedKind.GROUP if "selector" in spec else Kind.SCHEDULE
        )
        self.eras, self.last_status = [], {}
        self.writes = 0
        self._managers = {}
        self._create({"spec": spec}, annotations or {}, labels)

    @property
    def body(self):
        return self.world.stores["objects"].get(self.key)

    @property
    def status(self):
        return self.body.get("status", {})

    @property
    def executions(self):
        """The work that began for this object, and for earlier ones of its name."""
        uids = {era.definition.owner.uid for era in self.eras}
        return [each for each in self.world.executions if each.uid in uids]

    @property
    def slots(self):
        """The slots whose work began, in order."""
        return [stamp(each.slot) for each in self.executions if each.origin == "schedule"]

    def condition(self, kind):
        return next(each for each in self.status["conditions"] if each["type"] == kind)

    def _store(self, body, **metadata):
        def fields(manager):
            owned = {f"f:{key}": {} for key, by in self._managers.items() if by[0] == manager}
            return {"f:metadata": {"f:annotations": owned}, **({"f:spec": {}} if manager == "git" else {})}

        times = dict(sorted(self._managers.values(), key=lambda by: by[1]))
        managed = [
            {"manager": manager, "operation": "Update", "time": stamp(at), "fieldsV1": fields(manager)}
            for manager, at in times.items()
        ]
        body = self.world.store(
            "objects", body, metadata={**body["metadata"], **metadata, "managedFields": managed}
        )
        definition = as_of(definitions.read(self.kind, body), self.world.now)
        last = self.eras[-1].definition if self.eras else None
        is_prolonged = last and last.halted and last.resumes_at != definition.resumes_at
        if last is None or is_prolonged or (last.owner, last.when) != (definition.owner, definition.when):
            self._close_era()
            self.eras.append(Era(definition, self.world.now))
        return body

    def _close_era(self):
        if self.eras:
            self.eras[-1].until = min(self.eras[-1].until, self.world.now)

    def _create(self, body, annotations, labels=None):
        self._managers = dict.fromkeys(annotations, ("git", int(self.world.now)))
        metadata = {
            "name": self.name,
            "namespace": self.namespace,
            "generation": 1,
            "annotations": annotations,
        }
        self._store(
            {**body, "kind": self.kind, "metadata": metadata | ({"labels": labels} if labels else {})}
        )

    def edit(self, **fields):
        """Change fields of the spec; None removes one."""
        spec = {key: value for key, value in {**self.body["spec"], **fields}.items() if value is not None}
        if spec != self.body["spec"]:
            self._store({**self.body, "spec": spec}, generation=self.body["metadata"]["generation"] + 1)

    def annotate(self, changes, manager="kubectl-annotate"):
        before = self.body["metadata"]["annotations"]
        for key, value in changes.items():
            if value is None:
                self._managers.pop(key, None)
            elif value != before.get(key):
                created = instant(self.body["metadata"]["creationTimestamp"])
                self._managers[key] = manager, max(int(self.world.now), created)
        annotations = {key: value for key, value in {**before, **changes}.items() if value is not None}
        return self._store(self.body, annotations=annotations)

    def label(self, **labels):
        self._store(self.body, labels=labels)
        return self

    def run_now(self):
        self.annotate({names.RUN_NOW: "true"})

    def delete(self):
        self._close_era()
        uid = self.body["metadata"]["uid"]
        self.world.delete("objects", self.key)
        for name, job in list(self.world.stores["jobs"].items()):
            if job["metadata"].get("labels", {}).get(names.OWNER) == uid:
                self.world.delete("jobs", name)

    def restore(self, with_status):
        """Delete the object, and create it again from a backup."""
        backup = self.body
        self.delete()
        kept = {
            key: backup[key] for key in ("spec", "status") if key in backup and (with_status or key == "spec")
        }
        self._create(kept, backup["metadata"]["annotations"])

    def store_status(self, status):
        body = self.body
        uid, ledger = body["metadata"]["uid"], status["ledger"]
        if earlier := self.last_status.get(uid):
            assert instant(ledger["through"]) >= instant(earlier["ledger"]["through"]), "status was rewound"
            assert ledger["sequence"] >= earlier["ledger"]["sequence"], "status was rewound"
        self.last_status[uid] = status
        self.eras[-1].recorded |= ledger["when"] == self.eras[-1].definition.when
        self.writes += 1
        return self.world.store("objects", body, status=status)
