"""A stand-in API server on loopback, for what a shared real one cannot be made to do, or only slowly."""

import asyncio
import re
import ssl
from collections import defaultdict
from contextlib import asynccontextmanager
from itertools import count

import orjson
from aiohttp import web

from basalt.cluster.client import Api, Login
from basalt.cluster.credentials import Credentials
from basalt.cluster.resources import CRON_JOBS, JOBS, KINDS, LEASES, PODS, Resource

_BUILT_IN = (
    JOBS,
    CRON_JOBS,
    PODS,
    LEASES,
    Resource("", "v1", "namespaces"),
    Resource("apiextensions.k8s.io", "v1", "customresourcedefinitions"),
)


def nested(depth):
    """For a body, where it stands for that many lists inside each other."""
    return orjson.Fragment(b"[" * depth + b"]" * depth)


def _json(body, status=200):
    return web.Response(body=orjson.dumps(body), status=status, content_type="application/json")


def _failure(status, **more):
    return _json({"kind": "Status", "code": status, "message": f"refused with {status}", **more}, status)


def _everywhere(path):
    """The path of the same collection in all namespaces."""
    return re.sub("/namespaces/[^/]+/", "/", path)


class ApiServer:
    """Discovery, paged lists, watches, and writes that check the version. It ignores label selectors."""

    def __init__(self):
        self.resources = {*_BUILT_IN, *KINDS.values()}
        self.objects = defaultdict(dict)
        """By the path of their collection, and then by name."""
        self.requests = []
        self.interfere = None
        """An async function of a request, which may delay it, and may give a status to fail it with."""
        self.reading = None
        """An async function of the objects that a page reads from storage, which may take its time."""
        self._events = defaultdict(list)
        self._versions, self._version = count(2), 1
        self._compacted = self._breaks = 0
        self._ages = {}
        """Within a namespace, a list has the oldest object first."""

    def put(self, path, name, metadata=None, **fields):
        self._version = next(self._versions)
        identity = {"name": name, "namespace": path.split("/")[-2], "uid": f"{path}/{name}"}
        self._ages.setdefault(identity["uid"], self._version)
        metadata = {**(metadata or {}), **identity, "resourceVersion": str(self._version)}
        body = self.objects[path][name] = {**fields, "metadata": metadata}
        self._tell(path, "MODIFIED", body)
        return body

    def delete(self, path, name, unseen=False):
        """No watch hears of an `unseen` deletion."""
        body, self._version = self.objects[path].pop(name), next(self._versions)
        if not unseen:
            self._tell(
                path, "DELETED", {"metadata": {**body["metadata"], "resourceVersion": str(self._version)}}
            )

    def compact(self):
        """Let every list that is under way expire."""
        self._version = self._compacted = next(self._versions)

    def break_watches(self):
        """End every watch with the error after which a client must list again."""
        self._breaks += 1

    def _tell(self, path, change, body):
        line = orjson.dumps({"type": change, "object": body}) + b"\n"
        for each in (path, _everywhere(path)):
            self._events[each].append((self._version, line))

    def api(self, **options):
        credentials = Credentials(self.url, ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), None, "default")
        self._apis.append(Api(Login(lambda: credentials), **options))
        return self._apis[-1]

    @asynccontextmanager
    async def serving(self):
        self._apis = []
        server = web.Server(self._handle, handler_cancellation=True, access_log=None)
        runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        try:
            yield self
        finally:
            for api in self._apis:
                await api.close()
            await runner.cleanup()

    async def _handle(self, request):
        self.requests.append(request)
        if self.interfere and (status := await self.interfere(request)):
            return _failure(status)
        root, namespaced, rest = request.path.partition("/namespaces/")
        if any(request.path == each.path() for each in self.resources):
            return await (self._watch if "watch" in request.query else self._list)(request, request.path)
        if not namespaced:
            return self._discover(request.path)
        namespace, plural, *name = rest.split("/")
        if not any((each.root, each.plural) == (root, plural) for each in self.resources):
            return _failure(404)
        path = f"{root}/namespaces/{namespace}/{plural}"
        if request.method == "GET" and not name:
            return await (self._watch if "watch" in request.query else self._list)(request, path)
        body = await request.json() if request.can_read_body else None
        name = name[0] if name else body["metadata"]["name"]
        stored = self.objects[path].get(name)
        if request.method != "POST" and not stored:
            return _failure(404)
        if request.method in ("GET", "PATCH"):
            return _json(stored)
        if stored and stored["metadata"]["resourceVersion"] != body["metadata"].get("resourceVersion"):
            return _failure(409)
        return _json(self.put(path, name, **body))

    def _discover(self, path):
        if path == "/api":
            return _json({"versions": ["v1"]})
        if path == "/apis":
            version, groups = {"version": "v1"}, {each.group for each in self.resources} - {""}
            listed = [{"name": each, "versions": [version], "preferredVersion": version} for each in groups]
            return _json({"groups": listed})
        traits = {"singularName": "", "namespaced": True, "verbs": ["list", "watch", "patch"]}
        found = [
            {"name": each.plural, "kind": each.plural, **traits}
            for each in self.resources
            if each.root == path
        ]
        return _json({"resources": found}) if found else _failure(404)

    async def _list(self, request, path):
        """A page has the objects as they are now. A list with no pages comes from the watch cache.

        A field selector matches nothing, unless it only leaves namespaces out.
        """
        query, selector = request.query, request.query.get("fieldSelector", "")
        items = [
            body
            for each in sorted(self.objects)
            if path in (each, _everywhere(each)) and (not selector or "!=" in selector)
            for body in self.objects[each].values()
            if f"metadata.namespace!={body['metadata']['namespace']}" not in selector.split(",")
        ]
        if "PartialObjectMetadataList" in request.headers.get("Accept", ""):
            items = [{"metadata": each["metadata"]} for each in items]
        version, after = orjson.loads(query["continue"]) if "continue" in query else (None, [])
        if version and version < self._compacted:
            return _failure(410, metadata={"continue": orjson.dumps([None, after]).decode()})
        version, rest = version or self._version, [each for each in items if self._key(each) > after]
        page = sorted(rest, key=self._key)[: int(query.get("limit", len(rest)))]
        if self.reading and "limit" in query:
            await self.reading(page)
        token = orjson.dumps([version, self._key(page[-1])]).decode() if len(page) < len(rest) else ""
        return _json({"metadata": {"resourceVersion": str(version), "continue": token}, "items": page})

    def _key(self, body):
        return [body["metadata"]["namespace"], self._ages[body["metadata"]["uid"]]]

    async def _watch(self, request, path):
        response = web.StreamResponse()
        await response.prepare(request)
        events, since = self._events[path], int(request.query["resourceVersion"])
        sent, loop = sum(version <= since for version, _ in events), asyncio.get_running_loop()
        end = loop.time() + int(request.query["timeoutSeconds"])
        breaks = self._breaks
        while loop.time() < end:
            if self._breaks > breaks:
                await response.write(orjson.dumps({"type": "ERROR", "object": {"code": 410}}) + b"\n")
                break
            for _, line in events[sent:]:
                await response.write(line)
                sent += 1
            await asyncio.sleep(0.02)
        return response
