"""The real controller and launchers with no API server. Status is encoded and then discarded."""

import asyncio
import time

from basalt.actions.outside import launchers
from basalt.api.names import Kind
from basalt.core.effects import Ended, Started, Verify
from basalt.core.launch import Launch
from basalt.core.queue_requests import QueueRequest
from basalt.core.state import Handover
from basalt.egress import Egress, Guard, Secrets
from basalt.runtime.controller import Controller
from basalt.runtime.dispatch import JOB, Dispatcher
from basalt.runtime.queue_watch import QueueWatch
from rig.virtual_operator import manifest


class Sender:
    def __init__(self, answer):
        self.tasks, self.receive = {}, answer

    def wants(self, launch):
        return True


class Operator:
    """`hear` is told of each run that starts or ends, with the name of its object."""

    def __init__(self, hear):
        self._hear = hear
        self.controller = Controller(self, time.time, "benchmark")
        self.egress = Egress(Guard(["127.0.0.1/32"]), Secrets(None))
        self._dispatcher = Dispatcher({**launchers(self.egress, lambda: True), JOB: None})
        self._queues = QueueWatch(self.egress, lambda: True, self._dispatcher.broker_requests)
        self._woken = asyncio.Event()

    def declare(self, name, **spec):
        body = manifest("bench", name, int(time.time()), **spec)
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

    def wake(self):
        self._woken.set()

    def crashed(self, entry, error):
        raise error

    async def serve(self):
        controller = self.controller
        controller.lead(Handover(*[time.time()] * 3))
        while True:
            self._woken.clear()
            controller.tick(500)
            controller.work(50)
            while write := controller.next_write():
                controller.wrote(write, True)
            sleep = 0 if controller.pending else min(controller.timers.earliest - time.time(), 1)
            timer = asyncio.get_running_loop().call_later(max(sleep, 0), self.wake)
            await self._woken.wait()
            timer.cancel()
