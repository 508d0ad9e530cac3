"""Calendars and `once` on a real cluster."""

import json
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from basalt.cli import main
from basalt.sandbox.client import ApiError
from rig.schedules import Declared, served, stamp, until

PAYROLL = Path(__file__).parents[2] / "examples/payroll"
ALWAYS = ["1970-01-01/2099-12-31"]


def calendar(**spec):
    return {"apiVersion": "basalt.dev/v1", "kind": "Calendar", "metadata": {"name": "office"}, "spec": spec}


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        ({"publicHolidays": ["DE", "DE-XX"]}, "CALENDAR_INVALID"),
        ({"publicHolidays": ["JP"], "categories": ["bank", "banks"]}, "CALENDAR_INVALID"),
        ({"weekend": ["caturday"]}, "SCHEDULE_INVALID_TIME"),
        ({"closed": ["2027-12-31/2027-12-27"]}, "SCHEDULE_INVALID_TIME"),
        ({"open": ["2027-02-30"]}, "SCHEDULE_INVALID_TIME"),
    ],
)
def test_admission_refuses_a_bad_calendar(cluster, namespace, spec, code):
    with pytest.raises(ApiError, match=code):
        cluster.create(
            f"/apis/basalt.dev/v1/namespaces/{namespace}/calendars", calendar(**spec), dryRun="All"
        )


def test_a_calendar_closes_and_opens_days_for_its_users(cluster, tmp_path):
    # The Calendar lacks the shard's label.
    with served(cluster, tmp_path, "--shard-selector=shard=a", replicas=1) as site:
        in_shard, office = {"labels": {"shard": "a"}}, Declared(site, "office", "Calendar")
        user = site.create("user", in_shard, every="1s", calendar="office")
        user.condition("Stalled", reason="CalendarUnusable")
        user.reaches("missed", 1)

        site.secret("redis", url=cluster.redis_url)
        site.kubectl("apply", "-f", PAYROLL)
        site.kubectl("label", "bsched/payroll", "shard=a")
        payroll = Declared(site, "payroll")
        payroll.condition("Ready")
        office.condition("Ready")
        assert office.status()["nextClosedDays"][0]["name"] in site.kubectl("get", "bcal")
        options = "-n", site.namespace, "-l", "shard=a", "--count=1", "-o", "json"
        preview = CliRunner().invoke(main, ["next", *options], env={"KUBECONFIG": str(cluster.kubeconfig)})
        assert json.loads(preview.stdout)[0]["next"] == [payroll.status()["nextRunTime"]]

        office.edit(closed=ALWAYS)
        user.condition("Stalled", holds=False)
        until(lambda: "nextRunTime" not in user.status())
        closed_at = int(time.time())
        single = site.create("single", in_shard, once=stamp(closed_at + 2))
        assert single.sends() == [closed_at + 2]
        opened_at = int(time.time())
        office.edit(open=ALWAYS)
        assert not [slot for slot in user.sends(2, after=opened_at) if closed_at < slot <= opened_at]
        until(lambda: payroll.status()["nextRunTime"][8:10] >= "28")
