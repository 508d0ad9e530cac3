"""`finishWithin` and `pauseAfterFailures` on a Schedule whose rows have times of their own."""

import pytest

from basalt.api import names
from rig.simulation.by_hand import at
from rig.simulation.rows import simulation_of
from rig.simulation.simulation import HTTP, JOB

TABLE = [{"cron": "*/10 * * * *"}, {"cron": "*/10 * * * *"}]


def test_a_slot_whose_rows_are_still_at_work_is_late():
    x = simulation_of({"jobTemplate": JOB, "finishWithin": "2m"}, TABLE)
    x.world.job_time = 200
    assert at(x, "00:12:05").condition("Ready")["reason"] == "Late"
    assert at(x, "00:15:00").condition("Ready")["reason"] == "Scheduled" and x.status["recentRuns"][0]["late"]


def test_rows_that_a_new_leader_catches_up_too_late_are_late():
    x = simulation_of({"http": HTTP, "finishWithin": "20s"}, TABLE)
    at(x, "00:09:55").outage(35)
    assert at(x, "00:11:00").status["recentRuns"][0]["late"]


@pytest.mark.parametrize(("job_time", "is_late"), [(100, False), (140, True)])
def test_rows_whose_jobs_ended_in_an_outage_are_judged_by_the_last_of_those(job_time, is_late):
    x = simulation_of({"jobTemplate": JOB, "finishWithin": "2m"}, TABLE)
    x.world.job_time = job_time
    at(x, "00:10:30").outage(200)
    assert ("late" in at(x, "00:15:00").status["recentRuns"][0]) == is_late


def test_no_row_is_served_from_the_last_failure_until_a_resume():
    x = simulation_of({"jobTemplate": JOB, "pauseAfterFailures": 2}, TABLE)
    x.world.job_fails = True
    assert at(x, "01:05:00").condition("Ready")["reason"] == "SelfPaused" and len(x.executions) == 4
    x.world.job_fails = False
    x.annotate({names.RESUME: "a"})
    counters = at(x, "01:15:00").status["counters"]
    assert (len(x.executions), counters["succeeded"], counters["failed"], counters["missed"]) == (6, 1, 2, 0)


@pytest.mark.parametrize("limit", [{}, {"startingDeadline": "3m"}], ids=["superseded", "deadline"])
def test_calls_that_were_under_way_in_a_failover_are_not_called_missed(limit):
    x = simulation_of({"http": HTTP, **limit}, TABLE)
    x.world.call_time = 60
    at(x, "00:10:30").outage(600)
    run = next(each for each in at(x, "00:25:00").status["recentRuns"] if "00:10:00" in each["scheduledAt"])
    assert (run["outcome"], run["reason"]) == ("Unknown", "ReplyLost")


def test_calls_that_the_starting_deadline_hangs_up_on_are_not_called_missed():
    x = simulation_of({"http": HTTP, "startingDeadline": "20s"}, TABLE)
    x.world.call_time = 60
    assert at(x, "00:15:00").status["recentRuns"][0]["outcome"] == "Unknown"
