"""The rendered rules under promtool. A case names every alert that fires. Samples are a minute apart."""

import subprocess

import yaml

from basalt.sandbox.programs import program

OBJECT = 'kind="Schedule",object_namespace="shop",name="backup"'
A, B = 'namespace="ops",shard="a"', 'namespace="ops",shard="b"'


def replica(pod, leader, in_sync="1x90", shard=A):
    labels = f'job="basalt",{shard},pod="{pod}"'
    return {f"basalt_leader{{{labels}}}": leader, f"basalt_in_sync{{{labels}}}": in_sync}


def series(name, values, pod="one", labels=""):
    return {f'basalt_object_{name}{{job="basalt",{A},pod="{pod}",{OBJECT}{labels}}}': values}


def alert(name, labels=f"{A},{OBJECT}"):
    return f'{{alertname="Basalt{name}",{labels}}}'


OTHER_SHARD = replica("other", "1x90", shard=B)
LED = OTHER_SHARD | replica("one", "1x90") | replica("two", "0x90")
FAILOVER = OTHER_SHARD | replica("one", "1x9 stale", "1x9 stale") | replica("two", "0x10 1x80")
MISSED = ',outcome="Missed",reason="Superseded"'
WATCH = 'resource="jobs",served_namespace="shop"'
CRON_JOB = 'object_namespace="shop",name="backup"'
NEXT_RUN = "next_run_timestamp_seconds"

CASES = {
    "a failover raises nothing": (
        FAILOVER | series(NEXT_RUN, "60+60x9 stale") | series(NEXT_RUN, "_x11 720+60x40", "two"),
        {minute: [] for minute in range(9, 25)},
    ),
    "a suspended Schedule raises nothing, whatever came before": (
        LED
        | series("suspended", "1x90")
        | series("last_success_timestamp_seconds", "1x90")
        | series("failing", "1x90")
        | series("stalled", "1x90")
        | series("self_paused", "1x90")
        | series("consecutive_skips", "3x90")
        | series("last_problem_timestamp_seconds", "1x90", labels=MISSED),
        {5: [], 80: []},
    ),
    "another shard's leader does not hide the lack of one": (
        OTHER_SHARD | replica("one", "0x90"),
        {1: [], 3: [alert("NoLeader", A)]},
    ),
    "a leader out of sync is no leader": (
        OTHER_SHARD | replica("one", "1x90", "0x90") | replica("two", "0x90"),
        {3: [alert("NoLeader", A)]},
    ),
    "a shard that is gone is absent": (OTHER_SHARD, {2: [], 4: [alert("OperatorAbsent", A)]}),
    "a slot that is not served is overdue": (
        LED | series(NEXT_RUN, "600x90"),
        {14: [], 18: [alert("RunOverdue")]},
    ),
    "a run that does not start is overdue": (
        LED | series(NEXT_RUN, "60+60x90") | series("waiting_since_timestamp_seconds", "60x90"),
        {15: [], 19: [alert("RunOverdue")]},
    ),
    "a failing alert lasts through a failover, until a success": (
        FAILOVER | series("failing", "0 1x8 stale") | series("failing", "_x11 1x9 0x20", "two"),
        {0: [], 25: []} | {minute: [alert("RunFailing")] for minute in (1, 10, 11, 15)},
    ),
    "a queue that nobody consumes is told": (
        LED | series("not_consumed", "_x3 1x20"),
        {2: [], 4: [alert("QueueNotConsumed")]},
    ),
    "a late slot is told through a failover, until it is done": (
        FAILOVER | series("late_slots", "_x3 1x5 stale") | series("late_slots", "_x11 2x8 stale", "two"),
        {2: [], 25: []} | {minute: [alert("SlotLate")] for minute in (4, 10, 11, 15)},
    ),
    "a Schedule that has paused itself is told through a failover, until it is resumed": (
        FAILOVER | series("self_paused", "_x3 1x5 stale") | series("self_paused", "_x11 1x8 stale", "two"),
        {2: [], 25: []} | {minute: [alert("SelfPaused")] for minute in (4, 10, 11, 15)},
    ),
    "a stall is told once it has lasted": (LED | series("stalled", "1x90"), {2: [], 4: [alert("Stalled")]}),
    "slots missed before a leader's first scrape are told for an hour": (
        LED | series("last_problem_timestamp_seconds", "_x10 590x80", labels=MISSED),
        {10: [alert("SlotsMissed", f"{A},{OBJECT}{MISSED}")], 75: []},
    ),
    "the second skip in a row is told": (
        LED | series("consecutive_skips", "1x5 2x20"),
        {5: [], 6: [alert("RunsSkipped")]},
    ),
    "an object that the operator fails on is named": (
        LED | {f'basalt_internal_error{{job="basalt",{A},{OBJECT},stage="writing"}}': "1x90"},
        {2: [], 4: [alert("InternalError")]},
    ),
    "a CronJob with no Schedule is told, also through a failover": (
        LED | {f'basalt_cronjob_unserved{{job="basalt",{A},{CRON_JOB}}}': "1x9 stale _ 1x9 stale"},
        {2: [], 30: []} | {at: [alert("CronJobUnserved", f"{A},{CRON_JOB}")] for at in (4, 11, 13)},
    ),
    "a watch that keeps failing is told": (
        LED | {f'basalt_watch_failing{{job="basalt",{A},pod="one",{WATCH}}}': "1x90"},
        {4: [], 6: [alert("WatchFailing", f"{A},{WATCH}")]},
    ),
    "an overlap is told once it has outlasted a rolling upgrade": (
        LED | {f'basalt_overlap{{job="basalt",{A},pod="one",served_namespace="shop"}}': "1x90"},
        {14: [], 16: [alert("OperatorsOverlap", f'{A},served_namespace="shop"')]},
    ),
}


def test_each_fault_raises_its_own_alert_and_no_other(rendered, tmp_path):
    tests = [
        {
            "name": name,
            "interval": "1m",
            "input_series": [{"series": key, "values": values} for key, values in inputs.items()],
            "promql_expr_test": [
                {
                    "expr": 'count without (alertstate, severity, job) (ALERTS{alertstate="firing"})',
                    "eval_time": f"{minute}m",
                    "exp_samples": [{"labels": labels, "value": 1} for labels in alerts],
                }
                for minute, alerts in firing.items()
            ],
        }
        for name, (inputs, firing) in CASES.items()
    ]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rendered["PrometheusRule"]["spec"]))
    (tmp_path / "cases.yaml").write_text(yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": tests}))
    done = subprocess.run(
        [program("promtool"), "test", "rules", tmp_path / "cases.yaml"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_service_monitor_finds_the_services_and_gives_the_labels_that_rules_select(rendered):
    monitor, service = rendered["ServiceMonitor"]["spec"], rendered["Service"]
    (endpoint,) = monitor["endpoints"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert endpoint["port"] == service["spec"]["ports"][0]["name"]
    job, shard = endpoint["relabelings"]
    assert (job["targetLabel"], job["replacement"], shard["targetLabel"]) == ("job", "basalt", "shard")
    assert service["metadata"]["labels"]["basalt.dev/shard"] == "b"
    for kind in ("ServiceMonitor", "PrometheusRule", "ConfigMap"):
        assert rendered[kind]["metadata"]["labels"]["release"] == "stack"
