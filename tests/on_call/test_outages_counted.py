"""Slots that one cause left undone are told as one count, and made up for by as few commands as are safe."""

import re

import pytest

from basalt.api import names
from basalt.cli.triage import advice
from basalt.cli.triage.concerns import in_detail, summed_up
from basalt.cli.triage.states import Outlook
from rig import scenes
from rig.simulation.simulation import JOB, QUEUE, Simulation

HOUR = 3600


def judged(schedule):
    now = schedule.world.now
    return in_detail(schedule.body, Outlook(now, now - 12 * HOUR, True))


def advised(schedule):
    """Each command for the worst concern, as its verb and its times of day."""
    commands = (step.command for step in advice.steps(schedule.body, judged(schedule)[0], advice.Setting()))
    return [" ".join((each.split()[1], *re.findall(r"T(\d\d:\d\d)", each))) for each in commands if each]


def without_redis(slots, how="refused", **spec):
    """From the slot at 00:03, so many are overtaken, and the next one waits."""
    schedule = Simulation({"every": "minute", "queue": QUEUE, **spec}).wait(170)
    schedule.disturb("queue", how, slots * 60 + 40)
    return schedule.wait(slots * 60 + 36)


@pytest.mark.parametrize(
    ("how", "spec", "words"),
    [
        ("refused", {}, "missed 10 slots since 2027-03-01T00:03:00Z"),
        ("dropped", {}, "whether 10 earlier slots went out"),
        ("refused", {"catchUp": "All"}, "11 runs wait"),
    ],
)
def test_an_outage_that_goes_on_is_as_old_as_its_first_slot(how, spec, words):
    schedule = without_redis(10, how, **spec)
    concerns = judged(schedule)
    assert (concerns[0].state, round(schedule.world.now - concerns[0].at)) == ("Stuck", 626)
    assert words in summed_up(concerns)


@pytest.mark.parametrize("how", ["refused", "dropped"])
def test_one_backfill_makes_up_for_an_outage_and_the_verdict_lasts(how):
    schedule = without_redis(10, how).wait(1200)
    assert judged(schedule)[0].cause.startswith("10 slots since 2027-03-01T00:03:00Z: Superseded")
    assert advised(schedule) == ["backfill 00:03 00:12"]
    schedule.annotate({names.BACKFILL: "2027-03-01T00:03:00Z/2027-03-01T00:12:00Z/a"})
    assert judged(schedule.wait(60)) == []
    assert judged(schedule.wait(4 * HOUR)) == []


@pytest.mark.parametrize("how", ["refused", "dropped"])
def test_no_advised_backfill_repeats_a_slot_that_has_run(how):
    schedule = without_redis(10, how).wait(120)
    schedule.annotate({names.RETRY: "2027-03-01T00:11:00Z/a"})
    schedule.wait(60).disturb("queue", how, 180)
    schedule.wait(400)
    assert advised(schedule) == ["backfill 00:03 00:10", "retry 00:12", "backfill 00:17 00:18"]
    assert judged(schedule)[0].slots == 11


def test_an_outage_that_is_longer_than_the_history_is_counted_whole():
    schedule = without_redis(240).wait(300)
    assert (judged(schedule)[0].slots, advised(schedule)) == (240, ["backfill 00:03 04:02"])


def test_failures_in_a_row_are_counted_and_one_retry_comes_before_their_backfill():
    schedule = Simulation({"every": "10m", "jobTemplate": JOB}).wait(1500)
    schedule.world.job_fails = True
    assert judged(schedule.wait(2400))[0].cause.startswith("4 slots since 2027-03-01T00:30:00Z: JobFailed")
    assert advised(schedule) == ["logs", "retry 01:00", "backfill 00:30 00:50"]


def test_status_gives_the_backfill_while_the_broker_is_still_down(room, basalt):
    schedule = scenes.begin({"every": "10m", "queue": QUEUE}, 3).wait(HOUR)
    schedule.disturb("queue", "refused", 9 * HOUR)
    room.put(scenes.named(scenes.until_now(schedule), "shop/mail"))
    out = basalt("status", code=1).stdout
    assert re.search(r"Stuck +mail for 1\d\dm", out) and "Missed: 11 slots since" in out
    assert out.count("basalt backfill mail") == 1 and "basalt retry" not in out
