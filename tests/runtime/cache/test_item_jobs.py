"""A Reconciler's item Jobs are pruned like any others, at a cost that does not grow with their number."""

import cProfile
import pstats
from dataclasses import replace

from basalt.actions.job_manifest import manifest as job_manifest
from basalt.api import names
from basalt.api.instant import stamp
from basalt.api.names import Kind
from basalt.api.status.run import Item, Result
from basalt.core.effects import DeleteJob
from basalt.core.identity import item_id, item_key
from basalt.core.launch import Sweep, Swept
from rig.virtual_operator import VirtualOperator, manifest

JOB = {"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "busybox"}]}}}}


class Sweeper(VirtualOperator):
    """Its first sweep makes a Job for each of `count` items."""

    def __init__(self, count, **history):
        super().__init__()
        self.count, self.jobs, self.sweeps = count, {}, []
        spec = {"find": {"http": {"url": "http://app"}}, "redispatch": {"jobTemplate": JOB}}
        self.put(manifest("shop", "r", kind=Kind.RECONCILER, every="10s", jobHistory=history, **spec))
        self.lead()
        self.run(10)

    def answer(self):
        store, requests, self._requests = self.cache.workloads.job_store, self._requests, []
        for entry, state, request in requests:
            answer = None
            if isinstance(request, Sweep):
                for item in () if self.sweeps else map(Item, map(str, range(self.count))):
                    self._create(
                        replace(request.launch, item=item, run_id=item_id(request.launch.run_id, item))
                    )
                self.sweeps.append(request)
                answer = Swept(Result("r", 0, 0, 0, False, False, 0), None)
            elif isinstance(request, DeleteJob):
                store.remove(self.versioned(self.jobs.pop(request.uid)))
            self.controller.answer(entry, state, request, answer)

    def _create(self, launch):
        job = self.jobs[launch.item.id] = job_manifest(launch, self.now)
        job["metadata"] |= {"uid": launch.item.id, "namespace": "shop", "creationTimestamp": stamp(self.now)}
        self.cache.workloads.job_store.put(self.versioned(job))

    def end(self, number, ending="Complete", ttl=None):
        job = self.jobs[str(number)]
        at = stamp(self.now + number / 1000)
        job["status"] = {"conditions": [{"type": ending, "status": "True", "lastTransitionTime": at}]}
        if ttl:
            job["metadata"]["annotations"][names.TTL] = str(ttl)
        self.cache.workloads.job_store.put(self.versioned(job))


def test_the_newest_are_kept_by_outcome_and_none_goes_in_its_first_minute():
    operator = Sweeper(100, succeeded=2, failed=1)
    for number in range(99):
        operator.end(number, "Failed" if number < 40 else "Complete")
    operator.run(59)
    assert len(operator.jobs) == 100
    assert operator.sweeps[-1].busy == {item_key(Item("99"))}

    operator.run(5)
    assert set(operator.jobs) == {"39", "97", "98", "99"}
    assert not operator.crashes


def test_a_kept_job_goes_when_its_ttl_runs_out():
    operator = Sweeper(2, succeeded=2)
    operator.end(0)
    operator.end(1, ttl=100)
    operator.run(99)
    assert len(operator.jobs) == 2
    operator.run(2)
    assert set(operator.jobs) == {"0"}


def calls_for_one_event(count):
    operator = Sweeper(count)
    for number in range(count // 2):
        operator.end(number)
    operator.run(1)
    with cProfile.Profile() as profile:
        operator.end(count - 1)
        operator.controller.work(10)
    return pstats.Stats(profile).total_calls


def test_an_event_costs_no_more_with_twenty_times_the_jobs():
    assert calls_for_one_event(2000) < 1.2 * calls_for_one_event(100)


def calls_for_a_sweep(count):
    """None of the Jobs has started, so each has a deadline and keeps its item busy."""
    operator = Sweeper(count)
    with cProfile.Profile() as profile:
        operator.run(10)
    assert item_key(Item("7")) in operator.sweeps[1].busy
    return pstats.Stats(profile).total_calls


def test_a_sweep_costs_no_more_with_twenty_times_the_jobs():
    assert calls_for_a_sweep(2000) < 1.2 * calls_for_a_sweep(100)
