"""What a hand-back makes of the state in which an operator was stopped, on virtual time."""

import pytest

from basalt.api.instant import instant, stamp
from basalt.cli.cron_jobs.pair import Pair
from rig.simulation.cron_job import CronJob
from rig.simulation.simulation import JOB, QUEUE, Simulation

KEPT = {"fromCronJob": {}}
COPIED = {"every": "minute", "replacesCronJob": "x"}
START = int(instant("2027-03-01T00:00:00Z"))


def served(spec=KEPT, **theirs):
    """A minutely pair at 00:01:30, whose Schedule has run the first slot."""
    schedule = Simulation(spec)
    cron_job = CronJob(schedule.world, **theirs)
    cron_job.hand_over()
    return schedule.wait(89.5), cron_job


def pair_of(schedule, cron_job):
    stores = schedule.world.stores
    return Pair(
        cron_job.body, schedule.body, stores["jobs"].values(), stores["pods"].values(), schedule.world.now
    )


def verdict(schedule, cron_job):
    """In minutes: the slot that the CronJob makes up, how many it cannot, and the newest of those."""
    pair = pair_of(schedule, cron_job)
    last = pair.last_slot(is_current=False)
    made_up, lost = pair.made_up(last), pair.lost(last)
    return made_up and (made_up - START) // 60, lost.total, [(slot - START) // 60 for slot in lost.newest]


@pytest.mark.parametrize("spec", [KEPT, COPIED | {"jobTemplate": JOB}])
def test_after_an_outage_the_newest_slot_is_made_up_and_the_others_are_named(spec):
    schedule, cron_job = served(spec)
    assert verdict(schedule, cron_job) == (None, 0, [])
    schedule.outage(1000)
    assert verdict(schedule.wait(360), cron_job) == (7, 5, [4, 5, 6])
    schedule.delete()
    assert verdict(schedule.wait(1), cron_job) == (7, 5, [4, 5, 6])


def test_a_slot_past_the_cron_jobs_deadline_is_named():
    schedule, cron_job = served(startingDeadlineSeconds=20)
    schedule.outage(1000)
    assert verdict(schedule.wait(60), cron_job) == (None, 1, [2])


def test_a_skip_holds_though_no_operator_saw_its_slot():
    schedule, cron_job = served()
    schedule.outage(1000)
    schedule.annotate({"basalt/skip": stamp(START + 120)})
    assert verdict(schedule.wait(60), cron_job) == (None, 0, [])


def test_a_message_that_status_may_lack_is_named_and_not_made_up():
    schedule, cron_job = served(COPIED | {"queue": QUEUE})
    schedule.outage(1000)
    assert verdict(schedule.wait(60), cron_job) == (None, 1, [2])


@pytest.mark.parametrize("staging", [{}, {"stageAhead": "20s"}], ids=["unstaged", "staged"])
@pytest.mark.parametrize("steps", range(7))
def test_wherever_the_leader_dies_its_slot_runs_once_or_is_named(staging, steps):
    schedule, cron_job = served(KEPT | staging)
    schedule.wait(29.9).crash_after(steps)
    schedule.wait(2).outage(1000)
    pair, (made_up, lost, _) = pair_of(schedule, cron_job), verdict(schedule, cron_job)
    released = [job for job in pair.running if pair.gated_pods(job)]
    assert (stamp(START + 120) in schedule.slots) + len(released) + (made_up == 2) + lost == 1
    assert not (staging and lost), "a staged Job serves the slot that was claimed"
