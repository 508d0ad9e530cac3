"""`fromCronJob` and `WaitLatest`, on virtual time."""

import random

import pytest

from basalt.api.cron_jobs.template_drift import first_difference
from basalt.api.instant import instant, stamp
from basalt.core.herds import CALM
from rig.simulation.cron_job import CronJob
from rig.simulation.simulation import JOB, Simulation


def paired(own=None, seed=0, calm=CALM, **theirs):
    schedule = Simulation({"fromCronJob": {}, **(own or {})}, seed=seed, calm=calm)
    return schedule, CronJob(schedule.world, **theirs)


def minutes(slots):
    return [int(slot[14:16]) for slot in slots]


def with_image(image):
    return {"spec": {"template": {"spec": {"containers": [{"name": "main", "image": image}]}}}}


def test_a_cron_job_is_served_only_while_it_is_suspended_and_annotated():
    schedule, cron_job = paired()
    assert schedule.wait(90).condition("Ready")["reason"] == "WaitingForCronJob"
    cron_job.edit(suspend=True)
    assert schedule.wait(120).condition("Ready")["reason"] == "Suspended"
    cron_job.hand_over()
    schedule.wait(120)

    assert (minutes(cron_job.slots), minutes(schedule.slots)) == ([1], [4, 5])
    assert cron_job.body["status"]["lastScheduleTime"] == schedule.slots[-1]
    assert cron_job.body["status"]["lastSuccessfulTime"] == schedule.status["lastSuccessfulTime"]


def test_without_its_cron_job_a_schedule_is_stalled_until_it_comes():
    schedule = Simulation({"fromCronJob": {"name": "other"}}).wait(5)
    assert schedule.condition("Stalled")["reason"] == "CronJobNotFound"
    CronJob(schedule.world, "other").hand_over()

    assert minutes(schedule.wait(60).slots) == [1]
    assert schedule.condition("Stalled")["status"] == "False"


def test_a_template_is_kept_only_while_a_schedule_names_its_cron_job():
    first = Simulation({"every": "day", "jobTemplate": JOB})
    CronJob(first.world, "old").hand_over()
    kept = first.wait(1).leader.controller.cache.workloads._cron_jobs.values()
    assert [each.template for each in kept] == [None]

    later = first.add("old", {"fromCronJob": {}})
    first.wait(65)
    assert minutes(later.slots) == [1]
    later.delete()
    first.wait(130)
    assert [each.template for each in kept] == [None]


def test_edits_of_the_cron_job_are_followed_and_the_schedules_own_fields_win():
    schedule, cron_job = paired({"timeZone": "Asia/Tokyo"}, timeZone="Europe/Oslo")
    cron_job.hand_over()
    schedule.wait(70)
    cron_job.edit(schedule="*/3 * * * *", jobTemplate=with_image("new"))

    assert minutes(schedule.wait(300).slots) == [1, 3, 6]
    assert schedule.status["timeZone"] == "Asia/Tokyo"
    newest = list(schedule.world.stores["jobs"].values())[-1]
    assert newest["spec"]["template"]["spec"]["containers"][0]["image"] == "new"
    cron_job.edit(jobTemplate={**JOB, "typo": 1})
    assert schedule.wait(5).condition("Stalled")["reason"] == "InvalidTemplate"


def test_a_job_that_the_suspension_kept_the_controller_from_recording_is_not_repeated():
    schedule, cron_job = paired(concurrencyPolicy="Forbid")
    schedule.world.job_time, cron_job.lag = 70, 2
    schedule.wait(62.5)
    cron_job.hand_over()
    schedule.wait(100)

    assert (minutes(cron_job.slots), minutes(schedule.slots)) == ([1], [2])
    assert not schedule.world.overlaps


@pytest.mark.parametrize("steps", range(12))
def test_a_claimed_slot_is_launched_though_its_leader_dies_and_the_cron_job_is_resumed(steps):
    schedule, cron_job = paired()
    cron_job.hand_over()
    schedule.wait(59).crash_after(steps)
    schedule.wait(1.5)
    cron_job.hand_back()

    assert minutes(sorted(schedule.wait(90).slots + cron_job.slots)) == [1, 2]


