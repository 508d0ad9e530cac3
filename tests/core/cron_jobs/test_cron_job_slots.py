"""What a Schedule says of its CronJob is true, and each slot of the pair has one fate."""

import pytest

from basalt.api.instant import stamp
from basalt.cli.triage.concerns import concerns_of
from basalt.cli.triage.states import Outlook
from rig.simulation.cron_job import CronJob
from rig.simulation.notices import ALERTS, recording
from rig.simulation.simulation import JOB, Simulation

KEPT = {"fromCronJob": {}}
COPIED = {"every": "minute", "replacesCronJob": "x", "jobTemplate": JOB}
both_ways = pytest.mark.parametrize("spec", [KEPT, COPIED], ids=["fromCronJob", "replacesCronJob"])


def minutes(slots):
    return [int(slot[14:16]) for slot in slots]


def pause(schedule):
    schedule.annotate({"basalt/paused": "incident"})


def suspend(schedule):
    schedule.edit(suspend=True)


def pause_its_group(schedule):
    schedule.label(team="a")
    schedule.add("group", {"selector": {"matchLabels": {"team": "a"}}}, {"basalt/paused": "incident"})


def served(spec=KEPT, **theirs):
    """A minutely pair at 00:01:30, whose Schedule has run the first slot."""
    schedule = Simulation(spec)
    cron_job = CronJob(schedule.world, **theirs)
    cron_job.hand_over()
    return schedule.wait(89.5), cron_job


@both_ways
@pytest.mark.parametrize(
    ("stop", "word"), [(pause, "Paused"), (suspend, "Suspended"), (pause_its_group, "Paused")]
)
def test_a_schedule_says_that_it_is_stopped_only_once_its_cron_job_is(spec, stop, word):
    schedule = Simulation(spec)
    cron_job = CronJob(schedule.world)
    stop(schedule.wait(5))
    ready = schedule.wait(70).condition("Ready")
    assert (ready["reason"], schedule.status["suspended"]) == ("WaitingForCronJob", False)
    assert "CronJob x goes on" in ready["message"]

    cron_job.hand_over()
    assert not schedule.wait(5).status["suspended"], "its controller may have a launch under way"
    assert (schedule.wait(120).condition("Ready")["reason"], schedule.status["suspended"]) == (word, True)
    assert (minutes(cron_job.slots), schedule.slots) == ([1], [])

    cron_job.hand_back()
    assert not schedule.wait(5).status["suspended"]


@both_ways
def test_a_resumed_cron_job_does_not_run_the_slot_that_was_skipped(spec):
    schedule, cron_job = served(spec)
    schedule.annotate({"basalt/skip": stamp(int(schedule.world.now) + 30)})
    schedule.wait(50)
    cron_job.hand_back()
    schedule.wait(60)
    assert (minutes(schedule.slots), minutes(cron_job.slots)) == ([1], [3])


@pytest.mark.parametrize("stop", [pause, suspend, pause_its_group])
def test_a_resumed_cron_job_does_not_make_up_a_slot_that_fell_in_a_pause(stop):
    schedule, cron_job = served()
    stop(schedule)
    schedule.wait(110)
    cron_job.hand_back()
    schedule.wait(60)
    assert (minutes(schedule.slots), minutes(cron_job.slots)) == ([1], [4])
    assert not schedule.status.get("waiting")


def test_a_resumed_cron_job_does_not_run_a_slot_that_was_counted_as_missed():
    schedule, cron_job = served({**KEPT, "startingDeadline": "10s"})
    schedule.outage(45)
    assert schedule.wait(70).status["counters"]["missed"] == 1
    cron_job.hand_back()
    schedule.wait(30)
    assert minutes(cron_job.slots) == [3]


def test_a_replaced_cron_job_is_resumed_with_no_repeat_and_makes_up_the_slot_of_a_pause():
    """People pause the Schedule to roll back, and rely on the CronJob for the slot that falls meanwhile."""
    schedule, cron_job = served(COPIED)
    assert cron_job.body["status"]["lastScheduleTime"] == schedule.slots[-1]
    pause(schedule)
    schedule.wait(50)
    cron_job.hand_back()
    schedule.wait(10)
    assert (minutes(schedule.slots), minutes(cron_job.slots)) == ([1], [2])


@pytest.mark.parametrize("fault", [lambda _: None, lambda each: each.outage(30)], ids=["led", "restarted"])
def test_a_slot_is_caught_up_when_its_cron_job_comes_back(fault):
    schedule, cron_job = served(schedule="*/10 * * * *")
    schedule.wait_until("2027-03-01T00:04:00Z").world.delete("cronjobs", "x")
    fault(schedule.wait(10))
    schedule.wait_until("2027-03-01T00:10:15Z")
    CronJob(schedule.world, schedule="*/10 * * * *").hand_over()
    assert minutes(schedule.wait(60).slots) == [10]
    assert not cron_job.slots


def test_the_slots_of_an_absent_cron_job_are_counted_and_told():
    schedule, told = recording({**KEPT, "onFailure": ALERTS})
    CronJob(schedule.world).hand_over()
    schedule.wait(89.5).world.delete("cronjobs", "x")
    schedule.wait(300).outage(60)
    schedule.wait(120).edit(timeout="1h")
    schedule.wait(120)
    assert (schedule.status["counters"]["missed"], len(schedule.status["waiting"])) == (8, 1)
    assert "no CronJob x" in told[0].failure.message


@pytest.mark.parametrize("outage", [0, 100])
def test_a_slot_from_before_a_running_cron_job_was_made_again_is_missed(outage):
    schedule, _ = served()
    if outage:
        schedule.outage(outage)
    schedule.world.delete("cronjobs", "x")
    again = CronJob(schedule.wait(45).world)
    schedule.wait(outage or 5)
    assert (schedule.status["counters"]["missed"], schedule.status.get("waiting", [])) == (1, [])
    assert 2 not in minutes(schedule.slots + again.slots)


def test_a_cron_job_that_was_off_when_it_went_misses_nothing():
    schedule, cron_job = served()
    cron_job.edit({})
    schedule.wait(5).world.delete("cronjobs", "x")
    schedule.wait(5).outage(30)
    assert schedule.wait(400).status["counters"]["missed"] == 0


def test_a_pause_that_has_not_stopped_the_cron_job_needs_a_person_and_its_group_says_so():
    schedule = Simulation(KEPT)
    cron_job = CronJob(schedule.world)

    def concerns():
        outlook = Outlook(schedule.world.now, 0)
        return [(each.reason, each.needs_a_person) for each in concerns_of(schedule.body, outlook)]

    pause_its_group(schedule.wait(5))
    group = schedule.wait(70).subjects["group"]
    assert concerns() == [("WaitingForCronJob", True)]
    assert "does not stop the CronJobs of 1" in group.condition("Ready")["message"]
    cron_job.hand_over()
    schedule.wait(80)
    assert (concerns(), group.condition("Ready")["message"]) == ([("Paused", False)], "paused: incident")


@both_ways
def test_what_a_cron_job_ran_during_an_outage_is_not_called_missed_after_an_edit(spec):
    schedule, cron_job = served(spec)
    schedule.outage(200)
    cron_job.hand_back()
    schedule.wait(100).edit(timeZone="Asia/Tokyo")
    schedule.wait(110)
    assert (minutes(cron_job.slots), schedule.status["counters"]["missed"]) == ([2, 3, 4], 0)
