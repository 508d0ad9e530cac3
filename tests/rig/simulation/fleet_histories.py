"""Histories of a fleet that switches under faults, and the promises as checks on what really ran where."""

import random
from collections import Counter, defaultdict
from functools import partial

from basalt.api.instant import stamp
from rig.simulation import histories, together
from rig.simulation.fleet import LONG_AGO, MIDNIGHT, two_regions
from rig.simulation.rows import AMQP, SOURCE
from rig.simulation.simulation import HTTP, JOB, QUEUE

STEP = 20
SWITCH, BACK, END = (MIDNIGHT + seconds for seconds in (120, 367, 480))
ROWS = 5
_HOOK = {"queue": {**QUEUE, "name": "alerts"}}
_RETRY = {"retry": {"attempts": 3, "delay": "2s"}}
_ACTIONS = (
    {"jobTemplate": JOB},
    {"jobTemplate": JOB, "stageAhead": "15s"},
    {"jobTemplate": JOB, **_RETRY},
    {"queue": QUEUE},
    {"queue": QUEUE, "spread": "15s"},
    {"queue": together.AWAITED, **_RETRY},
    {"http": HTTP},
    {"queue": QUEUE, "forEach": SOURCE},
    {"queue": AMQP, "forEach": SOURCE},
    {"find": {"http": {"url": "http://stuck"}}, "redispatch": {"queue": QUEUE}},
)
_OUTCOMES = ("succeeded", "failed", "missed", "skippedOverlaps", "unknown")


def _can_be_followed(spec):
    return "jobTemplate" in spec or "http" in spec or spec.get("queue") == together.AWAITED


def generate(seed, length):
    rng = random.Random(f"fleet {seed}")
    spec = {"every": f"{STEP}s", **rng.choice(_ACTIONS)}
    if "find" not in spec:
        spec |= {"catchUp": rng.choice(("Latest", "All")), "onFailure": _HOOK}
    faults = (histories.fault(rng) for _ in range(length))
    steps = [
        [round(rng.uniform(0, 2 * (END - MIDNIGHT) / length), 2), rng.choice(("east", "west")), *fault]
        for fault in faults
        if fault[0] != "step_clock"
    ]
    return {
        "seed": seed,
        "fleet": rng.choice(("planned", "planned", "disaster", "both")),
        "at": SWITCH + rng.choice((0, 0, 7)),
        "ahead": rng.choice((-9, -1.5, 0, 1.5, 9)),
        "spec": spec,
        "follower": _can_be_followed(spec) and rng.random() < 0.5,
        "steps": steps,
    }


def _take_duty_back(east):
    """If no status has held the end of its first duty, nothing can tell afterwards when that was."""
    east.lost_its_until = "until" not in east.status["ledger"]["duty"]
    east.roll_out(BACK, END)


def _plan(history, east, west):
    """Put the admin's work on the agenda. Gives the spans in which each region may launch, and must."""
    world, at = east.world, history["at"]

    def then(moment, action, *arguments):
        world.later(moment - world.now, partial(action, *arguments))

    if history["fleet"] == "planned":
        then(at - 60, east.roll_out, LONG_AGO, at)
        then(at - 40, west.roll_out, at)
    elif history["fleet"] == "disaster":
        then(at + 50, east.go_down)
        then(at + 130, west.roll_out, at)
        then(at + 150, east.roll_out, LONG_AGO, at)
    else:
        then(at - 40, west.roll_out, at)
        then(at + 150, east.roll_out, LONG_AGO, at + 170)
    then(BACK - 50, west.roll_out, at, BACK)
    then(BACK - 30, _take_duty_back, east)
    overlap = {"planned": 0, "disaster": 51, "both": 170}[history["fleet"]]
    return {east: [(MIDNIGHT + 10, at + overlap), (BACK, END)], west: [(at, BACK)]}, (at, at + overlap)


def _slots(*spans):
    return {slot for low, high in spans for slot in range(MIDNIGHT, END, STEP) if low <= slot < high}


def _work(region):
    """Each (slot, run id) of the work that began for x, whether a run's, a sweep's or a row's."""
    runs = [(e.slot, e.run_id) for e in region.executions if e.origin in ("schedule", "retry", "item")]
    return runs + [(slot, run_id) for _, run_id, slot, _ in region.world.table.deliveries]


