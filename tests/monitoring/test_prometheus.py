"""A real Prometheus scrapes a real operator, whose objects are in every state that the dashboard shows."""

import json
import re
import subprocess
import urllib.parse
import urllib.request
from contextlib import contextmanager

import pytest
import yaml

from basalt.sandbox.parts import free_port
from basalt.sandbox.programs import program
from rig.eventually import eventually
from rig.operators import Operators
from rig.webhook import Answer, webhook_receiver

PATIENCE = 120


@contextmanager
def prometheus(folder, replicas, rules):
    targets = [f"127.0.0.1:{each.port}" for each in replicas]
    static = {"targets": targets, "labels": {"namespace": "ops", "shard": "a"}}
    settings = {
        "global": {"scrape_interval": "2s", "evaluation_interval": "2s"},
        "rule_files": ["rules.yaml"],
        "scrape_configs": [{"job_name": "basalt", "static_configs": [static]}],
    }
    (folder / "rules.yaml").write_text(yaml.safe_dump(rules))
    (folder / "prometheus.yaml").write_text(yaml.safe_dump(settings))
    address = f"127.0.0.1:{free_port()}"

    def query(expression):
        url = f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
        try:
            with urllib.request.urlopen(url, timeout=30) as reply:
                found = json.load(reply)["data"]["result"]
        except OSError as error:
            raise AssertionError(f"{expression}: {error}") from None
        return [each["metric"] for each in found if each["value"][1] != "NaN"]

    flags = ["--config.file=prometheus.yaml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    with subprocess.Popen([program("prometheus"), *flags, "--log.level=warn"], cwd=folder) as process:
        try:
            yield query
        finally:
            process.kill()


@pytest.fixture(scope="module")
def watched(cluster, rendered, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    with (
        cluster.fresh_namespace() as namespace,
        webhook_receiver() as good,
        webhook_receiver() as bad,
        webhook_receiver() as finder,
        Operators.serving(cluster, folder, namespace) as operators,
    ):
        bad.answers = [Answer(400)] * 1000
        finder.answers = [Answer(body=b'{"items": [{"id": "1"}]}')] * 1000
        path = f"/apis/basalt.dev/v1/namespaces/{namespace}"
        call = {"http": {"url": good.url}}
        for kind, name, spec in (
            ("Schedule", "fine", call),
            ("Schedule", "doomed", call),
            ("Schedule", "resting", call | {"suspend": True}),
            ("Schedule", "failing", {"http": {"url": bad.url}}),
            ("Schedule", "stalled", {"queue": {"name": "q", "urlFrom": {"name": "absent", "key": "url"}}}),
            ("Reconciler", "sweep", {"find": {"http": {"url": finder.url}}, "redispatch": call}),
        ):
            body = {"apiVersion": "basalt.dev/v1", "kind": kind, "metadata": {"name": name}}
            cluster.create(f"{path}/{kind.lower()}s", body | {"spec": spec | {"every": "5s"}})
        with prometheus(folder, operators.start(2), rendered["PrometheusRule"]["spec"]) as query:
            yield query, operators, namespace


def test_every_query_of_the_dashboard_returns_data(watched, rendered):
    query, _, namespace = watched
    dashboard = json.loads(rendered["ConfigMap"]["data"]["basalt.json"])
    for panel in dashboard["panels"]:
        for target in panel["targets"]:
            text = target["expr"].replace("$job", "basalt").replace("$namespace", namespace)
            eventually(lambda text=text: query(text.replace("$__rate_interval", "1m")), PATIENCE)
    for variable in dashboard["templating"]["list"][1:]:
        metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()
        assert query(metric)[0][label]


def test_the_on_time_rate_counts_the_slots_that_fail(watched, rendered):
    query, _, namespace = watched
    panels = json.loads(rendered["ConfigMap"]["data"]["basalt.json"])["panels"]
    (target,) = next(each for each in panels if each["title"].startswith("On time"))["targets"]
    rate = target["expr"].replace("$job", "basalt").replace("$namespace", namespace)

    # Three objects succeed at every slot, and two at none.
    found = eventually(lambda: query(f"{rate} > 0.4 < 0.8"), PATIENCE)

    assert found == [{"object_namespace": namespace}]


def test_alerts_name_the_objects_at_fault(watched):
    query, _, namespace = watched

    def raised():
        alerts = query(f'ALERTS{{object_namespace="{namespace}", namespace="ops"}}')
        return {(each["alertname"], each["name"]) for each in alerts}

    expected = {
        ("BasaltRunFailing", "failing"),
        ("BasaltStalled", "stalled"),
        ("BasaltSlotsMissed", "stalled"),
    }
    eventually(lambda: expected <= raised(), PATIENCE)
    assert "resting" not in {name for _, name in raised()}
    assert eventually(lambda: query('basalt_reconciler_items_total{result="redispatched"} > 0'), PATIENCE)


def test_a_standby_has_counters_at_zero_and_no_objects(watched):
    _, operators, _ = watched

    def standby_is_quiet():
        text = next(each for each in operators.all if each is not operators.leader()).get("/metrics")[1]
        assert "basalt_leader 0.0" in text
        assert 'basalt_runs_total{kind="Reconciler",outcome="Unknown"} 0.0' in text
        return "basalt_object_" not in text

    eventually(standby_is_quiet, PATIENCE)


def test_promtool_finds_no_fault_in_the_reply(watched):
    text = watched[1].leader().get("/metrics")[1]
    assert "basalt_leader" in text
    subprocess.run([program("promtool"), "check", "metrics"], input=text, text=True, check=True)


def test_a_deleted_objects_series_go(watched, cluster):
    query, _, namespace = watched
    eventually(lambda: query('{name="doomed"}'), PATIENCE)
    cluster.delete(f"/apis/basalt.dev/v1/namespaces/{namespace}/schedules/doomed")
    eventually(
        lambda: (
            query('basalt_object_stalled{name="fine"}')
            and not query('{__name__=~"basalt_.+", name="doomed"}')
        ),
        PATIENCE,
    )
