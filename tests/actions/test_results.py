"""Reading back what real, unmodified workers have made of Basalt's messages."""

import asyncio
import re
import time
from pathlib import Path

import pytest
from celery import Celery

from basalt.actions.outside import readers
from basalt.api.reasons import Reason
from basalt.api.status.run import Item
from basalt.core.identity import item_key
from basalt.core.launch import Accepted
from basalt.core.queue_requests import FINAL, AwaitEnd, CheckRun, Progress, Sighting, Unreadable
from rig.brokers import redis_cluster, redis_server
from rig.eventually import eventually
from rig.launches import SLOT, launch_of, new_owner
from rig.workers import bullmq_queue, bullmq_worker, celery_worker

majors = pytest.mark.parametrize("major", [5, 6])
drivers = pytest.mark.parametrize("driver", ["stream", "bullmq", "celery"])


class Runs:
    def __init__(self, outside, broker):
        self._outside, self._broker = outside, broker
        self.readers = readers(outside.egress, lambda: outside.leads)

    def action(self, driver, payload=None, name="work", task="work", url=None, **options):
        options = {"group": "g", **options} if driver == "stream" else options
        queue = {"driver": driver, "name": name, "task": task, "url": url or self._broker.url}
        return {"queue": {**queue, "awaitResult": True, "payload": payload or {}, "options": options}}

    async def send(self, *arguments, timeout=None, **options):
        launch = launch_of(self.action(*arguments, **options), timeout=timeout)
        assert isinstance(await self._outside.send(launch), Accepted)
        return launch

    async def look(self, *launches, withdraw=None):
        def request(launch):
            queue, run_id = launch.action.queue, launch.run_id
            return AwaitEnd(queue, run_id) if withdraw is None else CheckRun(queue, run_id, withdraw)

        reader = self.readers[launches[0].action.queue.driver]
        return await reader.look(launches[0].owner, [request(each) for each in launches])

    async def progress(self, *launches, **options):
        return [each.progress for each in await self.look(*launches, **options)]

    async def ends(self, *launches):
        async with asyncio.timeout(60):
            while not FINAL.issuperset(await self.progress(*launches)):
                await asyncio.sleep(0.05)
        return await self.look(*launches)


@pytest.fixture
def runs(outside, broker):
    broker.client.xgroup_create("work", "g", "0", mkstream=True)
    return Runs(outside, broker)


@majors
async def test_a_bullmq_job_has_its_outcome_even_if_it_is_removed_at_once(runs, broker, tmp_path, major):
    removal = {"removeOnComplete": {"count": 0}, "removeOnFail": {"count": 0}}
    jobs = [
        await runs.send("bullmq", {"failures": failures}, attempts=3, **options)
        for options in ({}, removal)
        for failures in (2, 9)
    ]
    assert await runs.progress(*jobs) == [Progress.WAITING] * 4
    with bullmq_worker(tmp_path, major, broker.url, "work"):
        assert await runs.ends(*jobs) == [
            Sighting(Progress.SUCCEEDED, 3),
            Sighting(Progress.FAILED, 3, "TypeError"),
            Sighting(Progress.SUCCEEDED),
            Sighting(Progress.FAILED, 3),
        ]
    for _ in range(450):
        broker.client.xadd("bull:work:events", {"event": "drained"})
    assert await runs.progress(*jobs[2:]) == [Progress.SUCCEEDED, Progress.FAILED]
    broker.client.xtrim("bull:work:events", 400, approximate=False)
    assert await runs.progress(*jobs) == [Progress.SUCCEEDED, Progress.FAILED, Progress.LOST, Progress.LOST]


@majors
async def test_a_bullmq_job_whose_worker_was_killed_runs_on_until_another_ends_it(
    runs, broker, tmp_path, major
):
    job = await runs.send("bullmq", {"hangs": True})
    with bullmq_worker(tmp_path / "first", major, broker.url, "work") as seen:
        eventually(seen)
        assert await runs.progress(job, withdraw=True) == [Progress.RUNNING]
    assert await runs.progress(job) == [Progress.RUNNING]
    with bullmq_worker(tmp_path / "second", major, broker.url, "work"):
        assert (await runs.ends(job))[0].progress is Progress.SUCCEEDED


