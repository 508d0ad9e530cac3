"""`replacesCronJob`, on virtual time."""

from rig.simulation.simulation import JOB, Simulation


def set_cron_job(simulation, suspend=False, last=None, active=0):
    stored = simulation.world.stores["cronjobs"].get("old", {"metadata": {"name": "old"}})
    status = {
        "active": [{"name": "old-1", "uid": "a"}] * active,
        **({"lastScheduleTime": f"2027-03-01T00:{last}:00Z"} if last else {}),
    }
    simulation.world.store("cronjobs", stored, spec={"suspend": suspend}, status=status)


def replacing(**fields):
    """A minutely Schedule at 00:02:30, whose CronJob has served the slots so far."""
    simulation = Simulation({"every": "minute", "replacesCronJob": "old", "jobTemplate": JOB, **fields})
    set_cron_job(simulation)
    set_cron_job(simulation.wait(60), last="01")
    set_cron_job(simulation.wait(60), last="02")
    return simulation.wait(30)


def minutes(simulation):
    return [slot[14:16] for slot in simulation.slots]


def test_nothing_is_launched_while_the_cron_job_is_unsuspended():
    schedule = replacing()
    schedule.run_now()

    assert not schedule.wait(20).world.executions
    assert schedule.condition("Ready")["reason"] == "WaitingForCronJob"


def test_a_slot_just_after_the_suspension_is_not_lost():
    schedule = replacing().wait(28)
    set_cron_job(schedule, suspend=True, last="02")

    assert minutes(schedule.wait(70)) == ["03", "04"]
    assert schedule.status["counters"]["missed"] == 0


def test_a_slot_that_the_cron_job_records_just_after_its_suspension_is_not_repeated():
    schedule = replacing().wait(30)
    set_cron_job(schedule, suspend=True, last="02")
    set_cron_job(schedule.wait(3), suspend=True, last="03", active=1)

    assert minutes(schedule.wait(70)) == ["04"]


def test_the_cron_jobs_running_jobs_count_as_active():
    schedule = replacing(concurrencyPolicy="Forbid")
    set_cron_job(schedule, suspend=True, last="02", active=1)
    set_cron_job(schedule.wait(60), suspend=True, last="02")

    assert minutes(schedule.wait(60)) == ["04"]
    assert "CronJob old" in schedule.status["recentProblems"][0]["message"]


def test_a_deleted_cron_job_hands_its_slots_over():
    schedule = replacing()
    schedule.world.delete("cronjobs", "old")
    assert minutes(schedule.wait(60)) == ["03"]


def test_slots_are_unknown_when_the_cron_job_went_during_an_outage():
    schedule = replacing(catchUp="All")
    schedule.outage(180)
    set_cron_job(schedule.wait(60), last="03")
    schedule.world.delete("cronjobs", "old")

    assert minutes(schedule.wait(160)) == ["06"]
    assert schedule.status["counters"]["unknown"] == 3


def test_a_cron_job_of_the_schedules_own_name_counts_too():
    """A kustomize namePrefix renames both objects, but not replacesCronJob."""
    schedule = Simulation({"every": "minute", "replacesCronJob": "unprefixed", "jobTemplate": JOB})
    cron_job = schedule.world.store("cronjobs", {"metadata": {"name": "x"}, "spec": {}})
    assert not schedule.wait(150).slots

    status = {"lastScheduleTime": "2027-03-01T00:02:00Z"}
    schedule.world.store("cronjobs", cron_job, spec={"suspend": True}, status=status)
    assert minutes(schedule.wait(60)) == ["03"]
    assert not schedule.status["recentProblems"]


def test_a_cron_job_that_was_never_seen_is_reported_once():
    schedule = Simulation({"every": "hour", "replacesCronJob": "misspelt", "jobTemplate": JOB})
    schedule.wait(60).outage(10)
    (problem,) = schedule.wait(60).status["recentProblems"]

    assert (problem["reason"], problem["count"]) == ("CronJobNotFound", 1)
    assert "misspelt" in schedule.condition("Ready")["message"]
