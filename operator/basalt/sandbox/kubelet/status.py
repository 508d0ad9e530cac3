"""What is known of a Pod's containers, and the Pod status that a real kubelet would make of it."""

from datetime import UTC, datetime
from uuid import uuid4

from basalt.sandbox.kubelet.api import Json

NOT_LOCATED = {
    "exitCode": 137,
    "reason": "ContainerStatusUnknown",
    "message": "The container could not be located when the pod was terminated",
}
REMOVED = {
    **NOT_LOCATED,
    "message": "The container could not be located when the pod was deleted.  "
    "The container used to be Running",
}


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def condition(kind: str, holds: bool, **detail: str) -> Json:
    return {"type": kind, "status": str(holds), "lastTransitionTime": now(), **detail}


class Container:
    def __init__(self, spec: Json, waiting_reason: str, *, is_init: bool) -> None:
        self.spec = spec
        self.name: str = spec["name"]
        self.is_init = is_init
        self.is_sidecar = is_init and spec.get("restartPolicy") == "Always"
        self.first_state: Json = {"waiting": {"reason": waiting_reason}}
        self.state = self.first_state
        self.last_state: Json = {}
        self.restarts = 0
        self._id: str | None = None

    @property
    def has_started(self) -> bool:
        return self._id is not None

    @property
    def succeeded(self) -> bool:
        return bool(self.state.get("terminated", {}).get("exitCode") == 0)

    def start(self) -> None:
        self.restarts += self.has_started
        if "terminated" in self.state:
            self.last_state = self.state
        self._id = f"stand-in://{uuid4().hex}"
        self.state = {"running": {"startedAt": now()}}

    def end(self, result: Json) -> None:
        ended = {**result, **self.state["running"], "finishedAt": now(), "containerID": self._id}
        self.state = {"terminated": ended}

    def status(self) -> Json:
        running = "running" in self.state
        return {
            "name": self.name,
            "image": self.spec["image"],
            "imageID": self.spec["image"] if self.has_started else "",
            "containerID": self._id or "",
            "state": self.state,
            "lastState": self.last_state,
            "restartCount": self.restarts,
            "started": running,
            "ready": self.succeeded if self.is_init and not self.is_sidecar else running,
        }


class PodStatus:
    def __init__(self, spec: Json) -> None:
        reason = "PodInitializing" if spec.get("initContainers") else "ContainerCreating"
        self.initial = [Container(each, reason, is_init=True) for each in spec.get("initContainers", [])]
        self.main = [Container(each, reason, is_init=False) for each in spec["containers"]]
        self._started = now()
        self._conditions: dict[str, Json] = {}
        self._phase = "Pending"

    def stop_waiting(self, *, is_deleted: bool) -> bool:
        """A Pod that is stopped no longer says what its containers waited for. Whether that is a change."""
        containers = [*self.initial, *self.main]
        before = [(each.state, each.last_state) for each in containers]
        for container in containers:
            if "waiting" in container.state:
                container.state = container.last_state or container.first_state
            if is_deleted:
                container.last_state = {}
        return before != [(each.state, each.last_state) for each in containers]

    def evict(self) -> bool:
        """The node removes an evicted Pod's containers, and forgets their end. False if none ran."""
        for container in self.main:
            if container.has_started:
                container.state, container.last_state = container.first_state, {"terminated": REMOVED}
                container.restarts += 1
        return any(each.has_started for each in self.main)

    def close(self) -> None:
        """Give an end to the containers that were still waiting, though they have no start."""
        reached = [*self.initial, *self.main] if self._initialized else self._reached_initial()
        for container in reached:
            if "waiting" in container.state:
                container.state = {"terminated": NOT_LOCATED}

    def render(self, final_phase: str | None = None) -> Json:
        # One container that has not started keeps the Pod pending, whatever the others do.
        if all(each.has_started for each in self.main) and any("running" in each.state for each in self.main):
            self._phase = "Running"
        serving = [each for each in [*self.initial, *self.main] if each.is_sidecar or not each.is_init]
        ready = all("running" in each.state for each in serving)
        holding = {
            "PodScheduled": True,
            "Initialized": self._initialized,
            "ContainersReady": ready,
            "Ready": ready,
        }
        for kind, holds in holding.items():
            if self._conditions.get(kind, {}).get("status") != str(holds):
                self._conditions[kind] = condition(kind, holds)
        return {
            "phase": final_phase or self._phase,
            "startTime": self._started,
            "conditions": [*self._conditions.values()],
            "initContainerStatuses": [each.status() for each in self.initial],
            "containerStatuses": [each.status() for each in self.main],
        }

    @property
    def _initialized(self) -> bool:
        return all(each.has_started if each.is_sidecar else each.succeeded for each in self.initial)

    def _reached_initial(self) -> list[Container]:
        return [each for each in self.initial if each.has_started] or self.initial[:1]
