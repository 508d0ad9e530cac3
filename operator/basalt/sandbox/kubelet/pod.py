"""Takes one Pod from Pending to its end, reporting what a real node would.

A simulated Pod costs one write. A Pod that runs is also bound to a node, so that its deletion is graceful.
"""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from basalt.sandbox.kubelet import NODE
from basalt.sandbox.kubelet.api import Api, Json
from basalt.sandbox.kubelet.environment import ConfigError, resolve
from basalt.sandbox.kubelet.process import execute

EXEC_ANNOTATION = "basalt/sandbox-exec"
SIMULATED = (
    "Simulated by the sandbox's kubelet stand-in: no command was run. "
    f'Annotate the Pod {EXEC_ANNOTATION}: "true" to run it as a local process.'
)
LOST = {"exitCode": 137, "reason": "ContainerStatusUnknown", "message": "The kubelet stand-in was restarted."}
RECHECK_SECONDS = 1
MAX_BACK_OFF_SECONDS = 30


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _condition(kind: str, holds: bool, **detail: str) -> Json:
    return {"type": kind, "status": str(holds), "lastTransitionTime": _now(), **detail}


def _is_unpullable(image: str) -> bool:
    registry, slash, _ = image.partition("/")
    return bool(slash) and registry.partition(":")[0].endswith(".invalid")


class PodLife:
    def __init__(self, api: Api, pod: Json, folder: Path) -> None:
        metadata, spec = pod["metadata"], pod["spec"]
        self.deleted = asyncio.Event()
        self._api = api
        self._pod = pod
        self._path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
        self._folder = folder / metadata["namespace"] / metadata["name"]
        self._executes = metadata.get("annotations", {}).get(EXEC_ANNOTATION) == "true"
        self._initial: list[Json] = spec.get("initContainers", [])
        self._main: list[Json] = spec["containers"]
        self._phase = "Pending"
        self._started = _now()
        self._writing = asyncio.Lock()
        waiting = {"waiting": {"reason": "PodInitializing" if self._initial else "ContainerCreating"}}
        self._statuses: dict[str, Json] = {
            each["name"]: {"name": each["name"], "image": each["image"], "restartCount": 0, "state": waiting}
            for each in [*self._initial, *self._main]
        }
        self.observe(pod)

    def observe(self, pod: Json) -> None:
        self._pod = pod
        if "deletionTimestamp" in pod["metadata"]:
            self.deleted.set()

    async def live(self) -> None:
        spec = self._pod["spec"]
        if self._pod["status"]["phase"] == "Running":
            # Its processes died with an earlier stand-in. Running the command again would double it.
            for status in self._statuses.values():
                status["state"] = {"terminated": LOST}
            await self._finish(succeeded=False)
        elif self.deleted.is_set() or (spec.get("nodeSelector") and not spec.get("nodeName")):
            await self._stay_unscheduled()
        else:
            if self._executes and not spec.get("nodeName"):
                binding = {"metadata": self._identity(), "target": {"name": NODE}}
                await self._api.call("POST", f"{self._path}/binding", binding)
                spec["nodeName"] = NODE
            await self._finish(succeeded=await self._run_containers())

    async def _stay_unscheduled(self) -> None:
        if not self.deleted.is_set():
            message = "no nodes available to schedule pods"
            condition = _condition("PodScheduled", False, reason="Unschedulable", message=message)
            await self._patch({"conditions": [condition]})
            await self.deleted.wait()
        await self._patch({"phase": "Failed"})

    async def _run_containers(self) -> bool:
        for container in self._initial:
            # A sidecar never ends by itself, so it is not run.
            if not await self._run(container, self._executes and "restartPolicy" not in container):
                return False
        return all(await asyncio.gather(*(self._run(each, self._executes) for each in self._main)))

    async def _run(self, container: Json, executes: bool) -> bool:
        """Run a container, again and again if the restart policy says so. Whether it ended well."""
        status = self._statuses[container["name"]]
        policy = self._pod["spec"]["restartPolicy"]
        while (variables := await self._prepare(container)) is not None:
            if "lastState" in status:
                status["restartCount"] += 1
            started = _now()
            if executes:
                end = await self._execute(container, variables)
            else:
                end = {"exitCode": 0, "reason": "Completed", "message": SIMULATED}
            status["state"] = {"terminated": {**end, "startedAt": started, "finishedAt": _now()}}
            again = (policy == "OnFailure" and end["exitCode"]) or (
                policy == "Always" and executes and container in self._main
            )
            if not again or self.deleted.is_set():
                return not end["exitCode"]
            status["lastState"] = status["state"]
            seconds = min(2 ** status["restartCount"], MAX_BACK_OFF_SECONDS)
            message = f"back-off {seconds}s restarting failed container={container['name']}"
            await self._wait(container, "CrashLoopBackOff", message, seconds)
        return False

    async def _prepare(self, container: Json) -> dict[str, str] | None:
        """Wait until the container could start, and give its environment. None if the Pod is deleted."""
        image = container["image"]
        while not self.deleted.is_set():
            if _is_unpullable(image):
                await self._wait(container, "ImagePullBackOff", f'Back-off pulling image "{image}"', None)
                continue
            try:
                return await resolve(self._api, self._pod, container)
            except ConfigError as error:
                await self._wait(container, "CreateContainerConfigError", str(error), RECHECK_SECONDS)
        return None

    async def _execute(self, container: Json, variables: dict[str, str]) -> Json:
        async def report_running() -> None:
            if container in self._main:
                self._phase = "Running"
            self._statuses[container["name"]]["state"] = {"running": {"startedAt": _now()}}
            await self._report()

        return await execute(
            container,
            {"HOSTNAME": self._pod["metadata"]["name"], **variables},
            self._folder,
            on_start=report_running,
            deleted=self.deleted,
            grace_seconds=lambda: self._pod["metadata"].get("deletionGracePeriodSeconds", 0),
        )

    async def _wait(self, container: Json, reason: str, message: str, seconds: float | None) -> None:
        status = self._statuses[container["name"]]
        state = {"waiting": {"reason": reason, "message": message}}
        if status["state"] != state:
            status["state"] = state
            await self._report()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.deleted.wait(), seconds)

    async def _finish(self, *, succeeded: bool) -> None:
        self._phase = "Succeeded" if succeeded else "Failed"
        await self._report()

    async def _report(self) -> None:
        async with self._writing:
            initial, main = (
                [self._container_status(each["name"]) for each in group]
                for group in (self._initial, self._main)
            )
            ready = all(each["ready"] for each in main)
            status = {
                "phase": self._phase,
                "startTime": self._started,
                "conditions": [
                    _condition("PodScheduled", True, lastTransitionTime=self._started),
                    _condition("Ready", ready),
                ],
                "initContainerStatuses": initial,
                "containerStatuses": main,
            }
            if self._phase == "Succeeded" and not self._executes:
                status["message"] = SIMULATED
            await self._patch(status)

    def _container_status(self, name: str) -> Json:
        status = self._statuses[name]
        return {**status, "ready": "running" in status["state"]}

    async def _patch(self, status: Json) -> None:
        # The UID keeps a late write off a newer Pod of the same name.
        body = {"metadata": self._identity(), "status": status}
        pod = await self._api.call("PATCH", f"{self._path}/status", body)
        ended = status.get("phase") in ("Succeeded", "Failed")
        if pod and ended and pod["metadata"].get("deletionGracePeriodSeconds"):
            options = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}}
            await self._api.call("DELETE", self._path, options)

    def _identity(self) -> Json:
        return {key: self._pod["metadata"][key] for key in ("name", "uid")}
