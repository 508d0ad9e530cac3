"""What only Events can tell: why a Job has no Pod, why a volume does not mount, and what a probe has done."""

import re

from basalt.cluster.client import Api, Json
from basalt.cluster.resources import EVENTS
from basalt.core.workloads.pod_failures import PROBES

_OBSTACLES = frozenset({
    "FailedCreate", "FailedAttachVolume", "FailedMapVolume", "FailedMount", "FailedBinding",
    "FailedCreatePodContainer", "FailedCreatePodSandBox", "NetworkNotReady",
    "FailedPrepareDynamicResources", "FailedResourceClaimCreation",
})  # fmt: skip
"""The Warnings that keep a Pod from starting, and that its status does not show."""


async def _events(api: Api, namespace: str, selector: str) -> list[Json]:
    """Newest first."""
    events = await api.list(EVENTS.path(namespace), fieldSelector=selector)
    return sorted(events, key=lambda event: int(event["metadata"]["resourceVersion"]), reverse=True)


async def latest_obstacle(api: Api, namespace: str, uid: str) -> str | None:
    events = await _events(api, namespace, f"involvedObject.uid={uid},type=Warning")
    return next((f"{e['reason']}: {e.get('message')}" for e in events if e.get("reason") in _OBSTACLES), None)


async def killing_probe(api: Api, namespace: str, uid: str, container: str) -> str | None:
    """The kubelet names the probe only if the Pod goes on. Otherwise it just stops the container.

    Of a failed probe's own Event, only the first word is read, as the rest is what the program has answered.
    """
    events = await _events(api, namespace, f"involvedObject.uid={uid}")
    kills = [event.get("message", "") for event in events if event.get("reason") == "Killing"]
    found = [re.match(rf"Container {re.escape(container)} failed (\w+) probe", kill) for kill in kills]
    if f"Stopping container {container}" in kills:
        found += [
            re.match("(Liveness|Startup) probe failed", event.get("message", ""))
            for event in events
            if event.get("involvedObject", {}).get("fieldPath", "").endswith(f"{{{container}}}")
        ]
    return next((PROBES.get(f"{each[1].lower()}Probe") for each in found if each), None)
