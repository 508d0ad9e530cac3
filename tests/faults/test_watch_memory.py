"""The watches in this process, where what kopf leaves behind can be counted."""

import asyncio
import gc
import logging

import kopf

from basalt.cluster import credentials
from basalt.cluster.client import Api, Login
from basalt.cluster.feeds import Feed
from basalt.cluster.resources import CRON_JOBS, JOBS
from basalt.cluster.watches import WATCH, Watches
from basalt.runtime.cache import Cache
from rig.eventually import eventually
from rig.faults.site import site


def only_the_running_one_is_left():
    gc.collect()
    assert sum(type(each) is kopf.OperatorRegistry for each in gc.get_referrers(kopf.OperatorRegistry)) == 1
    return True


async def test_nothing_is_kept_of_a_kopf_that_has_exited(cluster, namespace, tmp_path, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [logging.NullHandler()])  # pytest would keep tracebacks.
    with site(cluster, namespace, tmp_path) as place:
        monkeypatch.setenv("KUBECONFIG", str(place.operators.kubeconfig))
        api, cache, starts = Api(Login(credentials.load)), Cache(listener=None), []
        feeds = [
            Feed(JOBS, namespace, None, cache.workloads.job_mirror),
            Feed(CRON_JOBS, namespace, None, cache.workloads.cron_job_mirror),
        ]
        watching = asyncio.create_task(Watches(api, feeds, [namespace]).run(lambda: starts.append(None)))

        def fail_one_watch_of_two(code):
            before, proxy = len(starts), place.proxy
            eventually(lambda: proxy.watches == len(feeds), 60, 0.05)
            # After a 410, kopf lists, is refused, and closes the other watch.
            proxy.unauthorized = "cronjobs"
            eventually(lambda: proxy.break_watches(code, "Broken", "cronjobs"), 60, 0.05)
            eventually(lambda: len(starts) > before, 60, 0.05)
            proxy.unauthorized = None

        try:
            while not starts:
                await asyncio.sleep(0.05)
            for code in (500, 410, 500, 410):
                await asyncio.to_thread(fail_one_watch_of_two, code)
            # kopf's timers have to run out, and each layer of its generators takes a collection to end.
            await asyncio.to_thread(eventually, only_the_running_one_is_left, WATCH + 15, 1)
        finally:
            watching.cancel()
            await asyncio.wait([watching])
            await api.close()