@majors
async def test_a_withdrawn_bullmq_job_never_runs(runs, broker, tmp_path, major):
    unwanted, wanted = await runs.send("bullmq"), await runs.send("bullmq")
    bullmq_queue(major, broker.url, "work", "pause")
    assert await runs.progress(unwanted, withdraw=True) == [Progress.WITHDRAWN]
    assert await runs.progress(unwanted) == [Progress.WITHDRAWN]
    bullmq_queue(major, broker.url, "work", "resume")
    with bullmq_worker(tmp_path, major, broker.url, "work") as seen:
        await runs.ends(wanted)
    assert [each["id"] for each in seen()] == [wanted.run_id]


async def test_a_celery_task_has_its_outcome_and_only_the_type_of_its_error(runs, broker, tmp_path):
    def send(*arguments, **options):
        return runs.send("celery", *arguments, name="tasks", **options)

    unwanted = await send()
    tasks = [
        await send(),
        await send({"error": "secret"}),
        await send(task="absent"),
        await send(timeout=0.001),
    ]
    doomed = await send({"seconds": 600})
    assert await runs.progress(unwanted, withdraw=False) == [Progress.WAITING]
    assert await runs.progress(unwanted, withdraw=True) == [Progress.WITHDRAWN]
    with celery_worker(tmp_path, broker.url, "tasks", backend=broker.url) as seen:
        assert await runs.ends(*tasks) == [
            Sighting(Progress.SUCCEEDED),
            Sighting(Progress.FAILED, None, "KeyError"),
            Sighting(Progress.FAILED, None, "NotRegistered"),
            Sighting(Progress.REVOKED),
        ]
        eventually(lambda: len(seen()) == 3)
    assert unwanted.run_id not in [each["id"] for each in seen()]

    # Neither the task of the killed worker nor one whose result has expired is given an outcome.
    broker.client.pexpire(f"celery-task-meta-{tasks[0].run_id}", 0)
    assert await runs.progress(doomed, tasks[0], withdraw=True) == [Progress.UNSEEN] * 2
    broker.client.set(f"celery-task-meta-{doomed.run_id}", b"\x80\x04pickled")
    assert await runs.progress(doomed) == [Progress.LOST]


async def test_celery_results_are_read_from_a_backend_of_their_own(runs, broker, outside, tmp_path):
    with redis_server(tmp_path / "results", "--requirepass", "word") as results:
        url = f"redis://:word@127.0.0.1:{results.port}/1"
        options = {"name": "tasks", "resultUrlFrom": outside.secret("results", url=url)}
        unwanted, task = await runs.send("celery", **options), await runs.send("celery", **options)
        assert await runs.progress(unwanted, withdraw=True) == [Progress.WITHDRAWN]
        with celery_worker(tmp_path, broker.url, "tasks", backend=url):
            assert await runs.ends(task) == [Sighting(Progress.SUCCEEDED)]
    (seen,) = await runs.look(task)
    assert isinstance(seen, Unreadable) and "word" not in seen.problem.message
    unusable = runs.action("celery", resultUrlFrom=outside.secret("other", url="db+postgresql://h"))
    assert (await outside.verify(launch_of(unusable))).reason is Reason.SECRET_UNUSABLE


async def test_a_stream_entry_succeeds_once_its_group_has_acknowledged_it(runs, broker):
    client = broker.client
    trimmed, kept, deleted, pending = [await runs.send("stream") for _ in range(4)]
    client.xtrim("work", 3, approximate=False)
    ((_, entries),) = client.xreadgroup("g", "worker", {"work": ">"})
    waiting, unwanted = await runs.send("stream"), await runs.send("stream")
    client.xack("work", "g", entries[0][0], entries[1][0])
    assert await runs.progress(trimmed) == [Progress.LOST]
    client.xdel("work", entries[1][0])
    assert await runs.progress(unwanted, pending, withdraw=True) == [Progress.WITHDRAWN, Progress.TAKEN]
    assert await runs.progress(kept, deleted, waiting) == [
        Progress.SUCCEEDED,
        Progress.SUCCEEDED,
        Progress.WAITING,
    ]

    last = await runs.send("stream")
    ((_, entries),) = client.xreadgroup("g", "worker", {"work": ">"})
    assert [fields["runId"] for _, fields in entries] == [waiting.run_id, last.run_id]
    assert await runs.progress(unwanted, trimmed) == [Progress.WITHDRAWN, Progress.LOST]


