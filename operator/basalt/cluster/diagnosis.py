"""What only Events can tell: why a Job has no Pod, why a volume does not mount, and what a probe has done."""

import re

from basalt.cluster.client import Api, Json
from basalt.cluster.resources import EVENTS
from basalt.core.causes import PROBES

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
    """The Event of the failed probe itself is not read, as it holds what the program has answered."""
    for event in await _events(api, namespace, f"involvedObject.uid={uid},reason=Killing"):
        found = re.match(r"Container (\S+) failed (\w+) probe", event.get("message", ""))
        if found and found[1] == container:
            return PROBES.get(f"{found[2]}Probe")
    return None
