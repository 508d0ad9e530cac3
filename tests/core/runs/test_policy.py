"""Overlap, stuck runs, refused launches and history. All on virtual time."""

import pytest

from basalt.api import names
from rig.simulation.simulation import HTTP, JOB, QUEUE, Simulation


def minutely(job_time=2, **fields):
    spec = {"cron": "* * * * *", "jobTemplate": JOB, **fields}
    simulation = Simulation({key: value for key, value in spec.items() if value})
    simulation.world.job_time = job_time
    return simulation


def reasons(simulation):
    return [run.get("reason") for run in reversed(simulation.status["recentRuns"])]


def test_forbid_skips_slots_for_good_while_a_run_is_going():
    forbid = minutely(150, concurrencyPolicy="Forbid").wait(250)

    assert [slot[14:16] for slot in forbid.slots] == ["01", "04"]
    assert reasons(forbid) == ["Overlap", "Overlap", None]


def test_forbid_holds_across_a_failover_that_lost_the_status_write():
    forbid = minutely(150, concurrencyPolicy="Forbid").wait(59)
    forbid.jam_status(30)
    forbid.wait(5).crash()
    forbid.wait(130)

    assert len(forbid.slots) == 1
    assert forbid.status["counters"]["skippedOverlaps"] == 2


def test_wait_queues_twenty_runs_and_skips_the_next():
    wait = minutely(1330, concurrencyPolicy="Wait").wait(1330)
    assert len(wait.status["waiting"]) == 20
    assert reasons(wait) == ["TooManyWaiting"]

    wait.world.job_time = 1
    assert wait.wait(120).slots[:21] == [f"2027-03-01T00:{minute:02}:00Z" for minute in range(1, 22)]
    assert not wait.world.overlaps


@pytest.mark.parametrize("steps", range(16))
def test_replace_gives_one_job_per_slot_wherever_the_leader_dies(steps):
    replace = minutely(10_000, concurrencyPolicy="Replace").wait(119)
    replace.crash_after(steps)
    replace.wait(55)

    assert replace.slots == ["2027-03-01T00:01:00Z", "2027-03-01T00:02:00Z"]
    assert reasons(replace) == ["Replaced"]
    assert [run["scheduledAt"] for run in replace.status["active"]] == ["2027-03-01T00:02:00Z"]
    assert not replace.world.overlaps


@pytest.mark.parametrize(
    "fields",
    [
        {"jobHistory": {"succeeded": 0}},
        {"jobTemplate": {"spec": {**JOB["spec"], "ttlSecondsAfterFinished": 0}}},
    ],
)
def test_a_job_is_not_cleaned_up_before_status_has_it(fields):
    hourly = minutely(cron="0 * * * *", **fields).wait(3590)
    hourly.jam_status(300)
    hourly.wait(200).crash()
    assert hourly.world.stores["jobs"]
    hourly.wait(200)

    assert len(hourly.slots) == hourly.status["counters"]["succeeded"] == 1
    assert not hourly.world.stores["jobs"]


def test_history_keeps_the_newest_jobs_and_none_goes_before_it_is_a_minute_old():
    quick = minutely(cron="*/10 * * * * *", jobHistory={"succeeded": 2}).wait(65)
    assert len(quick.world.stores["jobs"]) == 6
    quick.edit(suspend=True)

    kept = quick.wait(70).world.stores["jobs"].values()
    assert [job["metadata"]["annotations"][names.SCHEDULED_AT][14:19] for job in kept] == ["00:50", "01:00"]
    assert len(quick.status["recentRuns"]) == 6


@pytest.mark.parametrize("staged", [{}, {"stageAhead": "20s"}], ids=["ordinary", "staged"])
def test_a_job_run_costs_two_status_writes(staged):
    steady = minutely(**staged).wait(90)
    writes = steady.writes
    assert steady.wait(600).writes - writes == 2 * 10


def test_an_enqueue_whose_reply_was_lost_is_retried_and_adds_nothing():
    queue = minutely(jobTemplate=None, queue=QUEUE).wait(59)
    queue.disturb("queue", "lost", 2)
    queue.wait(70)

    assert len(queue.slots) == queue.status["counters"]["succeeded"] == 2
    assert queue.status["counters"]["skippedByLock"] == 1


def test_messages_that_status_had_no_time_to_record_are_not_called_missed():
    queue = minutely(jobTemplate=None, queue=QUEUE).wait(30)
    queue.jam_status(400)
    queue.wait(300).outage(180)
    queue.wait(200)

    assert len(queue.slots) == queue.status["counters"]["succeeded"] == 6
    assert queue.status["counters"]["missed"] == 2


def test_calls_that_status_had_no_time_to_record_are_unknown():
    calls = minutely(jobTemplate=None, http=HTTP).wait(30)
    calls.jam_status(400)
    calls.wait(300).outage(180)
    counters = calls.wait(200).status["counters"]

    assert (counters["unknown"], counters["missed"], counters["succeeded"]) == (5, 2, 1)


