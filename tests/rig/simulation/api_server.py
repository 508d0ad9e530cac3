"""The API server of the simulation. It answers the requests that the operator's real code makes."""

import json

import orjson

from basalt.api import names
from basalt.api.names import Kind, SharedKind
from basalt.api.signatures import POLICY_MESSAGE
from basalt.cluster.client import JSON_PATCH, Api, ApiError
from rig.simulation.world import key_in, key_of

_OBJECTS = {kind.plural for kind in (*Kind, *SharedKind)}


class Exchange:
    """Awaited for one request. The replica does `act` when it arrives, and sends back what came of it."""

    def __init__(self, backend, label, act):
        self.backend, self.label, self.act = backend, label, act
        self.takes = 0
        """How long the backend works before it replies. `act` may set it."""

    def __await__(self):
        return (yield self)


class Unanswered(Exception):
    def __init__(self, sent):
        self.sent = sent


class SimulatedApi(Api):
    def __init__(self, server):
        self._server = server

    async def _exchange(self, method, path, body=None, query=None, media_type="", longest=None):
        body, query = orjson.loads(orjson.dumps(body)), query or {}
        creates = method == "POST" and "dryRun" not in query
        try:
            status, reply = await Exchange(
                "jobs" if creates else "api",
                f"{method} {path}",
                lambda: self._server.handle(method, path, body, query, media_type),
            )
        except Unanswered as error:
            raise ApiError(0, "down", error.sent) from None
        return status, orjson.dumps(reply)


def _refusal(status, reason):
    return status, {"reason": reason, "message": reason}


def _merged(body, patch):
    """A merge patch. Of a strategic one, Basalt uses only the removal of a gate or a finalizer."""
    merged = dict(body)
    for key, value in patch.items():
        if value is None or key == "schedulingGates" or key.startswith("$deleteFromPrimitiveList/"):
            merged.pop(key.rpartition("/")[2] if key.startswith("$") else key, None)
        else:
            merged[key] = _merged(body.get(key, {}), value) if isinstance(value, dict) else value
    return merged


def _matches(body, selector):
    terms = (term.partition("=") for term in selector.split(",") if term)
    return all(body["metadata"].get("labels", {}).get(key) == value for key, _, value in terms)


def _is_about(event, selector):
    """An Event that a test has written with no uid is about everything."""
    uid = event.get("involvedObject", {}).get("uid")
    return uid is None or f"involvedObject.uid={uid}" in selector.split(",")


class ApiServer:
    def __init__(self, world, subjects):
        self._world, self._subjects = world, subjects

    def handle(self, method, path, body, query, media_type):
        if path.rpartition("/")[0] in ("/api/v1", "/api/v1/namespaces"):
            return self._namespaces(path.removeprefix("/api/v1/namespaces").lstrip("/"))
        namespace, plural, name, *_ = [*path.partition("/namespaces/")[2].split("/"), None]
        resource = "objects" if plural in _OBJECTS else plural
        if name is None and method == "POST":
            return self._create(_merged(body, {"metadata": {"namespace": namespace}}), query)
        if name is None:
            return self._list(resource, namespace, query)
        name = key_in(namespace, name)
        stored = self._world.stores[resource].get(name)
        if stored is None:
            return _refusal(404, "NotFound")
        if method == "GET":
            return 200, stored
        if (method, resource) == ("PATCH", "pods") and self._world.refuses_pod_updates:
            return _refusal(422, "Invalid")
        if "dryRun" in query:  # Only a forged signature is tried out in this way.
            return _refusal(422, POLICY_MESSAGE) if self._world.checks_signatures else (200, stored)
        if media_type == JSON_PATCH:
            body = {"metadata": {"resourceVersion": body[0]["value"]}, "status": body[1]["value"]}
        expected = body.get("preconditions") or body.get("metadata", {})
        if any(
            expected.get(key) not in (None, stored["metadata"][key]) for key in ("uid", "resourceVersion")
        ):
            return _refusal(409, "Conflict")
        if method == "DELETE":
            self._world.delete(resource, name)
            return 200, stored
        return 200, self._patch(resource, stored, body, query.get("fieldManager"))

    def _namespaces(self, name):
        if self._world.refuses_namespaces:
            return _refusal(403, "Forbidden")
        known = self._world.namespaces
        bodies = {each: {"metadata": {"name": each, "labels": known[each]}} for each in known}
        if name:
            return (200, bodies[name]) if name in bodies else _refusal(404, "NotFound")
        return 200, {"metadata": {}, "items": list(bodies.values())}

    def _list(self, resource, namespace, query):
        items = [
            body
            for body in self._world.stores.get(resource, {}).values()
            if body["metadata"]["namespace"] == namespace
            and _matches(body, query.get("labelSelector", ""))
            and _is_about(body, query.get("fieldSelector", ""))
        ]
        return 200, {"metadata": {"resourceVersion": str(self._world.version)}, "items": items}

    def _create(self, job, query):
        if "typo" in json.dumps(job):
            return _refusal(400, "BadRequest")
        if "dryRun" in query:
            return 201, job
        taken, job = self._world.create_job(job)
        return _refusal(409, "AlreadyExists") if taken else (201, job)

    def _patch(self, resource, stored, patch, manager):
        world = self._world
        if resource == "cronjobs":
            return world.write_cron_job_status(stored, patch["status"], manager)
        if resource == "objects":
            subject = self._subjects[key_of(stored)]
            if "status" in patch:
                return subject.store_status(patch["status"])
            return subject.annotate(patch["metadata"]["annotations"], names.FIELD_MANAGER)
        patched = world.store(resource, _merged(stored, patch))
        if resource == "jobs":
            world.run_out_of_time(patched)
        elif resource == "pods" and "spec" in patch:
            world.schedule(patched)
        return patched
