"""A table of customers, and the source and the port through which the real engine of forEach serves it."""

import math
from contextlib import nullcontext
from dataclasses import dataclass, replace

from basalt.api import names
from basalt.api.instant import instant
from basalt.api.reasons import Problem, Reason
from basalt.core.launch import Origin, Refused
from basalt.core.row_requests import Elsewhere, FanOut, LookUp, Stepped
from basalt.finders.finder import Unreachable
from basalt.finders.row_source import BadRows, RowPage, Selected
from basalt.runtime.sweeps.fan_out import fan_out
from basalt.runtime.sweeps.outlet import Lane
from basalt.runtime.sweeps.surveys import look_up, survey
from rig.simulation.api_server import Exchange, Unanswered
from rig.simulation.world import World

PAGE = 4
"""So that even a small slot takes several pages and pushes."""


@dataclass(frozen=True)
class Customer:
    zone: str = ""
    cron: str = ""
    since: float | None = None
    payload: str | None = None
    tenant: str | None = None


class Table:
    def __init__(self, world):
        self._world = world
        self.rows = {}
        self.versions = {}
        """By id, each (since when, row). A deleted row is None."""
        self.marks = {}
        self.deliveries = []
        """Each (row's id, its runId, the slot, when)."""

    def put(self, number, **fields):
        self.rows[number] = replace(self.rows.get(number, Customer()), **fields)
        self.versions.setdefault(number, []).append((self._world.now, self.rows[number]))

    def delete(self, number):
        if self.rows.pop(number, None):
            self.versions[number].append((self._world.now, None))

    def listed(self):
        return [
            (row.tenant, str(number), True, row.zone, row.cron, row.since, row.payload, None)
            for number, row in sorted(self.rows.items())
        ]

    def deliver(self, launch):
        for entry in launch.items or [{"id": launch.item.id, "runId": launch.run_id}]:
            self.deliveries.append((int(entry["id"]), entry["runId"], launch.scheduled_at, self._world.now))

    def step(self, run, step, launches):
        """As `once.step_script`."""
        cursor = step.cursor
        key = self._world.mark_key(run.owner, run.action, cursor.series)
        highest, fields = self.marks.get(key, (-1, {}))
        if cursor.position > highest:
            open_ = (*cursor.open_before, cursor.position)
            fields = {each: fields.get(each, b"") for each in open_ if each in fields or each > highest}
            self.marks[key] = cursor.position, fields
        stored = fields.get(cursor.position)
        if stored not in (b"", step.expected) and self._world.deduplicates:
            return Elsewhere(stored)
        fields[cursor.position] = step.new
        for launch in launches:
            self.deliver(launch)
        return Stepped(len(launches))


class WorldWithTable(World):
    def __init__(self, start, seed=0):
        super().__init__(start, seed)
        self.table = Table(self)
        self.failing = set()
        """The rows whose calls and Jobs fail."""
        self.statuses = []
        """Each (when, status) that was stored."""
        self.most_jobs = self.most_jobs_of_a_row = 0

    def store(self, resource, body, **parts):
        if resource == "objects" and "status" in parts:
            self.statuses.append((self.now, parts["status"]))
        return super().store(resource, body, **parts)

    def call(self, launch):
        if launch.origin is not Origin.ITEM:
            return super().call(launch)
        self.table.deliver(launch)
        return 400 if launch.item and int(launch.item.id) in self.failing else 200, self.call_time

    def push(self, launch):
        if launch.origin is not Origin.ITEM:
            return super().push(launch)
        self.table.deliver(launch)
        return False, None

    def _start(self, job):
        notes = job["metadata"]["annotations"]
        if names.ITEM_ID not in notes:
            return super()._start(job)
        number, usual = int(notes[names.ITEM_ID]), self.job_fails
        self.table.deliveries.append(
            (number, notes[names.RUN_ID], instant(notes[names.SCHEDULED_AT]), self.now)
        )
        going = [each for each in self.stores["jobs"].values() if "conditions" not in each["status"]]
        rows = [each["metadata"]["annotations"].get(names.ITEM_ID) for each in going]
        self.most_jobs = max(self.most_jobs, len(rows))
        self.most_jobs_of_a_row = max(self.most_jobs_of_a_row, rows.count(str(number)))
        self.job_fails = usual or number in self.failing
        super()._start(job)
        self.job_fails = usual
        return None


class Source:
    def __init__(self, table):
        self._table = table

    async def _rows(self):
        try:
            return await Exchange("rows", "rows", self._table.listed)
        except Unanswered:
            raise Unreachable("the database is away") from None

    async def survey(self, after, until, judge, checked):
        bad = BadRows()
        for tenant, key, _, zone, cron, *_ in await self._rows():
            if fault := judge((zone, cron)):
                bad.add(key, tenant, fault)
        return bad

    async def select(self, wanted):
        self._wanted = wanted
        return Selected("table", sum(map(wanted.takes, await self._rows())), BadRows())

    async def read(self, after, until, size):
        low, high = int(after.id) if after else -1, int(until.id) if until else math.inf
        rows = [row for row in await self._rows() if low < int(row[1]) <= high and self._wanted.takes(row)]
        return RowPage(rows[:PAGE], len(rows) < PAGE)

    async def close(self):
        """It holds no connection."""


class Nap:
    """Awaited to do nothing. The replica sets `resume`."""

    resume = None

    def __await__(self):
        yield self


class Cancelled(BaseException):
    """As asyncio's."""


class Port:
    def __init__(self, replica, owner, wanted):
        self._replica, self._owner, self._wanted = replica, owner, wanted
        self.now, self._nap, self.is_abandoned = replica.now, None, False

    def _check(self):
        if self.is_abandoned or not self._wanted():
            raise Cancelled

    async def wait(self, seconds):
        self._check()
        self._nap = nap = Nap()
        self._replica.later(seconds, lambda: self._nap is nap and self.wake())
        await nap
        self._check()

    def wake(self):
        if nap := self._nap:
            self._nap = None
            self._replica.later(0, lambda: nap.resume())

    def submit(self, launch, receive):
        async def send():
            receive(await self._replica.launch(launch))

        self._check()
        self._replica.run(send())

    async def step(self, run, step, launches):
        self._check()
        table = self._replica.world.table
        if not run.action.queue.marked:
            return None
        try:
            return await Exchange(
                "queue", f"{run.run_id} {step.new}", lambda: table.step(run, step, launches)
            )
        except Unanswered as error:
            return Refused(Problem(Reason.BACKEND_UNAVAILABLE, "down"), maybe_sent=error.sent)

    def item_jobs(self):
        return self._replica.workloads.item_jobs_of(self._owner)

    def reading(self, size):
        return nullcontext()


class Rows:
    """As `Sweeps`, for one replica."""

    def __init__(self, world, workloads, now, later, run, launch):
        self.world, self.workloads, self.now = world, workloads, now
        self.later, self.run, self.launch = later, run, launch
        self._lanes, self._ports = {}, {}

    def abandon(self, run_id):
        if port := self._ports.pop(run_id, None):
            port.is_abandoned = True

    async def serve(self, owner, order, wanted, listen):
        source = Source(self.world.table)
        if isinstance(order, LookUp):
            listen(await look_up(order, source, self.now()))
        elif not isinstance(order, FanOut):
            listen(await survey(order, source))
        else:
            port = self._ports[order.launch.run_id] = Port(self, owner, wanted)
            try:
                listen(await fan_out(order, source, port, self._lanes.setdefault(owner.uid, Lane()), listen))
            except Cancelled:
                return
