"""What a sweep does with the items that it finds, whichever finder gave them."""

import asyncio

import pytest

from basalt.api.reasons import Problem, Reason
from basalt.api.status.run import Item
from basalt.core.identity import item_id, item_key
from basalt.core.launch import Accepted, Failed, Refused


def texts(numbers):
    return [str(number) for number in numbers]


async def test_each_item_gets_the_runs_launch_under_an_id_that_a_repeat_of_the_run_reuses(sweeper, service):
    service.stuck = [1, 2]
    result = (await sweeper.run()).result
    await sweeper.run()
    assert (result.name, result.found, result.redispatched, result.reason) == ("stuck-orders", 2, 2, None)
    assert [each.run_id for each in sweeper.launches] == [item_id("run-1", Item(n)) for n in "1212"]
    assert {each.id_field for each in sweeper.launches} == {"orderId"}


async def test_a_failing_item_is_counted_and_the_next_still_runs(sweeper, service):
    service.stuck = [1, 2, 3, 4, 5]
    odd = {
        "2": Failed(Problem(Reason.HTTP_FAILED, "status 500")),
        "3": Refused(Problem(Reason.LAUNCH_REFUSED, "quota")),
        "4": Accepted(0.0, repeat=True),
    }

    async def receipt(launch):
        return odd.get(launch.item.id, Accepted(0.0))

    sweeper.receipt = receipt
    swept = await sweeper.run()
    result = swept.result
    assert (result.found, result.redispatched, result.failed) == (5, 3, 2)
    assert (result.reason, result.error, swept.item) == (Reason.ITEM_FAILED, "status 500", Item("2"))


async def test_a_send_that_raises_fails_its_items_only(sweeper, service):
    service.stuck = [1, 2, 3]

    async def receipt(launch):
        if launch.item.id == "1":
            raise RuntimeError("hunter2")
        return Accepted(0.0)

    sweeper.receipt = receipt
    result = (await sweeper.run()).result
    assert (result.redispatched, result.failed, result.error) == (2, 1, "the launch ended in RuntimeError")


async def test_a_busy_item_is_found_and_left_alone(sweeper, service):
    service.stuck = [1, 2, 3]
    result = (await sweeper.run(busy=[item_key(Item("2"))])).result
    assert (result.found, result.redispatched, result.failed, sweeper.ids) == (3, 2, 0, ["1", "3"])


async def test_a_run_that_takes_exactly_the_last_items_is_not_truncated(sweeper, service):
    service.stuck = range(20)
    assert [(await sweeper.run(10)).result.truncated for _ in range(3)] == [True, False, True]
    assert sweeper.ids == texts([*range(20), *range(10)])


async def test_a_run_with_nothing_left_beyond_its_place_starts_over_at_once(sweeper, service):
    service.stuck = range(15)
    await sweeper.run(10)
    service.stuck = range(3)
    assert (await sweeper.run(10)).result.found == 3


async def test_a_timeout_keeps_the_progress_and_an_item_that_hangs_starves_no_other(sweeper, service):
    service.stuck = range(12)
    done = set()

    async def receipt(launch):
        if launch.item.id == "2":
            await asyncio.Event().wait()
        done.add(launch.item.id)
        return Accepted(0.0)

    sweeper.receipt = receipt
    runs = [await sweeper.run(timeout=0.5)]
    while sweeper.resume and len(runs) < 10:
        runs.append(await sweeper.run(timeout=0.5))
    assert done == set(texts(range(12))) - {"2"}
    assert {run.result.reason for run in runs[:-1]} == {Reason.TIMED_OUT}
    assert [(run.item, run.result.failed) for run in runs if run.item] == [(Item("2"), 1)]


async def test_a_find_that_outlasts_the_run_times_it_out(sweeper, service):
    service.answer = lambda cursor: asyncio.Event().wait()
    assert "stopped after 0.1s" in await sweeper.error("TimedOut", timeout=0.1)


async def test_cancelling_a_sweep_cancels_its_send(sweeper, service):
    service.stuck = [1, 2]
    sending = asyncio.Event()
    never = asyncio.get_running_loop().create_future()

    async def receipt(launch):
        sending.set()
        await never

    sweeper.receipt = receipt
    run = asyncio.create_task(sweeper.run())
    await sending.wait()
    run.cancel()
    with pytest.raises(asyncio.CancelledError):
        await run
    assert never.cancelled()
    assert sweeper.ids == ["1"]


@pytest.mark.parametrize("finder", ["http", "postgres"])
async def test_a_missing_secret_and_a_closed_address_keep_their_own_reasons(sweeper, finder):
    fields = {"query": "select 1 as id"} if finder == "postgres" else {}
    sweeper.look_in(finder, f"{finder}://user@127.0.0.1:1/x", **fields)
    assert await sweeper.verify() is None
    sweeper.allowed = []
    assert (await sweeper.verify()).reason == Reason.DESTINATION_REFUSED
    sweeper.secrets.clear()
    assert (await sweeper.verify()).reason == Reason.SECRET_UNUSABLE
    assert "key url of Secret main" in await sweeper.error("SecretUnusable")
