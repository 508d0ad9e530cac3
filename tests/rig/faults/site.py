"""One namespace, set up for faults: operators behind the proxy, a Redis of its own, and the observer."""

import time
from contextlib import ExitStack, contextmanager

from basalt.api.instant import stamp
from basalt.api.names import API_VERSION, Kind
from basalt.cluster.resources import KINDS
from rig.brokers import redis_server
from rig.chart import grant
from rig.eventually import eventually
from rig.faults.account import Account
from rig.faults.background import in_background
from rig.faults.brokers import Brokers
from rig.faults.observer import Observer, epoch
from rig.faults.proxy import Proxy
from rig.faults.rows import Rows
from rig.operators import Operators

PATIENCE = 400
"""Longer than the longest outage and the recovery from it."""
STALE_BOUND = 40
"""The manual's bound: no slot later than this after a deletion or a suspension is served."""
JOB = {"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "busybox"}]}}}}


def between(first, last):
    return {"notBefore": stamp(first), "notAfter": stamp(last)}


class Site:
    def __init__(self, cluster, namespace, folder, stack, seed, proxied, tenants, brokers, rows):
        self.cluster, self.namespace, self.folder = cluster, namespace, folder
        # With any other fsync policy a crash may lose acknowledged writes, which is a stated limit.
        durable = ("--appendonly", "yes", "--appendfsync", "always")
        self.redis = stack.enter_context(redis_server(folder / "redis", *durable))
        self.brokers = Brokers(folder, stack) if brokers else None
        self.rows = Rows(stack, seed) if rows else None
        self.observer = stack.enter_context(in_background(Observer(cluster, namespace).watching()))
        self.proxy = stack.enter_context(in_background(Proxy(cluster, seed).serving()))
        self.account = Account(cluster, namespace, folder)
        kubeconfig = self.account.kubeconfig(self.proxy.url if proxied else cluster.server)
        scope = [f"--namespace={namespace}", f"--lease-namespace={namespace}"]
        if tenants:
            self.noisy, self.doomed = (stack.enter_context(cluster.fresh_namespace()) for _ in range(2))
            for other in (self.noisy, self.doomed):
                grant(cluster, namespace, other)
                scope.append(f"--namespace={other}")
        self.operators = stack.enter_context(Operators(kubeconfig, folder, *scope))

    def path(self, name=None):
        return KINDS[Kind.SCHEDULE].path(self.namespace, name)

    def schedule(self, name, labels=None, **spec):
        body = {"apiVersion": API_VERSION, "kind": "Schedule", "metadata": {"name": name, "labels": labels}}
        self.cluster.create(self.path(), {**body, "spec": {"every": "1s", "catchUp": "All", **spec}})

    def stream(self, name, **spec):
        """A Schedule that adds to the stream of its own name every second."""
        self.schedule(name, queue={"name": name, "url": self.redis.url}, **spec)

    def slots(self, name):
        """The slot of each entry in a stream, in the stream's order."""
        return [epoch(fields["scheduledAt"]) for _, fields in self.redis.client.xrange(name)]

    def served(self, name, slot=0):
        """Wait until a stream has this slot or a later one."""
        eventually(lambda: max(self.slots(name), default=-1) >= slot, PATIENCE)

    def leader(self):
        """The live replica that is renewing the Lease, once there is one."""

        def renewing():
            pid = self.observer.terms[-1][1]
            fresh = time.time() - self.observer.renewed_at < 2
            return fresh and next((each for each in self.operators.running if each.pid == pid), None)

        return eventually(renewing, PATIENCE, 0.05)

    def depose(self, leader, number):
        """Signal the leader. Gives the seconds until another replica was seen to hold the Lease."""
        terms, sent = len(self.observer.terms), time.time()
        leader.signal(number)
        eventually(lambda: self.observer.terms[-1][1] != leader.pid, PATIENCE, 0.02)
        return self.observer.terms[min(terms, len(self.observer.terms) - 1)][0] - sent

    def delete_during_a_relist(self, name):
        """Delete a Schedule between the end of the watches and the lists, so that no event tells of it."""
        with self.proxy.holding(lambda request: request.path == self.path()) as held:
            eventually(lambda: self.proxy.break_watches(410, "Expired", "schedules") or held, PATIENCE)
            eventually(lambda: held, PATIENCE, 0.05)
            self.proxy.break_watches(410, "Expired", "schedules")
            self.cluster.delete(self.path(name))
            return time.time()


@contextmanager
def site(cluster, namespace, folder, seed=0, proxied=True, tenants=False, brokers=False, rows=False):
    """With `tenants`, the operators serve two more namespaces: a noisy one, and one that gets deleted."""
    with ExitStack() as stack:
        yield Site(cluster, namespace, folder, stack, seed, proxied, tenants, brokers, rows)
