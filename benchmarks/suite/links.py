"""How soon a Job follows the one that it waited for: for a place in a group, or for an upstream.

The API server's audit log says how much of each gap the server spent on Basalt's writes.
"""

import statistics
from itertools import pairwise

from suite import objects
from suite.arena import arena
from suite.observer import Observer
from suite.results import Spoiled, percentiles, say

from basalt.api.names import API_VERSION


def _is_complete(job):
    return any(each["type"] == "Complete" for each in job["status"].get("conditions", ()))


def _group(place, namespace, names, slot):
    spec = {"selector": {}, "maxActive": 1}
    body = {"apiVersion": API_VERSION, "kind": "ScheduleGroup", "metadata": {"name": "all"}, "spec": spec}
    place.cluster.create(f"/apis/{API_VERSION}/namespaces/{namespace}/schedulegroups", body)
    return [objects.job_schedule(name, slot) for name in names]


def _chain(place, namespace, names, slot):
    followers = (
        objects.schedule(name, after=[upstream], jobTemplate=objects.template(name))
        for upstream, name in pairwise(names)
    )
    return [objects.job_schedule(names[0], slot), *followers]


def _server_time(writes, began, ended):
    """For how much of the gap the server had a write of Basalt's in hand."""
    total = 0
    for write in writes:
        if (until := min(write.answered, ended)) > began:
            total, began = total + max(until - max(write.arrived, began), 0), until
    return total


def _measure(place, declare, names):
    namespace = place.namespace()
    path = objects.path("jobs", namespace)
    with (
        place.basalt(namespace, shared=True),
        Observer(place.cluster, path) as created,
        Observer(place.cluster, path, _is_complete) as completed,
    ):
        slot = place.slot_after(3 * len(names))
        place.schedule(namespace, declare(place, namespace, names, slot))
        place.await_slot(slot)
        ends, starts = (
            sorted(each.wait_for(names, 10 * len(names)).values()) for each in (completed, created)
        )
    gaps = list(zip(ends, starts[1:], strict=False))
    if any(start < end for end, start in gaps):
        raise Spoiled("a Job did not wait for the one before")
    figures = percentiles(start - end for end, start in gaps)
    if not place.sandbox:
        return figures
    writes = sorted(each for each in place.audited(namespace) if each.from_basalt)
    rest = [start - end - _server_time(writes, end, start) for end, start in gaps]
    return figures | {"less the server's time, p50": statistics.median(rest), "the same, max": max(rest)}


def links(options, results, size, parts):
    with arena(options, results, audited=True, kubelet=True) as place:
        for part in parts:
            say(f"links: {part}")
            declare = {"group": _group, "after": _chain}[part]
            results.record("links", part, _measure(place, declare, objects.names(size)))
