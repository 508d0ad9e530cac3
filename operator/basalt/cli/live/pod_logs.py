"""Finding the Pod and the container that hold a run's log."""

from dataclasses import dataclass

from basalt.api.instant import instant
from basalt.api.names import Kind
from basalt.cluster.client import Api, Json
from basalt.cluster.resources import PODS
from basalt.core import identity
from basalt.core.workloads import pod_failures, pods
from basalt.core.workloads.jobs import sidecars_of

_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"


class NoLog(Exception):
    """There is no log to show. The message says why."""

    def __init__(self, why: str, *, yet: bool = False) -> None:
        super().__init__(why)
        self.yet = yet
        """There may be one later."""


@dataclass(frozen=True, slots=True)
class Source:
    namespace: str
    pod: str
    container: str
    previous: bool
    """The container is waiting to be restarted, so its log is that of its last attempt."""
    containers: tuple[str, ...]
    other_pods: tuple[str, ...]

    @property
    def path(self) -> str:
        return f"{PODS.path(self.namespace, self.pod)}/log"

    @property
    def query(self) -> dict[str, str]:
        return {"container": self.container, **({"previous": "true"} if self.previous else {})}


async def _pods_of(api: Api, body: Json, run: Json) -> list[Json]:
    metadata, run_id = body["metadata"], run.get("runId")
    owner = identity.Owner(Kind(body["kind"]), metadata["namespace"], metadata["name"], metadata["uid"])
    spec, path = body.get("spec", {}), PODS.path(owner.namespace)
    launches = spec.get("redispatch", spec)
    if "jobName" not in run and ("queue" in launches or "http" in launches):
        action, place = ("sends messages", "worker") if "queue" in launches else ("makes calls", "service")
        raise NoLog(f"it {action} and starts no Pod; look for {run_id or 'the slot'} in the {place}'s log")
    if run.get("outcome") in ("Missed", "Skipped"):
        raise NoLog(f"the run was {run['outcome'].lower()}, so it had no Pod")
    if run_id is None and run.get("trigger") != "schedule":
        raise NoLog("status no longer has the id of that run")
    run_id = run_id or identity.slot_id(owner, instant(run["scheduledAt"]))
    if owner.kind is Kind.SCHEDULE and "forEach" not in spec:
        job = identity.job_name(owner, run_id)
        return await api.list(path, labelSelector=f"{pods.JOB_NAME}={job}")
    of_items = f"{owner.prefix}-{run_id.partition('-')[2]}-"  # In a fleet too, names follow from the uid.
    return [  # The run has a Job for each item.
        pod
        for pod in await api.list(path, labelSelector=f"{owner.kind.label}={identity.label_value(owner)}")
        if (identity.run_of_job(owner.uid, pods.read_pod(pod).job_name) or "").startswith(of_items)
    ]


def _states(pod: Json) -> dict[str, Json]:
    status = pod.get("status", {})
    return {
        each["name"]: each
        for each in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ()))
    }


def _telling_container(pod: Json, run: Json) -> str:
    """The one that failed, or else an init container that is at work, or else the one that kubectl takes."""
    states, spec, sidecars = _states(pod), pod["spec"], sidecars_of(pod["spec"])
    if run.get("container") in states:
        return str(run["container"])
    for name in (each["name"] for each in spec.get("initContainers", ()) if each["name"] not in sidecars):
        if name in states and states[name].get("state", {}).get("terminated", {}).get("exitCode") != 0:
            return str(name)
    main = [each["name"] for each in spec["containers"]]
    for name in main:
        if states.get(name, {}).get("state", {}).get("terminated", {}).get("exitCode"):
            return str(name)
    preferred = pod["metadata"].get("annotations", {}).get(_DEFAULT_CONTAINER)
    return str(preferred if preferred in main else main[0])


def _why_it_had_no_pod(run: Json) -> str | None:
    if "rows" in run:
        launched = run["rows"].get("sent") or run["rows"].get("failed")
    else:
        launched = run.get("result", {}).get("redispatched")
    if run.get("reason") == "FindFailed" and not launched:
        return "the run could not read its source, so it had no Pod"
    if ("result" in run or "rows" in run) and not launched:
        return "the run launched no item, so it had no Pod"
    if "startedAt" not in run and "duration" not in run and "lastTime" not in run and "runId" in run:
        return "the run was not launched, so it had no Pod"
    return None


