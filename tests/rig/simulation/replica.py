"""One operator process in the simulation, on a network that fails.

The controller, the cache, the rules and the code that makes requests of the API server are the real ones.
Their coroutines are stepped here, on virtual time, with no event loop.
"""

import math
from collections import deque
from contextlib import suppress
from dataclasses import replace
from functools import partial

from basalt.actions.job import JobLauncher
from basalt.api.reasons import Reason
from basalt.api.status.run import Result
from basalt.cluster import writes
from basalt.cluster.client import ApiError
from basalt.core import effects
from basalt.core.effects import UNANSWERED
from basalt.core.herds import Herds
from basalt.core.identity import item_id
from basalt.core.launch import RUN_ORIGINS, Accepted, Launch, Sweep, Swept
from basalt.core.queue_requests import QueueRequest
from basalt.core.row_requests import RowRequest
from basalt.core.runs.launching import is_awaited
from basalt.runtime.calendars import store as calendars
from basalt.runtime.controller import Controller
from basalt.runtime.groups.namespaces import POLL, NamespaceReader
from basalt.runtime.launch.calls import Calls
from basalt.runtime.launch.operations import Operations
from rig.simulation.api_server import SimulatedApi, Unanswered
from rig.simulation.backends import Backends
from rig.simulation.last_calls import LastCalls
from rig.simulation.table import Nap, Rows
from rig.simulation.world import is_watched

RESOURCES = ("objects", "jobs", "pods", "cronjobs", "calendars")


