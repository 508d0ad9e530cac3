"""What only Events can tell: why a Job has no Pod, what a silent Pod waits for, and what a probe has done."""

import math
import re
from itertools import takewhile

from basalt.cluster.client import Api, Json
from basalt.cluster.resources import EVENTS
from basalt.core.effects import Diagnosis
from basalt.core.workloads.jobs import time_in
from basalt.core.workloads.pod_failures import PROBES

_OBSTACLES = frozenset({
    "FailedCreate", "FailedAttachVolume", "FailedMapVolume", "FailedMount", "FailedBinding",
    "FailedCreatePodContainer", "FailedCreatePodSandBox", "NetworkNotReady",
    "FailedPrepareDynamicResources", "FailedResourceClaimCreation",
})  # fmt: skip
"""The Warnings that keep a Pod from starting, and that its status does not show."""
LONGEST_PULL = 3600
"""The kubelet reports only that a pull has begun or ended, and not every runtime ends one that hangs."""


async def _events(api: Api, namespace: str, selector: str) -> list[Json]:
    """Newest first."""
    events = await api.list(EVENTS.path(namespace), fieldSelector=selector)
    return sorted(events, key=lambda event: int(event["metadata"]["resourceVersion"]), reverse=True)


def _first_times(events: list[Json], *reasons: str) -> dict[str, float]:
    """For each container, when it first had one of these Events."""
    times: dict[str, float] = {}
    for event in events:
        if event.get("reason") in reasons and (at := time_in(event.get("firstTimestamp"))):
            container = event.get("involvedObject", {}).get("fieldPath", "")
            times[container] = min(at, times.get(container, at))
    return times


def _pulls_until(events: list[Json]) -> float:
    """Only a container's first pull counts, as a Pod can repeat one for ever."""
    began, ended = _first_times(events, "Pulling"), _first_times(events, "Pulled", "Failed")
    return max((min(at + LONGEST_PULL, ended.get(each, math.inf)) for each, at in began.items()), default=0)


async def of_start(api: Api, namespace: str, uid: str) -> Diagnosis:
    events = await _events(api, namespace, f"involvedObject.uid={uid}")
    # A Pod that pulls an image has got past all that was in its way before.
    since_pull = takewhile(lambda event: event.get("reason") != "Pulling", events)
    obstacles = (f"{e['reason']}: {e.get('message')}" for e in since_pull if e.get("reason") in _OBSTACLES)
    return Diagnosis(next(obstacles, None), _pulls_until(events))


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
