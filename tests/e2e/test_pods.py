"""What the real Job and CronJob controllers make of Basalt's Jobs, and what Basalt reads from their Pods."""

import pytest

from rig.pods import EVICT, UNPULLABLE, pod_spec, with_sidecar
from rig.schedules import Workload, job_template, until

pytestmark = pytest.mark.stand_in_kubelet


def test_replace_waits_for_a_pod_that_takes_its_grace_period_to_stop(site, tmp_path):
    work = Workload(tmp_path)
    script = (
        f"trap '' TERM; exec 9> {tmp_path}/lock; flock -n 9 || touch {tmp_path}/overlapped; {work.script}"
    )
    template = job_template(script, pod={"terminationGracePeriodSeconds": 8})
    schedule = site.declare("Schedule", "lingers", concurrencyPolicy="Replace", jobTemplate=template)
    for count in (1, 2):
        schedule.ask()
        until(lambda count=count: len(work.starts()) == count)
    work.finish()

    assert schedule.ended(1)["reason"] == "Replaced"
    assert not (tmp_path / "overlapped").exists()


def test_a_running_sidecar_or_an_eviction_is_no_start(site):
    unpullable = pod_spec("true", image=UNPULLABLE)
    evicted = job_template("true", container={"image": UNPULLABLE}, backoffLimit=20)
    evicted["spec"]["template"]["metadata"] = {"annotations": EVICT}
    templates = {
        "classic": (job_template("true", pod=with_sidecar(unpullable, native=False)), "ImagePullBackOff"),
        "native": (job_template("true", pod=with_sidecar(unpullable, native=True)), "ImagePullBackOff"),
        "evicted": (evicted, "Evicted"),
    }
    schedules = [
        (site.declare("Schedule", name, podStartTimeout="15s", jobTemplate=template), cause)
        for name, (template, cause) in templates.items()
    ]
    for schedule, _ in schedules:
        schedule.ask()

    for schedule, cause in schedules:
        run = schedule.ended(1)
        assert (run["reason"], cause in run["message"]) == ("NeverStarted", True), run


def test_a_suspended_cron_job_of_the_same_name_leaves_the_jobs_alone(site):
    template = job_template()
    template["spec"]["template"]["metadata"]["labels"] = {"app": "namesake"}
    spec = {
        "schedule": "0 0 1 1 *",
        "suspend": True,
        "successfulJobsHistoryLimit": 0,
        "jobTemplate": template,
    }
    path = f"/apis/batch/v1/namespaces/{site.namespace}/cronjobs"
    site.cluster.create(path, {"metadata": {"name": "namesake"}, "spec": spec})
    schedule = site.declare("Schedule", "namesake", jobTemplate=template)
    assert schedule.run()["outcome"] == "Succeeded"
    site.let_slots_pass(3)

    (job,) = schedule.jobs()
    assert job["metadata"]["labels"]["app"] == "namesake"
    assert "lastSuccessfulTime" not in site.cluster.get(f"{path}/namesake")["status"]
