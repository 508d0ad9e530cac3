"""Takes one Pod from Pending to its end, reporting what a real node would.

A simulated Pod that completes at once costs one write. Any other is also bound to the node, so that its
deletion is graceful and its logs can be asked for. It passes through the states in tests/node/recordings.
"""

import asyncio
from collections.abc import Callable

from basalt.sandbox.kubelet import ANNOTATION_PREFIX, NODE
from basalt.sandbox.kubelet.api import Api, Json
from basalt.sandbox.kubelet.environment import ConfigError, resolve
from basalt.sandbox.kubelet.logs import Logs
from basalt.sandbox.kubelet.process import execute
from basalt.sandbox.kubelet.status import NOT_LOCATED, Container, PodStatus, condition
from basalt.sandbox.kubelet.stop import Stop

EXEC_ANNOTATION = f"{ANNOTATION_PREFIX}exec"
EVICT_ANNOTATION = f"{ANNOTATION_PREFIX}evict"
SIMULATED = (
    "Simulated by the sandbox's kubelet stand-in: no command was run. "
    f'Annotate the Pod {EXEC_ANNOTATION}: "true" to run it as a local process.'
)
LOST = {**NOT_LOCATED, "message": "The kubelet stand-in was restarted."}
PAST_DEADLINE = "Pod was active on the node longer than the specified deadline"
RECHECK_SECONDS = 1
# A deleted Pod that no node has is failed by the Pod garbage collector, unless it is gone by then.
POD_GC_SECONDS = 5
TEAR_DOWN_SECONDS = 3
MAX_BACK_OFF_SECONDS = 30
# The kubelet gives a container this long even when it is told to give none.
MIN_GRACE_SECONDS = 2


def _is_unpullable(image: str) -> bool:
    registry, slash, _ = image.partition("/")
    return bool(slash) and registry.partition(":")[0].endswith(".invalid")


