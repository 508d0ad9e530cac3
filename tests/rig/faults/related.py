"""A ScheduleGroup and a chain of `after` in the fault run, and the promises that are theirs alone.

Order is read from the Jobs' resource versions, so it depends on no clock.
"""

import itertools
import math

from basalt.api.names import API_VERSION
from rig.faults.site import JOB

PERIOD, MAX_ACTIVE = 20, 2
MEMBERS = [f"member-{number}" for number in range(4)]
UPSTREAMS = {"report": "extract", "publish": "report"}
WITHOUT_CADENCE = "publish"


def create(site, first, last, bounds):
    """Returns the slots that are due, for each Schedule that has a cadence."""
    group = {"selector": {"matchLabels": {"group": "limited"}}, "maxActive": MAX_ACTIVE}
    site.cluster.create(
        f"/apis/{API_VERSION}/namespaces/{site.namespace}/schedulegroups",
        {"apiVersion": API_VERSION, "kind": "ScheduleGroup", "metadata": {"name": "limited"}, "spec": group},
    )
    spec = {"every": f"{PERIOD}s", "concurrencyPolicy": "Allow", "jobTemplate": JOB, **bounds}
    for name in MEMBERS:
        site.schedule(name, labels={"group": "limited"}, **spec)
    site.schedule("extract", **spec)
    site.schedule("report", after=["extract"], **spec)
    site.schedule(WITHOUT_CADENCE, every=None, catchUp=None, after=["report"], jobTemplate=JOB)
    slots = range(math.ceil(first / PERIOD) * PERIOD, last + 1, PERIOD)
    return dict.fromkeys((*MEMBERS, "extract", "report"), slots)


def most_at_once(spans):
    """`spans` are pairs of the versions at which a Job appeared and ended."""
    changes = sorted(change for begin, end in spans for change in ((begin, 1), (end, -1)) if begin < end)
    return max(itertools.accumulate(step for _, step in changes), default=0)


def too_early(follower, upstream):
    """The follower's slots whose Job appeared before the upstream had ended that slot or a later one."""
    return [
        slot
        for slot, begin, _ in follower
        if not any(other >= slot and end < begin for other, _, end in upstream)
    ]


def check(tally, observer, due):
    def spans(name):
        return [span[1:] for span in list(observer.spans.values()) if span[0] == name]

    most = most_at_once(span[1:] for name in MEMBERS for span in spans(name))
    if most != MAX_ACTIVE:
        tally.problems.append(f"the group had at most {most} Jobs at once, and its limit is {MAX_ACTIVE}")
    for name, upstream in UPSTREAMS.items():
        tally.complain(name, f"started before {upstream} had ended", too_early(spans(name), spans(upstream)))
    # Successes that come together start one run, so only the last is sure to have a run of its own.
    slots = [slot for slot, _, _ in spans(WITHOUT_CADENCE)]
    tally.compare(WITHOUT_CADENCE, {*slots, *due["report"][-1:]} & set(due["report"]), slots)
