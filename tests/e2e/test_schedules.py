"""A Schedule's everyday life, served by two real replicas."""

import re
import time

from rig.schedules import (
    RARELY,
    Declared,
    Workload,
    every_slot,
    job_template,
    seconds,
    slot_of,
    stamp,
    until,
)


def table(text):
    """kubectl's columns, by row name and heading."""
    heading, *rows = text.splitlines()
    columns = [(found[0], found.start()) for found in re.finditer(r"\S+( \S+)*", heading)]
    ends = [start for _, start in columns[1:]] + [None]
    spans = list(zip(columns, ends, strict=True))
    return {row.split()[0]: {name: row[start:end].strip() for (name, start), end in spans} for row in rows}


def test_each_slot_gives_one_job_and_one_message(site):
    manifests = [
        site.manifest(
            "jobs", every="3s", catchUp="All", jobHistory={"succeeded": 50}, jobTemplate=job_template()
        ),
        site.manifest("messages", every="1s", catchUp="All"),
    ]
    applied_at = time.time()
    jobs, messages = site.apply(*manifests)
    jobs.reaches("started", 3)

    for schedule, read, step in (jobs, jobs.job_slots, 3), (messages, messages.message_slots, 1):
        status, slots = schedule.settle(), read()
        assert slots == every_slot(slots, step)
        assert slots[0] >= int(applied_at)
        assert status["counters"]["started"] == status["counters"]["succeeded"] == len(slots)
        assert seconds(status["lastScheduleTime"]) == slots[-1]
        assert not status.get("recentProblems")
    assert len({each["runId"] for each in messages.messages()}) == len(messages.messages())


def test_the_operator_writes_only_status_and_adds_no_finalizer(site):
    schedule = site.create("untouched", every="3s", jobTemplate=job_template())
    written = schedule.get()["spec"]
    schedule.annotate("basalt/run-now", "true")
    schedule.reaches("started", 2)

    now = schedule.get()
    assert (now["spec"], now["metadata"]["generation"]) == (written, 1)
    ours = [each for each in now["metadata"]["managedFields"] if each["manager"] == "basalt"]
    assert ours and not any("f:spec" in each["fieldsV1"] for each in ours)
    assert not any(each["metadata"].get("finalizers") for each in (now, *schedule.jobs()))


def test_writing_status_leaves_the_record_of_who_owns_labels_and_annotations(site):
    def sync(metadata):
        return site.cluster.apply(f"{site.path}/owned", site.manifest("owned", metadata, every="1s"))

    (entry,) = sync({"labels": {"team": "a"}, "annotations": {"note": "b"}})["metadata"]["managedFields"]
    schedule = Declared(site, "owned")
    schedule.reaches("succeeded", 1)
    assert entry in schedule.get()["metadata"]["managedFields"]
    assert not {"labels", "annotations"} & sync(None)["metadata"].keys()


def test_success_and_failure_show_in_status_events_and_kubectl_get(site):
    good = site.create("good", every="3s", timeZone="Europe/Lisbon", jobTemplate=job_template())
    bad = site.create("bad", **RARELY, jobTemplate=job_template("exit 3"))
    bad.annotate("basalt/run-now", "true")

    good.reaches("started", 1)
    assert good.settle()["lastSuccessfulTime"]
    good.condition("LastRunSucceeded")
    bad.condition("LastRunSucceeded", holds=False, reason="JobFailed")
    status = bad.status()
    (run,), (job,) = status["recentRuns"], bad.jobs()
    assert (run["outcome"], run["reason"], run["jobName"]) == ("Failed", "JobFailed", job["metadata"]["name"])
    assert "BackoffLimitExceeded" in run["message"]
    assert "lastSuccessfulTime" not in status
    assert bad.event("JobFailed")["type"] == "Warning"

    rows = table(site.kubectl("get", "bsched"))
    columns = ("ZONE", "SUSPEND", "ACTIVE", "LAST OUTCOME", "NEXT RUN", "READY")
    assert [rows["good"][each] for each in columns] == ["Europe/Lisbon", "true", "0", "Succeeded", "", "True"]
    assert [rows["bad"][each] for each in columns] == [
        "UTC",
        "false",
        "0",
        "Failed",
        "2096-02-29T00:00:00Z",
        "True",
    ]
    assert "3 seconds" in rows["good"]["CADENCE"]


def test_the_pod_finds_the_tick_in_its_environment(site, tmp_path):
    template = job_template(f"env > {tmp_path}/$BASALT_RUN_ID")
    schedule = site.create("tick", every="3s", timeZone="Asia/Tokyo", jobTemplate=template)
    schedule.reaches("started", 1)
    run = next(run for run in schedule.settle()["recentRuns"] if run["outcome"] == "Succeeded")

    lines = (tmp_path / run["runId"]).read_text().splitlines()
    tick = dict(line.split("=", 1) for line in lines if line.startswith("BASALT_"))
    assert seconds(tick.pop("BASALT_FIRED_AT")) >= seconds(run["scheduledAt"])
    assert seconds(tick.pop("BASALT_PREVIOUS_SCHEDULED_AT")) == seconds(run["scheduledAt"]) - 3
    assert tick == {
        "BASALT_SCHEDULE_NAME": "tick",
        "BASALT_NAMESPACE": site.namespace,
        "BASALT_RUN_ID": run["runId"],
        "BASALT_SCHEDULED_AT": run["scheduledAt"],
        "BASALT_TIME_ZONE": "Asia/Tokyo",
        "BASALT_TRIGGER": "schedule",
    }


