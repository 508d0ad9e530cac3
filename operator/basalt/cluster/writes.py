"""The requests by which the operator changes things, each guarded against acting on a stale view."""

import time

import orjson

from basalt.api import names, signatures
from basalt.api.instant import stamp
from basalt.cluster.client import JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH, Api, ApiError, Json
from basalt.cluster.resources import CRON_JOBS, EVENTS, JOBS, PODS, custom
from basalt.core.effects import DeletePod, Release, Report, StopJob, StopPod, UpdateCronJob
from basalt.core.identity import Owner
from basalt.core.workloads.pods import JOB_TRACKING


def path_of(owner: Owner) -> str:
    return custom(owner.kind).path(owner.namespace, owner.name)


def reference(owner: Owner) -> Json:
    return {"apiVersion": names.API_VERSION, "kind": owner.kind, "name": owner.name, "uid": owner.uid}


async def write_status(api: Api, owner: Owner, version: str, status: bytes) -> Json:
    return await replace_status(api, path_of(owner), version, status)


async def replace_status(api: Api, path: str, version: str, status: bytes) -> Json:
    """Refused unless the object is still at `version`, so nobody rewinds a status unseen.

    A PUT would have to repeat every label and annotation, or erase from `managedFields` who set them.
    """
    patch = [
        {"op": "replace", "path": "/metadata/resourceVersion", "value": version},
        {"op": "add", "path": "/status", "value": orjson.Fragment(status)},
    ]
    return await api.request("PATCH", f"{path}/status", patch, media_type=JSON_PATCH)


async def update_cron_job(api: Api, namespace: str, update: UpdateCronJob, query: dict[str, str]) -> Json:
    """`query` names the field manager, by which a slot's claim is signed."""
    times = {"lastScheduleTime": update.last_slot, "lastSuccessfulTime": update.last_success}
    status: Json = {field: stamp(moment) for field, moment in times.items() if moment}
    if update.active is not None:
        job = {"apiVersion": "batch/v1", "kind": "Job", "namespace": namespace}
        status["active"] = [{**job, "name": name, "uid": uid} for name, uid in update.active]
    patch = {"metadata": {"resourceVersion": update.version}, "status": status}
    path = f"{CRON_JOBS.path(namespace, update.name)}/status"
    return await api.request("PATCH", path, patch, query, MERGE_PATCH)


async def claim_run_now(api: Api, owner: Owner, version: str) -> Json:
    metadata = {"resourceVersion": version, "annotations": {names.RUN_NOW: None, names.RUN_CLAIMED: version}}
    return await api.request("PATCH", path_of(owner), {"metadata": metadata}, media_type=MERGE_PATCH)


async def end_pause(api: Api, owner: Owner, version: str) -> Json:
    metadata = {"resourceVersion": version, "annotations": {names.PAUSED: None, names.PAUSED_UNTIL: None}}
    return await api.request("PATCH", path_of(owner), {"metadata": metadata}, media_type=MERGE_PATCH)


async def refusal_of_a_forgery(api: Api, owner: Owner) -> str | None:
    """What the admission policy says to a signature under another name, if it is in force."""
    patch = {"metadata": {"annotations": {signatures.KEYS[names.PAUSED]: f"basalt:check\n{time.time()}"}}}
    try:
        await api.request("PATCH", path_of(owner), patch, {"dryRun": "All"}, MERGE_PATCH)
    except ApiError as error:
        if signatures.POLICY_MESSAGE not in str(error):
            raise
        return str(error)
    return None


async def stop_job(api: Api, namespace: str, job: StopJob, now: float) -> Json:
    """Let the Job run out of time: the Job controller then ends its Pods, and the Job stays."""
    metadata = {"uid": job.uid, "annotations": {names.STOPPED: f"{job.reason} {stamp(int(now))}"}}
    patch = {"metadata": metadata, "spec": {"activeDeadlineSeconds": 0}}
    return await api.request("PATCH", JOBS.path(namespace, job.name), patch, media_type=MERGE_PATCH)


async def stop_pod(api: Api, namespace: str, pod: StopPod) -> None:
    await api.request("DELETE", PODS.path(namespace, pod.name), {"preconditions": {"uid": pod.uid}})


async def delete_job(api: Api, namespace: str, name: str, uid: str) -> None:
    options = {"propagationPolicy": "Background", "preconditions": {"uid": uid}}
    await api.request("DELETE", JOBS.path(namespace, name), options)


async def release_pod(api: Api, namespace: str, pod: Release) -> Json:
    """Keeping managedFields up to date is two fifths of what this costs the server, so they are cleared."""
    cleared: Json = {} if pod.keep_managers else {"managedFields": [{}]}
    patch = {
        "metadata": {"resourceVersion": pod.version, **cleared},
        "spec": {"schedulingGates": [{"name": names.STAGED, "$patch": "delete"}]},
    }
    return await api.request("PATCH", PODS.path(namespace, pod.name), patch, media_type=STRATEGIC_PATCH)


async def delete_pod(api: Api, namespace: str, pod: DeletePod) -> None:
    """For a Pod whose Job has gone, so that nothing is left to count it."""
    path = PODS.path(namespace, pod.name)
    patch = {
        "metadata": {"resourceVersion": pod.version, "$deleteFromPrimitiveList/finalizers": [JOB_TRACKING]}
    }
    metadata = (await api.request("PATCH", path, patch, media_type=STRATEGIC_PATCH))["metadata"]
    if "deletionTimestamp" not in metadata:
        await api.request("DELETE", path, {"preconditions": {"resourceVersion": metadata["resourceVersion"]}})


async def fence_pod(api: Api, pod: Json) -> Json:
    """Change a gated Pod's version, so that a release which is already on its way is refused."""
    metadata = pod["metadata"]
    version = metadata["resourceVersion"]
    patch = {
        "metadata": {"resourceVersion": version, "annotations": {names.STAGED: f"withdrawn at {version}"}}
    }
    path = PODS.path(metadata["namespace"], metadata["name"])
    return await api.request("PATCH", path, patch, media_type=MERGE_PATCH)


async def post_event(api: Api, namespace: str, involved: Json, report: Report, suffix: str = "") -> None:
    """Of the Events about one object that have the same `suffix`, the server takes only the first."""
    now = stamp(int(time.time()))
    event = {
        "metadata": {"name": f"{involved['name'][:200].rstrip('-.')}.{suffix or f'{time.time_ns():x}'}"},
        "involvedObject": {**involved, "namespace": namespace},
        "type": "Warning" if report.warning else "Normal",
        "reason": report.reason,
        "message": report.message,
        "source": {"component": "basalt"},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
    await api.request("POST", EVENTS.path(namespace), event)
