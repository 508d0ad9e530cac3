"""A job scheduler's Schedule has BullMQ's own next times, and a worker gets the same job from both."""

import asyncio
import json
import os
import subprocess
import time
from types import SimpleNamespace

import pytest

from basalt.api.instant import stamp
from basalt.api.when.fields import When
from basalt.cli.importers import intervals
from basalt.sandbox.programs import program
from rig.brokers import redis_server
from rig.eventually import eventually
from rig.imports import run_import, slots
from rig.launches import Outside, launch_of
from rig.workers import HERE, bullmq_worker, node_modules

NOW = int(time.time())
YEAR = NOW + 366 * 86400
SOON = (NOW // 86400 + 3) * 86_400_000
HOUR = 3_600_000

MATCHED = {
    "weekdays": {"pattern": "30 7 * * 1-5", "tz": "America/New_York"},
    "in-the-gap": {"pattern": "30 2 * * *", "tz": "Europe/Berlin"},
    "seconds": {"pattern": "15 0 9 1,L * *", "tz": "Asia/Kolkata"},
    "either-day": {"pattern": "0 9 1-7 * tue"},
    "second-friday": {"pattern": "0 9 * * 5#2", "utc": True},
    "last-sunday": {"pattern": "0 9 * * 7L", "tz": "utc"},
    "macro": {"pattern": "@weekly"},
    "bounded": {"pattern": "0 12 * * *", "startDate": SOON, "endDate": SOON + 300 * HOUR},
    "limited": {"pattern": "0 12 * * *", "limit": 5},
    "six-hours": {"every": 6 * HOUR, "startDate": SOON + 1_234_567},
    "ninety-minutes": {"every": 90 * 60_000, "startDate": SOON + 61_000},
    "ten-days": {"every": 240 * HOUR, "startDate": SOON + 120_000},
    "weekly": {"every": 168 * HOUR, "startDate": SOON + 5000},
}
UNMATCHED = {
    "fraction": {"repeat": {"every": 1500}},
    "stepped-weekday": {"repeat": {"pattern": "0 9 * * 1/2"}},
    "every-date": {"repeat": {"pattern": "0 9 1-31 * 1"}},
    "priority": {"repeat": {"every": HOUR}, "opts": {"priority": 3}},
    "strategy": {"repeat": {"every": HOUR}, "opts": {"backoff": {"type": "mine"}}},
    "list": {"repeat": {"every": HOUR}, "data": [1]},
}


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with redis_server(tmp_path_factory.mktemp("redis")) as server:
        yield server


def add(major, url, queue, schedulers, prefix="bull", zone="UTC", until=YEAR, **more):
    """Returns each scheduler's times in milliseconds."""
    command = [program("node"), HERE / "bullmq_schedulers.js", f"bullmq{major}", url, queue, prefix]
    environment = {**os.environ, "NODE_PATH": str(node_modules()), "TZ": zone}
    request = json.dumps({"schedulers": schedulers, "until": until * 1000, **more})
    return json.loads(subprocess.check_output(command, input=request, text=True, env=environment))


@pytest.fixture(scope="module", params=[5, 6])
def year(request, broker):
    queue = f"times{request.param}"
    schedulers = {key: {"repeat": repeat} for key, repeat in MATCHED.items()}
    schedulers |= {key: each | {"quiet": True} for key, each in UNMATCHED.items()}
    start = int(time.time())
    times = add(request.param, broker.url, queue, schedulers)
    imported = run_import("--bullmq", broker.url, "--queue", queue, "--from", stamp(start))
    return SimpleNamespace(queue=queue, times=times, imported=imported)


@pytest.mark.parametrize("key", MATCHED)
def test_a_year_of_slots_equals_bullmqs_times_but_for_the_listed_days(year, key):
    theirs = [each // 1000 for each in year.times[key]]
    after = NOW if "startDate" in MATCHED[key] else theirs[0] - 1
    ours = slots(year.imported, f"{year.queue}/{key}", after, YEAR)
    for slot in set(theirs) ^ set(ours):
        assert key == "in-the-gap" and f"On {stamp(slot)[:10]} in Europe/Berlin" in year.imported.said


def test_what_cannot_be_matched_is_named(year):
    assert [key for key in UNMATCHED if f"{year.queue}/{key}: left out: " not in year.imported.said] == []
    assert (len(year.imported.specs), year.imported.code) == (len(MATCHED), 1)


@pytest.mark.parametrize("period", [2, 45, 60, 300, 2400, 3600, 5400, 28800, 86400, 604800])
def test_an_interval_keeps_its_phase(period):
    slot = 1_800_001_237
    cadence = When.model_validate(intervals.through(slot, period)).cadence
    assert sorted(cadence.newest(slot - 1, slot + 1999 * period, 3000)) == [
        slot + n * period for n in range(2000)
    ]


@pytest.mark.parametrize(("major", "legacy"), [(5, True), (5, False), (6, False)])
async def test_a_worker_gets_the_same_job_with_the_same_options(major, legacy, broker, tmp_path):
    queue, outside = f"jobs{major}{legacy}", Outside()
    options = {"attempts": 3, "backoff": 2000, "removeOnFail": True}
    job = {"name": "digest", "data": {"to": ["ü", 1.5]}, "opts": options, "legacy": legacy, "quiet": True}
    scheduler = job | {"repeat": {"every": HOUR, "immediately": legacy}}
    kept = {"removeOnComplete": {"count": 9, "age": 60}}
    add(major, broker.url, queue, {"digest": scheduler}, prefix="{shop}", defaultJobOptions=kept)
    imported = await asyncio.to_thread(run_import, "--bullmq", broker.url, "--queue", f"{{shop}}:{queue}")
    (spec,) = imported.specs.values()
    launch = launch_of({"queue": spec["queue"]})
    await outside.send(launch)
    await outside.egress.close()
    with bullmq_worker(tmp_path, major, broker.url, queue, "{shop}") as seen:
        eventually(lambda: len(seen()) == 2)
    for each in seen():
        assert (each["name"], each["data"] | {"tick": 0}) == ("digest", job["data"] | {"tick": 0})
    sent = json.loads(broker.client.hget(f"{{shop}}:{queue}:{launch.run_id}", "opts"))
    normal = {"attempts": 3, "backoff": {"type": "fixed", "delay": 2000}, "removeOnFail": {"count": 0}}
    assert sent == {"jobId": launch.run_id, **normal, **kept}
    assert spec["concurrencyPolicy"] == "WaitLatest"


def test_a_pattern_that_follows_the_workers_own_zone_is_left_out(broker):
    add(
        6,
        broker.url,
        "local",
        {"nine": {"repeat": {"pattern": "0 9 * * *"}, "quiet": True}},
        zone="Asia/Tokyo",
    )
    done = run_import("--bullmq", broker.url, "--queue", "local")
    assert (done.objects, done.code) == ([], 1) and "give the scheduler a tz" in done.said


def test_a_corrupt_scheduler_fails_only_itself(broker):
    stored = {"name": "n", "every": HOUR, "ic": 1}
    damage = {"good": {}, "far": {}, "endless": {}, "data": {"data": "{"}, "every": {"every": "x"}}
    for key, fields in damage.items():
        broker.client.hset(f"bull:corrupt:repeat:{key}", mapping=stored | fields)
    broker.client.zadd("bull:corrupt:repeat", dict.fromkeys(damage, SOON) | {"far": 1e30, "endless": "inf"})
    done = run_import("--bullmq", broker.url, "--queue", "corrupt")
    assert (list(done.specs), done.said.count(": left out: ")) == (["corrupt/good"], 4)


def test_the_password_is_never_printed(tmp_path):
    with redis_server(tmp_path, "--requirepass", "hunter2", password="hunter2") as server:
        url = f"redis://:hunter2@localhost:{server.port}"
        add(6, url, "q", {"a": {"repeat": {"every": HOUR}, "quiet": True}})
        done = run_import("--bullmq", url, "--queue", "q", "--queue", "misspelt", "--url-from", "redis:uri")
        refused = run_import("--bullmq", url.replace("hunter2", "hunter22"), "--queue", "q")
    assert done.specs["q/a"]["queue"]["urlFrom"] == {"name": "redis", "key": "uri"}
    assert "misspelt: has no job scheduler" in done.said and "cannot read from Redis" in refused.said
    assert "hunter2" not in done.output + refused.output


DAY = 24 * HOUR
AT = 4 * HOUR + 244_000
RETRIES = {"attempts": 3, "backoff": {"type": "exponential", "delay": 2000}, "removeOnComplete": 10}


def left_by_a_worker(broker, queue, score, due, fields, repeat, delay=DAY - 45, **more):
    """Write a scheduler and its next job as BullMQ leaves them once a worker has run the job before."""
    key = f"bull:{queue}:repeat"
    options = {**RETRIES, "repeat": repeat, "delay": delay, "timestamp": due - delay, "repeatJobKey": "a"}
    job = {
        "name": "n",
        "data": '{"a":1}',
        "opts": json.dumps(options),
        "timestamp": due - delay,
        "delay": delay,
    }
    broker.client.zadd(key, {"a": score})
    broker.client.hset(f"{key}:a", mapping={"name": "n", "every": DAY, "ic": 1, "data": '{"a":1}', **fields})
    broker.client.hset(f"{key}:a:{score}", mapping=job | more)
    return run_import("--bullmq", broker.url, "--queue", queue)


TEMPLATE = {"opts": json.dumps(RETRIES)}
# The score, when the job is due, the scheduler's other fields, and the offset in the job.
STORES = {
    "scheduler-5.41": (SOON, SOON + AT, TEMPLATE, AT),
    "scheduler-5.58.9": (SOON + AT, SOON + AT, TEMPLATE | {"offset": AT}, None),
    "repeatable-5.41": (SOON, SOON + AT, {}, AT),
    "repeatable-5.81": (SOON, SOON, {}, AT),
}


@pytest.mark.parametrize("store", STORES)
def test_what_has_run_before_keeps_its_time_and_its_options(broker, store):
    score, due, fields, offset = STORES[store]
    repeat = {"every": DAY, "count": 2} | ({"offset": offset} if offset else {})
    done = left_by_a_worker(broker, store, score, due - 3, fields, repeat)
    assert slots(done, f"{store}/a", SOON // 1000 - 1, YEAR, count=2) == [due // 1000, (due + DAY) // 1000]
    assert done.specs[f"{store}/a"]["queue"]["options"] == {
        "attempts": 3,
        "backoff": {"type": "exponential", "delay": "2s"},
        "removeOnComplete": {"count": 10},
    }


def test_a_job_that_was_added_late_keeps_the_schedulers_time(broker):
    repeat = {"every": DAY, "count": 2, "offset": AT}
    done = left_by_a_worker(broker, "late", SOON, SOON + AT + HOUR, TEMPLATE, repeat, delay=0)
    assert slots(done, "late/a", SOON // 1000, YEAR, count=1) == [(SOON + AT) // 1000]


def test_a_limit_goes_by_the_count_in_the_next_job(broker):
    done = left_by_a_worker(broker, "limit", SOON, SOON, {"ic": 2}, {"every": DAY, "count": 3, "limit": 4})
    assert done.specs["limit/a"]["notAfter"] == stamp((SOON + DAY) // 1000)


def test_a_scheduler_whose_last_job_has_run_is_left_out(broker):
    past = SOON - 9 * DAY
    kept = left_by_a_worker(broker, "ended", past, past, TEMPLATE, {"every": DAY}, finishedOn=past)
    broker.client.delete(f"bull:ended:repeat:a:{past}")
    removed = run_import("--bullmq", broker.url, "--queue", "ended")
    for done in kept, removed:
        assert done.objects == [] and "ended/a: left out: it has ended" in done.said
