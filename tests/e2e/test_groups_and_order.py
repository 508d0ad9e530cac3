"""A ScheduleGroup and `after`, with real Jobs and two replicas."""

import json
from pathlib import Path

import pytest

from basalt.api.names import API_VERSION
from rig.schedules import RARELY, Declared, job_template, seconds, served, until
from rig.webhook import webhook_receiver

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def site(cluster, tmp_path_factory):
    with served(cluster, tmp_path_factory.mktemp("groups")) as site:
        yield site


def logged_at(site, event, name):
    lines = (line for operator in site.operators.all for line in operator.events(event))
    return next(seconds(line["time"]) for line in lines if line["object"] == name)


def test_a_group_keeps_its_limit_through_a_failover_and_pages_once(site, tmp_path, record_property):
    with webhook_receiver() as pager:
        spec = {"selector": {"matchLabels": {"tier": "backup"}}, "maxActive": 1}
        spec["onFailure"] = {"http": {"url": pager.url}}
        site.apply(
            {"apiVersion": API_VERSION, "kind": "ScheduleGroup", "metadata": {"name": "g"}, "spec": spec}
        )
        group = Declared(site, "g", "ScheduleGroup")
        group.condition("Ready", reason="NoMembers")
        template = job_template(f"until [ -e {tmp_path}/go ]; do sleep 0.1; done; exit 1")
        first, second = (
            site.create(name, {"labels": {"tier": "backup"}}, **RARELY, jobTemplate=template) for name in "ab"
        )
        first.ask()
        first.reaches("started", 1)
        second.ask()
        until(lambda: group.status()["waitingMembers"] == ["b"])

        site.operators.leader().stop()
        site.let_slots_pass()
        assert (second.status()["waiting"][0]["reason"], second.jobs()) == ("WaitingForGroup", [])
        (tmp_path / "go").touch()
        second.reaches("failed", 1)
        record_property("filled", logged_at(site, "run:started", "b") - logged_at(site, "run:ended", "a"))

        (request,) = until(lambda: pager.requests)
        assert "a, b (JobFailed)" in request.json["failure"]["message"]


@pytest.mark.stand_in_kubelet
def test_the_report_example_runs_once_after_both_of_its_upstreams(site, record_property):
    site.kubectl("apply", "-f", EXAMPLES / "extract-then-report")
    report = Declared(site, "report")
    report.condition("Ready", reason="Following")
    Declared(site, "extract").run()
    assert not report.jobs()

    latest = Declared(site, "fx-rates").run()
    (run,) = report.reaches("succeeded", 1)["recentRuns"]
    assert run["scheduledAt"] == latest["scheduledAt"]
    record_property(
        "followed", logged_at(site, "run:started", "report") - logged_at(site, "run:ended", "fx-rates")
    )


@pytest.mark.parametrize(
    ("kind", "spec", "message"),
    [
        (
            "ScheduleGroup",
            {"selector": {"matchExpressions": [{"key": "a", "operator": "In"}]}},
            "need values",
        ),
        ("ScheduleGroup", {"selector": {}, "maxActive": 0}, "greater than or equal to 1"),
        (
            "Schedule",
            {"after": ["a"], "spread": "1m", "http": {"url": "http://a"}},
            "after with no frequency",
        ),
    ],
)
def test_faults_are_refused_at_apply(site, kind, spec, message):
    manifest = {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": "bad"}, "spec": spec}
    done = site.cluster.kubectl(
        "-n", site.namespace, "apply", "-f", "-", stdin=json.dumps(manifest), check=False
    )
    assert message in done.stderr


def test_the_backups_example_is_accepted(site):
    applied = site.kubectl(
        "apply", "--dry-run=server", "-f", EXAMPLES / "backups-three-at-a-time", "-o", "name"
    )
    assert len(applied.split()) == 5
