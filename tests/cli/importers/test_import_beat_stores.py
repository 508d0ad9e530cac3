"""`import` prints what a running beat takes from its store, which the real schedulers have filled."""

from pathlib import Path

import pytest

from rig import beat_stores
from rig.brokers import redis_server
from rig.imports import run_import

APP = """
from celery import Celery
from celery.schedules import crontab
app = Celery(broker="redis://127.0.0.1:1", **{settings!r})
app.conf.beat_schedule = {{
    name: {{"task": "t", "schedule": crontab(0, 2), "args": [1]}} for name in ("kept", "disabled", "moved")
}}
"""
DJANGO = """
import os
os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
"""
SETTINGS = """
INSTALLED_APPS, SECRET_KEY, USE_TZ = ["django_celery_beat"], "key", True
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}}
"""
EXPIRING = """
app.conf.beat_schedule["brief"] = {"task": "t", "schedule": 60, "options": {"expire_seconds": 30}}
"""
USE_THE_DATABASE = """
from datetime import UTC, datetime
from shop import app
import django, django.core.management
django.setup()
django.core.management.call_command("migrate", verbosity=0)
from django_celery_beat.models import ClockedSchedule, CrontabSchedule, IntervalSchedule, PeriodicTask
from django_celery_beat.schedulers import DatabaseScheduler
DatabaseScheduler(app)
rows = PeriodicTask.objects
tokyo = CrontabSchedule.objects.create(minute="30", hour="5", timezone="Asia/Tokyo")
rows.filter(name="disabled").update(enabled=False)
rows.filter(name="moved").update(crontab=tokyo)
start, end = (datetime(year, 1, 1, tzinfo=UTC) for year in (2090, 2091))
rows.create(name="added", task="t", crontab=tokyo, queue="slow", start_time=start, expires=end)
rows.create(name="once", task="t", crontab=tokyo, one_off=True)
rows.create(name="corrupt", task="t", crontab=tokyo, args="[")
daily = IntervalSchedule.objects.create(every=1, period="days")
rows.create(name="daily", task="t", interval=daily, last_run_at=datetime(2026, 5, 1, 14, 31, 7, tzinfo=UTC))
rows.create(name="delayed", task="t", interval=daily, one_off=True, start_time=end)
for name, at, runs in ("clocked", start, 0), ("overdue", start.replace(2020), 0), ("sent", start, 1):
    clocked = ClockedSchedule.objects.create(clocked_time=at)
    rows.create(name=name, task="t", clocked=clocked, one_off=True, total_run_count=runs)
"""
USE_REDIS = """
from celery.schedules import crontab
from redbeat import RedBeatScheduler, RedBeatSchedulerEntry as Entry
from shop import app
RedBeatScheduler(app)
for name, field, value in ("disabled", "enabled", False), ("moved", "schedule", crontab(30, 5)):
    entry = Entry.from_key(f"redbeat:{name}", app)
    setattr(entry, field, value)
    entry.save()
Entry("added", "t", crontab(0, 7), app=app).save()
"""
USE_RRULES = """
from datetime import UTC, datetime, timedelta
from celery.schedules import schedule
from redbeat import RedBeatSchedulerEntry as Entry
from redbeat.schedules import rrule
from shop import app
start = datetime(2090, 1, 1, 9, 30, tzinfo=UTC)
for name, rule in {
    "thrice": rrule("DAILY", start, count=3),
    "once": rrule("SECONDLY", start, count=1),
    "over": rrule("DAILY", start.replace(2020), count=3),
    "easter": rrule("YEARLY", start, byeaster=0),
}.items():
    Entry(name, "t", rule, app=app).save()
Entry("daily", "t", schedule(timedelta(days=1)), app=app).save().reschedule(start.replace(2020))
for number in range(100):
    Entry(f"customer-{number}", "digest", schedule(60), args=[number], app=app).save()
"""
ADD_CUSTOMERS = """
rows.bulk_create(PeriodicTask(name=f"customer-{n}", task="digest", crontab=tokyo) for n in range(10_001))
"""


@pytest.fixture(autouse=True)
def _in_the_apps_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def imported(*arguments):
    return run_import("--celery=shop:app", beat_stores.python_option(), *arguments)