async def test_an_awaited_entry_is_refused_while_its_group_is_missing(runs, outside, broker):
    for name in "work", "misspelt":
        receipt = await outside.send(launch_of(runs.action("stream", name=name, group="other")))
        assert "options.group" in receipt.problem.message
        assert broker.client.xlen(name) == 0


@drivers
async def test_the_oldest_message_and_the_waiting_items_are_found_among_others(runs, outside, broker, driver):
    name = "work" if driver == "stream" else "list"
    action, owner, items = runs.action(driver, name=name), new_owner(), [Item(str(n)) for n in range(250)]
    first, second = (
        [launch_of(action, owner, slot, item=item) for item in items] for slot in (SLOT, SLOT + 1)
    )
    queue, key = first[0].action.queue, {"bullmq": "bull:list:wait"}.get(driver, name)
    for n in range(1100):
        broker.client.xadd(key, {"n": n}) if driver == "stream" else broker.client.lpush(key, n)
    assert await runs.readers[driver].oldest(owner, queue) is None

    began = time.time()
    await outside.send_all([*first, launch_of(action, item=Item("another object's"))])
    assert began - 1 <= await runs.readers[driver].oldest(owner, queue) <= time.time()
    this_run, next_run = (each[0].run_id.rpartition("-")[0] for each in (first, second))
    assert await runs.readers[driver].waiting_items(owner, queue, this_run) == frozenset()

    if driver == "stream":
        broker.client.xreadgroup("g", "worker", {key: ">"}, count=1150)
    else:
        broker.client.rpop(key, 1150)
    assert await runs.readers[driver].waiting_items(owner, queue, next_run) == {
        item_key(item) for item in items[50:]
    }


async def test_a_stream_with_no_group_cannot_tell_what_waits(runs, outside, broker):
    launch = launch_of({"queue": {"name": "plain", "url": broker.url}})
    await outside.send(launch)
    assert await runs.readers["stream"].oldest(launch.owner, launch.action.queue) is None
    broker.client.xgroup_create("plain", "any", "0")
    assert await runs.readers["stream"].oldest(launch.owner, launch.action.queue)


async def test_a_replica_that_does_not_lead_withdraws_nothing(runs, outside):
    job = await runs.send("bullmq")
    outside.leads = False
    assert isinstance((await runs.look(job, withdraw=True))[0], Unreadable)
    outside.leads = True
    assert await runs.progress(job) == [Progress.WAITING]


async def test_runs_on_a_cluster_are_read_and_withdrawn(outside, tmp_path):
    with redis_cluster(tmp_path) as nodes:
        runs = Runs(outside, nodes[0])
        jobs = [await runs.send("bullmq", name=f"{{{name}}}") for name in "ab"]
        assert await runs.progress(*jobs, withdraw=True) == [Progress.WITHDRAWN] * 2


@pytest.mark.parametrize("prefix", ["app", "app:"])
async def test_a_result_is_found_under_the_backends_own_prefix(runs, broker, prefix):
    task = await runs.send("celery", name="tasks", resultPrefix=prefix)
    app = Celery(backend=broker.url, result_backend_transport_options={"global_keyprefix": prefix})
    app.backend.mark_as_done(task.run_id, "text")
    assert await runs.progress(task) == [Progress.SUCCEEDED]


async def test_a_result_is_found_where_celery_5_4_adds_an_underscore(runs, broker):
    task = await runs.send("celery", name="tasks", resultPrefix="shop:")
    broker.client.set(f"shop:_celery-task-meta-{task.run_id}", '{"status": "SUCCESS", "result": null}')
    assert await runs.progress(task) == [Progress.SUCCEEDED]


