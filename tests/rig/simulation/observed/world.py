"""A world in which each piece of work goes its own way, and which records all that happens."""

import json
import time
from collections import defaultdict, deque
from dataclasses import replace

from basalt.actions.bodies import body_of
from basalt.api import names
from basalt.api.hooks import Hook
from basalt.api.instant import instant, stamp
from basalt.core.identity import item_key
from rig.simulation.observed.nodes import JobAtWork, is_stopped
from rig.simulation.observed.receivers import Alertmanager, Pager
from rig.simulation.observed.record import Conduct, Delivery, Record, Work
from rig.simulation.observed.rows import ROWS, add_row
from rig.simulation.queues import Queues
from rig.simulation.table import Table
from rig.simulation.world import ITEMS, World

_RECORDED = ("objects", "cronjobs", "calendars")


def role_of(origin):
    return "hook" if origin in tuple(Hook) else "item" if origin == "item" else "run"


def tick_of(job):
    given = {each["name"]: each["value"] for each in job["spec"]["template"]["spec"]["containers"][0]["env"]}
    return {
        "runId": given["BASALT_RUN_ID"],
        "scheduledAt": given["BASALT_SCHEDULED_AT"],
        "previousScheduledAt": given.get("BASALT_PREVIOUS_SCHEDULED_AT"),
        "trigger": given["BASALT_TRIGGER"],
        **{
            key: json.loads(given[variable])
            for key in ("parameters", "failure", "attempt", "item")
            if (variable := f"BASALT_{key.upper()}") in given
        },
    }


class Workers(Queues):
    def __init__(self, world):
        super().__init__(world)
        self._ends = {}

    def add(self, launch):
        world, awaited = self._world, launch.action.queue.await_result
        work = world.begin(launch.owner, "awaited" if awaited else "message", launch.origin, launch.tick(0))
        conduct = work.conduct
        if awaited:
            world.job_time, world.job_fails = conduct.takes, conduct.fails
            self._ends[launch.run_id] = world.now + conduct.takes
            world.later(conduct.takes, lambda: work.end(world.now, not conduct.fails))
        else:  # The run has succeeded, though its worker has only begun.
            work.ended, work.succeeded, work.gone = world.now, True, world.now + conduct.takes
        super().add(launch)

    def quiet_for(self, run_id):
        return self._ends.get(run_id, 0) - self._world.now


