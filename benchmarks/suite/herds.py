"""Job Schedules that are all due at once: until the Job exists, and until the Pod may be scheduled.

In every turn the Job controller runs at its default rate, and nothing stands in for the kubelet.
"""

import time
import uuid
from functools import partial

from suite import objects
from suite.arena import arena, in_parallel
from suite.observer import Observer
from suite.results import percentiles, say

from basalt.actions.job_manifest import manifest
from basalt.api.actions.action import Action
from basalt.api.instant import stamp
from basalt.api.names import HANDED_OVER, OWNER, Kind
from basalt.api.status.run import Trigger
from basalt.core.definition import read
from basalt.core.herds import lead_for
from basalt.core.identity import slot_id
from basalt.core.launch import Launch, Origin

SET_UP_WRITES = 3
"""A Job Schedule is created, tried in a dry run, and given a status."""
INTO_THE_HERD = 3
PODS_A_SECOND = 7
"""Safely under what the default Job controller makes."""


def _jobs(place, namespace):
    return Observer(place.cluster, objects.path("jobs", namespace))


def _ungated_pods(place, namespace):
    return Observer(place.cluster, objects.path("pods", namespace), objects.is_ungated)


def _cron_jobs(observe, place, names):
    namespace = place.namespace()
    slot = place.slot_after(len(names), step=60)
    with observe(place, namespace) as observer:
        place.create(objects.path("cronjobs", namespace), [objects.cron_job(name, slot) for name in names])
        place.await_slot(slot)
        return percentiles(observer.lateness(names, slot))


def _tuned_cron_jobs(place, names):
    with place.tuned_cron_job_controller():
        return _cron_jobs(_jobs, place, names)


def _basalt_jobs(place, names):
    herd, other = place.namespace(), place.namespace()
    with place.basalt(herd, other), _jobs(place, herd) as observer, _jobs(place, other) as bystanders:
        slot = place.slot_after(SET_UP_WRITES * len(names), seconds=2)
        slots = {"same-instant": slot, "into-the-herd": slot + INTO_THE_HERD}
        place.schedule(herd, [objects.job_schedule(name, slot, stageAhead="0s") for name in names])
        place.schedule(other, [objects.job_schedule(*each, stageAhead="0s") for each in slots.items()])
        place.await_slot(slot)
        figures = percentiles(observer.lateness(names, slot))
        seen = bystanders.wait_for(slots, 60)
    return figures | {f"other namespace, {name}": seen[name] - slots[name] for name in slots}


def _plain_jobs(place, namespace, names):
    return [objects.job(name) for name in names]


def _jobs_with_ticks(place, namespace, names):
    """The very Jobs that Basalt would send, whose tick and owner make them cost the server more."""
    schedule = place.cluster.create(objects.path("schedules", namespace), objects.job_schedule("owner", 0))
    owner, now = read(Kind.SCHEDULE, schedule).owner, int(time.time())

    def job(slot, name):
        action = Action.model_validate({"jobTemplate": objects.template(name)})
        run = Launch(
            owner, action, Origin.SCHEDULE, slot, slot_id(owner, slot), Trigger.SCHEDULE, slot, "UTC"
        )
        return manifest(run, now)

    return [job(*each) for each in enumerate(names, now)]


def _bare_posts(make, place, names):
    namespace = place.namespace()
    return _post(place, namespace, make(place, namespace, names), names)


def _post(place, namespace, jobs, names):
    with _jobs(place, namespace) as observer:
        place.wait_for_quiet()
        slot = time.time()
        place.create(objects.path("jobs", namespace), jobs)
        return percentiles(observer.lateness(names, slot))


def _bare_posts_beside_replicas(place, names):
    """Two replicas watch, as they must. The Jobs are labelled for no Schedule, so no rule runs on them."""
    namespace, nobody = place.namespace(), str(uuid.uuid4())
    jobs = _jobs_with_ticks(place, namespace, names)
    for job in jobs:
        for part in (job, job["spec"]["template"]):
            part["metadata"]["labels"][OWNER] = nobody
    with place.basalt(namespace):
        return _post(place, namespace, jobs, names)


