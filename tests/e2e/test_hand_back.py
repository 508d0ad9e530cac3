"""`basalt hand-back`, and the commands around a CronJob, with the real CronJob and Job controllers."""

import json
import shlex
import time

from click.testing import CliRunner

from basalt.api.names import Kind
from basalt.cli import main
from basalt.core.cron_jobs.cron_job import manager_for
from basalt.core.identity import Owner
from rig.schedules import Declared, Workload, job_template, served, stamp, until

HANDED_OVER = {"basalt/handed-over": "true"}


def basalt(site, *arguments, code=0):
    environment = {"KUBECONFIG": str(site.cluster.kubeconfig), "COLUMNS": "200"}
    done = CliRunner().invoke(
        main, [*arguments, "-n", site.namespace], env=environment, catch_exceptions=False
    )
    assert done.exit_code == code, done.output
    return done.output


def path_of(site, name):
    return f"/apis/batch/v1/namespaces/{site.namespace}/cronjobs/{name}".rstrip("/")


def cron_job(site, name, own=None, script=None, annotations=HANDED_OVER, suspend=True):
    """It has no slot of its own during a test. `own` is the spec of its Schedule."""
    spec = {"schedule": "0 0 29 2 *", "suspend": suspend, "concurrencyPolicy": "Forbid"}
    body = {
        "metadata": {"name": name, "annotations": annotations},
        "spec": spec | {"jobTemplate": job_template(script)},
    }
    site.cluster.create(path_of(site, ""), body)
    if own is not None:
        schedule = {
            "apiVersion": "basalt.dev/v1",
            "kind": "Schedule",
            "metadata": {"name": name},
            "spec": own,
        }
        site.cluster.create(site.path, schedule)
    return Declared(site, name)


def suspended(site):
    return {
        each["metadata"]["name"] for each in site.cluster.list(path_of(site, "")) if each["spec"]["suspend"]
    }


def test_with_no_operator_a_claimed_run_goes_on_and_an_unclaimed_one_is_withdrawn(cluster, tmp_path):
    work, slot = Workload(tmp_path), int(time.time()) + 500
    own = {"fromCronJob": {}, "once": stamp(slot), "stageAhead": "10m"}
    with served(cluster, tmp_path, replicas=0) as site:
        claimed, unclaimed = (cron_job(site, name, own, work.script) for name in ("claimed", "unclaimed"))
        (operator,) = site.operators.start()
        until(lambda: all(site.pods(each.jobs()[0]) for each in (claimed, unclaimed)))
        operator.kill()
        # As a leader that died between the claim of a slot and the lifting of its gate.
        manager = manager_for(
            Owner(Kind.SCHEDULE, site.namespace, "claimed", claimed.get()["metadata"]["uid"])
        )
        claim = {"status": {"lastScheduleTime": stamp(slot)}}
        cluster.patch(f"{path_of(site, 'claimed')}/status", claim, fieldManager=manager)

        assert "Would hand back 2 CronJobs" in basalt(site, "hand-back", "--dry-run")
        assert suspended(site) == {"claimed", "unclaimed"} and unclaimed.jobs()
        assert "Handed back 2 CronJobs" in basalt(site, "hand-back")
        assert not suspended(site) and not unclaimed.jobs()
        assert "Handed back 0 CronJobs" in basalt(site, "hand-back")

        # The run outlives its Schedule, and the CronJob's Forbid counts it until it ends.
        (job,) = claimed.jobs()
        claimed.delete()
        until(work.slots)
        assert cluster.get(path_of(site, "claimed"))["status"]["active"][0]["uid"] == job["metadata"]["uid"]
        work.finish()
        until(lambda: cluster.get(path_of(site, "claimed"))["status"]["lastSuccessfulTime"])
        until(lambda: not cluster.get(path_of(site, "claimed"))["status"].get("active"))
        assert work.slots() == [slot]


def test_what_someone_has_stopped_is_not_started(cluster, tmp_path):
    with served(cluster, tmp_path, replicas=0) as site:
        kept = {"fromCronJob": {}}
        cron_job(site, "off", kept, annotations={})
        cron_job(site, "stranger", annotations={})
        cron_job(site, "suspended", kept | {"suspend": True})
        cron_job(site, "paused", kept).annotate("basalt/paused", "incident")
        copy = {"every": "day", "replacesCronJob": "copied", "jobTemplate": job_template()}
        copied = cron_job(site, "copied", copy, annotations={})

        assert "basalt resume paused" in basalt(site, "hand-back", "--pickup-timeout=1", code=1)
        assert suspended(site) == {"off", "stranger", "suspended", "paused"}
        assert "annotations" not in cluster.get(path_of(site, "suspended"))["metadata"]
        assert "annotations" not in copied.get()["metadata"]
        assert "is suspended and not handed over" in basalt(site, "resume", "off", code=1)
        assert "no CronJob 'stranger'" in basalt(site, "hand-back", "stranger", code=1).replace('"', "'")


def test_pause_and_skip_say_that_a_cron_job_goes_on_and_how_to_stop_it(cluster, tmp_path):
    with served(cluster, tmp_path, replicas=0) as site:
        cron_job(site, "running", {"fromCronJob": {}}, annotations={}, suspend=False)
        site.kubectl("label", "bsched", "running", "team=a")
        group = {
            "kind": "ScheduleGroup",
            "metadata": {"name": "a"},
            "spec": {"selector": {"matchLabels": {"team": "a"}}},
        }
        site.apply({"apiVersion": "basalt.dev/v1", **group})

        assert "nothing was skipped" in basalt(site, "skip", "running", code=1)
        for name in ("running", "group:a"):
            said = basalt(site, "pause", name, code=1)
            assert "CronJob running goes on" in said and "paused until" not in said
        cluster.kubectl(*shlex.split(said.splitlines()[-1])[1:])
        assert suspended(site) == {"running"}
        assert "paused until" in basalt(site, "pause", "running")


def test_status_names_a_cron_job_whose_schedule_has_gone_until_it_is_handed_back(cluster, tmp_path):
    def unserved(code):
        concerns = json.loads(basalt(site, "status", "-ojson", code=code))["concerns"]
        return {each["name"]: each["steps"][-1]["command"] for each in concerns if each["kind"] == "CronJob"}

    with served(cluster, tmp_path, replicas=0) as site:
        pruned = cron_job(site, "pruned", {"fromCronJob": {}})
        cluster.patch(
            f"{path_of(site, 'pruned')}/status",
            {"status": {"lastScheduleTime": stamp(time.time())}},
            fieldManager="basalt",
        )
        assert not unserved(1)  # No operator leads.
        pruned.delete()
        cron_job(site, "syncing")
        assert unserved(1) == {
            name: f"basalt hand-back {name} -n {site.namespace}" for name in ("pruned", "syncing")
        }
        assert "cronjob:pruned" in basalt(site, "status", code=1)
        basalt(site, "hand-back", "pruned")
        assert suspended(site) == {"syncing"} and [*unserved(1)] == ["syncing"]
        basalt(site, "hand-back", "syncing")
        assert not unserved(0)
