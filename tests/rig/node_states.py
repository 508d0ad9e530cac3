"""Pods and Jobs in the states that a real kubelet and Job controller give them, for the simulation."""

from basalt.api.instant import stamp
from rig.simulation.simulation import JOB

NODE = "node-7"
INITIALIZING = {"waiting": {"reason": "PodInitializing"}}
NO_IMAGE = {"waiting": {"reason": "ImagePullBackOff", "message": "no such tag"}}
TAINTED = {
    "type": "DisruptionTarget",
    "status": "True",
    "reason": "DeletionByTaintManager",
    "message": "Taint manager: deleting due to NoExecute taint",
}
NEWER, OLDER = "1.34", "1.30"
"""Only the newer Job controller holds a Job's last condition back while a Pod is terminating."""
_CONDITIONS = {
    (NEWER, True): "SuccessCriteriaMet",
    (NEWER, False): "FailureTarget",
    (OLDER, True): "Complete",
    (OLDER, False): "Failed",
}


def template(job=(), main=(), **pod):
    (container,) = JOB["spec"]["template"]["spec"]["containers"]
    return {"spec": {**dict(job), "template": {"spec": {"containers": [container | dict(main)], **pod}}}}


def pod_status(phase, main, **init):
    return {
        "phase": phase,
        "initContainerStatuses": [{"name": name, "state": state} for name, state in init.items()],
        "containerStatuses": [{"name": "main", "state": main}],
    }


def problems(subject):
    return {each["reason"]: each["message"] for each in subject.status.get("recentProblems", ())}


class ByHand:
    """One Job of a simulation and its Pod, which do only what the test says."""

    def __init__(self, simulation, name=None):
        self.simulation, self.world = simulation, simulation.world
        self.name = name or list(self.world.stores["jobs"])[-1]
        self.pod_name = self.world.pod_of(self.job)["metadata"]["name"]

    @property
    def job(self):
        return self.world.stores["jobs"][self.name]

    @property
    def pod(self):
        return self.world.stores["pods"][self.pod_name]

    @property
    def now(self):
        return stamp(int(self.world.now))

    @property
    def is_stopped(self):
        return self.job["spec"].get("activeDeadlineSeconds") == 0

    def ended(self, code, reason=None, **more):
        reason = reason or ("Error" if code else "Completed")
        return {"terminated": {"exitCode": code, "reason": reason, "finishedAt": self.now, **more}}

    def pod_is(self, status, **metadata):
        pod, spec = self.pod, {**self.pod["spec"], "nodeName": NODE}
        self.world.store("pods", pod, metadata=pod["metadata"] | metadata, spec=spec, status=status)

    def pod_is_deleted(self, *conditions, grace=30):
        """It is terminating until `pod_goes`."""
        until = stamp(int(self.world.now) + grace)
        status = {**self.pod["status"], "conditions": list(conditions)}
        self.pod_is(status, deletionTimestamp=until, deletionGracePeriodSeconds=grace)

    def pod_goes(self):
        self.world.delete("pods", self.pod_name)

    def another_pod(self, status):
        metadata = {key: self.pod["metadata"][key] for key in ("labels", "ownerReferences")}
        body = {"metadata": {**metadata, "name": f"{self.pod_name}-2"}, "spec": self.pod["spec"]}
        self.world.store("pods", body, status=status)

    def job_is(self, **status):
        self.world.store("jobs", self.job, status=self.job["status"] | status)

    def job_ends(self, succeeded=False, version=OLDER, reason="BackoffLimitExceeded"):
        condition = {
            "type": _CONDITIONS[version, succeeded],
            "status": "True",
            "lastTransitionTime": self.now,
        }
        condition |= {} if succeeded else {"reason": reason, "message": "it is over"}
        self.job_is(conditions=[condition], active=0, ready=0, **{"succeeded" if succeeded else "failed": 1})

    def event(self, reason, message, kind="Warning"):
        metadata = {"namespace": "ns", "resourceVersion": str(len(self.world.stores.get("events", ())))}
        event = {"metadata": metadata, "type": kind, "reason": reason, "message": message}
        event["firstTimestamp"] = self.now
        self.world.stores.setdefault("events", {})[metadata["resourceVersion"]] = event
