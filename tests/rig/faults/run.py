"""One run of real processes under seeded faults, from the first Schedule to the verdict.

The seed fixes the faults, their order in each lane and their lengths, but not how the lanes interleave.
"""

import json
import math
import random
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from basalt.api.instant import stamp
from rig.eventually import eventually
from rig.faults import related, tally
from rig.faults.kinds import DELAY_HAND_OVER, LANES, Faults
from rig.faults.observer import epoch
from rig.faults.site import JOB, STALE_BOUND, between, site
from rig.faults.tenants import NoisyTenant, resident_mib

STREAMS = 16
SLOTS_A_SECOND = STREAMS + 1
"""The two Job Schedules have a slot every other second."""
HERD_PERIOD = 120
BUSY = 0.85
"""The faults are spread over this share of the slots' time, which leaves room for lanes that fall behind."""
DRAIN = 240
"""The wait for the last runs is given up once this long has passed in which none was started."""
GROWTH_MIB = 12
"""How much the survivor may grow after the first quarter of the run, which warms its caches up."""


@dataclass
class Verdict:
    summary: str
    problems: list
    faults: Counter
    effects: Counter


def plan(seed, faults):
    """The faults of each lane: at least one of each kind. Only a run of 100 or more has the long outage."""
    chance, lanes = random.Random(seed), {}
    for lane, shares in LANES.items():
        lanes[lane] = [kind for kind, n in shares.items() for _ in range(max(math.ceil(n * faults / 200), 1))]
        chance.shuffle(lanes[lane])
    if faults >= 100:
        lanes["server"].insert(len(lanes["server"]) // 3, "api_away")
    return lanes


def _spread(seconds):
    if not seconds:
        return "none"
    return f"median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s, of {len(seconds)}"


def _listed(counts):
    return ", ".join(f"{name} {count}" for name, count in sorted(counts.items()))


class Run:
    def __init__(self, site, seed, lanes, slots, seconds_for_large):
        self._site, self._seed, self._lanes = site, seed, lanes
        self._faults = Faults(site, replicas=3)
        self._tenant = NoisyTenant(site, seconds_for_large) if seconds_for_large else None
        self._first = (int(time.time()) + 10) // 2 * 2
        self._seconds = math.ceil(slots / SLOTS_A_SECOND / 2) * 2
        self._last = self._first + self._seconds - 1
        self._history, self._memory, self._problems, self._due = [], [], [], {}

    def play(self):
        self._create_schedules()
        with ThreadPoolExecutor(len(self._lanes) + 1) as pool:
            lanes = [pool.submit(self._play_lane, *each) for each in self._lanes.items()]
            while time.time() < self._last or not all(lane.done() for lane in lanes):
                self._note_memory()
                time.sleep(2)
            self._drain()
            # A deleted Schedule that is still being served must have had the time to show it.
            time.sleep(max(max(self._faults.deleted.values(), default=0) + STALE_BOUND + 3 - time.time(), 0))
            self._note_memory()
            # Last, since its objects slow an emulated API server until the other lanes cannot go on.
            if self._tenant:
                lanes.append(pool.submit(self._tenant.play))
        self._problems += [f"a fault did not end: {lane.exception()!r}" for lane in lanes if lane.exception()]
        return self._judge()

    def _note_memory(self):
        self._memory.append(resident_mib(self._faults.survivor.pid))

    def _drain(self):
        """The Job controller takes minutes over the Jobs that the outages have held up."""
        started = None
        while started != (started := len(self._site.observer.pods)):
            with suppress(AssertionError):  # The count says what is missing.
                eventually(self._is_drained, DRAIN, 4)
                return

    def _create_schedules(self):
        bounds = between(self._first, self._last)
        for name in (f"stream-{number}" for number in range(STREAMS)):
            self._site.stream(name, **bounds)
            self._due[name] = range(self._first, self._last + 1)
        for name, extra in (("job", {}), ("staged", {"stageAhead": "2s"})):
            self._site.schedule(name, every="2s", jobTemplate=JOB, **bounds, **extra)
            self._due[name] = range(self._first, self._last + 1, 2)
        for name in self._site.brokers.create_schedules(self._site, **bounds) if self._site.brokers else ():
            self._due[name] = range(self._first, self._last + 1)
        if self._site.rows:
            self._due |= self._site.rows.create_schedules(self._site, self._first, self._last, bounds)
        if self._lanes:
            self._due |= related.create(self._site, self._first, self._last, bounds)
        if self._lanes and self._seconds >= 2 * HERD_PERIOD:
            for name in tally.HERD:
                self._site.schedule(name, every=f"{HERD_PERIOD}s", jobTemplate=JOB, **bounds)
                self._due[name] = [at for at in range(self._first, self._last + 1) if at % HERD_PERIOD == 0]
        # Slots from before an object was created are not due, so on a slow server the first ones drop out.
        for schedule in self._site.cluster.list(self._site.path()):
            created, name = epoch(schedule["metadata"]["creationTimestamp"]), schedule["metadata"]["name"]
            if name in self._due:
                self._due[name] = [slot for slot in self._due[name] if slot > created]

    def _play_lane(self, lane, kinds):
        for index, kind in enumerate(kinds):
            chance = random.Random(f"{self._seed} {lane} {index}")
            planned = self._first + 3 + (index + chance.random() / 3) / len(kinds) * self._seconds * BUSY
            time.sleep(max(planned - time.time(), 0))
            if kind in ("sigterm", "sigkill") and self._faults.survivor_leads():
                self._inject("sigstop", random.Random(index))
            self._inject(kind, chance)

    def _inject(self, kind, chance):
        began = time.time()
        getattr(self._faults, kind)(chance)
        self._history.append((kind, began, time.time()))
        with (self._site.folder / "faults.log").open("a") as log:
            print(stamp(int(began)), kind, f"{time.time() - began:.1f} s", file=log)

    def _is_drained(self):
        for schedule in self._site.cluster.list(self._site.path()):
            status = schedule["status"]
            name = schedule["metadata"]["name"]
            if name == related.WITHOUT_CADENCE:
                assert epoch(status["lastScheduleTime"]) == self._due["report"][-1]
            elif name in self._due:
                assert epoch(status["ledger"]["through"]) >= self._due[name][-1]
            assert not status.get("waiting") and not status.get("active")
        return self._site.observer.in_sync and not tally.gated_pods(self._site)

    def _check_replicas(self):
        """Gives the number of times that kopf exited and was started again."""
        restarts = 0
        for replica in self._site.operators.all:
            if not replica.alive and replica not in self._faults.ended:
                self._problems.append(
                    f"{replica.log.name} exited by itself with {replica.process.returncode}"
                )
            lines = replica.log.read_text().splitlines()
            restarts += sum('"watch:restarting"' in line for line in lines)
            crashes = [line for line in lines if not line.startswith("{") or ':crashed"' in line]
            self._problems += [f"{replica.log.name}: {line}" for line in crashes[:5]]
        return restarts

    def _hand_overs(self, name):
        delays = [(began, ended) for kind, began, ended in self._history if kind in DELAY_HAND_OVER]
        alone, amid = [], []
        for sent, took in self._faults.hand_overs[name]:
            overlaps = any(began < sent + took and sent < ended + 2 for began, ended in delays)
            (amid if overlaps else alone).append(took)
        return f"{_spread(alone)}; amid API faults: {_spread(amid)}"

    def _judge(self):
        site, memory = self._site, self._memory
        counted = tally.count(site, self._due, self._faults.deleted)
        if self._lanes:
            related.check(counted, site.observer, self._due)
        effects = site.proxy.seen + Counter({"kopf exited": self._check_replicas()})
        warm = max(memory[: len(memory) // 4 + 1])
        if memory[-1] > warm + GROWTH_MIB:
            self._problems.append(f"the survivor grew from {warm:.0f} MiB to {memory[-1]:.0f} MiB")
        beside_noise, broken = self._tenant.judge() if self._tenant else ("left out", [])
        problems = [*self._problems, *broken, *self._faults.unclean_exits, *counted.problems]
        faults = Counter(kind for kind, _, _ in self._history)
        in_time = sum(began <= self._last for _, began, _ in self._history)
        rows = {
            "seed": self._seed,
            "faults": f"{faults.total()} ({in_time} while slots were coming due): {_listed(faults)}",
            "their effects": _listed(effects),
            "slots": f"{counted.slots.total()} in {self._seconds} s: {_listed(counted.slots)}",
            "gates lifted": counted.released,
            "repeated": counted.repeated,
            "lost": counted.lost,
            "within bounds": _listed(counted.allowed),
            "second Pods": sum(len(pods) - 1 for pods in site.observer.pods_by_job.values()),
            "counters": _listed(counted.counters),
            "leaders": len(site.observer.terms),
            "after SIGTERM": self._hand_overs("SIGTERM"),
            "after SIGKILL": self._hand_overs("SIGKILL"),
            "memory": f"first {memory[0]:.0f} MiB, after a quarter {warm:.0f}, last {memory[-1]:.0f}",
            "noisy tenant": beside_noise,
            "problems": len(problems),
        }
        summary = "\n".join([*(f"{name:<15}{value}" for name, value in rows.items()), *problems])
        (site.folder / "summary.txt").write_text(summary + "\n")
        evidence = {
            "schedules": site.cluster.list(site.path()),
            "jobs": list(site.observer.jobs.items()),
            "pods": list(site.observer.pods.items()),
            "terms": site.observer.terms,
            "handOvers": self._faults.hand_overs,
            "memory": memory,
            "statusAges": self._tenant and self._tenant.status_ages,
        }
        (site.folder / "evidence.json").write_text(json.dumps(evidence, indent=1))
        return Verdict(summary, problems, faults, effects)


def run(cluster, folder, seed, lanes, slots, seconds_for_large=None):
    """Logs, the list of faults, the summary and what was observed are left in `folder`.

    With `seconds_for_large` there is a noisy tenant, which has that long to create its large objects.
    """
    parts = {"tenants": bool(seconds_for_large), "brokers": "brokers" in lanes, "rows": "database" in lanes}
    with (
        cluster.fresh_namespace() as namespace,
        site(cluster, namespace, folder, seed, **parts) as place,
        # No Job may be pruned unseen.
        place.proxy.holding(lambda request: request.method == "DELETE" and not place.observer.in_sync),
    ):
        return Run(place, seed, lanes, slots, seconds_for_large).play()
