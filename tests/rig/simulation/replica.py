"""One operator process in the simulation: the real controller, cache and rules, on a network that fails."""

import json
import math
from collections import deque
from dataclasses import replace
from functools import partial

from basalt.actions.job_manifest import manifest
from basalt.api import names
from basalt.api.instant import stamp
from basalt.api.reasons import Problem, Reason
from basalt.api.status import Item, Result
from basalt.core import effects
from basalt.core.effects import UNANSWERED
from basalt.core.identity import item_id
from basalt.core.launch import RUN_LANES, Accepted, Failed, Lane, Launch, Mark, Refused, Sent, Sweep, Swept
from basalt.core.launching import is_awaited
from basalt.runtime.controller import Controller
from rig.simulation.world import is_watched

_DOWN = Problem(Reason.BACKEND_UNAVAILABLE, "down")
_NO_SECRET = Problem(Reason.SECRET_UNUSABLE, "no such Secret")
ITEMS = [Item("1"), Item("2"), Item("3")]


class Replica:
    def __init__(self, simulation, name, skew):
        self._simulation, self._world, self._skew = simulation, simulation.world, skew
        self.controller = Controller(self, self.now, name)
        cache = self.controller.cache
        self._mirrors = {
            "objects": cache.object_mirrors[simulation.kind],
            "jobs": cache.workloads.job_mirror,
            "pods": cache.workloads.pod_mirror,
            "cronjobs": cache.workloads.cron_job_mirror,
        }
        self.alive = True
        self.frozen_until = 0
        self.stale_until = dict.fromkeys(self._mirrors, 0)
        self.crash_in = math.inf
        """How many more steps of I/O it lives through."""
        self._events = {resource: deque() for resource in self._mirrors}
        self._alarm, self._calls = None, {}
        self._world.watchers.append(self)
        self.relist()
        self._age()

    def now(self):
        return self._world.now + self._skew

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
        self._later(120, self._age)

    def notify(self, resource, body, deleted):
        self._events[resource].append((body, deleted))
        lag = max(self.stale_until[resource] - self._world.elapsed, 0) + self._world.random.uniform(0, 0.05)
        self._later(lag, lambda: self._deliver(resource))

    def _deliver(self, resource):
        if self._events[resource]:
            body, deleted = self._events[resource].popleft()
            (self._mirrors[resource].remove if deleted else self._mirrors[resource].put)(body)

    def _read(self, resource):
        bodies = self._world.stores[resource].values()
        return [body for body in bodies if is_watched(resource, body)], self._world.version

    def _take_list(self, resource, bodies, version):
        for body in bodies:
            self._mirrors[resource].put(body, listed=True)
        self._mirrors[resource].complete(None, {body["metadata"]["uid"] for body in bodies}, version)

    def relist(self):
        """As after a 410: the events on their way are lost."""
        for resource in self._mirrors:
            self._events[resource].clear()
            self._take_list(resource, *self._read(resource))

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
            self._request(self._write(write))
        self._alarm = None
        if controller.leading:
            longest = 0 if controller.pending else 1 if controller.unsaved else 3600
            self.wake(max(min(controller.timers.earliest - self.now(), longest), 0) + 0.001)

    def _request(self, steps, answer=None):
        """Run a generator that yields (backend, what the backend does), and is sent the reply or None."""
        self._step()
        try:
            backend, act = steps.send(answer)
        except StopIteration:
            return
        if not self.alive:
            return
        world, trouble = self._world, self._simulation.trouble(backend)

        def arrive():
            reply = None if trouble in ("refused", "dropped") else (act(),)
            if trouble != "late":
                reply = "refused" if trouble == "refused" else None if trouble else reply
                work = 3 if reply is None else world.call_time if backend == "http" else 0
                self._later(world.random.uniform(0.002, 0.05) + work, lambda: resume(reply))

        def resume(reply):
            self._step()
            if self.alive:
                self._request(steps, reply)

        world.later(
            world.random.uniform(4, 20) if trouble == "late" else world.random.uniform(0.002, 0.05), arrive
        )
        if trouble == "late":
            self._later(3, lambda: resume(None))

    def _step(self):
        self.crash_in -= 1
        if self.crash_in < 0:
            self.crash_in = math.inf
            self._simulation.crash(self)

    def _write(self, write):
        owner, world = write.entry.definition.owner, self._world

        def put():
            body = world.find("objects", owner.name, owner.uid)
            if body and body["metadata"]["resourceVersion"] == write.version:
                return True, self._simulation.store_status(body, json.loads(write.status))
            return False, body

        reply = yield "api", put
        landed, body = reply[0] if isinstance(reply, tuple) else (False, None)
        if body:
            self._mirrors["objects"].put(body)
        self._later(0 if body else 1, lambda: self.controller.wrote(write, landed))

    def carry_out(self, entry, state, effect):
        if isinstance(effect, effects.Request):
            self._request(self._serve(entry, state, effect))
        else:
            self._simulation.told.append(effect)

    def _serve(self, entry, state, request):
        owner = entry.definition.owner
        listen = partial(self.controller.answer, entry, state, request)
        if isinstance(request, effects.Rejoin) or (
            isinstance(request, Launch) and request.run_id in self._calls
        ):
            call = self._calls.get(request.run_id)
            for answer in call["answers"] if call else [None]:
                listen(answer)
            if call:
                call["listen"] = listen
            return
        if isinstance(request, Launch):
            if not is_awaited(state, request):
                return
            if request.action.http and request.lane in RUN_LANES and not self._world.missing_secret:
                call = self._calls[request.run_id] = {"listen": listen, "answers": [Sent(self.now())]}
                listen(call["answers"][0])
                call["answers"].append((yield from self._launch(request)))
                call["listen"](call["answers"][1])
                return
            answer = yield from self._launch(request)
        elif isinstance(request, Sweep):
            answer = yield from self._sweep(request, lambda: self.controller.is_current(entry, state))
        else:
            answer = yield from self._chore(owner, request, lambda: self.controller.is_current(entry, state))
        self.controller.answer(entry, state, request, answer)

    def _launch(self, launch, stage=None):
        world, action = self._world, launch.action
        if problem := world.refusal_of([action]):
            return Refused(problem)
        if action.job_template:
            job = json.loads(json.dumps(manifest(launch, self.now(), stage)))
            reply = yield "jobs", lambda: world.create_job(job)
        elif action.queue:
            reply = yield "queue", lambda: world.push(launch)
        elif world.missing_secret:
            return Refused(_NO_SECRET)
        else:
            call = (launch.owner.uid, launch.run_id, launch.lane, launch.scheduled_at)
            reply = yield "http", lambda: (False, world.execute(*call))
        if not isinstance(reply, tuple):
            failed = action.http and Failed(Problem(Reason.HTTP_FAILED, "no reply"), passing=True)
            return failed or Refused(_DOWN, in_doubt=reply is None)
        repeat, proof = reply[0]
        if action.job_template:
            self._mirrors["jobs"].put(proof)
        return Accepted(self.now(), repeat, proof if action.queue else None)

    def _sweep(self, order, current):
        sent = 0
        for item in ITEMS:
            if current():
                launch = replace(order.launch, item=item, run_id=item_id(order.launch.run_id, item))
                sent += isinstance((yield from self._launch(launch)), Accepted)
        reason = None if sent == len(ITEMS) else Reason.ITEM_FAILED
        return Swept(Result("x", len(ITEMS), sent, len(ITEMS) - sent, False, False, 0, reason), None)

    def _chore(self, owner, chore, current):
        if isinstance(chore, effects.Stage):
            yield from self._launch(chore.launch, chore)
            return None
        if isinstance(chore, effects.Inspect):
            for resource in ("jobs", "pods", "objects"):
                reply = yield "api", lambda resource=resource: self._read(resource)
                if not isinstance(reply, tuple):
                    return UNANSWERED
                self._take_list(resource, *reply[0])
            return None
        if isinstance(chore, effects.Unstage):
            reply = yield "api", lambda: self._fence(chore)
            if not isinstance(reply, tuple) or not current():
                return UNANSWERED
            if pod := reply[0]:
                self._mirrors["pods"].put(pod, listed=True)
                if "schedulingGates" not in pod["spec"]:
                    return None
        backend = "queue" if isinstance(chore, effects.ReadMark) else "api"
        reply = yield backend, lambda: self._apply(owner, chore)
        if not isinstance(reply, tuple):
            return UNANSWERED
        if isinstance(chore, effects.DeleteJob | effects.Unstage):
            self._mirrors["jobs"].discard(chore.uid)
        if isinstance(answer := reply[0], tuple):
            self._mirrors[answer[0]].put(answer[1])
            return None
        return answer

    def _fence(self, chore):
        pod = self._world.stores["pods"].get(f"pod-{chore.uid}")
        return self._world.store("pods", pod) if pod and "schedulingGates" in pod["spec"] else pod

    def _apply(self, owner, chore):
        """What the backend does. A pair is a resource and a body, to be put in the cache."""
        world = self._world
        match chore:
            case effects.Verify():
                faults = (effects.Fault(p, hook) for hook, a in chore.actions if (p := world.refusal_of([a])))
                return effects.Fault(_NO_SECRET) if world.missing_secret else next(faults, None)
            case effects.ReadMark():
                return world.marks.get(world.mark_key(owner, chore.action, Lane.SCHEDULE), (Mark(0, 0),))[0]
            case effects.Claim():
                body = world.find("objects", owner.name, owner.uid)
                if not body or body["metadata"]["resourceVersion"] != chore.version:
                    return UNANSWERED
                changes = {names.RUN_NOW: None, names.RUN_CLAIMED: chore.version}
                return "objects", self._simulation.annotate(changes, names.FIELD_MANAGER)
            case effects.StopJob():
                if not (job := world.find("jobs", chore.name, chore.uid)):
                    return UNANSWERED
                notes = {
                    **job["metadata"]["annotations"],
                    names.STOPPED: f"{chore.reason} {stamp(int(self.now()))}",
                }
                world.stopped.add(notes.get(names.RUN_ID))
                world.later(1, lambda: world.finish(job, "Failed", stopped=True))
                return "jobs", world.store("jobs", job, metadata={**job["metadata"], "annotations": notes})
            case effects.Release():
                pod = world.stores["pods"].get(chore.name)
                stale = not pod or pod["metadata"]["resourceVersion"] != chore.version
                return UNANSWERED if stale else ("pods", world.release(pod))
            case effects.DeletePod():
                pod = world.stores["pods"].get(chore.name)
                if pod and pod["metadata"]["resourceVersion"] == chore.version:
                    world.delete("pods", chore.name)
            case effects.DeleteJob() | effects.Unstage() if world.find("jobs", chore.name, chore.uid):
                world.delete("jobs", chore.name)
        return None

    def withdraw(self, state):
        """Requests check for themselves whether they are still wanted."""

    def removed(self, entry):
        """Marks are keyed by uid, so none needs to expire here."""

    def crashed(self, entry, error):
        raise error