def times(done):
    return {key: spec.get("at") or spec.get("once") for key, spec in done.specs.items()}


def test_the_database_schedulers_rows_decide_and_are_left_as_they_were(tmp_path):
    settings = {"beat_scheduler": "django_celery_beat.schedulers:DatabaseScheduler"}
    Path("settings.py").write_text(SETTINGS)
    Path("shop.py").write_text(DJANGO + APP.format(settings=settings) + EXPIRING)
    unreadable = imported()
    assert (unreadable.objects, unreadable.code) == ([], 1) and "cannot be read" in unreadable.said

    beat_stores.run(tmp_path, USE_THE_DATABASE + ADD_CUSTOMERS)
    before, done = Path("db.sqlite3").read_bytes(), imported()
    assert times(done) == {
        "kept": "02:00",
        "moved": "05:30",
        "added": "05:30",
        "daily": "14:32",
        "brief": None,
        "clocked": "2090-01-01T00:00:00Z",
        "delayed": "2091-01-01T00:00:00Z",
    }
    assert done.specs["moved"]["timeZone"] == "Asia/Tokyo"
    assert done.specs["brief"]["queue"]["options"] == {"expires": "30s"}
    added = done.specs["added"]
    assert (added["queue"]["name"], added["notBefore"][:4], added["notAfter"][:4]) == ("slow", "2090", "2091")
    for words in (
        "disabled: warning: left out",
        "once: left out",
        "corrupt: left out",
        "overdue: left out",
        "sent: warning: left out",
        "digest: left out: it has 10,001 entries, and the limit is 10,000",
        "docs/guides/django-celery-beat.md",
        "next start. 1 periodic task: moved",
    ):
        assert words in done.said
    assert Path("db.sqlite3").read_bytes() == before


def test_redbeat_is_found_by_its_setting_and_only_what_is_certain_is_printed(tmp_path):
    with redis_server(tmp_path / "redis") as store:
        Path("shop.py").write_text(APP.format(settings={"redbeat_redis_url": store.url}))
        beat_stores.run(tmp_path, USE_REDIS)
        unsure, told = imported(), imported("--scheduler=redbeat.RedBeatScheduler")
    assert (times(unsure), unsure.code) == ({"kept": "02:00"}, 1)
    assert unsure.said.count("name beat's with --scheduler") == 3
    assert (times(told), told.code) == ({"kept": "02:00", "moved": "05:30", "added": "07:00"}, 0)


def test_redbeats_rules_and_intervals_keep_their_times_and_many_entries_get_a_guide(tmp_path):
    with redis_server(tmp_path / "redis") as store:
        app = APP.format(settings={"redbeat_redis_url": store.url}) + "app.conf.beat_schedule = {}"
        Path("shop.py").write_text(app)
        beat_stores.run(tmp_path, USE_RRULES)
        done = imported("--scheduler=redbeat.RedBeatScheduler")
    assert {key: at for key, at in times(done).items() if not key.startswith("customer")} == {
        "thrice": "09:30",
        "once": "2090-01-01T09:30:00Z",
        "daily": "09:30",
    }
    bounds = done.specs["thrice"]["notBefore"], done.specs["thrice"]["notAfter"]
    assert bounds == ("2090-01-01T09:30:00Z", "2090-01-03T09:30:00Z")
    for words in "over: warning: left", "easter: left out", "digest: warning: this task has 100 entries":
        assert words in done.said
    assert len(done.specs) == 103 and "docs/guides/per-customer.md" in done.said


SENTRY = """
import sentry_sdk
from celery import signals
from sentry_sdk.integrations.celery import CeleryIntegration

def set_up(**_):
    sentry_sdk.init(integrations=[CeleryIntegration(monitor_beat_tasks={})], default_integrations=False)
"""


@pytest.mark.parametrize(
    ("monitors", "call"),
    [(True, "set_up()"), (True, "signals.beat_init.connect(set_up)"), (False, "set_up()")],
)
def test_sentrys_monitors_of_beat_are_named(monitors, call):
    Path("shop.py").write_text(APP.format(settings={}) + SENTRY.format(monitors) + call)
    done = imported()
    assert (len(done.specs), "monitor_beat_tasks" in done.said) == (3, monitors)
