"""A beat entry's Schedule has the times of Celery's own crontab, and makes the same call as beat."""

import copy
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from basalt.api.instant import instant, stamp
from rig import beat_app
from rig.brokers import redis_server, running
from rig.eventually import eventually
from rig.imports import run_import, slots
from rig.launches import Outside, launch_of

RIG = Path(beat_app.__file__).parent
START, END = int(instant("2027-01-01T00:00:00Z")), int(instant("2028-01-01T00:00:00Z"))
CLOCK_CHANGES = {"2027-03-28", "2027-10-31"}


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with redis_server(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="module")
def imported(broker):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(RIG)
        patch.setenv("BROKER", broker.url)
        return run_import("--celery=beat_app:app", f"--python={sys.executable}", f"--from={stamp(START)}")


def beats(crontab):
    """The instants at which beat, which sleeps for as long as the crontab says, would send an entry."""
    crontab, zone = copy.copy(crontab), crontab.nowfun().tzinfo if crontab.nowfun else beat_app.app.timezone
    now = datetime.fromtimestamp(START, UTC)
    crontab.app, crontab.nowfun = beat_app.app, lambda: now.astimezone(zone)
    last = crontab.now()
    while now.timestamp() <= END:
        if (left := crontab.remaining_estimate(last)) > timedelta(0):
            now += left
        else:
            yield now.timestamp()
            now += timedelta(seconds=1)
            last = crontab.now()


@pytest.mark.parametrize("key", [*beat_app.TIMES, "Send digest", "report"])
def test_a_year_of_slots_equals_the_crontabs_but_for_the_listed_days(imported, key):
    theirs = set(beats(beat_app.app.conf.beat_schedule[key]["schedule"]))
    differing_days = {stamp(each)[:10] for each in theirs ^ set(slots(imported, key, START, END))}
    is_listed = f"periodic task: {key}" in imported.said and key in ("in-the-gap", "hourly")
    assert theirs and differing_days <= (CLOCK_CHANGES if is_listed else set())


@pytest.mark.parametrize(("key", "period"), [("urgent_report", 5400), ("typed", 30), ("event", 86400)])
def test_an_interval_keeps_its_period_through_a_clock_change(imported, key, period):
    change = int(instant("2027-03-28T01:00:00Z"))
    found = slots(imported, key, change - 3 * period, END, count=6)
    assert [slot - found[0] for slot in found] == [period * n for n in range(6)]


def test_what_cannot_be_matched_is_named_and_the_rest_is_imported(imported):
    assert set(imported.specs) == {*beat_app.CALLS, *beat_app.TIMES, "added-late"}
    assert [key for key in beat_app.UNMATCHED if f"{key}: left out: " not in imported.said] == []
    assert imported.code == 1


def test_a_float_that_kubernetes_would_store_as_an_integer_is_named(imported):
    assert "gets an integer. 1 periodic task: Send digest" in imported.said


SEND_AS_BEAT = """
from celery.beat import Scheduler
from beat_app import CALLS, app
beat = Scheduler(app)
for key in CALLS:
    beat.apply_async(beat.schedule[key])
"""


async def test_a_worker_gets_the_same_call_from_the_same_list(imported, broker, tmp_path):
    def lists():
        return {key: broker.client.llen(key) for key in broker.client.scan_iter(_type="list")}

    seen, outside = tmp_path / "seen.jsonl", Outside()
    seen.touch()
    environment = {"BROKER": broker.url, "SEEN": str(seen)}
    assert broker.client.dbsize() == 0, "importing sends nothing"
    subprocess.run([sys.executable, "-c", SEND_AS_BEAT], cwd=RIG, env=environment, check=True)
    from_beat = lists()
    for key in beat_app.CALLS:
        await outside.send(launch_of({"queue": imported.specs[key]["queue"]}))
    await outside.egress.close()
    assert lists() == {key: 2 * length for key, length in from_beat.items()}

    command = [sys.executable, "-m", "celery", "--workdir", RIG, "-A", "beat_app", "worker", "-P", "solo"]
    with running("celery", [*command, "--without-mingle"], tmp_path, lambda: True, environment):
        eventually(lambda: seen.read_text().count("\n") == 2 * len(beat_app.CALLS))
    calls = sorted(seen.read_text().splitlines())
    assert calls[::2] == calls[1::2] and len(set(calls)) == len(beat_app.CALLS)


APP = """
from celery import Celery
from kombu import Exchange, Queue
app = Celery(**{settings!r})
app.conf.task_queues = [Queue("celery", Exchange("tasks", "topic"), routing_key="all")]
app.conf.beat_schedule = {{"A b": {{"task": "t", "schedule": 60}}, "a_b": {{"task": "t", "schedule": 60}}}}
app.conf.task_default_exchange, app.conf.task_default_routing_key = "tasks", "all"
print(app.conf.broker_url)
"""
SENTINEL = {"master_name": "main", "sentinel_kwargs": {"password": "hunter2"}}
SENTINELS_KEY = {"name": "celery-broker", "key": "sentinel-password"}


