"""Work that has not been done is not shown as all well: it waits, was cancelled or has no operator."""

import json
import re

import pytest

from basalt.api import names
from basalt.cli.groups.line import holders_in
from basalt.cli.triage import advice
from basalt.cli.triage.concerns import calm_state, in_detail, summed_up
from basalt.cli.triage.states import Outlook
from rig import scenes
from rig.simulation.by_hand import at, cluster, finish
from rig.simulation.simulation import HTTP, JOB, QUEUE, Simulation

HOUR = 3600


def judged(subject, *groups):
    now, holders = subject.world.now, holders_in(each.body for each in groups)
    return in_detail(subject.body, Outlook(now, now - 12 * HOUR, True, holders=holders))


def shown(subject, *groups):
    return [(each.state, each.reason) for each in judged(subject, *groups)]


def commands(subject):
    return [step.command for step in advice.steps(subject.body, judged(subject)[0], advice.Setting())]


def test_a_wait_for_a_place_needs_nobody_and_both_the_group_and_the_holder_say_whom_they_hold_up():
    group = cluster({"selector": {}, "maxActive": 1})
    dump, vacuum = (
        group.add(name, {"at": time, "jobTemplate": JOB})
        for name, time in (("dump", "01:00"), ("vacuum", "01:05"))
    )
    at(group, "01:15:00")

    (wait,) = judged(vacuum, group)
    assert (wait.state, wait.needs_a_person, group.world.now - wait.at) == ("Waiting", False, 600)
    assert "ScheduleGroup x" in wait.cause
    assert summed_up(judged(dump, group)) == "holds up vacuum"
    assert summed_up(judged(group)) == "holds up vacuum; its places are taken by dump"
    finish(dump, then=5)
    assert shown(dump, group) == shown(vacuum, group) == shown(group) == []


def test_a_follower_waits_without_alarm_until_its_upstream_fails():
    extract = cluster({"at": "01:00", "jobTemplate": JOB})
    report = extract.add("report", {"at": "01:05", "after": ["x"], "jobTemplate": JOB})
    at(extract, "01:10:00")
    assert shown(report) == [("Waiting", "UpstreamNotDone")]
    finish(extract, "Failed", then=60)
    assert shown(report) == [("Stuck", "UpstreamFailed")]


def test_a_run_that_waits_for_an_earlier_one_is_shown_but_not_one_that_spread_delays():
    schedule = cluster({"every": "10m", "concurrencyPolicy": "Wait", "timeout": "1h", "jobTemplate": JOB})
    assert shown(at(schedule, "00:25:00")) == [("Waiting", "EarlierRun")]
    assert schedule.status["active"][0]["jobName"] in judged(schedule)[0].message

    spread = cluster({"every": "hour", "spread": "50m", "timeout": "9h", "jobTemplate": JOB})
    for _ in range(36):
        assert shown(spread.wait(300)) == []


def stuck_on_its_image(**spec):
    schedule = Simulation({"jobTemplate": JOB, **spec})
    schedule.world.obstacle = {"phase": "Pending", "containerStatuses": [scenes.NO_IMAGE]}
    return schedule


@pytest.mark.parametrize("by_hand", [False, True])
def test_the_retry_is_advised_until_a_run_that_was_cancelled_for_its_image_has_run(by_hand):
    schedule = stuck_on_its_image(cron="0 0 * * mon" if by_hand else "0 1 * * mon")
    if by_hand:
        at(schedule, "01:00:00").run_now()
    retry = commands(at(schedule, "01:05:00"))[-1]
    schedule.world.obstacle = None
    schedule.annotate({names.CANCEL: "all/a"})

    for later in (120, 48 * HOUR):
        assert shown(schedule.wait(later)) == [("Missed", "Cancelled")]
        assert commands(schedule) == [retry] and "ImagePullBackOff" in judged(schedule)[0].cause
    schedule.annotate({names.RETRY: f"{retry.split()[-1]}/a"})
    assert shown(schedule.wait(120)) == [] and calm_state(schedule.body) == "Scheduled"


def test_later_successes_do_not_stand_in_for_slots_that_were_cancelled_while_the_broker_was_down():
    schedule = Simulation({"every": "10m", "catchUp": "All", "queue": QUEUE}).wait(590)
    schedule.disturb("queue", "refused", 800)
    schedule.wait(700).annotate({names.CANCEL: "all/a"})
    schedule.wait(1200)
    first, last = "2027-03-01T00:10:00Z", "2027-03-01T00:20:00Z"
    assert commands(schedule) == [f"basalt backfill x -n ns --from {first} --to {last}"]
    schedule.annotate({names.RETRY: f"{first}/a"})
    assert commands(schedule.wait(60)) == [f"basalt retry x -n ns --run {last}"]
    schedule.annotate({names.RETRY: f"{last}/a"})
    schedule.wait(60)
    assert shown(schedule) == []


