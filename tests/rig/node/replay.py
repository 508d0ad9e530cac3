"""A simulation whose one Job goes through the states of a recording."""

import math
from functools import partial

from basalt.api import names
from rig.node.recordings import recorded
from rig.schedules import RARELY
from rig.simulation.simulation import Simulation
from rig.simulation.world import World


class RecordedWorld(World):
    def __init__(self, name, *arguments):
        super().__init__(*arguments)
        self._name, self._is_stopped = name, False
        self.stores["events"] = {}

    def _start(self, job):
        self._play(job, int(self.now), slice(_stop_of(self._name)))

    def run_out_of_time(self, job):
        """What followed the stop on the node follows it here, whenever the rules ask for it."""
        stop = _stop_of(self._name)
        assert stop is not None, "Basalt did not stop this Job on the node"
        if not self._is_stopped:
            self._is_stopped = True
            self._play(job, math.ceil(self.now - int(recorded(self._name)[stop]["at"])), slice(stop, None))

    def _play(self, job, began, part):
        for line in recorded(self._name, began)[part]:
            self.later(began + line["at"] - self.now, partial(self._show, job["metadata"]["name"], job, line))

    def _show(self, name, job, line):
        if event := line.get("events"):
            version = str(len(self.stores["events"]))
            self.stores["events"][version] = {
                **event,
                "metadata": {"namespace": "ns", "resourceVersion": version},
            }
        elif pod := line.get("pods"):
            template = job["spec"]["template"]
            labels = {**template["metadata"]["labels"], "batch.kubernetes.io/job-name": name}
            owner = {"name": name, "uid": job["metadata"]["uid"], "controller": True}
            pod_name = pod["metadata"]["name"]
            metadata = {**template["metadata"], **pod["metadata"], "uid": pod_name}
            metadata |= {"labels": labels, "ownerReferences": [owner]}
            self.store("pods", pod, metadata=metadata, spec=template["spec"] | pod["spec"])
            if line.get("gone"):
                self.delete("pods", pod_name)
        elif line.get("gone"):
            self.delete("jobs", name)
        else:
            self.store("jobs", self.stores["jobs"][name], status=line["jobs"]["status"])

    def _end_pods(self, job):
        """The recording has what follows."""


def _stop_of(name):
    """The number of the first line that shows that Basalt had stopped the Job, if it did."""
    lines = recorded(name)
    if not any("stopped" in line.get("jobs", ()) for line in lines):
        return None
    return next(
        number
        for number, line in enumerate(lines)
        if "stopped" in line.get("jobs", ())
        or "deletionTimestamp" in line.get("pods", {}).get("metadata", ())
    )


def replay(scenario):
    """The simulation at the moment when the scenario's run is asked for."""
    spec = {**RARELY, **scenario.policy, "jobTemplate": scenario.template}
    simulation = Simulation(spec, "2027-03-01T00:00:00Z", world=partial(RecordedWorld, scenario.name)).wait(
        10
    )
    simulation.run_now()
    if scenario.deed == "cancel":
        cancel = partial(simulation.annotate, {names.CANCEL: "all/1"})
        simulation.world.later(recorded(scenario.name)[_stop_of(scenario.name)]["at"], cancel)
    return simulation
