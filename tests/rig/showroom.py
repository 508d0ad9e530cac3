"""A read-only stand-in for the API server, in a thread, for commands that show a cluster's objects."""

import asyncio
import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from itertools import islice

import orjson
import yaml
from aiohttp import web

from basalt.api.instant import stamp


def _selects(selector, body):
    labels = body["metadata"].get("labels", {})
    return all(labels.get(key) == value for key, value in (term.split("=") for term in selector.split(",")))


def _refusal(status):
    return web.json_response({"kind": "Status", "message": f"refused with {status}"}, status=status)


class Showroom:
    """Paged lists in one namespace or all, selectors of the form key=value, watches, and Pods' logs."""

    def __init__(self, kubeconfig):
        self.kubeconfig = kubeconfig
        self.reset()

    def reset(self):
        self.leading = True
        self.lease_annotations = {"basalt/namespaces": "*", "basalt/shard-selector": ""}
        self.logs = {}
        """By the Pod's name."""
        self.refuse = lambda request: None
        """May give a status to fail a request with."""
        self.methods = set()
        self._objects, self._events = defaultdict(dict), []

    def put(self, *bodies, event="MODIFIED"):
        for body in bodies:
            metadata = body["metadata"] | {"resourceVersion": str(len(self._events) + 1)}
            body, plural = body | {"metadata": metadata}, f"{body['kind'].lower()}s"
            stored = self._objects[plural][metadata["namespace"], metadata["name"]] = body, orjson.dumps(body)
            if event == "DELETED":
                del self._objects[plural][metadata["namespace"], metadata["name"]]
            self._events.append((plural, event, stored))

    async def _handle(self, request):
        self.methods.add(request.method)
        if status := self.refuse(request):
            return _refusal(status)
        _, scoped, rest = request.path.partition("/namespaces/")
        if scoped and "/" not in rest:
            known = {"shop", *(home for stored in self._objects.values() for home, _ in stored)}
            return web.json_response({"metadata": {"name": rest}}) if rest in known else _refusal(404)
        namespace, plural, *name = rest.split("/") if scoped else (None, request.path.rpartition("/")[2])
        selector = request.query.get("labelSelector")

        def shown(body):
            return namespace in (None, body["metadata"]["namespace"]) and (
                not selector or _selects(selector, body)
            )

        if plural == "leases":
            spec = {"holderIdentity": "a", "renewTime": stamp(time.time() - (0 if self.leading else 600))}
            lease = {
                "metadata": {"namespace": "basalt-system", "annotations": self.lease_annotations},
                "spec": spec,
            }
            return web.json_response(
                {"metadata": {}, "items": [lease] if namespace in (None, "basalt-system") else []}
            )
        if name[1:] == ["log"]:
            return web.Response(body=self.logs.get(name[0], b""))
        if name:
            stored = self._objects[plural].get((namespace, name[0]))
            return web.Response(body=stored[1]) if stored else _refusal(404)
        if "watch" in request.query:
            return await self._watch(request, plural, shown)
        first, limit = int(request.query.get("continue", 0)), int(request.query["limit"])
        matching = (text for body, text in list(self._objects[plural].values()) if shown(body))
        items = list(map(orjson.Fragment, islice(matching, first, first + limit + 1)))
        metadata = {
            "resourceVersion": str(len(self._events)),
            "continue": str(first + limit) if items[limit:] else "",
        }
        return web.Response(body=orjson.dumps({"metadata": metadata, "items": items[:limit]}))

    async def _watch(self, request, wanted, shown):
        response, sent = web.StreamResponse(), int(request.query["resourceVersion"])
        await response.prepare(request)
        end = time.monotonic() + int(request.query["timeoutSeconds"])
        while time.monotonic() < end and not self.refuse(request):
            for plural, event, (body, _) in self._events[sent:]:
                sent += 1
                if plural == wanted and shown(body):
                    await response.write(orjson.dumps({"type": event, "object": body}) + b"\n")
            await asyncio.sleep(0.1)
        return response


@contextmanager
def showroom(folder):
    room, loop = Showroom(folder / "kubeconfig"), asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)

    async def start():
        server = web.Server(room._handle, handler_cancellation=True, access_log=None)
        runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        return runner

    thread.start()
    runner = asyncio.run_coroutine_threadsafe(start(), loop).result()
    room.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    config = {
        "current-context": "production",
        "contexts": [{"name": "production", "context": {"cluster": "showroom", "namespace": "shop"}}],
        "clusters": [{"name": "showroom", "cluster": {"server": room.url}}],
    }
    room.kubeconfig.write_text(yaml.safe_dump(config))
    try:
        yield room
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
