"""The guide's Schedule serves django-celery-beat's own table, and a real worker gets what beat would send."""

import json
from pathlib import Path

from click.testing import CliRunner

from basalt.cli import main
from rig.beat_stores import Shop
from rig.brokers import redis_server
from rig.postgres import running_postgres
from rig.schedules import Declared, served, until

EXAMPLE = Path(__file__).parents[2] / "examples/django-celery-beat/schedule.yaml"
ENTRIES = """
from datetime import UTC, datetime, timedelta
from django_celery_beat.models import ClockedSchedule, CrontabSchedule, IntervalSchedule, PeriodicTask

def add(name, **fields):
    PeriodicTask.objects.create(name=name, task="shop.tasks.send_digest", **fields)

often = IntervalSchedule.objects.create(every=2, period="seconds")
later = datetime(2090, 1, 1, tzinfo=UTC)
add("often", interval=often, args='[7, "ü"]', kwargs='{"rate": 1.0}')
days = {"day_of_month": "13", "day_of_week": "friday"}
crontab = CrontabSchedule.objects.create(minute="30, 45", hour="22-1", timezone="Asia/Tokyo", **days)
add("unlucky", crontab=crontab, start_time=later)
clocked = ClockedSchedule.objects.create(clocked_time=later + timedelta(seconds=5))
add("clocked", clocked=clocked, one_off=True)
add("elsewhere", interval=often, queue="slow")
add("corrupt", interval=often, args="[")
add("disabled", interval=often, enabled=False)
add("expired", interval=often, expires=later.replace(2020))
add("early", interval=often, start_time=later)
"""


def test_each_entry_is_sent_as_beat_would_send_it_or_is_named(cluster, tmp_path):
    with (
        running_postgres() as postgres,
        redis_server(tmp_path / "redis") as broker,
        served(cluster, tmp_path, replicas=1) as site,
    ):
        shop = Shop(tmp_path, postgres.url(), broker.url)
        shop.run(ENTRIES)
        site.secret("shop", **{"database-url": postgres.url(), "broker-url": broker.url})
        site.kubectl("apply", "-f", EXAMPLE)
        with shop.worker():
            calls = until(lambda: len(shop.calls()) > 1 and shop.calls())
        assert {repr((call["args"], call["kwargs"])) for call in calls} == {"([7, 'ü'], {'rate': 1.0})"}
        assert len({call["tick"]["scheduledAt"] for call in calls}) == len(calls)

        schedule = Declared(site, "send-digest")
        (bad,) = schedule.status()["rows"]["badRows"]
        assert bad["id"] == "4" and "has-another-queue" in bad["message"]
        run = until(lambda: schedule.status()["recentRuns"][0])
        assert [each["id"] for each in run["rows"]["failures"]] == ["5"]

        def basalt(verb, entry, *more):
            arguments = verb, "send-digest", f"--item={entry}", "-ojson", "-n", site.namespace, *more
            return CliRunner().invoke(main, arguments, env={"KUBECONFIG": str(cluster.kubeconfig)})

        def next_run(entry):
            """A saturated API server may leave a request unanswered."""
            return json.loads(until(lambda: basalt("next", entry).stdout))["nextRunTime"]

        coming = [next_run(entry) for entry in (2, 3)]
        assert coming == ["2090-01-12T15:30:00Z", "2090-01-01T00:01:00Z"]
        assert "no row with the id '6'" in basalt("next", 6).stderr
        by_hand = json.loads(basalt("run", 3, "--wait").stdout)
        assert (by_hand["outcome"], by_hand["item"]["id"], by_hand["rows"]["sent"]) == ("Succeeded", "3", 1)
