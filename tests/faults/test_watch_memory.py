"""The watches in this process, where what kopf leaves behind can be counted."""

import asyncio
import gc
import logging
import threading

import kopf

from basalt.cluster import credentials
from basalt.cluster.client import Api, Login
from basalt.cluster.informer import Informer
from basalt.cluster.resources import CRON_JOBS, JOBS
from basalt.cluster.watches import Watches
from basalt.runtime.cache.objects import Cache
from rig.eventually import eventually
from rig.faults.site import site


def kopf_threads():
    return {thread for thread in threading.enumerate() if thread.name.startswith("kopf")}


def only_the_running_one_is_left():
    gc.collect()
    assert sum(type(each) is kopf.OperatorRegistry for each in gc.get_referrers(kopf.OperatorRegistry)) == 1
    assert len(kopf_threads()) == 1
    return True


async def test_nothing_is_kept_of_a_kopf_that_has_exited(cluster, namespace, tmp_path, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [logging.NullHandler()])  # pytest would keep tracebacks.
    with site(cluster, namespace, tmp_path) as place:
        monkeypatch.setenv("KUBECONFIG", str(place.operators.kubeconfig))
        api, cache = Api(Login(credentials.load)), Cache(listener=None)
        informers = [
            Informer(JOBS, namespace, None, cache.workloads.job_store),
            Informer(CRON_JOBS, namespace, None, cache.workloads.cron_job_store),
        ]
        watching = asyncio.create_task(Watches(api, informers, [namespace]).run())

        def fail_one_watch_of_two():
            eventually(lambda: place.proxy.watches == len(informers), 60, 0.05)
            before = kopf_threads()
            eventually(lambda: place.proxy.break_watches(500, "Broken", "cronjobs"), 60, 0.05)
            eventually(lambda: kopf_threads() - before, 60, 0.05)

        try:
            for _ in range(3):
                await asyncio.to_thread(fail_one_watch_of_two)
            # Each layer of kopf's generators takes a collection to end.
            await asyncio.to_thread(eventually, only_the_running_one_is_left, 25, 1)
        finally:
            watching.cancel()
            await asyncio.wait([watching])
            await api.close()
