"""What is known of a Pod's containers, and the Pod status that a real kubelet would make of it."""

from datetime import UTC, datetime
from uuid import uuid4

from basalt.sandbox.kubelet.api import Json

NOT_LOCATED = {
    "exitCode": 137,
    "reason": "ContainerStatusUnknown",
    "message": "The container could not be located when the pod was terminated",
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
        self.state: Json = {"waiting": {"reason": waiting_reason}}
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

    def close(self) -> None:
        """Give an end to the containers that were still waiting, though they have no start."""
        reached = [*self.initial, *self.main] if self._initialized else self._reached_initial()
        for container in reached:
            if "waiting" in container.state:
                container.state = container.last_state or {"terminated": NOT_LOCATED}

    def render(self, final_phase: str | None = None) -> Json:
        # One container that has not started keeps the Pod pending, whatever the others do.
        phase = final_phase or ("Running" if all(each.has_started for each in self.main) else "Pending")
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
            "phase": phase,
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
