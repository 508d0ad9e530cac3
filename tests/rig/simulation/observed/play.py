"""Playing an observed history: what each of its steps does.

A step is the seconds since the start, a verb, and the verb's arguments.
"""

from basalt.api import names
from basalt.api.instant import stamp
from basalt.api.requests import write
from basalt.core.effects import Requested
from rig.simulation.observed import callers, rows, terminal
from rig.simulation.observed.cron_job import HourlyCronJob
from rig.simulation.observed.record import Conduct
from rig.simulation.observed.world import ObservedWorld
from rig.simulation.simulation import LEASE, Simulation
from rig.simulation.world import key_in

_LASTING = ("outage", "freeze", "lapse", "jam_status")
_TAKEN_OVER_IN = LEASE + 2


class Play(Simulation):
    def __init__(self, history):
        name = history.get("clusterName")
        super().__init__(
            None, history["start"], history["seed"], leader=False, world=ObservedWorld, cluster_name=name
        )
        self.world.record.cluster_names.set(0, name)
        self.history, self.record, self._cron_jobs = history, self.world.record, {}
        self._began = self._unserved_since = self.world.now
        self.world.receivers["alertmanager"].replicas = history.get("alertmanagers", 1)
        for namespace, labels in history.get("namespaces", {}).items():
            self.world.label_namespace(namespace, labels)
        self.world.checks_signatures = history.get("signatures") != "unchecked"
        if "calendar" in history:
            self._calendar(history["calendar"])
        for name, cast in history["objects"].items():
            self.world.usual[name, "run"] = Conduct(**cast.get("conduct", {}))
            if "forEach" in cast["spec"]:
                self.world.shares[name] = cast["share"]
            if "cronJob" in cast:
                self._create_cron_job(name, cast["handedOver"])
            if not cast.get("later"):
                self._create(name)
        self._elect()

    def run(self):
        for at, verb, *arguments in sorted(self.history["steps"], key=lambda step: step[0]):
            self.wait(self._began + at - self.world.now)
            if self._take(verb, *arguments) is not False:
                self.record.steps.append((self.world.now, verb, *arguments))
        self.wait(self._began + self.history["seconds"] - self.world.now)
        for work in [each for each in self.record.work if each.rows]:
            rows.sum_up(work)
        return self

    def tell(self, owner, effect):
        if isinstance(effect, Requested):
            self.record.events.append((self.world.now, owner.name, effect))

    def _take(self, verb, *arguments):
        if verb in _LASTING:
            self._fault(arguments[0])
        elif verb in ("stale", "disturb", "slow_api"):
            self._fault(next(each for each in arguments if not isinstance(each, str)))
        if on_object := getattr(self, f"_on_{verb}", None):
            subject = self.subjects.get(self._key(arguments[0]))
            return on_object(subject, *arguments[1:]) if subject and subject.body else False
        return (getattr(self, f"_{verb}", None) or getattr(self, verb))(*arguments)

    # The operator's faults. `Simulation` has the others.

    def _fault(self, seconds):
        self.record.faults.append((self.world.now, self.world.now + seconds + _TAKEN_OVER_IN))

    def _depose(self, vacancy):
        self._fault(vacancy)
        if self.leader:
            self.record.depositions.append(self.world.now)
            self._unserved_since = self.world.now
        return super()._depose(vacancy)

    def _rename_cluster(self, name):
        self.record.cluster_names.set(self.world.now, name)
        self.rename_cluster(name)

    def _slow_api(self, seconds, reply_time):
        self.world.api_time = reply_time
        self.world.later(seconds, lambda: setattr(self.world, "api_time", 0))

    # The world.

    def _next(self, name, role, count, conduct):
        self.world.unusual[name, role].extend([conduct] * count)

    def _refuse_pod_updates(self):
        self.world.refuses_pod_updates = True

    def _label_namespace(self, name, labels):
        self.world.label_namespace(name, labels)

    def _restart(self, receiver, seconds):
        self.world.receivers[receiver].restart(seconds)

    def _look(self, may_list_leases):
        unserved_since = None if self.leader else self._unserved_since
        self.record.looks.append(terminal.look(self.world, may_list_leases, unserved_since))

    def _calendar(self, closed):
        """Write the Calendar with these days closed, or with None delete it."""
        earlier = self.world.stores["calendars"].get("office")
        if closed is not None:
            metadata = earlier["metadata"] if earlier else {"name": "office", "generation": 0}
            metadata = {**metadata, "generation": metadata["generation"] + 1}
            self.world.store("calendars", {"metadata": metadata, "spec": {"closed": closed, "weekend": []}})
        elif earlier:
            self.world.delete("calendars", "office")

    def _create_cron_job(self, name, handed_over):
        if name not in self.world.stores["cronjobs"]:
            spec = self.history["objects"][name]["cronJob"]
            self._cron_jobs[name] = HourlyCronJob(self.world, name, **spec, suspend=handed_over)
            if handed_over:
                self._cron_jobs[name].hand_over()

    def _cron_job(self, name, what):
        if name not in self.world.stores["cronjobs"]:
            return False
        if what == "delete":
            return self.world.delete("cronjobs", name)
        if what == "turn_off":
            return self._cron_jobs[name].edit({}, suspend=True)
        return getattr(self._cron_jobs[name], what)()

    # What people do to an object.

    def _key(self, name):
        return key_in(self.history["objects"].get(name, {}).get("namespace", "ns"), name)

    def _create(self, name):
        cast = self.history["objects"][name]
        if self._key(name) not in self.world.stores["objects"]:
            self.add(name, cast["spec"], labels=cast.get("labels"), namespace=cast.get("namespace", "ns"))

    def _ask(self, subject, key, value, beside=None):
        callers.ask(subject, key, value, "signatures" in self.history, beside)

    def _on_delete(self, subject):
        subject.delete()

    def _on_label(self, subject, labels):
        subject.label(**labels)

    def _on_set(self, subject, field, value):
        subject.edit(**{field: value})

    def _on_pause(self, subject, until=None):
        end = stamp(self._began + until) if until else None
        for each in self._with_twin(subject):
            self._ask(each, names.PAUSED, "incident", {names.PAUSED_UNTIL: end})

    def _on_resume(self, subject):
        for each in self._with_twin(subject):
            self._ask(each, names.PAUSED, None, {names.PAUSED_UNTIL: None})

    def _on_lift(self, subject):
        self._ask(subject, names.RESUME, str(self.world.version))

    def _on_sync(self, subject):
        """Git brings an edit, and a resume that somebody has committed."""
        subject.annotate({names.RESUME: str(self.world.version)}, manager="git")
        subject.edit(warnAfter=f"{600 + len(self.record.steps)}m")

    def _with_twin(self, subject):
        twin = self.history["objects"][subject.name].get("alsoPauses")
        return [subject, self.subjects[twin]] if twin else [subject]

    def _on_run_now(self, subject):
        self._ask(subject, names.RUN_NOW, "true")

    def _on_try_out(self, subject):
        self._ask(subject, names.RUN_WITH, write({"mode": "dry"}, str(self.world.version)))

    def _on_retry(self, subject):
        self._ask(subject, names.RETRY, write("latest", str(self.world.version)))

    def _on_cancel(self, subject):
        self._ask(subject, names.CANCEL, write("all", str(self.world.version)))

    def _on_skip(self, subject, slot):
        self._ask(subject, names.SKIP, stamp(self._began + slot))

    def _on_backfill(self, subject, seconds):
        now = int(self.world.now)
        self._ask(subject, names.BACKFILL, f"{stamp(now - seconds)}/{stamp(now - 60)}/{self.world.version}")