class Replica:
    def __init__(self, simulation, name, skew):
        self._simulation, self._world, self._name, self._skew = simulation, simulation.world, name, skew
        self.controller = Controller(self, self.now, name)
        cache, workloads = self.controller.cache, self.controller.cache.workloads
        cache.herds = None if simulation.calm is None else Herds(simulation.calm)
        cache.cluster_name = simulation.cluster_name
        self._stores = {
            **cache.object_stores,
            "jobs": workloads.job_store,
            "pods": workloads.pod_store,
            "cronjobs": workloads.cron_job_store,
            "calendars": cache.calendars.store,
        }
        cache.calendars.on_unread = lambda: self._later(0.05, self._read_calendars)
        self._api = SimulatedApi(simulation.server)
        self._namespaces, self._namespaces_are_due = NamespaceReader(self._api, cache.groups, self.now), False
        cache.groups.serve("ns")
        cache.groups.on_unknown_namespace = self._read_namespaces_soon
        jobs = JobLauncher(self._api, self._leads, workloads.job_store.put, self.now)
        backends = self._backends = Backends(self._world, self.now, jobs)
        self._operations = Operations(
            self._api, cache, backends, backends, jobs, lambda: math.inf, self._leads, self.now
        )
        self._calls = Calls(self, self.now)
        self._rows = Rows(self._world, workloads, self.now, self._later, self._run, self._launch)
        self._last_calls = LastCalls(self._later, self._run, self._launch)
        self.alive = True
        self.frozen_until = 0
        self.stale_until = dict.fromkeys(RESOURCES, 0)
        self.crash_in = math.inf
        """How many more steps of I/O it lives through."""
        self._events = {resource: deque() for resource in RESOURCES}
        self._alarm = None
        self._world.watchers.append(self)
        self.relist()
        self._age()

    def now(self):
        return self._world.now + self._skew

    def _leads(self):
        return self.controller.leading

    def kill(self):
        if self.alive:
            self.alive = False
            self._world.watchers.remove(self)

    def _later(self, delay, action):
        def attempt():
            if self._world.elapsed < self.frozen_until:
                self._later(self.frozen_until - self._world.elapsed, action)
            elif self.alive:
                action()

        self._world.later(delay, attempt)

    def _age(self):
        self.controller.cache.age()
        self._calls.age()
        self._later(120, self._age)

    def _read_calendars(self):
        known = self.controller.cache.calendars
        for calendar in list(known.unread):
            known.has_read(calendar, calendars.read(calendar.body))

    def poll_namespaces(self):
        """The real one polls all the time, which would find nothing new at any other."""
        self._later(self._world.chance(f"{self._name} namespaces", 0, POLL / 2), self._read_namespaces_soon)

    def _read_namespaces_soon(self):
        async def read():
            self._namespaces_are_due = False
            if not await self._namespaces.read():
                self._later(POLL, self._read_namespaces_soon)

        if not self._namespaces_are_due:
            self._namespaces_are_due = True
            self._later(0.05, lambda: self._run(read()))

    def notify(self, resource, body, deleted):
        self._events[resource].append((body, deleted))
        lag = max(self.stale_until[resource] - self._world.elapsed, 0) + self._world.chance(
            f"{self._name} {resource}", 0, 0.05
        )
        self._later(lag, lambda: self._deliver(resource))

    def _deliver(self, resource):
        if self._events[resource]:
            body, deleted = self._events[resource].popleft()
            store = self._stores[body["kind"] if resource == "objects" else resource]
            (store.remove if deleted else store.put)(body)
            assert not store.unreadable

    def relist(self):
        """As after a 410: the events on their way are lost."""
        for events in self._events.values():
            events.clear()
        for name, store in self._stores.items():
            stores = self._world.stores
            if name in stores:
                bodies = [body for body in stores[name].values() if is_watched(name, body)]
            else:
                bodies = [body for body in stores["objects"].values() if body["kind"] == name]
            for body in bodies:
                store.put(body, listed=True)
            store.complete(None, {body["metadata"]["uid"] for body in bodies}, self._world.version)

    def wake(self, delay=0):
        at = self._world.elapsed + delay
        if self._alarm is None or at < self._alarm:
            self._alarm = at
            self._later(delay, lambda: self._drive(at))

    def _drive(self, alarm):
        if alarm != self._alarm:
            return
        controller = self.controller
        self._alarm = -math.inf
        controller.tick(1000)
        controller.work(1000)
        while self._simulation.writes_flow() and (write := controller.next_write()):
            self._run(self._write(write))
        self._alarm = None
        if controller.leading:
            longest = 0 if controller.pending else 1 if controller.unsaved else 3600
            self.wake(max(min(controller.timers.earliest - self.now(), longest), 0) + 0.001)

    def _run(self, coroutine, reply=None):
        """Step a coroutine to its next request, and see that the request's fate comes back to it."""
        self._step()
        try:
            exchange = coroutine.throw(reply) if isinstance(reply, Unanswered) else coroutine.send(reply)
            while exchange is None:  # It only lets other tasks run.
                exchange = coroutine.send(None)
        except StopIteration:
            return
        if isinstance(exchange, Nap):
            exchange.resume = partial(self._run, coroutine)
            return
        if not self.alive:
            return
        world, label = self._world, f"{self._name} {exchange.label}"
        trouble = self._simulation.trouble(exchange.backend, label)

        def arrive():
            reply = None if trouble in ("refused", "dropped") else exchange.act()
            if trouble != "late":
                work = exchange.takes + (world.api_time if exchange.backend in ("api", "jobs") else 0)
                wait = {None: work, "refused": 0}.get(trouble, 3) + world.chance(label, 0.002, 0.05)
                self._later(wait, lambda: resume(Unanswered(trouble != "refused") if trouble else reply))

        def resume(reply):
            self._step()
            if self.alive:
                self._run(coroutine, reply)

        world.later(world.chance(label, *((4, 20) if trouble == "late" else (0.002, 0.05))), arrive)
        if trouble == "late":
            self._later(3, lambda: resume(Unanswered(sent=True)))

    def _step(self):
        self.crash_in -= 1
        if self.crash_in < 0:
            self.crash_in = math.inf
            self._simulation.crash(self)

    async def _write(self, write):
        owner, landed = write.entry.definition.owner, False
        try:
            self._stores[owner.kind].put(
                await writes.write_status(self._api, owner, write.version, write.status)
            )
            landed = True
        except ApiError as error:
            if error.status:
                with suppress(ApiError):
                    await self._operations.refresh(owner)
        pause = 0 if landed or write.entry.version != write.version else 1
        self._later(pause, lambda: self.controller.wrote(write, landed))

    def carry_out(self, entry, state, effect):
        def wanted():
            return self.controller.is_current(entry, state)

        def listen(answer):
            self.controller.answer(entry, state, effect, answer)
            return wanted()

        owner = entry.definition.owner
        if isinstance(effect, Launch) and effect.action.http and effect.origin in RUN_ORIGINS:
            self._calls.make(effect, listen, partial(is_awaited, state, effect))
        elif isinstance(effect, effects.Rejoin):
            if not self._calls.rejoin(owner, effect.run_id, listen):
                listen(None)
        elif isinstance(effect, QueueRequest):
            self._backends.watch(
                effect, listen, lambda: wanted() and effect in state.asked, self._later, self._run
            )
        elif isinstance(effect, RowRequest):
            self._run(self._rows.serve(owner, effect, wanted, listen))
        elif isinstance(effect, effects.Request):
            self._run(self._serve(owner, effect, wanted, listen))
        else:
            if isinstance(effect, effects.Abandon):
                self._rows.abandon(effect.run_id)
            self._simulation.tell(owner, effect)

    def submit(self, launch, call):
        """As the dispatcher, for `Calls`."""

        async def send():
            if call.wants(launch):
                call.receive(launch, await self._launch(launch))

        self._run(send())

    async def _serve(self, owner, request, wanted, listen):
        if isinstance(request, Launch):
            listen((await self._last_calls.send([request]))[0])
        elif isinstance(request, Sweep):
            listen(await self._sweep(request, wanted))
        else:
            try:
                listen(await self._operations.do(owner, request))
            except ApiError:
                listen(UNANSWERED)

    async def _launch(self, launch):
        return (await self._backends.launcher(launch.action).launch([launch]))[0]

    async def _sweep(self, order, wanted):
        sent, items = 0, self._world.stranded(order)
        if items is None:
            return Swept(Result("x", 0, 0, 0, False, False, 0, Reason.FIND_FAILED, "no such table"), None)
        for item in items:
            if wanted():
                launch = replace(order.launch, item=item, run_id=item_id(order.launch.run_id, item))
                sent += isinstance(await self._launch(launch), Accepted)
        reason = None if sent == len(items) else Reason.ITEM_FAILED
        return Swept(Result("x", len(items), sent, len(items) - sent, False, False, 0, reason), None)

    def withdraw(self, state):
        """Requests check for themselves whether they are still wanted."""

    def removed(self, entry):
        """Marks are keyed by uid, so none needs to expire here."""
        self._last_calls.make(entry)

    def crashed(self, entry, error):
        raise error
