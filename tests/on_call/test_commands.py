"""`status`, `list`, `history` and `logs`, against a stand-in for the API server."""

import copy
import json

import pytest

from basalt.core.workloads import pods
from rig import scenes
from rig.simulation.world import container


def companion(kind, name, status, reason, message):
    ready = {"type": "Ready", "status": status, "reason": reason, "message": message}
    conditions = [ready | {"lastTransitionTime": "2026-01-01T00:00:00Z", "observedGeneration": 1}]
    metadata = {"namespace": "shop", "name": name, "uid": name}
    return {"kind": kind, "metadata": metadata, "spec": {}, "status": {"conditions": conditions}}


def like(body, name, **changes):
    return copy.deepcopy(body) | {"metadata": body["metadata"] | {"name": name}, **changes}


def fits(text):
    return max(map(len, text.splitlines())) <= 120


def test_status_names_five_among_200_on_one_screen(room, basalt, broken):
    room.put(*scenes.crowd(195), *broken)
    out = basalt("status", "-A", code=1).stdout

    assert out.startswith("5 need a person (200 objects") and fits(out) and out.count("\n") <= 30
    for name, cause in {
        "billing/invoices": "code 1",
        "shop/product-feed": "ImagePullBackOff",
        "shop/cart-reminders": "BackendUnavailable",
        "billing/usage-rollup": "Superseded",
        "data/warehouse-sync": "RunningLong",
    }.items():
        assert cause.lower() in out.partition(name)[2][:200].lower()
    assert out.splitlines()[-1].startswith("Due in the next hour") and out.endswith(" more.\n")


def test_status_exits_with_0_when_nothing_needs_a_person(room, basalt):
    room.put(scenes.named(scenes.paused(), "shop/a"), scenes.named(scenes.recovered(), "shop/b"))
    out = basalt("status").stdout
    assert out.startswith("Nothing needs a person") and "database failover" in out and "Recovered" in out
    assert "Recovered" not in basalt("status", "--since", "1h").stdout


def test_one_cause_in_many_objects_does_not_hide_the_others(room, basalt, broken):
    room.put(*broken, *(like(broken[2], f"feeder-{index}") for index in range(300)))
    out = basalt("status", "-A", code=1).stdout
    assert out.count("\n") <= 30 and "billing/invoices" in out and "305 need a person" in out
    assert (
        len(
            {each["name"] for each in json.loads(basalt("status", "-A", "-ojson", code=1).stdout)["concerns"]}
        )
        == 305
    )


def test_status_says_first_that_no_operator_leads(room, basalt):
    room.put(*scenes.crowd(1))
    room.leading = False
    assert basalt("status", "-A", code=1).stdout.startswith("No operator is leading")


def test_suggested_commands_keep_the_context_and_a_selector_narrows(room, basalt, broken):
    room.put(*broken)
    found = json.loads(
        basalt("status", "-A", "-lteam=money", "--context=production", "-ojson", code=1).stdout
    )
    assert {each["name"] for each in found["concerns"]} == {"invoices", "usage-rollup"}
    assert all(
        "--context production" in step["command"] for each in found["concerns"] for step in each["steps"]
    )
    assert basalt("list", "-A", "-l", "team=money").stdout.count("\n") == 3


@pytest.mark.parametrize("command", ["status", "list"])
def test_groups_and_calendars_show_only_if_they_need_a_person(room, basalt, command):
    room.put(
        companion("ScheduleGroup", "fine", "True", "Selecting", ""),
        companion("ScheduleGroup", "empty", "True", "NoMembers", "it selects nothing"),
        companion("Calendar", "office", "False", "InvalidDefinition", "no such country"),
    )
    out = basalt(command, code=int(command == "status")).stdout
    assert "group:empty" in out and "calendar:office" in out and "fine" not in out

    room.refuse = lambda request: (
        403 if "calendars" in request.path else 404 if "groups" in request.path else None
    )
    assert "No Schedule" in basalt(command).stderr


@pytest.mark.parametrize(
    "status",
    [
        {"conditions": [{}], "recentRuns": [{}], "active": [{"reason": "Odd"}], "recentProblems": [{}]},
        {"nextRunTime": "soon", "waiting": [{"reason": "Odd", "scheduledAt": "2027-01-01T00:00:00Z"}]},
    ],
)
def test_a_garbled_status_hides_no_other_object(room, basalt, broken, status):
    room.put(like(broken[0], "garbled", status=status), broken[0])
    assert "billing/invoices" in basalt("status", "-A", code=1).stdout
    assert basalt("list", "-A").stdout.count("\n") == 3
    assert "no run" in basalt("history", "garbled", "-n", "billing").stderr


