"""What status and `basalt logs` say of real containers, however they end."""

import time

import pytest

from rig.node import recordings
from rig.node.scenarios import CAUSES, HANGS, IGNORES_SIGTERM, LIFECYCLES, Scenario, template
from rig.node.stage import check_logs
from rig.schedules import seconds, stamp


@pytest.fixture(scope="module")
def feature_gates():
    """With this, any container may have a `restartPolicy`. It is on by default from Kubernetes 1.35."""
    return ("ContainerRestartRules",)


def test_the_scheduler_binds_no_staged_pod_before_its_slot(stage):
    slot = int(time.time()) + 15
    once = {"every": "1s", "notBefore": stamp(slot), "notAfter": stamp(slot), "stageAhead": "10m"}
    schedule = stage.site.create("staged", **once, jobTemplate=template("true"))

    (run,) = schedule.reaches("succeeded", 1)["recentRuns"]
    pods = [(at, body) for at, resource, _, body in stage.changes_of(run["jobName"]) if resource == "pods"]
    early = [pod for at, pod in pods if at < slot]
    assert early and all(pod["spec"]["schedulingGates"] and "nodeName" not in pod["spec"] for pod in early)
    assert {pod["metadata"]["uid"] for _, pod in pods} == {early[0]["metadata"]["uid"]}
    assert seconds(pods[-1][1]["status"]["containerStatuses"][0]["state"]["terminated"]["startedAt"]) >= slot


def test_replace_waits_for_a_pod_that_ignores_sigterm(stage):
    stubborn = template(IGNORES_SIGTERM, terminationGracePeriodSeconds=8)
    schedule = stage.begin(Scenario("replaced", stubborn, {}, policy={"concurrencyPolicy": "Replace"}))
    stage.working_pod(schedule)
    schedule.edit(jobTemplate=template("true"))
    schedule.ask()

    first, second = schedule.ended(1), schedule.ended(2)
    assert (first["reason"], second["outcome"]) == ("Replaced", "Succeeded")
    *_, pod = (body for _, resource, _, body in stage.changes_of(first["jobName"]) if resource == "pods")
    killed = pod["status"]["containerStatuses"][0]["state"]["terminated"]
    assert killed["exitCode"] == 137
    assert seconds(second["startedAt"]) >= seconds(killed["finishedAt"])
    assert "basalt logs -f" in stage.basalt("logs", schedule.name, f"--run={first['runId']}").stderr


def test_a_run_says_what_its_pod_lacks_then_starts_and_is_told_when_it_runs_long(stage):
    lacking = template(HANGS, main={"envFrom": [{"configMapRef": {"name": "late"}}]})
    schedule = stage.begin(Scenario("supplied", lacking, {}, policy={"warnAfter": "25s"}))
    message = schedule.condition("Ready", reason="Blocked")["message"]
    assert message.startswith("PodNotStarted") and 'configmap "late" not found' in message
    assert 'configmap "late" not found' in stage.basalt("logs", schedule.name).stderr

    stage.cluster.create(stage.site.core("configmaps"), {"metadata": {"name": "late"}})
    stage.working_pod(schedule)
    schedule.condition("Ready", reason="RunningLong")
    assert stage.basalt("logs", schedule.name).stdout == "working\n"
    schedule.delete()


@pytest.mark.parametrize("scenario", [*CAUSES, *LIFECYCLES], ids=lambda scenario: scenario.name)
def test_a_run_ends_with_its_true_cause_and_its_log(plays, scenario):
    played = plays[scenario.name].result()
    scenario.check(played.run)
    check_logs(scenario, played.logs)
    recordings.keep(scenario, played)
