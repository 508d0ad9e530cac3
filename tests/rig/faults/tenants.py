"""The noisy-tenant lane: one namespace does its worst, and the quiet one is measured meanwhile."""

import math
import threading
import time
from contextlib import suppress

import psutil

from rig.eventually import eventually
from rig.faults.noise import noise, persist
from rig.faults.observer import epoch
from rig.faults.site import PATIENCE

PROBES = [f"probe-{number}" for number in range(8)]
CALM = 30
"""The noise goes on at full strength for at least this long."""
MAX_LATENESS, MAX_STATUS_AGE, MAX_MIB = 1, 5, 512
MAX_UNREADY = 90
"""However long the noisy namespace takes to list, a new replica is ready for the others within this."""
SECONDS_FOR_EACH_LARGE = 4


def resident_mib(pid):
    try:
        return psutil.Process(pid).memory_info().rss / 2**20
    except psutil.NoSuchProcess:
        return 0


def percentile(values, share):
    return sorted(values)[math.ceil(share * len(values)) - 1] if values else math.inf


class NoisyTenant:
    def __init__(self, site, seconds_for_large):
        self._site, self._seconds_for_large, self._large = site, seconds_for_large, 0
        self._over = threading.Event()
        self._began = self._in_place = self._ended = math.inf
        self.status_ages, self._peak_mib, self._problems = [], 0, []
        self._newcomer_took = self._replica_took = self._whole_took = math.inf

    def play(self):
        site = self._site
        for name in PROBES:
            persist(site.stream, name)
        eventually(lambda: site.observer.last_scheduled.keys() >= set(PROBES), PATIENCE)
        self._began = time.time()
        threading.Thread(target=self._sample, daemon=True).start()
        with noise(site) as tenant:
            try:
                tenant.begin(self._seconds_for_large)
                self._in_place, self._large = time.time(), tenant.large
                until = time.time() + CALM
                self._newcomer_took = self._time(self._add_a_schedule)
                self._add_a_replica()
                time.sleep(max(until - time.time(), 0))
                self._problems += [f"nothing says what is wrong with {name}" for name in tenant.unnamed()]
            finally:
                self._ended = time.time()
                self._over.set()
        time.sleep(MAX_STATUS_AGE)  # A slot that is late must have had the time to show it.
        for name in (*PROBES, "newcomer"):
            persist(site.cluster.delete, site.path(name))
        persist(site.cluster.delete, f"/api/v1/namespaces/{site.noisy}")

    def _time(self, action):
        began = time.time()
        action()
        return time.time() - began

    def _add_a_schedule(self):
        site = self._site
        site.stream("newcomer")
        with suppress(AssertionError):  # The verdict says how long it took.
            eventually(lambda: "newcomer" in site.observer.ready, 60, 0.05)

    @property
    def _max_until_whole(self):
        return PATIENCE + SECONDS_FOR_EACH_LARGE * self._large

    def _add_a_replica(self):
        """It may halt the noisy namespace for a while, and no other that exists."""
        site, began = self._site, time.time()
        replica = site.operators.spawn().wait_until_ready(PATIENCE)
        self._replica_took = time.time() - began
        if f"in namespace {site.namespace}" in (text := replica.get("/readyz")[1]):
            self._problems.append(f"a new replica is ready without the quiet namespace: {text}")

        def is_whole():
            status, text = replica.get("/readyz")
            return status == 200 and f"in namespace {site.noisy}" not in text

        with suppress(AssertionError):  # The verdict says that it never was.
            eventually(is_whole, self._max_until_whole, 1)
            self._whole_took = time.time() - began

    def _sample(self):
        while not self._over.wait(0.1):
            now, shown = time.time(), self._site.observer.last_scheduled
            # Status is out of date from when the slot after the one that it shows was due.
            stale_since = min(shown[name] for name in PROBES) + 1
            self.status_ages.append((min(stale_since, now), max(now - stale_since, 0)))
            sizes = (resident_mib(replica.pid) for replica in self._site.operators.running)
            self._peak_mib = max(self._peak_mib, max(sizes, default=0))

    def _lateness(self):
        for name in PROBES:
            entries = self._site.redis.client.xrange(name)
            added = {epoch(fields["scheduledAt"]): int(id_.split("-")[0]) / 1000 for id_, fields in entries}
            for slot in range(math.ceil(self._began), int(self._ended)):
                yield added.get(slot, time.time()) - slot

    def _lease_losses(self):
        for replica in self._site.operators.all:
            yield from (epoch(line["time"]) for line in replica.events("lease:lost"))

    def judge(self):
        """A row for the summary, and the promises that were broken."""
        if self._ended == math.inf:
            return "never began", ["the noisy tenant never began"]
        # While the objects are being created, the tenant's own requests can saturate the API server.
        ages = [age for at, age in self.status_ages if at >= self._in_place]
        lateness = [*self._lateness()]
        losses = [at for at in self._lease_losses() if at >= self._began]
        figures = {
            "p99 lateness": (percentile(lateness, 0.99), MAX_LATENESS, " s"),
            "oldest status": (max(ages, default=math.inf), MAX_STATUS_AGE, " s"),
            "new Schedule Ready after": (self._newcomer_took, MAX_STATUS_AGE, " s"),
            "Leases lost": (len(losses), 1, ""),
            "peak memory": (self._peak_mib, MAX_MIB, " MiB"),
            "new replica ready after": (self._replica_took, MAX_UNREADY, " s"),
            "with the noisy namespace after": (self._whole_took, self._max_until_whole, " s"),
        }
        shown = {name: f"{name} {value:.3g}{unit}" for name, (value, _, unit) in figures.items()}
        broken = [shown[name] for name, (value, limit, _) in figures.items() if value >= limit]
        row = f"{self._ended - self._began:.0f} s, {self._large} large objects, {len(lateness)} quiet slots: "
        row += ", ".join(shown.values())
        return row, [f"beside the noisy tenant: {each}" for each in (*broken, *self._problems)]