class ObservedWorld(World):
    def __init__(self, start, seed):
        super().__init__(start, seed)
        self.record, self.queues = Record(), Workers(self)
        self.receivers = {"pagerduty": Pager(self), "alertmanager": Alertmanager(self)}
        self.usual = {}
        """By name and role, how work goes."""
        self.unusual = defaultdict(deque)
        """By name and role, what differs for the next pieces of work."""
        self.shares = {}
        """For each Schedule with forEach, the share of its rows that a try's trouble befalls."""
        self.jobs, self._sweeps, self._tries = {}, {}, {}
        self.table = Table(self)
        for number in ROWS:
            self.table.put(number)

    def store(self, resource, body, **parts):
        body = super().store(resource, body, **parts)
        if resource in _RECORDED:
            getattr(self.record, resource)[body["metadata"]["name"]].set(self.now, body)
        return body

    def delete(self, resource, name):
        super().delete(resource, name)
        if resource in _RECORDED:
            getattr(self.record, resource)[name.rpartition("/")[2]].set(self.now, None)

    def label_namespace(self, name, labels):
        super().label_namespace(name, labels)
        self.record.namespaces[name].set(self.now, labels)

    def _note(self, name, uid, means, origin, tick):
        role, origin = role_of(origin), tick["trigger"] if origin == "retry" else origin
        usual = self.usual.get((name, role), Conduct(takes=20 if role == "run" else 0.2))
        conduct = replace(usual, **self.unusual[name, role].popleft()) if self.unusual[name, role] else usual
        if means != "job":
            conduct = replace(conduct, stuck=False, lost=None)
        work = Work(name, uid, means, str(origin), tick, instant(tick["scheduledAt"]), self.now, conduct)
        self.record.work.append(work)
        if role == "hook" and means != "call":
            self.record.deliveries.append(Delivery(name, origin, self.now, tick))
        return work

    def _note_row(self, name, uid, means, tick):
        run_id, number = tick["runId"].rpartition("-")[0], int(tick["item"]["id"])
        if run_id not in self._tries:
            self._tries[run_id] = self._note(name, uid, means, tick["trigger"], tick | {"runId": run_id})
        is_spared = self.chance(f"spared {tick['runId']}") >= self.shares[name]
        return add_row(self._tries[run_id], number, tick, self.now, is_spared)

    def _begin(self, name, uid, means, origin, tick):
        if origin == "item" and name in self.shares:
            return self._note_row(name, uid, means, tick)
        return self._note(name, uid, means, origin, tick)

    def begin(self, owner, means, origin, tick):
        return self._begin(owner.name, owner.uid, means, origin, tick)

    def call(self, launch):
        http, tick, pages = launch.action.http, launch.tick(0), ()
        is_notice = role_of(launch.origin) == "hook"
        receiver = self.receivers.get(chosen := http.hook_format(http.url or "")) if is_notice else None
        if is_notice and launch.formats and chosen not in launch.formats:
            return 200, 0
        if receiver and receiver.is_down():
            return 503, 0
        if receiver:
            pages = receiver.take(launch.owner.name, json.loads(self._body(launch, chosen)))
        elif launch.recovered and not launch.failure:
            return 200, 0  # Only a chat or a pager is sent this.
        self.execute(launch.owner.uid, launch.run_id, launch.origin, launch.scheduled_at)
        work = self.begin(launch.owner, "call", launch.origin, tick)
        fails = work.conduct.fails and not is_notice
        work.end(self.now + work.conduct.takes, not fails)
        if is_notice:
            pager = chosen if receiver else None
            self.record.deliveries.append(
                Delivery(launch.owner.name, launch.origin, self.now, tick, pages, pager)
            )
        return 500 if fails else 200, work.conduct.takes

    def _body(self, launch, chosen):
        real, time.time = time.time, lambda: self.now
        try:
            return body_of(launch, launch.action.http, chosen, "routing-key").data
        finally:
            time.time = real

    def stranded(self, sweep):
        launch = sweep.launch
        if (work := self._sweeps.get(launch.run_id)) is None:
            work = self._sweeps[launch.run_id] = self.begin(
                launch.owner, "sweep", launch.trigger, launch.tick(0)
            )
            work.end(self.now, not work.conduct.fails)
        return [item for item in ITEMS[:2] if item_key(item) not in sweep.busy] if work.succeeded else None

    def _start(self, job):
        if job is None or "conditions" in job["status"]:
            return
        metadata, tick = job["metadata"], tick_of(job)
        (owner,), origin = metadata["ownerReferences"], metadata["annotations"][names.ORIGIN]
        self.execute(owner["uid"], tick["runId"], origin, instant(tick["scheduledAt"]))
        work = self._begin(owner["name"], owner["uid"], "job", origin, tick)
        self.jobs[metadata["uid"]] = JobAtWork(self, job, work)

    def start_for_cron_job(self, name, job, slot):
        tick = {"runId": job["metadata"]["name"], "scheduledAt": stamp(slot), "trigger": "schedule"}
        work = self._note(name, None, "cronjob", "schedule", tick)
        job = self.store("jobs", job, status={"startTime": stamp(int(self.now))})
        self.jobs[job["metadata"]["uid"]] = JobAtWork(self, job, work)

    def run_out_of_time(self, job):
        if (at_work := self.jobs.get(job["metadata"]["uid"])) is None:
            super().run_out_of_time(job)
        elif is_stopped(job):
            self.later(0.3, lambda: at_work.stop(deleted=False))

    def _end_pods(self, job):
        if at_work := self.jobs.get(job["metadata"]["uid"]):
            self.later(0.1, lambda: at_work.stop(deleted=True))
        else:
            super()._end_pods(job)