def test_a_message_cannot_steer_the_terminal(room, basalt, broken):
    body = like(broken[0], "sly")
    body["status"]["recentRuns"][0]["message"] = "\x1b]0;title\x07\nStuck     fake"
    room.put(body)
    for out in (basalt("status", "-A", code=1).stdout, basalt("history", "sly", "-nbilling").stdout):
        assert "\\x1b]0;title" in out and "\nStuck" not in out


def test_list_fits_120_columns_and_never_cuts_a_name(room, basalt, broken):
    long = like(broken[1], "nightly-export-of-all-customer-data-eu")
    long["status"] |= {"cadence": "on " * 30, "timeZone": "America/Argentina/Buenos_Aires"}
    room.put(long, *broken)
    out = basalt("list", "-A").stdout
    assert fits(out) and long["metadata"]["name"] in out and "Stuck:PodNotStarted" in out
    assert "Buenos_Aires" in basalt("list", "-A", "-o", "wide").stdout


def test_history_draws_the_runs_oldest_first_and_lists_them_newest_first(room, basalt, broken):
    room.put(broken[0])
    out = basalt("history", "invoices", "-n", "billing").stdout
    assert ".XX" in out.splitlines()[0] and out.splitlines()[0].endswith("X") and fits(out)
    assert " Failed " in out.partition("SLOT")[2].splitlines()[1]


def test_logs_finds_a_failed_run_that_ten_successes_have_pushed_out(room, basalt):
    body = scenes.named(scenes.recovered(), "shop/sync")
    (problem,), latest = body["status"]["recentProblems"], body["status"]["recentRuns"][0]
    failed, good = scenes.pod_of(body, problem, 3), scenes.pod_of(body, latest)
    body["status"]["active"] = []
    room.put(body, failed, good)
    room.logs = {failed["metadata"]["name"]: b"no paper \xff\n", good["metadata"]["name"]: b"done\n"}

    assert basalt("logs", "sync").stdout == "done\n"
    assert basalt("logs", "sync", "--failed").stdout_bytes == b"no paper \xff\n"
    for wanted in (latest["runId"], latest["jobName"], latest["scheduledAt"]):
        assert basalt("logs", "sync", "--run", wanted).stdout == "done\n"


def test_logs_takes_the_init_container_that_failed(room, basalt, broken):
    body = like(broken[0], "invoices")
    run = body["status"]["recentRuns"][0]
    run.pop("container", None)
    pod = scenes.pod_of(body, run)
    pod["spec"] = pod["spec"] | {"initContainers": [{"name": "migrate"}]}
    pod["status"] = {"initContainerStatuses": [container("migrate", terminated={"exitCode": 1})]}
    room.put(body, pod)
    assert "container migrate" in basalt("logs", "invoices", "-nbilling", "--failed").stderr
    assert "it has migrate, main" in basalt("logs", "invoices", "-nbilling", "--failed", "-cx", code=1).stderr


def test_logs_says_why_there_is_none(room, basalt, broken):
    pod = scenes.pod_of(broken[1], broken[1]["status"]["active"][0])
    assert pod["metadata"]["labels"][pods.JOB_NAME] == broken[1]["status"]["active"][0]["jobName"]
    room.put(*broken, pod | {"status": {"containerStatuses": [scenes.NO_IMAGE]}})
    assert "ImagePullBackOff" in basalt("logs", "product-feed", code=1).stderr
    assert "starts no Pod" in basalt("logs", "cart-reminders", code=1).stderr
    assert "has been deleted" in basalt("logs", "invoices", "-nbilling", "--failed", code=1).stderr
    assert "no run" in basalt("logs", "invoices", "-nbilling", "--run=nope", code=1).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "pause a --for 1h --until 2099-01-01T00:00:00Z",
        "pause a --until 2001-01-01T00:00:00Z",
        "pause a --for 0",
        "pause a --reason false",
        "run a --param day",
        "run --due --param day=1",
        "retry a --run=",
        "status --since soon",
    ],
)
def test_a_mistake_in_the_command_line_reaches_no_cluster(room, basalt, arguments):
    basalt(*arguments.split(), code=2)
    assert not room.methods


def test_a_backfill_is_worked_out_from_the_cron_job_that_holds_the_cadence(room, basalt, broken):
    def steps():
        (concern,) = json.loads(basalt("status", "-A", "-ojson", code=1).stdout)["concerns"]
        return concern["steps"][0]["command"]

    room.put(missed := broken[3])
    backfill = steps()
    room.put(missed | {"spec": {"fromCronJob": {}}})
    assert backfill.startswith("basalt backfill") and steps().startswith("basalt retry")

    spec = {"schedule": "*/15 * * * *", "jobTemplate": missed["spec"]["jobTemplate"]}
    room.put({"kind": "CronJob", "metadata": missed["metadata"], "spec": spec})
    assert steps() == backfill