def test_slots_are_unknown_when_redis_cannot_be_asked_for_a_quarter_of_an_hour():
    queue = minutely(jobTemplate=None, queue=QUEUE).wait(30)
    queue.disturb("queue", "dropped", 10_000)
    counters = queue.wait(1200).status["counters"]

    assert counters["unknown"] > 0
    assert counters["missed"] == 0


def test_a_stuck_run_names_its_cause_and_heals_without_a_manual_delete():
    forbid = minutely(concurrencyPolicy="Forbid")
    forbid.world.obstacle = "ImagePullBackOff: no such tag"
    (stuck,) = forbid.wait(360).status["active"]
    assert stuck["message"] == f"Job {stuck['jobName']}: ImagePullBackOff: no such tag"
    forbid.world.obstacle = None
    forbid.wait(700)

    never_started = next(each for each in forbid.status["recentProblems"] if each["reason"] == "NeverStarted")
    assert "ImagePullBackOff" in never_started["message"]
    assert forbid.condition("LastRunSucceeded")["status"] == "True"


def test_stuck_jobs_do_not_pile_up_under_allow():
    allow = minutely()
    allow.world.obstacle = "Unschedulable"
    assert len(allow.wait(7200).world.stores["jobs"]) <= 18


def test_a_stuck_daily_run_makes_way_for_the_next_slot_instead_of_costing_it():
    daily = minutely(cron="0 1 * * *", concurrencyPolicy="Forbid")
    daily.world.obstacle = "Unschedulable"
    daily.wait(86400)
    assert len(daily.status["active"]) == 1
    daily.world.obstacle = None

    assert reasons(daily.wait(7200)) == ["NeverStarted", None]


def test_a_stuck_run_is_kept_under_catch_up_all_unless_a_start_timeout_is_set():
    patient = minutely(cron="0 * * * *", catchUp="All")
    patient.world.obstacle = "Unschedulable"
    assert len(patient.wait(4 * 3600 + 30).status["active"]) == 4
    patient.edit(podStartTimeout="10m")

    assert reasons(patient.wait(60)) == ["NeverStarted"] * 3


def test_timeout_frees_a_schedule_whose_job_never_ends():
    forbid = minutely(10_000, concurrencyPolicy="Forbid", timeout="150s").wait(250)

    assert reasons(forbid) == ["Overlap", "Overlap", "TimedOut"]
    assert len(forbid.slots) == 2


def test_a_refused_launch_is_retried_and_runs_once():
    hourly = minutely(cron="0 * * * *").wait(3599)
    hourly.disturb("jobs", "refused", 40)
    (waiting,) = hourly.wait(20).status["waiting"]
    assert waiting["reason"] == "BackendUnavailable"

    assert hourly.wait(60).slots == ["2027-03-01T01:00:00Z"]
    assert hourly.status["recentRuns"][0]["runId"] == waiting["runId"]


def test_at_most_five_caught_up_runs_are_active_and_the_days_own_do_not_wait_for_them():
    allow = minutely(1000, catchUp="All").wait(1)
    allow.outage(620)
    allow.wait(700)

    assert [slot[14:16] for slot in allow.slots] == ["01", "02", "03", "04", "05", "11"]


def test_pausing_holds_waiting_runs():
    wait = minutely(100, concurrencyPolicy="Wait").wait(130)
    wait.annotate({names.PAUSED: "incident"})
    assert len(wait.wait(600).slots) == 1
    wait.annotate({names.PAUSED: None})

    assert wait.wait(5).slots == ["2027-03-01T00:01:00Z", "2027-03-01T00:02:00Z"]


def test_a_failing_job_leaves_ready_true_and_last_run_false_until_a_success():
    failing = minutely(30)
    failing.world.job_fails = True
    failing.wait(130)
    assert failing.status["active"]
    assert (failing.condition("Ready")["status"], failing.condition("LastRunSucceeded")["status"]) == (
        "True",
        "False",
    )
    failing.world.job_fails = False

    assert failing.wait(90).condition("LastRunSucceeded")["status"] == "True"


def test_a_job_that_someone_deletes_fails_its_run():
    hourly = minutely(1000, cron="0 * * * *").wait(3610)
    hourly.world.delete("jobs", hourly.status["active"][0]["jobName"])

    assert reasons(hourly.wait(60)) == ["JobDeleted"]
    assert len(hourly.slots) == 1


def test_status_stays_small_at_its_fullest():
    crowded = minutely(cron="* * * * * *", catchUp="All")
    crowded.world.obstacle = "x" * 1000
    crowded.jam_status(510)
    crowded.wait(510).outage(1100)
    crowded.wait(1105)

    assert (len(crowded.status["active"]), len(crowded.status["waiting"])) == (500, 1000)
    assert len(str(crowded.status)) < 600_000


def test_suspending_gives_up_a_slot_that_is_being_refused():
    daily = minutely(cron="0 1 * * *")
    daily.disturb("jobs", "refused", 86400)
    daily.wait(3700).edit(suspend=True)

    assert daily.wait(2 * 86400).slots == []
    assert reasons(daily) == ["DefinitionChanged"]
