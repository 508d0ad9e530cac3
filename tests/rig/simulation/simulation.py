"""A cluster on virtual time: its objects, the replicas that serve them, and the faults that they meet."""

import itertools
import math

from basalt.api.instant import instant
from basalt.core.herds import CALM
from basalt.core.state import Handover
from rig.simulation.api_server import ApiServer
from rig.simulation.replica import Replica
from rig.simulation.subject import Subject
from rig.simulation.world import World

JOB = {"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "work"}]}}}}
QUEUE = {"name": "work", "url": "redis://redis"}
HTTP = {"url": "http://hook"}
LEASE = 6


class Simulation(Subject):
    """It is also its own first object, which is named x. `add` gives it more. With no spec, it has no x."""

    def __init__(
        self,
        spec,
        start="2027-03-01T00:00:00.500Z",
        seed=0,
        skew=0.0,
        annotations=None,
        leader=True,
        calm=CALM,
        world=World,
        cluster_name=None,
    ):
        """`calm` is the most Jobs that are no herd. With None, herds are not staged."""
        self.calm, self.cluster_name = calm, cluster_name
        self.world = world(instant(start), seed)
        self.subjects, self.told = {"x": self}, []
        self.server = ApiServer(self.world, self.subjects)
        self._skew, self._names = skew, itertools.count()
        self._troubles, self._jammed_until, self._away_until = {}, 0, 0
        self._gone_at = 0
        self.leader, self.standby = None, self._start_replica()
        if spec is None:
            del self.subjects["x"]
        else:
            super().__init__(self.world, "x", spec, annotations)
        if leader:
            self._elect()

    def add(self, name, spec, annotations=None, labels=None, namespace="ns"):
        subject = Subject(self.world, name, spec, annotations, labels, namespace)
        self.subjects[subject.key] = subject
        return subject

    def add_quota(self, hard):
        metadata = {"namespace": self.body["metadata"]["namespace"]}
        self.world.stores["resourcequotas"] = {"quota": {"metadata": metadata, "spec": {"hard": hard}}}

    def tell(self, owner, effect):
        self.told.append(effect)

    def wait(self, seconds):
        self.world.run(seconds)
        return self

    def wait_until(self, moment):
        return self.wait(instant(moment) - self.world.now)

    # What goes wrong.

    def _start_replica(self):
        name = f"r{next(self._names)}"
        return Replica(self, name, self.world.chance(name, -self._skew, self._skew))

    def _elect(self):
        world = self.world
        if self.leader or world.elapsed < self._away_until:
            return
        if self._away_until:  # After an outage, every process is new.
            self.standby.kill()
            self.standby, self._away_until = self._start_replica(), 0
        self.leader, self.standby = self.standby, self._start_replica()
        now = self.leader.now()
        last_launch = min(self._gone_at + LEASE, now) if self._gone_at else now
        self.leader.controller.lead(Handover(now, min(self._gone_at, now), last_launch))

    def _depose(self, vacancy):
        deposed, self.leader = self.leader, None
        if deposed:
            self._gone_at = deposed.now()
        self.world.later(vacancy, self._elect)
        return deposed

    def crash(self, replica=None):
        replica = replica or self.leader
        if replica:
            replica.kill()
        if replica and replica is self.leader:
            self._depose(LEASE)
        elif replica is self.standby:
            self.standby = self._start_replica()

    def crash_after(self, steps):
        """The leader dies that many steps of I/O from now."""
        if self.leader:
            self.leader.crash_in = steps

    def outage(self, seconds):
        """No operator runs for a while."""
        self._away_until = max(self._away_until, self.world.elapsed + seconds - 0.001)
        if deposed := self._depose(seconds):
            deposed.kill()

    def restart(self, seconds):
        """Every replica ends, even one that is frozen or deposed, so that none keeps the old flags."""
        self.outage(seconds)
        for replica in list(self.world.watchers):
            replica.kill()

    def rename_cluster(self, name):
        """The operator is started again with another --cluster-name."""
        self.cluster_name = name
        self.restart(LEASE)

    def two_leaders(self, seconds):
        """Another takes over, and the old leader goes on as if nothing had happened."""
        if deposed := self._depose(0):
            self.world.later(seconds, deposed.kill)

    def freeze(self, seconds):
        """The leader stops past its Lease, and comes back as the standby."""
        if deposed := self._depose(LEASE):
            deposed.frozen_until = self.world.elapsed + seconds
            deposed.controller.step_down()
            self.world.later(seconds, lambda: self._return(deposed))

    def _return(self, replica):
        if replica.alive:
            self.standby.kill()
            self.standby = replica

    def lapse(self, seconds):
        """The leader cannot renew for a moment, and nobody takes over."""
        if leader := self.leader:
            since = leader.now()
            leader.controller.step_down()

            def renew():
                if leader is self.leader:
                    leader.controller.lead(Handover(leader.now(), min(since, leader.now()), leader.now()))

            self.world.later(seconds, renew)

    def stale(self, resource, seconds):
        for replica in self.world.watchers:
            replica.stale_until[resource] = self.world.elapsed + seconds

    def relist(self):
        for replica in self.world.watchers:
            replica.relist()

    def step_clock(self, seconds):
        self.world.offset += seconds
        for replica in self.world.watchers:
            replica.wake()

    def disturb(self, backend, how, seconds, share=1.0):
        """Requests are `refused`, `dropped`, carried out with the reply `lost`, or carried out `late`."""
        self._troubles[backend] = how, self.world.elapsed + seconds, share

    def trouble(self, backend, label):
        how, until, share = self._troubles.get(backend, (None, 0, 0))
        return how if self.world.elapsed < until and self.world.chance(f"trouble {label}") < share else None

    def jam_status(self, seconds):
        self._jammed_until = self.world.elapsed + seconds

    def writes_flow(self):
        return self.world.elapsed >= self._jammed_until

    def heal(self):
        """End every fault, so that things can settle."""
        self._troubles, self._jammed_until, self.world.obstacle = {}, 0, None
        for replica in self.world.watchers:
            replica.crash_in = math.inf
        self.wait(max(self._away_until - self.world.elapsed, 0) + 60)
