"""Taking turns at one backend."""

import asyncio

import pytest

from basalt.runtime.pacing.work_queue import LONG, WorkQueue


async def served(line_options, items):
    """The batches that are begun while no call has ended, and then all of them."""
    batches, release, emptied = [], asyncio.Event(), asyncio.Event()

    async def serve(batch):
        batches.append(list(batch))
        await release.wait()

    queue = WorkQueue(serve, emptied=emptied.set, **line_options)
    for namespace, item in items:
        queue.add(namespace, item)
        if item == "pause":
            await asyncio.sleep(0.01)
    await asyncio.sleep(0.01)
    begun = list(batches)
    release.set()
    await emptied.wait()
    return begun, batches


async def test_a_lone_item_does_not_wait_behind_another_namespaces_herd():
    herd = [("big", number) for number in range(100)]
    begun, batches = await served({"parallel": 4}, [*herd, ("big", "pause"), ("small", "lone")])

    assert begun == [[0], [1], [2], [3], ["lone"]]
    assert len(batches) == 102


async def test_many_namespaces_together_are_still_bounded():
    begun, batches = await served({"parallel": 4}, [(f"n{number}", number) for number in range(100)])
    assert (len(begun), len(batches)) == (16, 100)


async def test_items_added_together_share_batches_in_order():
    _, batches = await served({"parallel": 2, "batch": 4}, [("a", number) for number in range(10)])
    assert batches == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]


@pytest.mark.parametrize(("size", "most"), [(LONG, 4), (LONG + 1, 32)])
async def test_a_queue_is_served_gently_unless_it_grows_long(size, most):
    going, emptied = [], asyncio.Event()

    async def serve(_):
        going.append(queue.going)
        await asyncio.sleep(0)

    queue = WorkQueue(serve, parallel=32, emptied=emptied.set, gently=4)
    for number in range(size):
        queue.add("herd", number)
    await emptied.wait()
    assert (len(going), max(going)) == (size, most)


async def test_namespaces_whose_calls_hang_do_not_fill_a_gentle_queue():
    served, never = asyncio.Event(), asyncio.Event()

    async def serve(items):
        served.set() if items == ["quiet"] else await never.wait()

    queue = WorkQueue(serve, parallel=32, gently=4)
    for number in range(200):
        queue.add(f"hung-{number % 100}", "hung")
    queue.add("quiet", "quiet")
    await asyncio.wait_for(served.wait(), 5)
    assert queue.going >= 100
    never.set()