class PodLife:
    def __init__(self, api: Api, pod: Json, logs: Logs) -> None:
        metadata = pod["metadata"]
        self._api = api
        self._logs = logs
        self._path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
        self._executes = metadata.get("annotations", {}).get(EXEC_ANNOTATION) == "true"
        self._is_bound = bool(pod["spec"].get("nodeName"))
        self._status = PodStatus(pod["spec"])
        self._stop = Stop()
        # Native sidecars are stopped after the other containers, within the same grace period.
        self._stop_sidecars = Stop()
        self._stop_sidecars.overdue = self._stop.overdue
        self._verdict: Json = {}
        """The reason and message of a failure that is the kubelet's own doing."""
        self._writing = asyncio.Lock()
        self.observe(pod)

    def observe(self, pod: Json) -> None:
        self._pod = pod
        if "deletionTimestamp" in pod["metadata"]:
            self._stop.ask(max(pod["metadata"].get("deletionGracePeriodSeconds", 0), MIN_GRACE_SECONDS))
        elif resource := pod["metadata"].get("annotations", {}).get(EVICT_ANNOTATION):
            self._fail("Evicted", f"The node was low on resource: {resource}. ", MIN_GRACE_SECONDS)

    def forget(self) -> None:
        """The Pod is gone from the API server, or something else has finished it."""
        self._stop.ask(MIN_GRACE_SECONDS)

    async def live(self) -> None:
        spec, status = self._pod["spec"], self._pod["status"]
        known = status.get("initContainerStatuses", []) + status.get("containerStatuses", [])
        if self._executes and any(each.get("containerID") for each in known):
            # Its processes died with an earlier stand-in. Running a command again would double it.
            for container in [*self._status.initial, *self._status.main]:
                container.state = {"terminated": LOST}
            await self._report("Failed")
        elif not self._is_bound and (
            "deletionTimestamp" in self._pod["metadata"] or spec.get("nodeSelector")
        ):
            await self._stay_unscheduled()
        else:
            if self._executes or self._verdict:
                await self._bind()
                await self._report()
            await self._report("Succeeded" if await self._run_to_deadline() else "Failed")

    @property
    def _grace_seconds(self) -> int:
        return max(int(self._pod["spec"]["terminationGracePeriodSeconds"]), MIN_GRACE_SECONDS)

    def _fail(self, reason: str, message: str, grace_seconds: int) -> None:
        if not self._stop.asked.is_set():
            self._verdict = {"reason": reason, "message": message}
            self._stop.ask(grace_seconds)

    async def _stay_unscheduled(self) -> None:
        if not self._stop.asked.is_set():
            message = "no nodes available to schedule pods"
            unscheduled = condition("PodScheduled", False, reason="Unschedulable", message=message)
            await self._patch({"conditions": [unscheduled]})
            await self._stop.asked.wait()
        if not self._verdict:
            await asyncio.sleep(POD_GC_SECONDS)
        await self._patch({"phase": "Failed", **self._verdict})

    async def _run_to_deadline(self) -> bool:
        if seconds := self._pod["spec"].get("activeDeadlineSeconds"):
            failure = "DeadlineExceeded", PAST_DEADLINE, self._grace_seconds
            asyncio.get_running_loop().call_later(seconds, self._fail, *failure)
        async with asyncio.TaskGroup() as sidecars:
            succeeded = await self._run_in_order(sidecars)
            self._stop_sidecars.ask(self._grace_seconds)
        is_deleted = "deletionTimestamp" in self._pod["metadata"]
        if is_deleted and succeeded and self._executes:
            # A real kubelet is slow enough that the Job controller has counted the Pod as failed by then.
            await asyncio.sleep(TEAR_DOWN_SECONDS)
        if self._status.stop_waiting(is_deleted=is_deleted):
            await self._report()
        if self._verdict.get("reason") == "Evicted" and self._status.evict():
            await self._report("Failed")
        self._status.close()
        return succeeded and not self._verdict

    async def _run_in_order(self, sidecars: asyncio.TaskGroup) -> bool:
        for container in self._status.initial:
            if container.is_sidecar:
                if not await self._start_sidecar(container, sidecars):
                    return False
            elif not await self._run(container):
                return False
        return all(await asyncio.gather(*map(self._run, self._status.main)))

    async def _start_sidecar(self, container: Container, sidecars: asyncio.TaskGroup) -> bool:
        started: asyncio.Future[bool] = asyncio.Future()

        def settle(_: object = None) -> None:
            if not started.done():
                started.set_result(container.has_started)

        sidecars.create_task(self._run(container, settle)).add_done_callback(settle)
        return await started

    async def _run(self, container: Container, on_start: Callable[[], None] = lambda: None) -> bool:
        """Run a container, again and again if the restart policy says so. Whether it ended well."""
        stop = self._stop
        while (variables := await self._prepare(container, stop)) is not None:
            stop = self._stop_sidecars if container.is_sidecar else self._stop
            container.start()
            container.end(await self._execute(container, variables, stop, on_start))
            await self._report_end(container)
            if stop.asked.is_set() or not self._restarts(container):
                return container.succeeded
            seconds = min(2**container.restarts, MAX_BACK_OFF_SECONDS)
            if not container.is_sidecar:  # A sidecar is shown as terminated until it runs again.
                container.last_state = container.state
                message = f"back-off {seconds}s restarting failed container={container.name}"
                await self._wait(container, "CrashLoopBackOff", message)
            await stop.sleep(seconds)
        return False

    def _restarts(self, container: Container) -> bool:
        policy = self._pod["spec"]["restartPolicy"]
        if container.is_sidecar or (policy == "Always" and self._executes and not container.is_init):
            return True
        return policy != "Never" and not container.succeeded

    async def _report_end(self, container: Container) -> None:
        """A container's end is shown before the Pod's, but for the last of a Pod that is stopped."""
        others = [each for each in [*self._status.initial, *self._status.main] if each is not container]
        goes_on = any("terminated" not in each.state for each in others)
        if self._is_bound and (goes_on or not self._stop.asked.is_set()):
            await self._report()

    async def _prepare(self, container: Container, stop: Stop) -> dict[str, str] | None:
        """Wait until the container could start, and give its environment. None if it is stopped first."""
        image = container.spec["image"]
        while not stop.asked.is_set():
            if _is_unpullable(image):
                await self._wait(container, "ErrImagePull", f'failed to pull image "{image}"')
                await self._wait(container, "ImagePullBackOff", f'Back-off pulling image "{image}"')
                await stop.sleep(None)
                continue
            try:
                return await resolve(self._api, self._pod, container.spec)
            except ConfigError as error:
                await self._wait(container, "CreateContainerConfigError", str(error))
                await stop.sleep(RECHECK_SECONDS)
        return None

    async def _execute(
        self, container: Container, variables: dict[str, str], stop: Stop, on_start: Callable[[], None]
    ) -> Json:
        async def announce() -> None:
            await self._report()
            on_start()

        # A sidecar often relies on its image's entrypoint, and then only seems to run.
        if not self._executes or (container.is_sidecar and not container.spec.get("command")):
            on_start()
            if container.is_sidecar:
                await stop.asked.wait()
            return {"exitCode": 0, "reason": "Completed", "message": SIMULATED}
        with self._logs.capture(self._logs.path(self._pod, container.name, container.restarts)) as output:
            return await execute(
                container.spec,
                {"HOSTNAME": self._pod["metadata"]["name"], **variables},
                self._logs.folder(self._pod),
                output=output,
                on_start=announce,
                stop=stop,
            )

    async def _wait(self, container: Container, reason: str, message: str) -> None:
        state = {"waiting": {"reason": reason, "message": message}}
        if container.state != state:
            container.state = state
            await self._bind()
            await self._report()

    async def _bind(self) -> None:
        if not self._is_bound:
            self._is_bound = True
            binding = {"metadata": self._identity(), "target": {"name": NODE}}
            async with self._writing:
                await self._api.call("POST", f"{self._path}/binding", binding)
            self._pod["spec"]["nodeName"] = NODE

    async def _report(self, final_phase: str | None = None) -> None:
        async with self._writing:
            status = self._status.render(final_phase)
            if final_phase == "Succeeded" and not self._executes:
                status["message"] = SIMULATED
            if final_phase:
                status |= self._verdict
            if status.get("reason") == "Evicted":
                detail = {"reason": "TerminationByKubelet", "message": status["message"]}
                status["conditions"].append(condition("DisruptionTarget", True, **detail))
            await self._patch(status)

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