async def test_a_task_with_no_result_names_the_database_and_the_key(runs, broker):
    task = await runs.send("celery", name="tasks", resultUrl=f"{broker.url}/2", resultPrefix="shop")
    broker.client.rpop("tasks")
    (seen,) = await runs.look(task, withdraw=True)
    assert seen.progress is Progress.UNSEEN
    assert f"database 2 at 127.0.0.1:{broker.port} has no key shop_celery-task-meta-" in seen.evidence


@drivers
async def test_after_its_secret_is_pointed_at_another_redis_a_run_has_no_outcome(
    runs, outside, broker, driver
):
    action = runs.action(driver, name="work" if driver == "stream" else "list")
    del action["queue"]["url"]
    action["queue"]["urlFrom"] = outside.secret("redis", url=broker.url)
    launch = launch_of(action)
    assert isinstance(await outside.send(launch), Accepted)
    outside.secret("redis", url=f"{broker.url}/5")
    outside.egress.secrets.drop("shop", "redis")
    (seen,) = await runs.look(launch, withdraw=True)
    assert seen.progress in (Progress.LOST, Progress.UNSEEN)
    assert "database 5 at the URL in key url of Secret redis" in seen.evidence


def read(client, consumer="worker"):
    """The ids of the entries that the consumer is given."""
    return [each[0] for _, entries in client.xreadgroup("g", consumer, {"work": ">"}) for each in entries]


@pytest.fixture
async def used(runs, broker):
    """The client of a stream from which the consumers `worker` and `other` have acknowledged entries."""
    for consumer in "worker", "other":
        entry = await runs.send("stream")
        broker.client.xack("work", "g", *read(broker.client, consumer))
        (seen,) = await runs.look(entry)
        assert seen.progress is Progress.SUCCEEDED and "does not have it pending" in seen.evidence
    return broker.client


def trim_and_claim(client, _entry):
    client.xtrim("work", 0, approximate=False)
    client.xautoclaim("work", "g", "other", 0)


def make_the_group_anew(client, _entry):
    client.xgroup_destroy("work", "g")
    client.xgroup_create("work", "g", "$")
    client.xgroup_createconsumer("work", "g", "worker")


def delete_every_consumer(client, _entry):
    for name in "worker", "other":
        client.xgroup_delconsumer("work", "g", name)


@pytest.mark.parametrize("is_watched", [True, False])
@pytest.mark.parametrize("drop", [trim_and_claim, make_the_group_anew, delete_every_consumer])
async def test_an_entry_that_is_dropped_while_pending_has_not_succeeded(runs, used, drop, is_watched):
    entry = await runs.send("stream")
    (entry_id,) = read(used)
    if is_watched:
        assert await runs.progress(entry) == [Progress.TAKEN]
    drop(used, entry_id)
    assert await runs.progress(entry) == [Progress.LOST]


async def test_deleting_a_consumer_loses_only_the_entries_that_it_held(runs, used):
    dropped = await runs.send("stream")
    read(used)
    finished = await runs.send("stream")
    ids = read(used, "other")
    assert await runs.progress(dropped, finished) == [Progress.TAKEN] * 2
    used.xgroup_delconsumer("work", "g", "worker")
    used.xack("work", "g", *ids)
    assert await runs.progress(dropped, finished) == [Progress.LOST, Progress.SUCCEEDED]


async def test_an_entry_that_is_deleted_while_pending_and_then_claimed_has_not_succeeded(runs, used):
    entry = await runs.send("stream")
    used.xdel("work", *read(used))
    assert await runs.progress(entry) == [Progress.TAKEN]
    used.xautoclaim("work", "g", "other", 0)
    assert await runs.progress(entry) == [Progress.LOST]


@pytest.mark.parametrize("grows", [False, True])
async def test_an_entry_that_its_group_is_moved_past_has_not_succeeded(runs, used, grows):
    await asyncio.sleep(0.05)  # The consumers' last reads are then plainly older than the entry.
    entry = await runs.send("stream")
    used.xgroup_setid("work", "g", "$")
    if grows:
        used.xadd("work", {"n": 1})
    assert await runs.progress(entry) == [Progress.LOST]


