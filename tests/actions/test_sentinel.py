"""Redis behind a real Sentinel."""

import asyncio
import logging

import pytest

from basalt.api.reasons import Reason
from basalt.core.launch import Accepted, Mark
from basalt.sandbox.parts import free_port
from rig.brokers import redis_sentinel
from rig.eventually import eventually
from rig.launches import SLOT, launch_of, new_owner
from rig.workers import celery_worker

PASSWORD = "s3cr3tmarker"


def stream(url, owner=None, position=SLOT, **options):
    return launch_of({"queue": {"name": "work", "url": url, "options": options}}, owner, position)


async def until_accepted(outside, launch):
    async with asyncio.timeout(40):
        while not isinstance(receipt := await outside.send(launch), Accepted):
            await asyncio.sleep(0.05)
    return receipt


async def test_a_planned_failover_loses_no_message_and_repeats_none(outside, tmp_path):
    with redis_sentinel(tmp_path) as group:
        url, owner, sent = (
            f"redis+sentinel://127.0.0.1:{free_port()},127.0.0.1:{group.port}/main",
            new_owner(),
            [],
        )
        while group.second.client.info("commandstats").get("cmdstat_evalsha", {}).get("calls", 0) < 5:
            sent.append(stream(url, owner, SLOT + len(sent)))
            await until_accepted(outside, sent[-1])
            if len(sent) == 5:
                group.client.execute_command("SENTINEL", "FAILOVER", "main")
            await asyncio.sleep(0.02)
        entries = group.second.client.xrange("work")
        assert [entry["runId"] for _, entry in entries] == [each.run_id for each in sent]
        assert await outside.mark(sent[0]) == Mark(sent[-1].position, len(sent))


async def test_celery_carries_on_when_the_primary_dies(outside, tmp_path):
    with redis_sentinel(tmp_path, PASSWORD) as group:
        url = f"sentinel://:{PASSWORD}@127.0.0.1:{group.port}/2;sentinel://:{PASSWORD}@127.0.0.1:{free_port()}/2"
        queue = {
            "driver": "celery",
            "name": "q",
            "task": "record",
            "url": url,
            "options": {"masterName": "main"},
        }
        before, after = launch_of({"queue": queue}), launch_of({"queue": queue})
        await outside.send(before)
        eventually(lambda: "db2" in group.second.client.info("keyspace"))
        group.first.part.kill()
        assert not (await until_accepted(outside, after)).repeat
        assert (await outside.send(before)).repeat
        with celery_worker(tmp_path, url, "q", master_name="main") as seen:
            eventually(lambda: len(seen()) == 2, timeout=60)
    assert [call["id"] for call in seen()] == [before.run_id, after.run_id]


@pytest.mark.parametrize("own", [PASSWORD, f"other-{PASSWORD}"])
async def test_sentinel_takes_its_own_password_or_the_urls_and_faults_are_named(
    outside, tmp_path, caplog, own
):
    caplog.set_level(logging.DEBUG)
    with redis_sentinel(tmp_path, PASSWORD, own) as group:
        url = f"sentinel://:{PASSWORD}@127.0.0.1:{group.port}"
        login = {} if own == PASSWORD else {"sentinelPasswordFrom": outside.secret("s", password=own)}
        assert isinstance(await outside.send(stream(url, masterName="main", **login)), Accepted)
        wrong = outside.secret("wrong", password=f"wrong-{PASSWORD}")
        for launch, words in (
            (stream(url, masterName="other", **login), "masterName"),
            (stream(url, masterName="main", sentinelPasswordFrom=wrong), "WRONGPASS"),
            (stream(url.replace(str(group.port), str(group.first.port)), masterName="main"), "plain Redis"),
        ):
            problem = (await outside.send(launch)).problem
            assert (problem.reason, words in problem.message) == (Reason.LAUNCH_REFUSED, True)
            assert PASSWORD not in problem.message + caplog.text


async def test_the_primary_that_sentinel_names_goes_through_the_guard(outside, tmp_path):
    with redis_sentinel(tmp_path) as group:
        group.client.execute_command("SENTINEL", "MONITOR", "elsewhere", "127.0.0.2", free_port(), 1)
        receipt = await outside.send(stream(f"sentinel://127.0.0.1:{group.port}", masterName="elsewhere"))
    assert receipt.problem.reason is Reason.DESTINATION_REFUSED
    assert "127.0.0.2/32" in receipt.problem.message


async def test_a_sentinel_user_needs_only_the_documented_rights(outside, tmp_path):
    with redis_sentinel(tmp_path, sentinel_password="admin") as group:
        rights = ["+ping", "+sentinel|master", "+sentinel|get-master-addr-by-name"]
        group.client.execute_command("ACL", "SETUSER", "app", "on", ">word", *rights)
        url = f"redis+sentinel://127.0.0.1:{group.port}/main?sentinel_username=app&sentinel_password=word"
        assert isinstance(await outside.send(stream(url)), Accepted)
