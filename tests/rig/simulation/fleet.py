"""Two clusters on one virtual time, each with a clock of its own. They share a Redis, workers and a table."""

from collections import defaultdict
from functools import partial

from basalt.api.duty import Duty
from basalt.api.instant import instant
from basalt.api.names import Kind
from basalt.core.identity import is_shared
from basalt.core.launch import RUN_ORIGINS, Mark
from basalt.core.row_requests import Elsewhere, Stepped
from rig.simulation.simulation import Simulation
from rig.simulation.table import Table, WorldWithTable
from rig.simulation.world import World

START = "2027-03-01T00:00:00.500Z"
MIDNIGHT = int(instant(START))
LONG_AGO = MIDNIGHT - 86400
FOR_EVER = 10**8


class SharedTable(Table):
    def __init__(self, world):
        super().__init__(world)
        self.cursors = {}

    def step(self, run, step, launches):
        """As `once.step_script`, with a shared mark."""
        if not is_shared(run.owner, run.run_id):
            return super().step(run, step, launches)
        if (stored := self.cursors.get(run.run_id, b"")) not in (b"", step.expected):
            return Elsewhere(stored)
        self.cursors[run.run_id] = step.new
        for launch in launches:
            self.deliver(launch)
        return Stepped(len(launches))


class RegionalWorld(WorldWithTable):
    """The second of two takes its time, and what lies outside a cluster, from the first."""

    def __init__(self, start, seed, first=None, ahead=0.0):
        self._time = first._time if first else [0.0]
        super().__init__(start + ahead, f"{seed} {bool(first)}")
        self.table, self.sent = SharedTable(self), set()
        if first:
            self._agenda, self._order = first._agenda, first._order
            self._births = defaultdict(lambda: 100)  # No uid is in both.
            self.sent, self.queues = first.sent, first.queues
            self.table.rows, self.table.cursors = first.table.rows, first.table.cursors

    @property
    def elapsed(self):
        return self._time[0]

    @elapsed.setter
    def elapsed(self, seconds):
        self._time[0] = seconds

    def push(self, launch):
        if launch.owner.kind is Kind.RECONCILER:
            return World.push(self, launch)  # Its items are no rows.
        if launch.origin not in RUN_ORIGINS or not launch.fleet:
            return super().push(launch)
        place = launch.fleet, launch.attempt or 1, launch.scheduled_at
        own, _ = self.marks.get(self.mark_key(launch.owner, launch.action, launch.origin), (Mark(0, 0), ()))
        if launch.position <= own.position:
            return super().push(launch)
        if place in self.sent:
            return True, own, True
        self.sent.add(place)
        return super().push(launch)


class Region(Simulation):
    """A cluster of the fleet `shop`. Without `joined`, its operator has no duty flags."""

    lost_its_until = False

    def __init__(self, name, spec, start=None, until=None, joined=True, **how):
        self.duty = Duty("shop", name, start, until) if joined else None
        super().__init__(spec, cluster_name=name, **{"world": RegionalWorld, **how})

    def _start_replica(self):
        replica = super()._start_replica()
        replica.controller.cache.duty = self.duty
        return replica

    def roll_out(self, start=None, until=None, joined=True, takes=0.5):
        """Every replica is started again with these flags. That also ends an outage."""
        self.duty, self._away_until = Duty("shop", self.cluster_name, start, until) if joined else None, 0
        self.restart(takes)
        return self

    def go_down(self):
        self.roll_out(self.duty.start, self.duty.until, takes=FOR_EVER)


def two_regions(spec, ahead=0.0, seed=0, rows=0, **how):
    """East has long been on duty, and west stands by. West's clock is `ahead` by so many seconds."""
    east = Region("east", spec, LONG_AGO, seed=seed, **how)
    world = partial(RegionalWorld, first=east.world, ahead=ahead)
    west = Region("west", spec, seed=seed, world=world, **how)
    for number in range(rows):
        east.world.table.put(number)
    return east, west