@pytest.mark.parametrize(
    ("url", "transport", "options"),
    [
        ("amqp://app:hunter2@rabbit/shop", {}, {"exchange": "tasks", "routingKey": "all"}),
        ("redis://redis?password=hunter2", {}, None),
        (
            "sentinel://:hunter2@a;sentinel://:hunter2@b",
            SENTINEL,
            {"masterName": "main", "sentinelPasswordFrom": SENTINELS_KEY},
        ),
        (
            "sqs://AK:hunter2@",
            {"queue_name_prefix": "p-", "region": "eu-west-1"},
            {"prefix": "p-", "region": "eu-west-1"},
        ),
    ],
)
def test_each_brokers_settings_carry_over_and_its_password_does_not(
    url, transport, options, tmp_path, monkeypatch
):
    settings = {"broker": url, "broker_transport_options": transport}
    (tmp_path / "shop.py").write_text(APP.format(settings=settings))
    monkeypatch.chdir(tmp_path)
    done = run_import("--celery=shop", f"--python={sys.executable}")
    queue = done.specs["A b"]["queue"]
    assert (queue["urlFrom"], queue.get("options")) == ({"name": "celery-broker", "key": "url"}, options)
    assert len({each["metadata"]["name"] for each in done.objects}) == 2
    assert done.code == 0 and "hunter2" not in done.output


def test_sqs_may_be_named_by_the_transport_beside_an_https_url(tmp_path, monkeypatch):
    settings = {"broker": "https://sqs.eu-west-1.amazonaws.com", "broker_transport": "sqs"}
    (tmp_path / "shop.py").write_text(APP.format(settings=settings))
    monkeypatch.chdir(tmp_path)
    queue = run_import("--celery=shop", f"--python={sys.executable}").specs["A b"]["queue"]
    assert queue["url"] == "sqs://sqs.eu-west-1.amazonaws.com"
    assert queue["options"] == {"credentialsFrom": {"name": "celery-broker"}}


def test_an_app_that_does_not_load_gives_the_cause_without_its_password(tmp_path, monkeypatch):
    (tmp_path / "shop.py").write_text("raise OSError('cannot reach redis://:hunter2@redis')")
    monkeypatch.chdir(tmp_path)
    done = run_import("--celery=shop:app", f"--python={sys.executable}")
    assert done.code == 1 and "OSError: cannot reach redis://***redis" in done.said


@pytest.fixture
def import_app(tmp_path, monkeypatch):
    def run(settings, code="", *arguments):
        (tmp_path / "shop.py").write_text(APP.format(settings=settings) + code)
        monkeypatch.chdir(tmp_path)
        return run_import("--celery=shop", f"--python={sys.executable}", *arguments)

    return run


@pytest.mark.parametrize(
    ("settings", "options", "words"),
    [
        ({"backend": "redis://redis/1"}, None, "Imported 2"),
        (
            {
                "result_backend": "redis://redis/2",
                "result_backend_transport_options": {"global_keyprefix": "a:"},
            },
            {"resultUrl": "redis://redis/2", "resultPrefix": "a:"},
            "Imported 2",
        ),
        (
            {"backend": "redis://:hunter2@redis/2"},
            {"resultUrlFrom": {"name": "celery-broker", "key": "result-url"}},
            "in the key result-url of the Secret celery-broker",
        ),
        ({}, None, "the app has no result backend"),
        ({"backend": "rpc://"}, None, "result backend is not Redis"),
        (
            {"backend": "redis://redis/2", "result_serializer": "pickle"},
            None,
            "not store results as plain JSON",
        ),
    ],
)
def test_the_result_backend_is_carried_or_said_to_be_of_no_use(import_app, settings, options, words):
    done = import_app({"broker": "redis://redis/1", **settings})
    assert done.specs["A b"]["queue"].get("options") == options
    assert done.code == 0 and words in done.said and "hunter2" not in done.output


@pytest.mark.parametrize(("version", "is_named"), [((5, 6, 2), True), ((5, 6, 3), False)])
def test_a_task_that_ignores_its_result_is_named_where_no_message_overrides_that(
    import_app, version, is_named
):
    code = (
        f"import celery\ncelery.VERSION = {version}\n@app.task(name='t', ignore_result=True)\ndef t(): pass"
    )
    done = import_app({"broker": "redis://redis", "backend": "redis://redis"}, code)
    assert (len(done.specs), "The task has ignore_result" in done.said) == (2, is_named)


@pytest.mark.parametrize(
    ("transport", "region"),
    [({}, "eu-north-1"), ({"predefined_queues": {"celery": {"region": "sa-east-1"}}}, "sa-east-1")],
)
def test_the_region_of_sqs_is_the_one_that_kombu_uses(import_app, monkeypatch, transport, region):
    monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-north-1")
    done = import_app({"broker": "sqs://", "broker_transport_options": transport})
    assert done.specs["A b"]["queue"]["options"]["region"] == region


def test_expire_seconds_leaves_no_entry_out(import_app):
    done = import_app(
        {"broker": "redis://redis"}, "app.conf.beat_schedule['a_b']['options'] = {'expire_seconds': 9}"
    )
    assert (len(done.specs), done.code) == (2, 0) and "expire_seconds is not sent" in done.said


def test_nothing_is_printed_for_a_scheduler_whose_entries_cannot_be_known(import_app):
    settings = {"broker": "redis://redis", "beat_scheduler": "shop:Mine"}
    code = "from celery.beat import Scheduler\nclass Mine(Scheduler): pass"
    done = import_app(settings, code)
    assert (done.objects, done.code) == ([], 1) and "only the code of Mine knows" in done.said
    assert len(import_app(settings, code, "--scheduler=celery.beat:PersistentScheduler").specs) == 2
