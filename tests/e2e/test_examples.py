"""What the examples and the manual show is valid, and every example runs."""

import json
import re
import shlex
import textwrap
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from basalt.api.reconciler import ReconcilerSpec
from basalt.api.schedule import ScheduleSpec
from basalt.cli import main
from rig.brokers import redis_server
from rig.pods import UNPULLABLE
from rig.schedules import Declared, served, until
from rig.webhook import webhook_receiver

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
MODELS = {"Schedule": ScheduleSpec, "Reconciler": ReconcilerSpec}
ACTION = {"http": {"url": "http://service"}}
FREQUENCIES = {"every", "at", "cron", "crons"}
ACTIONS = {"jobTemplate", "queue", "http"}


def texts():
    for path in sorted(EXAMPLES.rglob("*.yaml")):
        if not {"refused", "node_modules"} & set(path.relative_to(EXAMPLES).parts):
            yield path, path.read_text()
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]:
        for block in re.findall(r"```yaml\n(.*?)```", path.read_text(), re.DOTALL):
            yield path, textwrap.dedent(block)


def completed(document):
    """The kind and spec of a definition, or of a part of one with the rest filled in. None for other YAML."""
    if "kind" in document:
        is_ours = document["kind"] in MODELS and "spec" in document
        return (document["kind"], document["spec"]) if is_ours else None
    spec = document.get("spec", document)
    when = {} if FREQUENCIES & spec.keys() else {"every": "day"}
    if {"find", "redispatch"} & spec.keys():
        return "Reconciler", {**when, "find": ACTION, "redispatch": ACTION, **spec}
    if ACTIONS & spec.keys():
        return "Schedule", {**when, **spec}
    if (FREQUENCIES | {"onFailure"}) & spec.keys():
        return "Schedule", {**when, "jobTemplate": {"spec": {"template": {}}}, **spec}
    return None


def definitions():
    for path, text in texts():
        for document in yaml.safe_load_all(text):
            if isinstance(document, dict) and (definition := completed(document)):
                yield pytest.param(*definition, id=str(path.relative_to(ROOT)))


@pytest.mark.parametrize(("kind", "spec"), list(definitions()))
def test_every_definition_that_is_shown_is_valid(kind, spec):
    assert MODELS[kind].model_validate(spec)


def test_the_scan_function_is_what_its_command_prints():
    folder = EXAMPLES / "stuck-orders"
    command = re.search(
        r"^basalt (scan-sql.*?)```", (folder / "README.md").read_text(), re.DOTALL | re.MULTILINE
    )
    printed = CliRunner().invoke(main, shlex.split(command[1].replace("\\\n", "")))
    assert printed.stdout == (folder / "scan.sql").read_text()


def test_the_bad_example_is_refused_with_its_code(cluster, namespace):
    done = cluster.kubectl("-n", namespace, "apply", "-f", EXAMPLES / "refused", check=False)
    assert done.returncode == 1
    assert "SCHEDULE_INVALID_INTERVAL" in done.stderr


@pytest.mark.stand_in_kubelet
def test_every_example_schedule_runs_on_demand(cluster, tmp_path):
    with (
        redis_server(tmp_path / "redis") as broker,
        webhook_receiver() as chat,
        served(cluster, tmp_path, replicas=1) as site,
    ):
        site.secret("redis", url=broker.url)
        site.secret("backup-db", url="postgresql://backup@postgres/shop")
        site.secret("chat-webhook", url=chat.url)
        applied = site.kubectl("apply", "-f", EXAMPLES, "-f", EXAMPLES / "nightly-backup", "-o", "name")
        names = [line.partition("/")[2] for line in applied.split()]
        schedules = {name: Declared(site, name) for name in names}
        site.kubectl("annotate", "schedules", "--all", "basalt/run-now=true")

        # The heartbeat first, before its own slots push its manual run out of status.
        order = sorted(names, key=lambda name: name != "heartbeat")
        outcomes = {name: schedules[name].ended(1)["outcome"] for name in order}
        assert outcomes == {**dict.fromkeys(names, "Succeeded"), "failing-job": "Failed"}
        assert all(each.condition("Ready") for each in schedules.values())
        assert broker.client.exists("heartbeats", "payouts", "celery", "bull:billing:wait") == 4
        _, alert = until(lambda: broker.client.xrange("alerts")[0])
        assert json.loads(alert["failure"])["reason"] == "JobFailed"

        pause, resume = re.findall(r"#   kubectl (.*)", (EXAMPLES / "incident-pause.yaml").read_text())
        site.kubectl(*shlex.split(pause))
        until(lambda: schedules["payouts"].status()["suspended"])
        site.kubectl(*shlex.split(resume))
        until(lambda: not schedules["payouts"].status().get("suspended"))


def test_the_scale_down_guides_account_may_run_its_commands_and_no_more(cluster, namespace):
    guide = (ROOT / "docs/guides/scale-down.md").read_text()
    manifests = guide.partition("```yaml\n")[2].partition("```")[0]
    cluster.kubectl("apply", "-n", namespace, "-f", "-", stdin=manifests)
    for name in "web", "other":
        cluster.kubectl("create", "deployment", name, f"--image={UNPULLABLE}", "-n", namespace)
    scaler = f"--as=system:serviceaccount:{namespace}:scaler", "-n", namespace

    replicas = []
    for schedule in list(yaml.safe_load_all(manifests))[-2:]:
        (container,) = schedule["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
        cluster.kubectl(*container["args"], *scaler)
        replicas.append(
            cluster.get(f"/apis/apps/v1/namespaces/{namespace}/deployments/web")["spec"]["replicas"]
        )
    assert replicas == [0, 3]
    assert cluster.kubectl("scale", "deployment/other", "--replicas=0", *scaler, check=False).returncode
    assert cluster.get(f"/apis/apps/v1/namespaces/{namespace}/deployments/other")["spec"]["replicas"] == 1
