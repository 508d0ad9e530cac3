"""The Job controller and the kubelets of an observed history, as they behave since Kubernetes 1.31."""

import math

from basalt.api import names
from basalt.api.instant import stamp
from rig.simulation.world import container, key_of

GRACE = 30
STOPS_IN = 12
"""How much of its grace period a running Pod uses."""
PULL = 4
"""How long the main container takes to start once the init containers have ended."""
EVICTED_AFTER = 300
_WAITS = container(waiting={"reason": "PodInitializing"})


class JobAtWork:
    """One Job, from the moment that its Pod is scheduled."""

    def __init__(self, world, job, work):
        self._world, self._job, self.work = world, job, work
        self._inits = job["spec"]["template"]["spec"].get("initContainers", ())
        self._is_lost = False
        conduct = work.conduct
        if conduct.stuck:
            waiting = container(waiting={"reason": "ImagePullBackOff", "message": "no such image"})
            self._show("Pending", waiting, init_ended=True)
            self._write_job(active=1)
        elif self._inits:
            self._show("Pending", _WAITS, init_ended=False)
            self._write_job(active=1)
            self._then(conduct.init, lambda: self._pull(_WAITS, conduct.pull or PULL))
        elif conduct.pull:
            self._pull(container(waiting={"reason": "ContainerCreating"}), conduct.pull)
            self._write_job(active=1)
        else:
            self._run()

    def _pull(self, waiting, seconds):
        self._show("Pending", waiting, init_ended=True)
        self._event("Pulling")
        self._then(seconds, lambda: (self._event("Pulled"), self._run()))

    def _event(self, reason):
        world, events = self._world, self._world.stores.setdefault("events", {})
        events[len(events)] = {
            "metadata": {
                "namespace": self._job["metadata"]["namespace"],
                "resourceVersion": str(len(events)),
            },
            "involvedObject": {"uid": world.pod_of(self._job)["metadata"]["uid"]},
            "reason": reason,
            "firstTimestamp": stamp(int(world.now)),
        }

    def _then(self, delay, action):
        self._world.later(delay, lambda: self.work.stopped == math.inf and action())

    def _running(self):
        return container(running={"startedAt": stamp(int(self._world.now))})

    def _ended(self, fails):
        how = {"exitCode": int(fails), "reason": "Error" if fails else "Completed"}
        return container(terminated={**how, "finishedAt": stamp(int(self._world.now))})

    def _show(self, phase, main, init_ended):
        world, began = self._world, stamp(int(self.work.began))

        def state(init):
            is_sidecar = init.get("restartPolicy") == "Always"
            if phase in ("Succeeded", "Failed") or (init_ended and not is_sidecar):
                ended = world.now if is_sidecar else min(self.work.began + self.work.conduct.init, world.now)
                times = {"startedAt": began, "finishedAt": stamp(int(ended))}
                return container(init["name"], terminated={"exitCode": 0, "reason": "Completed", **times})
            return container(init["name"], running={"startedAt": began})

        scheduled = {"type": "PodScheduled", "status": "True", "lastTransitionTime": began}
        status = {"phase": phase, "conditions": [scheduled], "containerStatuses": [main]}
        if self._inits:
            status["initContainerStatuses"] = [state(init) for init in self._inits]
        pod = world.pod_of(self._job) or world.create_pod(self._job, status)
        world.store("pods", pod, spec={**pod["spec"], "nodeName": "node-7"}, status=status)

    def _write_job(self, *conditions, reason="BackoffLimitExceeded", **counts):
        world, metadata = self._world, self._job["metadata"]
        if job := world.find("jobs", key_of(self._job), metadata["uid"]):
            how = {"status": "True", "lastTransitionTime": stamp(int(world.now)), "reason": reason}
            earlier = job["status"].get("conditions", ())
            met = [*earlier, *({"type": each, "message": reason, **how} for each in conditions)]
            status = {"startTime": job["status"]["startTime"], **counts}
            world.store("jobs", job, status=status | ({"conditions": met} if met else {}))

    def _run(self):
        conduct = self.work.conduct
        self._show("Running", self._running(), init_ended=True)
        self._write_job(active=1, ready=1)
        if conduct.lost:
            self._is_lost = True
            self._then(EVICTED_AFTER, self._evict)
        else:
            self._then(conduct.takes, self._exit)

    def _exit(self):
        fails, interrupted = self.work.conduct.fails, self.work.conduct.interrupted
        if interrupted:
            self._delete_pod()
        self._show("Failed" if fails else "Succeeded", self._ended(fails), init_ended=True)
        self.work.end(self._world.now, not (fails or interrupted))
        if fails:
            self._write_job("FailureTarget", "Failed", failed=1)
        else:
            self._write_job("SuccessCriteriaMet", "Complete", reason="CompletionsReached", succeeded=1)
        if interrupted:
            self._remove()

    def _evict(self):
        """No kubelet confirms the deletion, so the Job never gets its last condition."""
        self._delete_pod()
        if self.work.conduct.lost == "fails":
            self.work.ended = self._world.now
            self._write_job("FailureTarget", failed=1, terminating=1)
        else:
            self.work.gone = math.inf
            self._write_job(active=1, ready=1, failed=1, terminating=1)
            self._show_second_pod("Running", self._running())
            self._then(2 * GRACE + self.work.conduct.takes, self._succeed_elsewhere)

    def _show_second_pod(self, phase, main):
        first = self._world.pod_of(self._job)
        kept = {key: first["metadata"][key] for key in ("namespace", "labels", "ownerReferences")}
        name = f"{first['metadata']['name']}-b"
        new = {"metadata": {**kept, "name": name}, "spec": {**first["spec"], "nodeName": "node-8"}}
        pod = self._world.stores["pods"].get(key_of(new), new)
        self._world.store("pods", pod, status={"phase": phase, "containerStatuses": [main]})

    def _succeed_elsewhere(self):
        self._show_second_pod("Succeeded", self._ended(fails=False))
        self.work.end(self._world.now, True)
        counts = {"succeeded": 1, "failed": 1, "terminating": 1}
        self._write_job("SuccessCriteriaMet", reason="CompletionsReached", **counts)

    def _delete_pod(self):
        world, pod = self._world, self._world.pod_of(self._job)
        if pod and "deletionTimestamp" not in pod["metadata"]:
            ends = {"deletionTimestamp": stamp(int(world.now) + GRACE), "deletionGracePeriodSeconds": GRACE}
            world.store("pods", pod, metadata=pod["metadata"] | ends)
            self.work.gone = min(self.work.gone, int(world.now) + GRACE + 30)

    def _remove(self, suffix=""):
        name = key_of(self._job, f"pod-{self._job['metadata']['uid']}{suffix}")
        if name in self._world.stores["pods"]:
            self._world.delete("pods", name)

    def stop(self, deleted):
        """The Job has run out of time, or has been deleted."""
        work, world = self.work, self._world
        if work.ended < math.inf:
            if deleted and work.gone <= world.now:
                self._remove("-b" if self._is_lost else "")
            return
        work.stopped = work.ended = world.now
        self._delete_pod()
        self._write_job("FailureTarget", reason="DeadlineExceeded", failed=1, terminating=1)

        def end():
            self._remove()
            work.gone = world.now
            self._write_job("Failed", reason="DeadlineExceeded", failed=1)

        if self._is_lost:
            self._remove("-b")
            work.gone = world.now if work.gone == math.inf else work.gone
        else:
            world.later(1 if work.conduct.stuck else STOPS_IN, end)


def is_stopped(job):
    return names.STOPPED in job["metadata"]["annotations"] or job["spec"].get("activeDeadlineSeconds") == 0