def test_slots_are_unknown_if_the_cron_job_was_resumed_during_an_outage():
    schedule, cron_job = paired()
    cron_job.hand_over()
    schedule.wait(70).outage(300)
    schedule.wait(200)
    cron_job.hand_back()

    assert schedule.wait(120).status["counters"]["unknown"] == 4
    assert (minutes(schedule.slots), minutes(cron_job.slots)) == ([1], [4, 5, 6])


@pytest.mark.parametrize(("policy", "job_time"), [("Allow", 80), ("Forbid", 20), ("Forbid", 80)])
def test_handing_over_and_back_at_any_moment_loses_no_slot_and_repeats_none(policy, job_time):
    for seed in range(40):
        chance = random.Random(seed)
        schedule, cron_job = paired(seed=seed, calm=seed % 2 * CALM, concurrencyPolicy=policy)
        world = schedule.world
        world.job_time, cron_job.lag = job_time, chance.choice((0.01, 0.3, 2))
        for turn in range(8):
            offset = chance.choice((chance.uniform(-0.3, 0.3), chance.uniform(-4, 4), chance.uniform(0, 60)))
            moment = (world.now + 15) // 60 * 60 + 60 + offset
            if chance.random() < 0.5:
                schedule.wait(moment - world.now - 5).crash_after(chance.randrange(10))
            schedule.wait(moment - world.now)
            cron_job.hand_back() if turn % 2 else cron_job.hand_over()
        ran = sorted(map(instant, schedule.wait(130).slots + cron_job.slots))

        assert len(set(ran)) == len(ran), f"seed {seed} repeats a slot"
        assert not world.stopped
        assert not world.gated_pods
        if job_time < 60 or policy == "Allow":
            assert ran == list(range(int(ran[0]), int(ran[-1]) + 1, 60)), (
                f"seed {seed}: {list(map(stamp, ran))}"
            )
        if policy == "Forbid":
            assert not world.overlaps, f"seed {seed}"
            assert len(ran) >= (ran[-1] - ran[0]) // max(job_time + 15, 60), f"seed {seed} stood idle"


def test_wait_latest_starts_the_newest_held_slot_late_and_skips_the_others():
    latest = Simulation({"every": "minute", "concurrencyPolicy": "WaitLatest", "jobTemplate": JOB})
    latest.world.job_time = 200
    latest.wait(270)

    assert minutes(latest.slots) == [1, 4]
    assert (latest.status["counters"]["skippedOverlaps"], latest.status["counters"]["missed"]) == (2, 0)
    assert not latest.world.overlaps


def test_status_says_while_a_replaced_cron_jobs_template_differs():
    schedule = Simulation({"every": "hour", "replacesCronJob": "x", "jobTemplate": with_image("v1")})
    cron_job = CronJob(schedule.world, suspend=True, jobTemplate=with_image("v1"))
    assert schedule.wait(5).condition("TemplateInSync")["status"] == "True"
    cron_job.edit(jobTemplate=with_image("v2"))
    assert schedule.wait(5).condition("TemplateInSync")["message"].endswith("containers.0.image")

    schedule.world.delete("cronjobs", "x")
    assert "TemplateInSync" not in [each["type"] for each in schedule.wait(5).status["conditions"]]


@pytest.mark.parametrize(
    ("written", "stored", "same"),
    [
        ({"limits": {"cpu": 0.5, "memory": "1024Mi"}}, {"limits": {"cpu": "500m", "memory": "1Gi"}}, True),
        ({"limits": {"memory": "1G"}}, {"limits": {"memory": "1Gi"}}, False),
        ({"readOnly": False}, {"dnsPolicy": "ClusterFirst", "metadata": {"creationTimestamp": None}}, True),
        ({}, {"dnsPolicy": "None"}, False),
        ({}, {"backoffLimit": 0}, False),
        ({"env": [{"name": "A"}]}, {"env": [{"name": "A"}, {"name": "B"}]}, False),
        ({"spec": "text"}, {"spec": {"a": 1}}, False),
    ],
)
def test_what_the_api_server_fills_in_is_no_difference(written, stored, same):
    assert (first_difference(written, stored) is None) == same