def test_a_run_that_was_cancelled_at_work_needs_nobody_but_is_not_all_well():
    schedule = at(cluster({"every": "hour", "jobTemplate": JOB}), "01:05:00")
    schedule.annotate({names.CANCEL: "all/a"})
    assert shown(schedule.wait(120)) == [] and calm_state(schedule.body) == "Cancelled"
    assert calm_state(schedule.wait(HOUR).body) == "Scheduled"


def test_a_weekly_run_that_may_not_have_happened_is_shown_until_one_has():
    weekly = at(Simulation({"cron": "0 1 * * mon", "http": HTTP}), "00:59:50")
    lost = {
        "outcome": "Unknown",
        "reason": "ReplyLost",
        "scheduledAt": "2027-02-22T01:00:00Z",
        "runId": "a-1",
    }
    weekly.status["recentProblems"] = [lost | {"message": "", "lastTime": lost["scheduledAt"]}]
    assert shown(weekly) == [("Unknown", "ReplyLost")]
    weekly.status["lastSuccessfulTime"] = "2027-02-23T01:00:00Z"
    assert shown(weekly) == []


def test_status_and_list_say_what_waits_for_what_and_for_how_long(room, basalt):
    room.put(*scenes.in_line())
    out = basalt("status").stdout
    assert out.startswith("Nothing needs a person") and "1 Waiting" in out
    assert re.search(r"Waiting +vacuum for \d+m: .*ScheduleGroup x", out)
    assert re.search(r"Blocking +dump: holds up vacuum", out)
    table = basalt("list").stdout
    assert re.search(r"vacuum .* Waiting .* \d+m: a place in ScheduleGroup x", table)
    assert re.search(r"dump .* holds up vacuum", table) and max(map(len, table.splitlines())) <= 120


def test_a_failed_upstream_says_whom_it_holds_up(room, basalt, broken):
    room.put(broken[0] | {"status": broken[0]["status"] | {"holdsUp": ["report", "mail"]}})
    assert "It holds up report, mail." in basalt("status", "-A", code=1).stdout
    assert "holds up report, mail" in basalt("list", "-A").stdout


@pytest.mark.parametrize("refusal", [403, 500])
def test_there_is_no_all_clear_without_a_lease_in_view(room, basalt, refusal):
    room.put(*scenes.crowd(1))
    room.refuse = lambda request: refusal if "leases" in request.path else None
    out = basalt("status", "-A", code=1).stdout
    assert out.startswith("It cannot be told whether an operator is serving") and "Nothing needs" not in out
    assert ("kubectl create role" in out) == (refusal == 403)
    assert json.loads(basalt("status", "-A", "-ojson", code=1).stdout)["leading"] is None
    assert "cannot be told" in basalt("list", "-A").stderr


def test_the_leases_of_the_operators_own_namespace_are_enough(room, basalt):
    room.put(*scenes.crowd(1))
    room.refuse = lambda request: (
        403 if "leases" in request.path and "/basalt-system/" not in request.path else None
    )
    assert basalt("status", "-nteam-00").stdout.startswith("Nothing needs a person")
    room.leading = False
    assert basalt("status", "-nteam-00", code=1).stdout.startswith("No operator is leading")
    room.lease_annotations["basalt/namespaces"] = "other"
    assert basalt("status", "-nteam-00", code=1).stdout.startswith("It cannot be told")


@pytest.mark.parametrize(
    ("key", "covering", "other"),
    [
        ("namespaces", "a,team-00", "a,b"),
        ("shard-selector", "!shard", "shard=b"),
        ("shard-selector", "", "(("),
    ],
)
def test_a_leader_for_other_objects_is_no_sign_that_this_one_is_served(room, basalt, key, covering, other):
    room.put(*scenes.crowd(1))
    room.lease_annotations[f"basalt/{key}"] = covering
    basalt("status", "-A")
    room.lease_annotations[f"basalt/{key}"] = other
    assert "Unserved" in basalt("status", "-A", code=1).stdout
    assert "no leader's Lease covers" in basalt("list", "-A").stderr
