"""The real cache, controller and status encoding on virtual time, for many objects at once.

Every request is granted at once, and every status is stored and shown to the cache, as a watch would.
"""

import itertools
import json
from collections import Counter, defaultdict

from basalt.api.instant import stamp
from basalt.api.names import Kind
from basalt.core import effects
from basalt.core.launch import Accepted, Launch, Mark
from basalt.core.queue_requests import WatchQueue
from basalt.core.state import Handover
from basalt.runtime.controller import Controller

START = 1_800_000_000
QUEUE = {"name": "work", "url": "redis://redis"}


def manifest(namespace, name, created=START, kind=Kind.SCHEDULE, **spec):
    metadata = {"namespace": namespace, "name": name, "uid": f"{namespace}-{name}", "generation": 1}
    return {"kind": kind, "metadata": {**metadata, "creationTimestamp": stamp(created)}, "spec": spec}


class VirtualOperator:
    def __init__(self):
        self.now = START + 0.5
        self.controller = Controller(self, lambda: self.now, "virtual")
        self.cache = self.controller.cache
        self.bodies = {}
        self.launches = defaultdict(list)
        """By namespace and name: each launch's slot, and when it was made."""
        self.crashes = []
        self._pushed = Counter()
        self._requests = []
        self._versions = itertools.count(1)

    def versioned(self, body):
        return {**body, "metadata": {**body["metadata"], "resourceVersion": str(next(self._versions))}}

    def put(self, body):
        body = self.bodies[body["metadata"]["uid"]] = self.versioned(body)
        self.cache.object_stores[body["kind"]].put(body)

    def delete(self, namespace, name):
        body = self.bodies.pop(f"{namespace}-{name}")
        self.cache.object_stores[body["kind"]].remove(self.versioned(body))

    def lead(self):
        self.controller.lead(Handover(self.now, self.now, self.now))

    def status(self, namespace, name):
        return self.bodies[f"{namespace}-{name}"].get("status", {})

    def condition(self, namespace, name, kind):
        return next(each for each in self.status(namespace, name)["conditions"] if each["type"] == kind)

    def failing(self):
        return {
            (entry.definition.owner.name, stage)
            for stage, entries in self.controller.failing.items()
            for entry in entries
        }

    def answer(self):
        requests, self._requests = self._requests, []
        for entry, state, request in requests:
            answer = Accepted(self.now, mark=self._mark(request)) if isinstance(request, Launch) else None
            if isinstance(request, effects.ReadMark):
                answer = effects.UNANSWERED
            self.controller.answer(entry, state, request, answer)

    def _mark(self, launch):
        """Only a stream keeps one here, as if every Celery broker were RabbitMQ."""
        if launch.action.queue and launch.action.queue.driver == "stream":
            self._pushed[launch.owner.uid, launch.origin] += 1
            return Mark(launch.position, self._pushed[launch.owner.uid, launch.origin])
        return None

    def store(self, write):
        self.put({**self.bodies[write.entry.definition.owner.uid], "status": json.loads(write.status)})
        self.controller.wrote(write, True)

    def build_status_backlog(self, limit):
        """Lead, and serve one more second of slots without writing their status."""
        self.lead()
        self.run(2)
        self.now += 1
        self.controller.tick(limit)
        self.answer()
        self.controller.work(limit)

    def run(self, seconds):
        """Serve the next whole seconds, with a few rounds in each, as some objects never come to rest."""
        controller = self.controller
        for _ in range(seconds):
            self.now = int(self.now) + 1
            for _ in range(6):
                controller.tick(100_000)
                controller.work(100_000)
                self.answer()
                while write := controller.next_write():
                    self.store(write)

    def carry_out(self, entry, state, effect):
        if isinstance(effect, Launch):
            self.launches[effect.owner.namespace, effect.owner.name].append((effect.scheduled_at, self.now))
        if isinstance(effect, effects.Request) and not isinstance(effect, WatchQueue):
            self._requests.append((entry, state, effect))

    def crashed(self, entry, error):
        self.crashes.append((entry.definition.owner.name, error))

    def withdraw(self, state):
        self._requests = [request for request in self._requests if request[1] is not state]

    def removed(self, entry):
        """There is no broker to tidy."""

    def wake(self):
        """The test drives the controller itself."""
