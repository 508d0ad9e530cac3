"""What a standby checks, refuses and tells, and what does not cross a switch."""

import pytest

from basalt.api import names
from basalt.api.instant import stamp
from rig.simulation.by_hand import at
from rig.simulation.fleet import LONG_AGO, MIDNIGHT, Region, two_regions
from rig.simulation.rows import SOURCE
from rig.simulation.simulation import HTTP, JOB, QUEUE
from rig.simulation.together import AWAITED

HOUR = 3600
TOLD = {"onFailure": {"http": HTTP}}
PAGED = {"onFailure": {"http": {"url": "http://alertmanager/api/v2/alerts"}}}


def ready(subject):
    condition = subject.condition("Ready")
    return condition["reason"], condition["message"]


def began(subject, origin):
    return [stamp(each.slot)[5:16] for each in subject.executions if each.origin == origin]


@pytest.mark.parametrize(
    "spec",
    [{"queue": AWAITED}, {"jobTemplate": JOB, "stageAhead": "20s"}, {"http": HTTP, "forEach": SOURCE}],
    ids=["queue", "staged", "rows"],
)
def test_a_standby_launches_counts_tells_and_writes_nothing_through_edits_and_outages(spec):
    west = Region("west", {"every": "minute", "finishWithin": "10s", **spec, **TOLD})
    west.world.table.put(1, cron="no cron")
    west.wait(100).outage(300)
    west.wait(100).edit(every="30s")
    west.wait(300).annotate({names.PAUSED_UNTIL: stamp(MIDNIGHT + 600)})
    west.wait(10).outage(300)
    writes = west.wait(400).writes
    assert west.wait(HOUR).writes == writes
    assert not (west.world.executions or west.world.table.deliveries or west.world.stores["jobs"])
    assert not any(west.status["counters"].values()) and not west.status["recentProblems"]
    assert ready(west) == ("Standby", "this cluster stands by in the fleet shop")
    assert "nextRunTime" not in west.status


def test_a_standby_finds_a_missing_secret_and_sees_it_mended():
    west = Region("west", {"every": "minute", "queue": QUEUE, **TOLD})
    west.world.missing_secret = True
    assert west.wait(300).condition("Stalled")["reason"] == "SecretUnusable"
    west.world.missing_secret = False
    assert ready(west.wait(70))[0] == "Standby" and not west.world.executions


def test_an_object_whose_next_slot_is_far_off_stops_saying_standby_when_duty_begins():
    west = Region("west", {"at": "12:00", "queue": QUEUE}, MIDNIGHT + 60)
    assert "serves the slots from 2027-03-01T00:01:00Z" in ready(west.wait(5))[1]
    assert ready(at(west, "00:01:13")) == ("Scheduled", "")


REQUESTS = {
    names.RUN_NOW: "{}",
    names.RUN_WITH: '{{"day":"monday"}}/{}',
    names.RETRY: "2027-03-01T00:01:00Z/{}",
    names.BACKFILL: "2027-03-01T00:01:00Z/2027-03-01T00:01:00Z/{}",
}


@pytest.mark.parametrize("key", REQUESTS)
def test_a_standby_refuses_a_run_unless_it_is_forced(key):
    west = Region("west", {"every": "minute", "queue": QUEUE, "parameters": {"day": "today"}, **TOLD})
    west.wait(100).annotate({key: REQUESTS[key].format("a")})
    (problem,) = west.wait(5).status["recentProblems"]
    assert problem["reason"] == "RequestRefused" and "stands by" in problem["message"]
    assert not west.world.executions
    west.annotate({key: REQUESTS[key].format("force-b")})
    assert len(west.wait(5).world.executions) == west.status["counters"]["succeeded"] == 1


def test_a_standby_refuses_a_plain_run_now_and_a_run_of_one_row():
    west = Region("west", {"every": "minute", "queue": QUEUE, "forEach": SOURCE})
    west.world.table.put(1)
    west.wait(5).run_now()
    west.wait(5).annotate({names.RUN_ITEM: '{"id":"1"}/a'})
    assert west.wait(5).status["recentProblems"][0]["count"] == 2 and not west.world.table.deliveries


