"""The real controller on virtual time, with no cluster and no broker: time and memory for each object."""

import multiprocessing
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import orjson
import psutil
from suite import objects
from suite.results import Spoiled

from basalt.api.instant import stamp
from basalt.api.names import Kind
from basalt.core import effects
from basalt.core.launch import Accepted, Launch, Mark
from basalt.core.queue_requests import WatchQueue
from basalt.core.state import Handover
from basalt.runtime.controller import Controller
from basalt.runtime.garbage import tune_garbage_collector

START = 1_800_000_000
SLOTS = 3


class World:
    """Grants every request at once."""

    def __init__(self):
        self.now = START + 1.0
        self.controller = Controller(self, lambda: self.now, "benchmark")
        self.pushed = Counter()
        self.requests = []

    def carry_out(self, entry, state, effect):
        if isinstance(effect, effects.Request) and not isinstance(effect, WatchQueue):
            self.requests.append((entry, state, effect))

    def crashed(self, entry, error):
        raise error

    def wake(self):
        """The benchmark drives the controller itself."""

    def answer(self, request):
        if not isinstance(request, Launch):
            return None
        self.pushed[request.owner.uid] += 1
        return Accepted(self.now, mark=Mark(request.position, self.pushed[request.owner.uid]))

    def launch(self):
        while self.controller.tick(500):
            pass

    def settle(self):
        controller = self.controller
        while self.requests or controller.pending or controller.unsaved:
            requests, self.requests = self.requests, []
            for entry, state, request in requests:
                controller.answer(entry, state, request, self.answer(request))
            controller.work(controller.pending)
            while write := controller.next_write():
                controller.wrote(write, True)

    def action(self, number):
        return {
            "queue": {"name": "work", "urlFrom": {"name": "redis", "key": "url"}, "payload": {"n": number}}
        }

    def namespace(self, number):
        return "default"

    def load(self, size):
        store = self.controller.cache.object_stores[Kind.SCHEDULE]
        for number, name in enumerate(objects.names(size), 1):
            body = objects.schedule(name, every="minute", **self.action(number))
            body["metadata"] |= {"namespace": self.namespace(number), "uid": f"{number:036}", "generation": 1}
            body["metadata"] |= {"resourceVersion": str(number), "creationTimestamp": stamp(self.now)}
            store.put(orjson.loads(orjson.dumps(body)))
        self.controller.lead(Handover(self.now, 0, 0))
        self.settle()


def timed(function, *arguments):
    began = time.process_time()
    function(*arguments)
    return time.process_time() - began


def _measure(size):
    tune_garbage_collector()
    world, process = World(), psutil.Process()
    empty = process.memory_info().rss
    loading, launching, recording = timed(world.load, size), 0, 0
    held = process.memory_info().rss
    for slot in range(1, SLOTS + 1):
        world.now = START + 60.0 * slot
        launching += timed(world.launch)
        recording += timed(world.settle)
        if len(world.pushed) != size or set(world.pushed.values()) != {slot}:
            raise Spoiled(f"slot {slot} of {size} objects: {world.pushed.total()} launches so far")
    return {
        "size": size,
        "µs to load": loading / size * 1e6,
        "µs to launch": launching / size / SLOTS * 1e6,
        "µs to record": recording / size / SLOTS * 1e6,
        "KiB idle": (held - empty) / size / 1024,
        f"KiB after {SLOTS} runs": (process.memory_info().rss - empty) / size / 1024,
    }


def scale(options, results, size, _):
    """Each size has a process of its own, so that memory starts from nothing."""
    for each in (size // 100, size // 10, size):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            results.record("scale", str(each), pool.submit(_measure, each).result())
