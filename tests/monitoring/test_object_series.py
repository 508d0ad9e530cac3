"""The series of objects in a real controller, with no cluster. As a program, this times a large scrape."""

import asyncio
import gc
import time
import tracemalloc
from unittest.mock import Mock

from prometheus_client.parser import text_string_to_metric_families

from basalt.api.instant import stamp
from basalt.api.names import Kind
from basalt.api.reasons import Outcome, Reason
from basalt.api.status.run import Run, Trigger
from basalt.api.status.summary import Condition, RecentProblem
from basalt.core.state import Handover
from basalt.runtime.controller import Controller
from basalt.runtime.metrics.object_series import SLICE
from basalt.runtime.metrics.scrape import Scraper

MIDNIGHT = 1_798_761_600
NOW = MIDNIGHT + 60


def leading(count=1, annotations=None, **spec):
    controller = Controller(Mock(), lambda: NOW, "test")
    for number in range(count):
        name = f"nightly-backup-{number}"
        metadata = {"name": name, "namespace": "shop", "uid": name, "generation": 1, "resourceVersion": "1"}
        metadata |= {"creationTimestamp": stamp(NOW), "annotations": annotations or {}}
        action = {"http": {"url": "http://127.0.0.1/"}}
        controller.cache.object_stores[Kind.SCHEDULE].put(
            {"metadata": metadata, "spec": {"every": "hour", **action, **spec}}
        )
    controller.lead(Handover(NOW, NOW, NOW))
    controller.work(count)
    return controller


def statuses(controller):
    return [entry.state.status for entry in controller.cache.entries.values()]


def scrape(controller):
    return Scraper(controller, lambda: True, lambda: 0).scrape()


async def values(controller):
    text = b"".join([piece async for piece in scrape(controller)]).decode()
    return {
        sample.name.removeprefix("basalt_object_"): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
        if sample.name.startswith("basalt_object_")
    }


async def test_a_new_object_has_its_next_run_and_no_fault():
    expected = {"next_run_timestamp_seconds": MIDNIGHT + 3600, "failing": 0, "stalled": 0}
    assert await values(leading()) == expected


async def test_a_suspended_object_has_no_next_run():
    assert await values(leading(suspend=True)) == {"suspended": 1, "failing": 0, "stalled": 0}


async def test_a_deposed_leader_says_nothing_of_objects():
    controller = leading()
    controller.step_down()
    assert await values(controller) == {}


async def test_the_oldest_wait_leaves_out_backfills_and_counts_a_catch_up_from_the_handover():
    controller = leading()
    (status,) = statuses(controller)
    status.waiting += [Run("a", Trigger.BACKFILL, 1), Run("b", Trigger.SCHEDULE, 2, caught_up=True)]
    assert (await values(controller))["waiting_since_timestamp_seconds"] == NOW
    status.active.append(Run("c", Trigger.SCHEDULE, 3, started_at=4, reason=Reason.POD_NOT_STARTED))
    assert (await values(controller))["waiting_since_timestamp_seconds"] == 4


async def test_a_run_that_a_pause_holds_is_not_waiting():
    controller = leading(annotations={"basalt/paused": "migration"})
    statuses(controller)[0].waiting.append(Run("a", Trigger.SCHEDULE, MIDNIGHT))
    assert "waiting_since_timestamp_seconds" not in await values(controller)


async def test_a_scrape_lets_the_loop_turn_after_each_slice():
    turned = asyncio.Event()
    turned.set()
    async for piece in scrape(leading(SLICE + 1)):
        assert turned.is_set()
        assert piece.count(b"\n") <= SLICE
        turned.clear()
        asyncio.get_running_loop().call_soon(turned.set)


async def measure():
    """In CPU time, so that other processes do not count."""
    controller = leading(10_000)
    gc.freeze()
    for troubled in (False, True):
        for status in statuses(controller):
            status.last_successful_time = NOW
            status.conditions = [
                Condition(kind, "True", "", "", NOW, 1) for kind in ("Ready", "Stalled", "LastRunSucceeded")
            ]
            problem = RecentProblem(Reason.SUPERSEDED, "", 1, NOW, NOW, Outcome.MISSED)
            status.recent_problems = [problem] * 10 * troubled
        for _ in range(3):
            size, longest = 0, 0
            began = last = time.thread_time()
            async for piece in scrape(controller):
                now = time.thread_time()
                size, longest, last = size + len(piece), max(longest, now - last), now
            print(f"{troubled=}: {size / 1e6:.1f} MB, {last - began:.3f} s CPU, {longest * 1e3:.1f} ms held")
    tracemalloc.start()
    async for _ in scrape(controller):
        pass
    print(f"{tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB of memory at most")


if __name__ == "__main__":
    asyncio.run(measure())
