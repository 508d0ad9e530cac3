"""A cut-over with replacesCronJob, and a rollback with kubectl alone, against the real CronJob controller."""

import json
import os
import subprocess

import pytest

from rig.operators import BASALT
from rig.schedules import Declared, every_slot, job_template, seconds, served, slot_of, until

A_SLOT = 150
"""Long enough for the next minute to come and be served."""


class Pair:
    """An every-minute CronJob whose Jobs run until told to end, and the Schedule that replaces it."""

    def __init__(self, site, name, finish):
        self.site, self.name, self.schedule = site, name, Declared(site, name)
        template = job_template(f"until [ -e {finish} ]; do sleep 1; done")
        template["metadata"] = {"labels": {"pair": name}}
        spec = {"schedule": "* * * * *", "timeZone": "UTC", "jobTemplate": template}
        site.cluster.create(
            f"/apis/batch/v1/namespaces/{site.namespace}/cronjobs",
            {"metadata": {"name": name}, "spec": spec | {"successfulJobsHistoryLimit": 20}},
        )

    def jobs(self):
        return self.site.cluster.list(self.site.jobs_path, labelSelector=f"pair={self.name}")

    def served(self):
        """(slot, by whom) for each Job, oldest first."""
        return sorted(
            (slot_of(job), "Schedule")
            if "basalt/schedule" in job["metadata"]["labels"]
            else (int(job["metadata"]["name"].rpartition("-")[2]) * 60, "CronJob")
            for job in self.jobs()
        )

    def await_run(self, by, after=0):
        return until(lambda: [slot for slot, who in self.served() if who == by and slot > after], A_SLOT)[-1]

    def suspend_cron_job(self, suspend):
        self.site.kubectl("patch", "cronjob", self.name, "-p", json.dumps({"spec": {"suspend": suspend}}))

    def roll_back(self):
        """Gives the last slot that the Schedule served."""
        kubectl, name = self.site.kubectl, self.name
        kubectl("annotate", "bsched", name, "basalt/paused=rollback")
        kubectl("wait", "bsched", name, "--for=jsonpath={.status.suspended}=true", "--timeout=90s")
        last = kubectl("get", "bsched", name, "-o", "jsonpath={.status.lastScheduleTime}")
        patch = json.dumps({"status": {"lastScheduleTime": last}})
        kubectl("patch", "cronjob", name, "--subresource=status", "-p", patch)
        self.suspend_cron_job(False)
        return seconds(last)


@pytest.mark.timeout(600)
def test_a_cut_over_and_a_rollback_serve_each_slot_once_and_kill_no_job(cluster, tmp_path):
    finish = tmp_path / "finish"
    with served(cluster, tmp_path, replicas=1) as site:
        forward, back = pairs = [Pair(site, name, finish) for name in ("forward", "back")]
        imported = subprocess.run(
            [BASALT, "import", "-n", site.namespace],
            env={**os.environ, "KUBECONFIG": str(cluster.kubeconfig)},
            capture_output=True,
            text=True,
        )
        assert imported.returncode == 0, imported.stderr
        site.kubectl("apply", "-f", "-", stdin=imported.stdout)
        for pair in pairs:
            pair.schedule.condition("Ready", reason="WaitingForCronJob")

        back.suspend_cron_job(True)
        forward.await_run("CronJob")
        forward.suspend_cron_job(True)
        back.await_run("Schedule")
        last = back.roll_back()

        forward.await_run("Schedule")
        back.await_run("CronJob", after=last)
        running = {job["metadata"]["uid"] for pair in pairs for job in pair.jobs()}
        site.kubectl("delete", "cronjob/forward", "bsched/back", "--cascade=orphan")
        site.let_slots_pass(3)

        for pair in pairs:
            slots = [slot for slot, _ in pair.served()]
            assert slots == every_slot(slots, 60), pair.served()
        owners = [who for _, who in forward.served()]
        assert owners == sorted(owners)
        assert all((who == "CronJob") for slot, who in back.served() if slot > last)
        assert forward.schedule.count("missed") == 0

        finish.touch()

        def completed():
            jobs = [job for pair in pairs for job in pair.jobs()]
            return {job["metadata"]["uid"] for job in jobs if job["status"].get("succeeded")}

        until(lambda: running <= completed())