def test_the_longest_dotted_name_runs_an_indexed_job(site):
    name = ".".join(["a" * 63, "b" * 63, "c" * 63, "d" * 61])
    template = job_template(completionMode="Indexed", completions=2, parallelism=2)
    schedule = site.create(name, **RARELY, jobTemplate=template)
    schedule.annotate("basalt/run-now", "true")
    schedule.reaches("succeeded", 1)
    assert len(name) == 253
    assert any(job["status"].get("completedIndexes") == "0,1" for job in schedule.jobs())


def test_suspend_and_pause_hold_slots_back_and_resuming_makes_none_up(site):
    suspended, paused = (site.create(name, every="1s", catchUp="All") for name in ("suspended", "paused"))
    suspended.sends()
    paused.sends()
    paused.annotate("basalt/paused", "database upgrade")
    suspended.settle()
    assert "database upgrade" in paused.condition("Ready", reason="Paused")["message"]
    held_at = time.time()
    site.let_slots_pass(3)

    resumed_at = time.time()
    suspended.edit(suspend=False)
    paused.annotate("basalt/paused", None)
    for schedule in suspended, paused:
        slots = schedule.sends(2, after=resumed_at)
        assert not [slot for slot in slots if held_at < slot < int(resumed_at)]
        assert schedule.count("missed") == 0


def test_a_new_cadence_starts_from_the_edit_and_a_new_payload_drops_no_slot(site):
    schedule = site.create("edited", **RARELY, catchUp="All")
    schedule.condition("Ready")
    site.let_slots_pass()
    edited_at = time.time()
    schedule.edit(cron=None, notBefore=None, every="1s")
    assert schedule.sends(2)[0] >= int(edited_at)

    schedule.edit(queue={"payload": {"version": 2}})
    until(lambda: schedule.messages()[-2].get("payload") == '{"version":2}')
    slots = schedule.message_slots()
    assert slots == every_slot(slots, 1)


def test_deleting_stops_the_runs_removes_the_jobs_and_lets_the_mark_expire(site, tmp_path):
    work = Workload(tmp_path)
    jobs = site.create(
        "gone-jobs", every="3s", concurrencyPolicy="Forbid", jobTemplate=job_template(work.script)
    )
    messages = site.create("gone-messages", every="1s")
    until(work.starts)
    messages.reaches("succeeded", 1)
    (mark,) = site.redis.keys(f"basalt:*:{messages.get()['metadata']['uid']}:*")
    assert site.redis.ttl(mark) == -1

    jobs.delete()
    messages.delete()
    until(lambda: site.redis.ttl(mark) > 0)
    sent = messages.messages()
    until(lambda: not site.cluster.list(site.jobs_path, labelSelector="basalt/schedule=gone-jobs"))
    site.let_slots_pass()
    assert messages.messages() == sent
    assert len(work.starts()) == 1


def test_deleting_and_creating_again_at_once_repeats_no_message(site):
    for _ in range(3):
        schedule = site.create("again", every="1s")
        schedule.sends(after=time.time())
        schedule.delete()
    slots = schedule.message_slots()
    assert slots == sorted(set(slots))


def test_spread_delays_the_launch_and_keeps_the_nominal_slot(site):
    schedules = [site.create(f"spread-{index}", every="4s", spread="4s") for index in range(6)]
    daily = [site.create(f"daily-{index}", **RARELY, spread="1h") for index in range(3)]
    offsets = [
        seconds(until(lambda each=each: each.status()["nextRunTime"])) - seconds("2096-02-29T00:00:00Z")
        for each in daily
    ]
    assert all(0 <= offset < 3600 for offset in offsets) and len(set(offsets)) > 1
    for schedule in schedules:
        assert schedule.sends()[0] % 4 == 0
        offset = seconds(until(lambda each=schedule: each.status()["nextRunTime"])) % 4
        first = schedule.messages()[0]
        assert seconds(first["firedAt"]) >= seconds(first["scheduledAt"]) + int(offset)


def test_a_backfill_runs_each_slot_of_its_range_once(site):
    first = seconds("2020-03-01T00:00:00Z")
    daily = {"every": "day", "suspend": True}
    jobs = site.create("fill-jobs", **daily, jobHistory={"succeeded": 9}, jobTemplate=job_template())
    messages = site.create("fill-messages", **daily)
    days = [first + 86400 * day for day in range(7)]
    for schedule in jobs, messages:
        schedule.annotate("basalt/backfill", f"{stamp(days[0])}/{stamp(days[-1])}/a")

    for schedule in jobs, messages:
        status = schedule.reaches("succeeded", 7)
        assert [status["backfill"][key] for key in ("total", "finished", "failed")] == [7, 7, 0]
        assert {run["trigger"] for run in status["recentRuns"]} == {"backfill"}
    assert [slot_of(job) for job in jobs.jobs()] == messages.message_slots() == days


def test_leader_and_standby_are_both_healthy_and_ready(site):
    replicas = site.operators.running
    until(lambda: sorted(each.leading for each in replicas) == [False, True])
    for replica in replicas:
        assert replica.get("/healthz") == (200, "ok\n")
        until(lambda replica=replica: replica.get("/readyz") == (200, "ok\n"))