def test_a_groups_incident_ends_with_its_members_duty():
    east = Region("east", {"selector": {}, **PAGED}, LONG_AGO, MIDNIGHT + HOUR + 60)
    east.add("member", {"every": "hour", "jobTemplate": JOB})
    east.world.job_fails = True
    assert ["resolvedAt" in each for each in at(east, "01:59:00").status["ledger"]["incidents"]] == [False]
    assert ["resolvedAt" in each for each in at(east, "02:01:00").status["ledger"]["incidents"]] == [True]


def test_a_run_that_git_asks_for_happens_in_the_cluster_on_duty_and_troubles_no_other():
    east, west = two_regions({"every": "day", "jobTemplate": JOB})
    for region in (east.wait(5), west):
        region.annotate({names.RUN_NOW: "release-7"}, "git")
    west.wait(10).roll_out(MIDNIGHT + 1).wait(10)
    assert (len(east.executions), west.executions, west.status["recentProblems"]) == (1, [], [])


def test_the_old_clusters_last_failure_is_told_until_the_next_slot_is_anothers():
    east = Region("east", {"every": "hour", "jobTemplate": JOB, **PAGED}, LONG_AGO, MIDNIGHT + HOUR + 60)
    east.world.job_fails = True
    (incident,) = at(east, "01:59:00").status["ledger"]["incidents"]
    assert ready(east)[0] == "Failing" and "resolvedAt" not in incident
    (incident,) = at(east, "02:00:10").status["ledger"]["incidents"]
    assert ready(east)[0] == "Standby" and "resolvedAt" in incident
    assert "LastRunSucceeded" not in [each["type"] for each in east.status["conditions"]]


def test_a_standby_does_not_tell_of_the_shared_queues_workers():
    east = Region("east", {"every": "minute", "queue": QUEUE, **TOLD}, LONG_AGO, MIDNIGHT + 90)
    east.world.queues.workers_are_up = False
    assert ready(east.wait(HOUR))[0] == "Standby" and not began(east, "onFailure")


@pytest.mark.parametrize("was_on_duty", [False, True])
def test_a_follower_whose_upstream_ran_elsewhere_waits_says_so_is_told_and_is_mended_by_hand(was_on_duty):
    west = Region("west", {"at": "01:00", "jobTemplate": JOB}, *(LONG_AGO, MIDNIGHT + 5 * HOUR) * was_on_duty)
    report = west.add("report", {"at": "03:00", "after": ["x"], "jobTemplate": JOB, **TOLD})
    at(west, "00:00:00", day=2).roll_out(MIDNIGHT + 26 * HOUR)
    at(west, "03:00:10", day=2)
    reason, message = ready(report)
    assert reason == "Blocked" and "2027-03-02T01:00:00Z of x was another cluster's" in message
    assert (began(report, "schedule"), began(report, "onFailure")) == (
        ["03-01T03:00"] * was_on_duty,
        ["03-02T03:00"],
    )
    west.run_now()
    assert west.wait(10) and began(report, "schedule")[-1] == "03-02T03:00"
    at(west, "03:00:10", day=3)
    assert began(report, "schedule")[-1] == "03-03T03:00" and ready(report)[0] == "Scheduled"


def test_no_old_success_releases_a_follower_in_a_cluster_that_was_down_all_along():
    east = Region("east", {"at": "01:00", "jobTemplate": JOB}, LONG_AGO)
    report = east.add("report", {"at": "03:00", "after": ["x"], "jobTemplate": JOB})
    at(east, "04:00:00").go_down()
    at(east, "03:30:00", day=3).roll_out(MIDNIGHT + 50 * HOUR).wait(90)
    assert began(report, "schedule") == ["03-01T03:00"] and "another cluster's" in ready(report)[1]