def _why_deleted(run: Json) -> str:
    stopped = run.get("reason") in ("TimedOut", "NeverStarted", "Replaced", "Cancelled")
    if stopped or "failed: DeadlineExceeded" in run.get("message", ""):
        return "Kubernetes deletes the Pods of a Job that is stopped, so use `basalt logs -f` on the next run"
    if run.get("podGone") and run.get("podReason") in pod_failures.OWN_FAULTS:
        return (
            "under restartPolicy: OnFailure Kubernetes deletes a Pod that keeps failing, and Never keeps it"
        )
    if run.get("podGone") or run.get("reason") == "JobDeleted":
        return "only a log collector can keep the log of a Pod that is deleted while it runs"
    return "jobHistory says how many Jobs are kept"


def _is_cut_off(pod: Json) -> bool:
    """For a node that is silent, Kubernetes takes `Ready` from its Pods and leaves the rest as it was."""
    holds = {each["type"]: each.get("status") for each in pod.get("status", {}).get("conditions", ())}
    differ = (holds.get("ContainersReady"), holds.get("Ready")) == ("True", "False")
    return differ and not pod["spec"].get("readinessGates")


async def locate(api: Api, body: Json, run: Json, container: str | None = None) -> Source:
    """Takes the Pod that status blames, or else the newest. Raises `NoLog` or `ApiError`."""
    found, going = await _pods_of(api, body, run), "outcome" not in run
    if not found:
        if going:
            raise NoLog(
                f"the run has no Pod yet{': ' + run['message'] if 'message' in run else ''}", yet=True
            )
        if why := _why_it_had_no_pod(run):
            raise NoLog(why)
        if run.get("reason") == "NeverStarted" and "exitCode" not in run:
            raise NoLog(f"none of the run's containers has started; {run.get('message', 'see its Events')}")
        if "runId" not in run and (body["kind"] == Kind.RECONCILER or "forEach" in body.get("spec", {})):
            raise NoLog("the run has no Pod now, and status no longer says whether it launched any item")
        raise NoLog(f"the run's Pod has been deleted, and its log with it; {_why_deleted(run)}")

    def blame(pod: Json) -> tuple[bool, bool, str]:
        is_failed_row = "rows" in run and pod.get("status", {}).get("phase") == "Failed"
        return (
            pod["metadata"]["name"] == run.get("podName"),
            is_failed_row,
            pod["metadata"]["creationTimestamp"],
        )

    found.sort(key=blame)
    *others, pod = found
    name, spec = pod["metadata"]["name"], pod["spec"]
    containers = tuple(each["name"] for each in (*spec.get("initContainers", ()), *spec["containers"]))
    if container and container not in containers:
        raise NoLog(f"Pod {name} has no container {container}; it has {', '.join(containers)}")
    container = container or _telling_container(pod, run)
    status = _states(pod).get(container, {})
    started = status.get("state", {}).keys() & {"running", "terminated"}
    if not started and not status.get("lastState"):
        obstacle = pods.read_pod(pod).obstacle
        why = f"container {container} of Pod {name} has not started{': ' + obstacle if obstacle else ''}"
        raise NoLog(why, yet=going)
    if status.get("state", {}).get("terminated", {}).get("reason") == "ContainerStatusUnknown":
        removed = f"ran, but node {spec.get('nodeName')} has removed it, and its log with it"
        fate = removed if status.get("lastState") else "never started"
        raise NoLog(f"container {container} of Pod {name} {fate}")
    if _is_cut_off(pod):
        raise NoLog(f"Pod {name} is on node {spec.get('nodeName')}, which has stopped reporting", yet=going)
    cause = pod_failures.read_cause(pod)
    if cause and cause.container == container and cause.reason in pod_failures.NOT_STARTED:
        raise NoLog(f"container {container} of Pod {name} could not be started: {cause.detail}")
    other_pods = tuple(each["metadata"]["name"] for each in reversed(others))
    return Source(body["metadata"]["namespace"], name, container, not started, containers, other_pods)
