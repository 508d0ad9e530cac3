"""The count: what the streams, Jobs and Pods show, against the slots that were due and against status."""

from collections import Counter
from dataclasses import dataclass, field

from basalt.api.instant import stamp
from basalt.cluster.resources import PODS
from basalt.core.herds import CALM
from rig.faults import rows
from rig.faults.brokers import AMQP, SENTINEL
from rig.faults.site import STALE_BOUND

HERD = [f"herd-{number}" for number in range(CALM + 1)]
"""The fewest Schedules that are staged by default."""
_NOT_OF_SLOTS = ("skippedByLock", "found", "redispatched")


@dataclass
class Tally:
    slots: Counter = field(default_factory=Counter)
    repeated: int = 0
    lost: int = 0
    allowed: Counter = field(default_factory=Counter)
    """Repeats and losses that a broker's stated promise allows."""
    released: int = 0
    """Pods that were staged behind a gate and then let go."""
    counters: Counter = field(default_factory=Counter)
    problems: list = field(default_factory=list)

    def complain(self, name, what, slots):
        if slots:
            self.problems.append(f"{name}: {len(slots)} {what}: {', '.join(map(stamp, sorted(slots)))}")

    def compare(self, name, due, *records):
        """Each record is a list that must hold every due slot once, and nothing else."""
        repeated, lost = Counter(), set()
        for record in records:
            repeated |= Counter(record) - Counter(set(record))
            lost |= set(due) - set(record)
            self.complain(name, "served but never due", set(record) - set(due))
        self.repeated += repeated.total()
        self.lost += len(lost)
        self.complain(name, "repeated", repeated)
        self.complain(name, "lost", lost)


def _seen(record, name):
    return [
        (slot, uid, at)
        for (owner, slot), uids in list(record.items())
        if owner == name
        for uid, at in list(uids.items())
    ]


def _count_records(tally, site, name, spec, due):
    observer = site.observer
    if "queue" in spec:
        kind, records = "stream", [site.slots(name)]
    else:
        pods = _seen(observer.pods, name)
        tally.complain(name, "started early", [slot for slot, _, at in pods if at < slot])
        tally.released += sum(uid in observer.staged for _, uid, _ in pods)
        kind, records = "staged Job", [[slot for slot, _, _ in pods]]
        if name in HERD:
            kind = "Job in a herd"
        elif "stageAhead" not in spec:  # A staged Job may be dropped and made again, so only Pods count.
            kind, records = "Job", [*records, [slot for slot, _, _ in _seen(observer.jobs, name)]]
    tally.slots[kind] += len(due)
    tally.compare(name, due, *records)


def count(site, due, deleted):
    """`due` has the slots of each Schedule, and `deleted` the moment at which others were deleted."""
    tally = Tally()
    for schedule in site.cluster.list(site.path()):
        name, spec = schedule["metadata"]["name"], schedule["spec"]
        if name not in due:
            continue
        if name in (AMQP, SENTINEL):
            exact = site.brokers.count(tally, name, due[name], site.operators)
        elif name in rows.SPECS:
            exact, sent = True, list(rows.deliveries(site.redis.client.xrange(name)))
            rows.count(tally, name, due[name], sent, schedule["status"])
        else:
            exact = True
            _count_records(tally, site, name, spec, due[name])

        counters = schedule["status"].get("counters", {})
        tally.counters.update(counters)
        counted = {key: value for key, value in counters.items() if value and key not in _NOT_OF_SLOTS}
        if exact and counted != dict.fromkeys(("started", "succeeded"), len(due[name])):
            tally.problems.append(f"{name}: {len(due[name])} slots, but the counters are {counters}")

    for name, moment in deleted.items():
        slots = site.slots(name)
        tally.compare(name, range(min(slots), max(slots) + 1), slots)
        tally.complain(name, "served after its deletion", [s for s in slots if s > moment + STALE_BOUND])
    tally.problems += [f"a Pod is still gated: {metadata}" for metadata in gated_pods(site)]
    return tally


def gated_pods(site):
    pods = site.cluster.list(PODS.path(site.namespace))
    return [{**pod["metadata"], "managedFields": None} for pod in pods if pod["spec"].get("schedulingGates")]
