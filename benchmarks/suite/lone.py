"""Single runs on an idle cluster: how late one Job is, and how many API writes a run costs."""

import time
from collections import Counter

from suite import objects
from suite.arena import arena, sleep_until
from suite.observer import Observer
from suite.results import Spoiled, percentiles, say

from rig.eventually import eventually

APART = 10
NO_AUDIT_LOG = "left out: the figures that come from the API server's audit log, which takes a sandbox"


def _figures(place, namespace, observer, slots):
    seen = observer.wait_for(slots, 60)
    figures = percentiles(seen[name] - slot for name, slot in slots.items())
    if not place.sandbox:
        say(NO_AUDIT_LOG)
        return figures
    arrivals = sorted(each.arrived for each in place.audited(namespace) if each.what == "create jobs")
    sent = percentiles(at - slot for at, slot in zip(arrivals, sorted(slots.values()), strict=True))
    return figures | {"request arrives, p50": sent["p50"], "request arrives, max": sent["max"]}


def lateness(options, results, size, contestants):
    """A CronJob can only have second 0 of a minute, so Basalt's samples go between those."""
    with arena(options, results, audited=True) as place:
        ours, theirs = place.namespace(), place.namespace()
        with (
            place.basalt(ours),
            Observer(place.cluster, objects.path("jobs", ours)) as our_jobs,
            Observer(place.cluster, objects.path("jobs", theirs)) as their_jobs,
        ):
            first, minute = place.slot_after(0, step=APART), place.slot_after(0, step=60)
            free = [slot for slot in range(first, first + 60 * size, APART) if slot % 60]
            our_slots = dict(zip(objects.names(size), free, strict=False)) if "basalt" in contestants else {}
            their_slots = {name: minute + 60 * turn for turn, name in enumerate(objects.names(size))}
            their_slots = their_slots if "cronjob" in contestants else {}
            cron_jobs = [objects.cron_job(*each) for each in their_slots.items()]
            place.create(objects.path("cronjobs", theirs), cron_jobs)
            place.schedule(ours, [objects.job_schedule(*each) for each in our_slots.items()])
            slots = [*our_slots.values(), *their_slots.values()]
            place.await_slot(min(slots))
            sleep_until(max(slots))
            if our_slots:
                results.record("lone", "basalt", _figures(place, ours, our_jobs, our_slots))
            if their_slots:
                results.record("lone", "cronjob", _figures(place, theirs, their_jobs, their_slots))


def _variant(name):
    """In the long run each run has one Job deleted. With no history, so have these few."""
    template = objects.template(name)
    if name == "ttl":
        template["spec"]["ttlSecondsAfterFinished"] = 0
        return {"jobTemplate": template}
    staging = {"stageAhead": f"{APART // 2}s"} if name == "staged" else {}
    return {"jobTemplate": template, "jobHistory": {"succeeded": 0}, **staging}


def writes(options, results, size, variants):
    """From before the first run until the last Job has been cleaned up."""
    with arena(options, results, audited=True, kubelet=True) as place:
        cluster, namespaces = place.cluster, {name: place.namespace() for name in variants}
        with place.basalt(*namespaces.values()):
            first = place.slot_after(0, seconds=APART // 2, step=APART)
            slots = range(first, first + APART * size, APART)
            crons = [objects.daily(slot) for slot in slots]
            for name, namespace in namespaces.items():
                place.schedule(namespace, [objects.schedule(name, crons=crons, **_variant(name))])
            began = time.time()
            sleep_until(slots[-1] + APART)
            say("waiting for the Jobs to be cleaned up")
            for name, namespace in namespaces.items():
                eventually(lambda at=namespace: not cluster.list(objects.path("jobs", at)), 180, 1)
                counters = cluster.get(f"{objects.path('schedules', namespace)}/{name}")["status"]["counters"]
                if not counters["started"] == counters["succeeded"] == size:
                    raise Spoiled(f"{name}: {size} runs were due, and status says {counters}")
            time.sleep(2)
        if not place.sandbox:
            say(NO_AUDIT_LOG)
            return
        for name, namespace in namespaces.items():
            counts = Counter(
                each.what for each in place.audited(namespace) if each.from_basalt and each.arrived > began
            )
            each = {what: count / size for what, count in sorted(counts.items())}
            results.record("writes", name, {"size": size, "writes a run": counts.total() / size, **each})
