"""`finishWithin` and `pauseAfterFailures` on a Schedule whose rows have times of their own."""

from basalt.api import names
from rig.simulation.by_hand import at
from rig.simulation.rows import simulation_of
from rig.simulation.simulation import JOB

TABLE = [{"cron": "*/10 * * * *"}, {"cron": "*/10 * * * *"}]


def test_a_slot_whose_rows_are_still_at_work_is_late():
    x = simulation_of({"jobTemplate": JOB, "finishWithin": "2m"}, TABLE)
    x.world.job_time = 200
    assert at(x, "00:12:05").condition("Ready")["reason"] == "Late"
    assert at(x, "00:15:00").condition("Ready")["reason"] == "Scheduled" and x.status["recentRuns"][0]["late"]


def test_no_row_is_served_from_the_last_failure_until_a_resume():
    x = simulation_of({"jobTemplate": JOB, "pauseAfterFailures": 2}, TABLE)
    x.world.job_fails = True
    assert at(x, "01:05:00").condition("Ready")["reason"] == "SelfPaused" and len(x.executions) == 4
    x.world.job_fails = False
    x.annotate({names.RESUME: "a"})
    counters = at(x, "01:15:00").status["counters"]
    assert (len(x.executions), counters["succeeded"], counters["failed"], counters["missed"]) == (6, 1, 2, 0)
