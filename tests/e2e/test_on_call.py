"""Causes, requests and notices, with the real Job controller and with kubectl alone."""

import time

import pytest

from rig.pods import HUNGRY, LITTLE_MEMORY
from rig.schedules import RARELY, job_template, stamp, until
from rig.webhook import webhook_receiver

pytestmark = pytest.mark.stand_in_kubelet


def test_the_cause_outlives_a_pod_that_the_job_controller_deletes_and_a_retry_resolves_the_incident(site):
    hungry = job_template(HUNGRY, container={"resources": LITTLE_MEMORY}, pod={"restartPolicy": "OnFailure"})
    with webhook_receiver() as pager:
        hook = {"http": {"url": pager.url, "keyFrom": site.secret("pager", key="a" * 32)}}
        schedule = site.create("hungry", **RARELY, jobTemplate=hungry, onFailure=hook)
        run = schedule.run()
        assert (run["podReason"], run["exitCode"], run["container"]) == ("OOMKilled", 137, "main")
        until(lambda: not site.pods(schedule.jobs()[0]))
        assert "True Failing" in " ".join(site.kubectl("get", "schedule", "hungry").split())

        schedule.edit(jobTemplate=job_template("true"))
        site.kubectl("annotate", "schedule", "hungry", "basalt/retry=latest/a")
        assert schedule.ended(2)["scheduledAt"] == run["scheduledAt"]
        until(lambda: [each.json["event_action"] for each in pager.requests] == ["trigger", "resolve"])
        assert pager.requests[0].json["payload"]["custom_details"]["podName"] == run["podName"]


def test_a_run_is_cancelled_by_hand_and_not_by_a_manifest(site):
    spec = {**RARELY, "parameters": {"wait": "0"}, "jobTemplate": job_template("sleep $BASALT_PARAM_WAIT")}
    (schedule,) = site.apply(site.manifest("slow", **spec))
    schedule.annotate("basalt/run-with", '{"wait":"300"}/a')
    until(lambda: site.pods(schedule.jobs()[0])[0]["status"]["phase"] == "Running")
    site.apply(site.manifest("slow", {"annotations": {"basalt/cancel": "all/git"}}, **spec))
    until(lambda: schedule.status()["requests"][0]["refused"])
    assert schedule.status()["active"]
    site.kubectl("annotate", "--overwrite", "schedule", "slow", "basalt/cancel=all/a")
    run = schedule.ended(1)

    assert (run["outcome"], run["parameters"], run.get("podReason")) == ("Cancelled", {"wait": "300"}, None)


def test_a_pause_ends_by_itself_and_leaves_no_annotation(site):
    schedule, end = site.create("paused", every="1s"), int(time.time()) + 10
    pause = {"basalt/paused": "failover", "basalt/paused-until": stamp(end)}
    site.cluster.patch(schedule.path, {"metadata": {"annotations": pause}}, fieldManager="kubectl-annotate")
    until(lambda: not schedule.get()["metadata"].get("annotations"))

    assert end - 1 not in schedule.sends(after=end)