@pytest.mark.parametrize("action", [{"jobTemplate": JOB}, {"queue": AWAITED}], ids=["job", "queue"])
@pytest.mark.parametrize("stands_by", [False, True])
def test_a_run_that_status_lacked_stands_for_no_slot_of_the_other_cluster(action, stands_by):
    east = Region("east", {"every": "hour", **action}, LONG_AGO)
    report = east.add("report", {"cron": "30 * * * *", "after": ["x"], "jobTemplate": JOB})
    at(east, "01:30:00").jam_status(3 * HOUR)
    at(east, "04:10:00").go_down()
    if stands_by:
        at(east, "05:10:00").roll_out(LONG_AGO, MIDNIGHT + HOUR + 1800)
    at(east, "07:00:05").roll_out(MIDNIGHT + 6 * HOUR + 600)
    at(east, "07:01:00")
    assert began(east, "schedule")[-2:] == ["03-01T04:00", "03-01T07:00"]
    assert "03-01T06:30" not in began(report, "schedule") and "another cluster's" in ready(report)[1]


def test_a_standby_counts_the_messages_that_status_lacked_under_their_own_slots():
    east = Region("east", {"every": "hour", "queue": QUEUE}, LONG_AGO)
    at(east, "01:30:00").jam_status(HOUR)
    at(east, "02:10:00").go_down()
    at(east, "03:10:00").roll_out(LONG_AGO, MIDNIGHT + HOUR + 1800)
    at(east, "07:10:00").roll_out(MIDNIGHT + 6 * HOUR)
    ended = {run["scheduledAt"][11:16]: run["outcome"] for run in at(east, "07:20:00").status["recentRuns"]}
    assert ended == {"01:00": "Succeeded", "02:00": "Succeeded", "06:00": "Missed", "07:00": "Succeeded"}


def test_the_last_slots_before_until_release_no_follower_while_they_are_unconfirmed():
    east = Region("east", {"every": "hour", "queue": AWAITED}, LONG_AGO, MIDNIGHT + 3 * HOUR + 1800)
    report = east.add("report", {"cron": "30 * * * *", "after": ["x"], "jobTemplate": JOB})
    at(east, "01:45:00").outage(1.5 * HOUR)
    at(east, "03:14:00").disturb("queue", "refused", 120, 1)
    at(east, "03:20:00")
    assert began(east, "schedule") == ["03-01T01:00", "03-01T03:00"]
    assert began(report, "schedule") == ["03-01T01:30"]


def test_a_slot_that_the_other_cluster_sent_releases_no_follower():
    east, west = two_regions({"at": "01:00", "queue": AWAITED})
    report = west.add("report", {"at": "03:00", "after": ["x"], "jobTemplate": JOB})
    at(east, "02:00:00").go_down()
    at(west.roll_out(MIDNIGHT), "03:00:10")
    assert not (west.executions or report.executions) and "another cluster's" in ready(report)[1]


def test_a_round_that_began_before_until_ends_in_the_old_cluster():
    east, west = two_regions({"at": "01:00", "jobTemplate": JOB})
    followers = [region.add("report", {"after": ["x"], "jobTemplate": JOB}) for region in (east, west)]
    east.world.job_time = HOUR
    east.roll_out(LONG_AGO, MIDNIGHT + HOUR + 60)
    at(west.roll_out(MIDNIGHT + HOUR + 60), "04:00:00", day=2)
    assert [began(each, "schedule") for each in followers] == [["03-01T01:00"], ["03-02T01:00"]]


def test_a_pause_by_hand_stays_behind_and_is_still_there_on_the_way_back():
    east, west = two_regions({"every": "hour", "queue": QUEUE})
    east.wait(5).annotate({names.PAUSED: "incident"})
    east.roll_out(LONG_AGO, MIDNIGHT + 60)
    at(west.roll_out(MIDNIGHT + 60), "01:30:00")
    assert began(west, "schedule") == ["03-01T01:00"] and "also paused: incident" in ready(east)[1]
    at(east.roll_out(MIDNIGHT + 2 * HOUR), "03:30:00")
    assert (east.executions, ready(east)[0]) == ([], "Paused")


def test_an_only_slot_that_was_the_other_clusters_is_not_said_never_to_run():
    west = Region("west", {"once": stamp(MIDNIGHT + 60), "queue": QUEUE}, MIDNIGHT + 120)
    assert ready(west.wait(200))[0] == "NoMoreSlots" and not west.executions
