"""Runs Schedules on the real loop, executor and egress, with a dictionary in place of the API server.

Each ticket is reported as running twice, and then as its task says.
"""

import asyncio
import json
import math
import time
from collections import defaultdict

import orjson
from aiohttp import web

from basalt.actions.outside import launchers
from basalt.api.names import Kind
from basalt.core.state import Handover
from basalt.egress import Egress, Guard, Secrets
from basalt.runtime.controller import Controller
from basalt.runtime.launch.dispatch import JOB, Dispatcher
from basalt.runtime.launch.executor import Executor
from basalt.runtime.launch.operations import Operations
from basalt.runtime.loop import Loop
from rig.virtual_operator import manifest


class TicketService:
    def __init__(self):
        self.filed, self.looks = [], defaultdict(int)

    async def answer(self, request):
        if request.method == "PUT":
            self.filed.append({"path": request.path, **json.loads(await request.read())})
            return web.Response()
        self.looks[request.path] += 1
        task = next(each["task"] for each in self.filed if each["path"] == request.path)
        return web.Response(text=task if self.looks[request.path] > 2 else "running")


class Operator:
    """It is its own Lease and API server."""

    identity, expires = "test", math.inf

    def __init__(self):
        self.term, self.bodies = Handover(*[time.time()] * 3), {}
        self.egress, leads = Egress(Guard(["127.0.0.1/32"]), Secrets(None)), self.is_held
        self.controller = controller = Controller(self, time.time, self.identity)
        dispatcher = Dispatcher({**launchers(self.egress, leads), JOB: None})
        operations = Operations(self, controller.cache, self.egress, dispatcher, None, lambda: 0, leads)
        executor = Executor(controller, self, self.egress, dispatcher, operations, leads)
        self.loop = Loop(controller, self, self, dispatcher, executor, operations, 100)
        self.carry_out, self.withdraw, self.wake = executor.carry_out, executor.withdraw, self.loop.wake

    def is_held(self):
        return True

    def crashed(self, entry, error):
        raise error

    def declare(self, name, **spec):
        body = self.bodies[name] = manifest("shop", name, int(time.time()), **spec)
        body["metadata"]["resourceVersion"] = "1"
        self.controller.cache.object_stores[Kind.SCHEDULE].put(body)

    async def request(self, method, path, patch=None, *_, **__):
        if not path.endswith("/status"):
            return {}  # An Event.
        name, (version, status) = path.split("/")[-2], (each["value"] for each in patch)
        metadata = {**self.bodies[name]["metadata"], "resourceVersion": str(int(version) + 1)}
        text = orjson.dumps({**self.bodies[name], "metadata": metadata, "status": status})
        self.bodies[name] = orjson.loads(text)
        return orjson.loads(text)

    def has_ended(self, task):
        return self.bodies[task].get("status", {}).get("counters", {}).get(task)


async def serve(*tasks):
    """Print what the service was sent and the stored statuses, once a run of each task has ended."""
    service, operator = TicketService(), Operator()
    loop = asyncio.get_running_loop()
    server = await loop.create_server(web.Server(service.answer), "127.0.0.1", 0)
    url = f"tickets://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    for task in tasks:
        queue = {"driver": "tickets", "name": "q", "url": url, "task": task, "options": {"desk": 7}}
        operator.declare(task, every="1s", concurrencyPolicy="Forbid", queue=queue)
    serving = asyncio.create_task(operator.loop.run())
    async with asyncio.timeout(60):
        while not all(map(operator.has_ended, tasks)):
            if (await asyncio.wait([serving], timeout=0.05))[0]:
                serving.result()
    statuses = {task: body["status"] for task, body in operator.bodies.items()}
    print(json.dumps({"filed": service.filed, "looks": service.looks, "statuses": statuses}))
    serving.cancel()
    await operator.egress.close()