def _each_keeps_to_its_own(region, own):
    strays = {slot for slot, _ in _work(region)} - own
    assert not strays, f"{region.cluster_name} launched another's slot: {stamp(min(strays))}"
    told = {each.slot for each in region.world.executions if each.origin == "onFailure"} - own
    assert len(told) <= region.lost_its_until, (
        f"{region.cluster_name} told of another's slot: {stamp(min(told))}"
    )


def _nothing_repeats(history, east, west, overlap):
    """A Job or a sweep may repeat where both were on duty. A message to Redis may not."""
    spec, work = history["spec"], [*_work(east), *_work(west)]
    is_marked = "queue" in spec and spec["queue"] != AMQP
    if is_marked or "jobTemplate" in spec or "find" in spec:
        for (slot, run_id), count in Counter(work).items():
            most = 2 if slot in overlap and not is_marked else 1
            assert count <= most, f"ran {count} times: {run_id}"
    prefixes = {run_id.partition("-")[0] for _, run_id in work}
    assert len(prefixes) <= (2 if "find" in spec else 1), f"the clusters gave different ids: {prefixes}"


def _nothing_is_lost(history, spans, overlap):
    spec, launched = history["spec"], defaultdict(set)
    for region, own in spans.items():
        status = region.status
        assert not (status["active"] or status["waiting"]), f"{region.cluster_name} never settled"
        counted, own = sum(status["counters"][each] for each in _OUTCOMES), _slots(*own)
        least, most = len(own - overlap), len(own)
        if region.lost_its_until:  # One slot stands for all that are left of its first duty.
            least, most = len(_slots((BACK, END))), most + 1
            assert status["counters"]["unknown"], f"{region.cluster_name} said nothing of its last slots"
        assert least <= counted <= most, (
            f"{region.cluster_name} had {len(own)} slots, and counted {status['counters']}"
        )
        for slot, run_id in _work(region):
            launched[slot].add(run_id)
    if spec.get("catchUp") == "All" and "http" not in spec and not any(e.lost_its_until for e in spans):
        missed = sum(region.status["counters"]["missed"] for region in spans)
        lost = [
            s for s in _slots((MIDNIGHT + 10, END)) if len(launched[s]) < (ROWS if "forEach" in spec else 1)
        ]
        assert len(lost) <= missed, f"nobody launched {stamp(min(lost))}"


def _rounds_do_not_cross(region):
    """The follower's slots lie between those of x, so one of its rounds straddles most switches."""
    ran = {slot for slot, _ in _work(region)}
    for each in region.subjects["y"].executions:
        needed = each.slot - each.slot % STEP
        assert each.origin != "schedule" or needed in ran, f"y ran without its upstream: {stamp(each.slot)}"


def replay(history):
    spec = history["spec"]
    east, west = two_regions(spec, history["ahead"], history["seed"], ROWS if "forEach" in spec else 0)
    regions = {"east": east, "west": west}
    for region in regions.values() if history["follower"] else ():
        region.add("y", {"cron": f"10-59/{STEP} * * * * *", "after": ["x"], "queue": QUEUE})
    spans, overlap = _plan(history, east, west)
    for delay, name, *step in history["steps"]:
        histories.take(regions[name].wait(delay), *step)
    for region in regions.values():
        region.world.job_time, region.world.job_fails = 0.2, False
    east.wait(max(END - east.world.now, 0))
    for region in regions.values():
        region.heal()
    east.wait(300)
    for region, own in spans.items():
        _each_keeps_to_its_own(region, _slots(*own))
        if history["follower"]:
            _rounds_do_not_cross(region)
    _nothing_repeats(history, east, west, _slots(overlap))
    _nothing_is_lost(history, spans, _slots(overlap))
    for region in regions.values():
        assert region.condition("Ready")["reason"] == "Standby", region.condition("Ready")
        assert not region.world.gated_pods, "a staged Job was left"
        assert "nextRunTime" not in region.status, "a slot is expected"


failure_of = partial(histories.failure_of, replay=replay)
explain = partial(histories.explain, failure_of=failure_of)
