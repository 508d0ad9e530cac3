"""The other objects that one depends on, and which of them keep it waiting. Objects are named by key."""

import re
from collections.abc import Iterable

from basalt.api.cron_jobs.from_cron_job import source_name
from basalt.api.names import Kind
from basalt.api.reasons import UPSTREAM_WAITS, Reason
from basalt.cli.live.bodies import CALENDAR, CRON_JOB, GROUP, PREFIXES, salvaging, title
from basalt.cluster.client import Json

BY_GROUP = "by ScheduleGroup"
"""Begins the reason of a pause that an object has from its group."""
_WAITS_FOR: dict[str, str] = {
    **dict.fromkeys(UPSTREAM_WAITS, Kind.SCHEDULE),
    **dict.fromkeys((Reason.WAITING_FOR_GROUP, Reason.GROUP_UNUSABLE), GROUP),
    Reason.CALENDAR_UNUSABLE: CALENDAR,
    Reason.CRON_JOB_NOT_FOUND: CRON_JOB,
    "WaitingForCronJob": CRON_JOB,
}
"""The kind of object that each reason is about."""
_WORD = re.compile(r"[a-z0-9](?:[-a-z0-9.]*[a-z0-9])?")


def key_of(body: Json) -> str:
    return f"{body['kind']}/{body['metadata']['namespace']}/{body['metadata']['name']}"


def _key(kind: str, reference: str, namespace: str) -> str:
    return f"{kind}/{reference}" if "/" in reference else f"{kind}/{namespace}/{reference}"


def key_of_title(written: str, namespace: str) -> str:
    """`written` is the likes of NAME or reconciler:NAMESPACE/NAME, as an object of `namespace` lists it."""
    prefix, _, reference = written.rpartition(":")
    return _key(PREFIXES.get(prefix, Kind.SCHEDULE), reference, namespace)


def title_of_key(key: str, namespace: str) -> str:
    """The object's name for a reader who is looking at `namespace`."""
    kind, home, name = key.split("/", 2)
    return title({"kind": kind, "metadata": {"namespace": home, "name": name}}, home != namespace)


def listed_in(body: Json, field: str) -> list[str]:
    """The objects in a list of status, such as `holdsUp`."""
    written = (body.get("status") or {}).get(field) or ()
    return [key_of_title(str(each), body["metadata"]["namespace"]) for each in written]


@salvaging
def named_by(body: Json) -> list[str]:
    """Its upstreams, its groups, its Calendar and its CronJob."""
    spec, metadata = body.get("spec", {}), body["metadata"]
    found: list[tuple[str, str]] = [(Kind.SCHEDULE, name) for name in spec.get("after", ())]
    found += [(GROUP, name) for name in (body.get("status") or {}).get("groups", ())]
    if "calendar" in spec:
        found.append((CALENDAR, spec["calendar"]))
    if "fromCronJob" in spec:
        found.append((CRON_JOB, source_name(spec["fromCronJob"], metadata["name"])))
    if "replacesCronJob" in spec:
        found.append((CRON_JOB, spec["replacesCronJob"]))
    return [_key(kind, str(reference), metadata["namespace"]) for kind, reference in found]


def awaited(body: Json, reason: str, message: str) -> list[str]:
    """What a reason is about. Of several upstreams or groups, those that the message names."""
    kind = GROUP if reason == "Paused" and BY_GROUP in message else _WAITS_FOR.get(reason)
    if kind is None:
        return []
    keys, words = [key for key in named_by(body) if key.startswith(f"{kind}/")], set(_WORD.findall(message))
    return [key for key in keys if key.rpartition("/")[2] in words] or keys


@salvaging
def waits_for(body: Json) -> list[str]:
    """The objects that keep it waiting at present."""
    status = body.get("status") or {}
    ready = (each for each in status.get("conditions", ()) if each["type"] == "Ready")
    causes = (*ready, *status.get("waiting", ()))
    found = (awaited(body, each.get("reason", ""), each.get("message", "")) for each in causes)
    return list(dict.fromkeys(key for keys in found for key in keys))


class Dependants:
    """For each object that others name, those others."""

    def __init__(self, bodies: Iterable[Json] = ()) -> None:
        self._of: dict[str, dict[str, Json]] = {}
        self._named: dict[str, list[str]] = {}
        for body in bodies:
            self.put(body)

    def put(self, body: Json) -> None:
        self.remove(key := key_of(body))
        if named := list(dict.fromkeys(named_by(body))):
            self._named[key] = named
            for each in named:
                self._of.setdefault(each, {})[key] = body

    def remove(self, key: str) -> None:
        for each in self._named.pop(key, ()):
            del self._of[each][key]
            if not self._of[each]:
                del self._of[each]

    def of(self, key: str) -> dict[str, Json]:
        return self._of.get(key, {})

    def named(self) -> Iterable[str]:
        return self._of.keys()

    def held_up_by(self, key: str) -> list[str]:
        return sorted(other for other, body in self.of(key).items() if key in waits_for(body))
