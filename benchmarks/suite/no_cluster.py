"""The real loop, controller and launchers, with a dictionary in place of the API server."""

import asyncio
import math
import time

import orjson

from basalt.actions.outside import launchers
from basalt.api.names import Kind
from basalt.core.effects import Ended, Started, Verify
from basalt.core.launch import Launch
from basalt.core.queue_requests import QueueRequest
from basalt.core.state import Handover
from basalt.egress import Egress, Guard, Secrets
from basalt.runtime.controller import Controller
from basalt.runtime.launch.dispatch import JOB, Dispatcher
from basalt.runtime.launch.queue_watch import QueueWatch
from basalt.runtime.loop import Loop
from basalt.runtime.settings import Settings
from rig.virtual_operator import manifest

WRITE_SECONDS = 0.01


class Sender:
    def __init__(self, answer):
        self.tasks, self.receive = {}, answer

    def wants(self, launch):
        return True


class HeldLease:
    identity, expires = "benchmark", math.inf

    def __init__(self):
        self.term = Handover(*[time.time()] * 3)

    def is_held(self):
        return True


class Objects(dict):
    """By name. It replies to a status write with the object, as the API server would."""

    async def request(self, method, path, patch, media_type):
        await asyncio.sleep(WRITE_SECONDS)
        body, (version, status) = self[path.split("/")[-2]], (each["value"] for each in patch)
        metadata = {**body["metadata"], "resourceVersion": str(int(version) + 1)}
        return orjson.loads(orjson.dumps({**body, "metadata": metadata, "status": status}))


class Operator:
    """`hear` is told of each run that starts or ends, with the name of its object."""

    burst = False
    """There is never a herd of Jobs."""

    def __init__(self, hear):
        self._hear = hear
        self.controller = Controller(self, time.time, "benchmark")
        self.egress = Egress(Guard(["127.0.0.1/32"]), Secrets(None))
        self._dispatcher = Dispatcher({**launchers(self.egress, lambda: True), JOB: None})
        self._queues = QueueWatch(self.egress, lambda: True, self._dispatcher.broker_requests)
        self._objects, rate = Objects(), Settings((), "", None, (), None).routine_status_rate
        loop = Loop(self.controller, HeldLease(), self._objects, self._dispatcher, self, None, rate)
        self.serve, self.wake = loop.run, loop.wake

    def declare(self, name, namespace="bench", /, **spec):
        body = self._objects[name] = manifest(namespace, name, int(time.time()), **spec)
        body["metadata"]["resourceVersion"] = "1"
        self.controller.cache.object_stores[Kind.SCHEDULE].put(body)

    def carry_out(self, entry, state, effect):
        def answer(answer):
            self.controller.answer(entry, state, effect, answer)

        owner = entry.definition.owner
        if isinstance(effect, Launch):
            self._dispatcher.submit(effect, Sender(lambda _, receipt: answer(receipt)))
        elif isinstance(effect, QueueRequest):
            self._queues.add(owner, effect, answer, lambda: effect in state.asked)
        elif isinstance(effect, Verify):
            answer(None)
        elif isinstance(effect, Started | Ended):
            self._hear(owner.name, effect)

    def withdraw(self, state):
        """The benchmark never steps down."""

    def crashed(self, entry, error):
        raise error
