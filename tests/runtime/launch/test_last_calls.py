"""Resolving the incidents of an object that is gone."""

import asyncio
from dataclasses import replace

import pytest

from basalt.api.hooks import Hook
from basalt.cluster.client import ApiError
from basalt.core.launch import Page
from basalt.runtime.launch import last_calls
from basalt.runtime.launch.dispatch import JOB, Dispatcher
from rig.launches import Outside, launch_of
from rig.webhook import Answer, webhook_receiver


async def no_pause(_):
    pass


@pytest.fixture
async def remove():
    """Gives the numbers of the incidents that the calls were for."""
    outside = Outside()

    async def remove(lookups, answers=(), sleep=no_pause):
        async def is_deleted():
            if isinstance(found := lookups.pop(0), ApiError):
                raise found
            return found

        webhook.answers = list(answers)
        action = {"http": {"url": webhook.url, "keyFrom": outside.secret("pager", key="a"), "attempts": 1}}
        call = launch_of(action, origin=Hook.ON_FAILURE, recovered=True)
        calls = [replace(call, page=Page(number, 0, None)) for number in (1, 2)]
        await last_calls.make(Dispatcher({**outside.launchers, JOB: None}), calls, is_deleted, sleep)
        return [request.json["dedup_key"][-1] for request in webhook.requests]

    with webhook_receiver() as webhook:
        yield remove
    await outside.egress.close()


async def test_the_calls_outlast_a_fault_of_the_api_server_and_of_the_pager(remove, caplog):
    assert await remove([ApiError(503, "away"), True], [Answer(), Answer(429)]) == ["1", "2", "2"]
    assert "incident:left-open" not in caplog.messages


async def test_an_object_that_has_moved_to_another_shard_keeps_its_incidents(remove, caplog):
    assert await remove([False]) == []
    assert "incident:left-open" not in caplog.messages


async def test_a_call_that_fails_holds_up_no_other(remove):
    assert await remove([True], [Answer(500)]) == ["1", "2", "1"]


async def test_an_incident_that_stays_open_is_logged(remove, caplog):
    assert len(await remove([True], [Answer(400)] * 100)) < 30
    assert "incident:left-open" in caplog.messages


async def test_an_operator_that_stops_logs_what_it_leaves_open(remove, caplog):
    async def stop(_):
        raise asyncio.CancelledError

    with pytest.raises(asyncio.CancelledError):
        await remove([True], [Answer(500)], stop)
    assert "incident:left-open" in caplog.messages