async def test_entries_succeed_in_a_group_that_cannot_count_its_reads(runs, used):
    used.xgroup_setid("work", "g", "$")
    entries = [await runs.send("stream") for _ in range(3)]
    for entry in entries:
        ((_, ((entry_id, _),)),) = used.xreadgroup("g", "worker", {"work": ">"}, count=1)
        used.xack("work", "g", entry_id)
        used.xdel("work", entry_id)
        assert await runs.progress(entry) == [Progress.SUCCEEDED]


async def test_a_record_of_an_earlier_release_names_no_consumer_and_is_followed(runs, used):
    entry = await runs.send("stream")
    (entry_id,) = read(used)
    used.set(f"basalt:{{work}}:{entry.run_id}:work", f"{entry_id} taken")
    used.xack("work", "g", entry_id)
    assert await runs.progress(entry) == [Progress.SUCCEEDED]


def user_of_the_manual(broker, row, database=0, **words):
    """The URL of a user with the rights of one row of the manual's table."""
    manual = (Path(__file__).parents[2] / "docs/reference/queues.md").read_text()
    (commands,) = re.findall(r"`(\+@scripting[^`]*)`", manual)
    (keys,) = re.findall(rf"^\| {row} \| `(~[^`]*)`", manual, re.MULTILINE)
    keys = re.sub(r"<(\w+)>", lambda word: words.get(word[1], ""), keys)
    name = f"user{database}"
    broker.client.execute_command("ACL", "SETUSER", name, "on", ">word", *keys.split(), *commands.split())
    return f"redis://{name}:word@127.0.0.1:{broker.port}/{database}"


@pytest.mark.parametrize(
    ("driver", "words", "options"),
    [
        ("stream", {"name": "work"}, {}),
        ("bullmq", {"name": "list", "prefix": "bull"}, {}),
        ("celery", {"name": "list"}, {"priority": 6}),
        (
            "celery",
            {"name": "list", "prefix": "a:", "resultPrefix": "b:"},
            {"prefix": "a:", "resultPrefix": "b:"},
        ),
    ],
)
async def test_the_acl_of_the_manual_is_enough_to_await_a_run(runs, outside, broker, driver, words, options):
    action = runs.action(driver, name=words["name"], **options)
    del action["queue"]["url"]
    url = user_of_the_manual(broker, f"`{driver}`", **words)
    action["queue"]["urlFrom"] = outside.secret("redis", url=url)
    first, second = launch_of(action), launch_of(action)
    assert all(isinstance(each, Accepted) for each in await outside.send_all([first, second]))
    assert await runs.readers[driver].oldest(first.owner, first.action.queue)
    assert await runs.progress(first, withdraw=True) == [Progress.WITHDRAWN]
    assert await runs.progress(second, withdraw=False) == [Progress.WAITING]
    if driver == "stream":
        broker.client.xack("work", "g", *read(broker.client))
        assert await runs.progress(second) == [Progress.SUCCEEDED]
    assert broker.client.acl_log() == []


async def test_a_result_backend_of_its_own_needs_rights_to_results_only(runs, outside, broker):
    url = user_of_the_manual(broker, "Celery's result backend", 2)
    task = await runs.send("celery", name="tasks", resultUrlFrom=outside.secret("results", url=url))
    broker.client.rpop("tasks")
    Celery(backend=f"{broker.url}/2").backend.mark_as_done(task.run_id, None)
    assert await runs.progress(task, withdraw=False) == [Progress.SUCCEEDED]


@drivers
async def test_the_script_that_follows_runs_declares_every_key_that_it_uses(runs, broker, driver):
    launch = await runs.send(driver, name="work" if driver == "stream" else "list")
    with broker.client.monitor() as monitor:
        for _ in range(2):
            await runs.look(launch, withdraw=True)
        broker.client.echo("end")
        commands = []
        while (seen := monitor.next_command())["command"] != "ECHO end":
            commands.append((seen["client_type"], seen["command"].split()))
    declared = {key for _, words in commands if words[0] == "EVALSHA" for key in words[3 : 3 + int(words[2])]}
    used = {words[2 if words[0] == "XINFO" else 1] for client, words in commands if client == "lua"}
    assert used and used <= declared
