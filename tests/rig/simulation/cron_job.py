"""A CronJob of a simulation, with as much of Kubernetes' CronJob controller as bears on a hand-over."""

from basalt.api import names
from basalt.api.instant import instant, stamp
from rig.simulation.simulation import JOB


class CronJob:
    """It fires every minute. Its controller reads it, creates a Job, and then writes its status."""

    def __init__(self, world, name="x", **spec):
        self._world, self._name = world, name
        self.slots = []
        """Those that the CronJob controller has run."""
        self.lag = 0.3
        """How long each of the controller's requests takes."""
        spec = {"schedule": "* * * * *", "jobTemplate": JOB, **spec}
        world.store("cronjobs", {"metadata": {"name": name, "generation": 1}, "spec": spec, "status": {}})
        self._sync()

    @property
    def body(self):
        return self._world.stores["cronjobs"].get(self._name)

    def edit(self, annotations=None, **spec):
        metadata, changed = self.body["metadata"], {**self.body["spec"], **spec}
        metadata = {**metadata, "generation": metadata["generation"] + (changed != self.body["spec"])}
        if annotations is not None:
            metadata["annotations"] = annotations
        self._world.store("cronjobs", self.body, metadata=metadata, spec=changed)

    def hand_over(self):
        self.edit({names.HANDED_OVER: "true"}, suspend=True)

    def hand_back(self):
        self.edit({}, suspend=False)

    def _write(self, seen, **status):
        if self.body and self.body["metadata"]["resourceVersion"] == seen["metadata"]["resourceVersion"]:
            self._world.write_cron_job_status(seen, status, "kube-controller-manager")

    def _is_going(self, reference):
        job = self._world.stores["jobs"].get(reference["name"])
        # It knows of the end only of its own Jobs.
        return job and ("conditions" not in job["status"] or "labels" in job["metadata"])

    def _sync(self):
        world, seen = self._world, self.body
        if seen is None:
            return
        status, slot = seen["status"], self._latest_slot()
        active = [each for each in status.get("active", ()) if self._is_going(each)]
        last = instant(status.get("lastScheduleTime") or seen["metadata"]["creationTimestamp"])
        forbidden = active and seen["spec"].get("concurrencyPolicy") == "Forbid"
        if active != status.get("active", []):
            self._write(seen, active=active)
        elif slot > last and not seen["spec"].get("suspend") and not forbidden:
            world.later(self.lag, lambda: self._launch(seen, slot))
            return
        self._rest()

    def _latest_slot(self):
        return int(self._world.now) // 60 * 60

    def _rest(self):
        self._world.later(0.25, self._sync)

    def _run(self, job, slot):
        world, name = self._world, job["metadata"]["name"]
        owner = world.stores["objects"]["x"]["metadata"]["uid"]
        world.overlaps += [(by, other, name) for by, other in world.running.values() if by == owner]
        world.running[job["metadata"]["uid"]] = owner, name
        world.later(world.job_time, lambda: world.finish(job, "Complete"))

    def _launch(self, seen, slot):
        world, name = self._world, f"{self._name}-{slot // 60}"
        if (job := world.stores["jobs"].get(name)) is None:
            job = world.store("jobs", {"metadata": {"name": name}, "spec": JOB["spec"], "status": {}})
            self.slots.append(stamp(slot))
            self._run(job, slot)
        active = [*seen["status"].get("active", ()), {"name": name, "uid": job["metadata"]["uid"]}]

        def record():
            self._write(seen, lastScheduleTime=stamp(slot), active=active)
            self._sync()

        world.later(self.lag, record)
