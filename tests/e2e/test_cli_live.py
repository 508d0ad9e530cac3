"""The commands that talk to a cluster, run as processes."""

import json
import os
import re
import subprocess
import time

import yaml

from basalt.api.names import API_VERSION, BACKFILL, PAUSED_UNTIL, RUN_CLAIMED, RUN_NOW
from basalt.sandbox.parts import free_port
from basalt.sandbox.programs import program
from rig.files import schedule as manifest
from rig.operators import BASALT
from rig.schedules import RARELY, Workload, job_template, served, stamp, until

PATIENT = "--pickup-timeout=90"
HASTY = "--pickup-timeout=1"
THREE_DAYS = ("--from=2020-01-01T00:00:00Z", "--to=2020-01-03T00:00:00Z")


def start(kubeconfig, *arguments, command=(BASALT,)):
    path = f"{BASALT.parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.Popen(
        [*command, *arguments],
        env={**os.environ, "KUBECONFIG": str(kubeconfig), "PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process, code=0):
    """Standard output and standard error."""
    try:
        out, err = process.communicate(timeout=200)
    finally:
        process.kill()
    assert process.returncode == code and "Traceback" not in err, (out, err)
    return out, err


def basalt(site, *arguments, code=0, kubeconfig=None, **how):
    return finish(start(kubeconfig or site.cluster.kubeconfig, *arguments, "-n", site.namespace, **how), code)


def test_list_and_next_show_live_objects_as_a_kubectl_plugin(site):
    site.create("nightly", at="03:00", timeZone="Asia/Tokyo").condition("Ready")
    site.create("never", cron="0 0 31 4-6/2 *").condition("Stalled")

    out, err = basalt(site, "list", command=(program("kubectl"), "basalt"))
    _, never, nightly = out.splitlines()
    assert never.startswith("never ") and "Stalled:" in never
    assert nightly.startswith("nightly ") and "Asia/Tokyo" in nightly and "T18:00:00Z" in nightly
    assert err == ""

    out, err = basalt(site, "next", "--from=2030-01-01T00:00:00Z", "--count=1", "-o", "json")
    assert json.loads(out) == [
        {"name": "nightly", "namespace": site.namespace, "next": ["2030-01-01T18:00:00Z"]}
    ]
    assert "CRON_INVALID" in err


def test_an_unknown_name_lists_the_known_ones(site):
    site.create("digest", **RARELY)
    _, err = basalt(site, "run", "reconciler:digest", code=1)
    assert "no Reconciler" in err and err.endswith("known: digest\n")


def test_wait_follows_its_own_run_among_others_and_leaves_a_token_alone(site):
    script = 'test "$BASALT_TRIGGER" != manual'
    metadata = {"annotations": {RUN_NOW: "from-git"}}
    schedule = site.create("busy", metadata, every="2s", jobTemplate=job_template(script))

    run = json.loads(basalt(site, "run", "busy", "--wait", PATIENT, "-o", "json", code=1)[0])
    assert (run["trigger"], run["outcome"]) == ("manual", "Failed")
    assert schedule.get()["metadata"]["annotations"][RUN_NOW] == "from-git"


def test_requests_made_at_once_each_get_a_run_of_their_own(site):
    schedule = site.create("wanted", **RARELY)
    arguments = ("run", "wanted", "--wait", PATIENT, "-o", "json", "-n", site.namespace)
    processes = [start(site.cluster.kubeconfig, *arguments) for _ in range(3)]

    ids = [json.loads(finish(process)[0])["runId"] for process in processes]
    assert len(set(ids)) == 3
    assert sorted(message["runId"] for message in schedule.messages()) == sorted(ids)


def test_due_runs_only_what_has_a_slot_in_this_minute(site):
    site.create("often", every="minute")
    site.create("rare", **RARELY)
    site.create("off", every="minute", suspend=True)
    runs = json.loads(basalt(site, "run", "--due", "--wait", PATIENT, "-o", "json")[0])
    assert [(run["name"], run["trigger"], run["outcome"]) for run in runs] == [
        ("often", "manual", "Succeeded")
    ]


def test_a_large_backfill_needs_a_yes_and_then_runs_each_slot(site):
    schedule = site.create("daily", every="day", suspend=True)
    arguments = ("backfill", "daily", "--from=2020-01-01T00:00:00Z", "--to=2020-02-29T00:00:00Z", PATIENT)
    _, err = basalt(site, *arguments, code=1)
    assert "60 slots" in err and "--yes" in err
    assert BACKFILL not in schedule.get()["metadata"].get("annotations", {})

    assert basalt(site, *arguments, "--yes")[0] == "daily: 60 of 60 runs succeeded\n"
    assert schedule.message_slots() == [1577836800 + day * 86400 for day in range(60)]


def test_a_backfill_overwrites_neither_one_that_is_going_nor_one_from_git(site, tmp_path):
    work, earlier = Workload(tmp_path), f"{stamp(0)}/{stamp(0)}/a"
    going = site.create("going", every="day", suspend=True, jobTemplate=job_template(work.script))
    going.annotate(BACKFILL, earlier)
    site.create("owned", {"annotations": {BACKFILL: earlier}}, every="day", suspend=True)
    until(lambda: going.status()["backfill"])

    assert "1 slot to go" in basalt(site, "backfill", "going", *THREE_DAYS, code=1)[1]
    assert "in the manifest" in basalt(site, "backfill", "owned", *THREE_DAYS, code=1)[1]
    assert going.get()["metadata"]["annotations"][BACKFILL] == earlier
    work.finish()


def test_with_no_leader_a_request_is_said_to_stay_and_later_runs_once(cluster, tmp_path):
    with served(cluster, tmp_path, replicas=0) as site:
        schedule = site.create("lonely", **RARELY)
        user = site.operators.kubeconfig  # It can read no Lease outside the namespace.

        assert "it stays" in basalt(site, "run", "lonely", HASTY, code=1, kubeconfig=user)[1]
        claim = schedule.get()["metadata"]["annotations"][RUN_CLAIMED]
        assert "no second run" in basalt(site, "run", "lonely", HASTY, code=1, kubeconfig=user)[1]

        overdue = site.create("overdue", **RARELY)
        cluster.patch(f"{overdue.path}/status", {"status": {"nextRunTime": stamp(time.time() - 600)}})
        assert "no operator seems to be leading" in basalt(site, "list", kubeconfig=user)[1]

        site.operators.start()
        assert [run["request"] for run in schedule.reaches("succeeded", 1)["recentRuns"]] == [claim]


def test_a_missing_permission_is_one_sentence(site):
    _, err = finish(start(site.operators.kubeconfig, "list", "-A"), code=1)
    assert err.startswith("Error: you lack a permission") and err.count("\n") == 1


def test_no_cluster_is_one_sentence(tmp_path):
    kubeconfig = tmp_path / "kubeconfig"
    _, err = finish(start(kubeconfig, "list"), code=1)
    assert "no kubeconfig" in err and err.count("\n") == 1

    contents = {
        "current-context": "gone",
        "contexts": [{"name": "gone", "context": {"cluster": "gone"}}],
        "clusters": [{"name": "gone", "cluster": {"server": f"https://127.0.0.1:{free_port()}"}}],
    }
    kubeconfig.write_text(yaml.safe_dump(contents))
    _, err = finish(start(kubeconfig, "run", "digest"), code=1)
    assert "cannot connect" in err and err.count("\n") == 1


def test_import_after_the_cut_over_leaves_out_what_a_schedule_serves(site):
    spec = {"schedule": "@yearly", "suspend": True, "jobTemplate": job_template("true")}
    spec["jobTemplate"]["spec"]["template"]["spec"]["restartPolicy"] = "Never"
    for name in ("moved", "off"):
        body = {"metadata": {"name": name}, "spec": spec}
        site.cluster.create(f"/apis/batch/v1/namespaces/{site.namespace}/cronjobs", body)
    site.create("moved", replacesCronJob="moved", **RARELY)

    out, err = basalt(site, "import")
    assert [each["metadata"]["name"] for each in yaml.safe_load_all(out)] == ["off"]
    assert "already has a Schedule" in err and f"{site.namespace}/moved" in err


def test_an_object_nested_too_deep_to_print_hides_no_other(site):
    site.create("plain", **RARELY)
    payload = '{"a":' * 1000 + "1" + "}" * 1000
    deep = json.dumps(manifest("deep", at="1:00", http={"url": "http://hooks/x", "payload": "DEEP"}))
    site.kubectl("create", "-f", "-", stdin=deep.replace('"DEEP"', payload))

    out, err = basalt(site, "list", "-o", "json")
    assert ["spec" in each for each in json.loads(out)["items"]] == [False, True]
    assert "deep is nested too deep" in err
    assert [each["name"] for each in json.loads(basalt(site, "next", "-o", "json")[0])] == ["plain"]


def test_a_run_takes_declared_parameters_and_its_log_can_be_followed(site):
    template = job_template('echo "day $BASALT_PARAM_DAY"')
    site.create("export", **RARELY, parameters={"day": "today"}, jobTemplate=template).condition("Ready")

    assert "is not in spec.parameters" in basalt(site, "run", "export", "--param=dya=1", PATIENT, code=1)[1]
    basalt(site, "run", "export", "--param", 'day=a=b/"c}', PATIENT)
    assert basalt(site, "logs", "export", "-f")[0] == 'day a=b/"c}\n'


def test_skip_pause_and_resume_move_the_next_run(site):
    schedule = site.create("yearly", cron="0 0 1 1 *", notBefore="2090-01-01T00:00:00Z")
    schedule.condition("Ready")
    basalt(site, "skip", "yearly", PATIENT)
    assert "next run is at 2092-01-01" in basalt(site, "skip", "yearly", PATIENT)[0]

    basalt(site, "pause", "yearly", "--for=1h", "--reason=failover")
    assert "failover (until" in schedule.condition("Ready", reason="Paused")["message"]
    basalt(site, "pause", "yearly")
    assert PAUSED_UNTIL not in schedule.get()["metadata"]["annotations"]
    basalt(site, "resume", "yearly")
    until(lambda: schedule.status()["nextRunTime"] == "2092-01-01T00:00:00Z")


def test_a_paused_group_holds_its_member_and_is_shown(site):
    spec = {"selector": {"matchLabels": {"tier": "held"}}}
    site.apply(
        {"apiVersion": API_VERSION, "kind": "ScheduleGroup", "metadata": {"name": "held"}, "spec": spec}
    )
    member = site.create("member", {"labels": {"tier": "held"}}, every="day")
    member.condition("Ready", reason="Scheduled")

    basalt(site, "pause", "group:held", "--reason=freeze")
    assert "freeze" in member.condition("Ready", reason="Paused")["message"]
    until(lambda: re.search(r"Paused +\S*held.*freeze", basalt(site, "status")[0]))
    assert "Paused" in basalt(site, "list")[0]
    basalt(site, "resume", "group:held")
    member.condition("Ready", reason="Scheduled")
    site.kubectl("delete", "schedulegroup", "held")


def test_a_follower_is_backfilled_by_its_rounds_and_a_round_is_retried_with_other_values(site):
    for name, time_of_day in (("early", "01:00"), ("late", "01:30")):
        site.create(name, at=time_of_day, suspend=True, jobTemplate=job_template())
    sums = site.create("sums", after=["early", "late"], parameters={"day": "today"})
    sums.condition("Ready")

    _, err = basalt(site, "backfill", "sums", *THREE_DAYS, PATIENT)
    assert "2 slots (after early, late), from 2020-01-01T01:30:00Z to 2020-01-02T01:30:00Z" in err
    basalt(site, "retry", "sums", "--run=2020-01-01T01:30:00Z", "--param=day={x}/y", "--wait", PATIENT)
    retry = sums.status()["recentRuns"][0]
    assert (retry["scheduledAt"], retry["parameters"]) == ("2020-01-01T01:30:00Z", {"day": "{x}/y"})