def _with_templates(place, namespace, names, slot, **spec):
    return [objects.job_schedule(name, slot, **spec) for name in names]


def _hand_over(place, namespace, names, slot):
    cron_jobs = [objects.cron_job(name, slot) for name in names]
    for cron_job in cron_jobs:
        cron_job["metadata"]["annotations"], cron_job["spec"]["suspend"] = {HANDED_OVER: "true"}, True
    place.create(objects.path("cronjobs", namespace), cron_jobs)


def _from_cron_jobs(place, namespace, names, slot):
    _hand_over(place, namespace, names, slot)
    return [objects.schedule(name, fromCronJob={}) for name in names]


def _basalt_pods(declare, place, names, staged=True, writes=SET_UP_WRITES, step=1):
    namespace = place.namespace()
    with (
        place.basalt(namespace, shared=True),
        _ungated_pods(place, namespace) as observer,
    ):
        staging = lead_for(len(names)) if staged else 0
        slot = place.slot_after(writes * len(names), staging, step)
        with Observer(place.cluster, objects.path("pods", namespace)) as made:
            place.schedule(namespace, declare(place, namespace, names, slot))
            made.wait_for(names if staged else (), slot - time.time())
        place.await_slot(slot)
        return percentiles(observer.lateness(names, slot))


def _bare_gates(place, names, claims=False):
    """With `claims`, each slot is first written into a CronJob, as a safe rollback needs."""
    namespace = place.namespace()
    _hand_over(place, namespace, names if claims else (), place.slot_after(0, step=60))
    path, gates = objects.path("pods", namespace), [{"name": objects.GATE}]
    with Observer(place.cluster, path) as made:
        jobs = [objects.job(name, schedulingGates=gates) for name in names]
        place.create(objects.path("jobs", namespace), jobs)
        made.wait_for(names, 60 + len(names) / PODS_A_SECOND)
    pods = [f"{path}/{pod['metadata']['name']}" for pod in place.cluster.list(path)]

    def release(pair):
        if claims:
            status = {"status": {"lastScheduleTime": stamp(int(slot))}}
            place.cluster.patch(f"{objects.path('cronjobs', namespace)}/{pair[0]}/status", status)
        place.cluster.patch(pair[1], objects.LIFT)

    with _ungated_pods(place, namespace) as observer:
        place.wait_for_quiet()
        slot = time.time()
        in_parallel(release, zip(names, pods, strict=True))
        return percentiles(observer.lateness(names, slot))


JOBS = {
    "basalt": _basalt_jobs,
    "floor": partial(_bare_posts, _plain_jobs),
    "floor-with-ticks": partial(_bare_posts, _jobs_with_ticks),
    "floor-with-replicas": _bare_posts_beside_replicas,
    "cronjob-tuned": _tuned_cron_jobs,
    "cronjob": partial(_cron_jobs, _jobs),
}
PODS = {
    "basalt": partial(_basalt_pods, _with_templates),
    "floor": _bare_gates,
    "floor-with-claims": partial(_bare_gates, claims=True),
    "cronjob": partial(_cron_jobs, _ungated_pods),
    "basalt-unstaged": partial(_basalt_pods, partial(_with_templates, stageAhead="0s"), staged=False),
    "basalt-from-cronjob": partial(_basalt_pods, _from_cron_jobs, writes=SET_UP_WRITES + 1, step=60),
}


def jobs(options, results, size, contestant):
    """Each turn has a fresh sandbox, since the Job controller would be busy for minutes with the last."""
    if options.kubeconfig and contestant == "cronjob-tuned":
        say("left out: the controllers of an existing cluster cannot be tuned")
        return
    with arena(options, results) as place:
        results.record("jobs", contestant, JOBS[contestant](place, objects.names(size)))


def pods(options, results, size, contestants):
    """The turns share a sandbox: what each leaves behind is pending Pods, which nothing touches."""
    with arena(options, results) as place:
        for contestant in contestants:
            say(f"pods: {contestant}")
            place.drop_connections()
            results.record("pods", contestant, PODS[contestant](place, objects.names(size)))
