"""Taking turns at one backend."""

import asyncio

from basalt.runtime.work_queue import WorkQueue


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
