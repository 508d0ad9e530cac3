"""Replicas that are killed, absent or sharded lose no slot and repeat none."""

import signal
import time

import pytest

from rig.schedules import RARELY, Workload, every_slot, job_template, seconds, served, stamp, until
from rig.webhook import Answer, Held, always, webhook_receiver

EVERY_SLOT = {"catchUp": "All"}
EVERY_JOB = {**EVERY_SLOT, "jobHistory": {"succeeded": 100}, "jobTemplate": job_template()}


@pytest.fixture
def site(cluster, tmp_path):
    with served(cluster, tmp_path, replicas=0) as site:
        yield site


def assert_each_slot_ran_once(jobs, messages, since):
    until(lambda: jobs.job_slots()[-1] > since)
    messages.sends(after=since)
    for schedule, read, step in (jobs, jobs.job_slots, 5), (messages, messages.message_slots, 1):
        counters, slots = schedule.settle()["counters"], read()
        assert slots == every_slot(slots, step)
        assert (counters["succeeded"], counters["missed"], counters["failed"]) == (len(slots), 0, 0)


def test_the_standby_takes_over_from_a_killed_leader(site, tmp_path):
    work = Workload(tmp_path)
    site.operators.start(2)
    jobs = site.create("jobs", every="5s", **EVERY_JOB)
    messages = site.create("messages", every="1s", **EVERY_SLOT)
    alone = site.create(
        "alone", every="3s", concurrencyPolicy="Forbid", jobTemplate=job_template(work.script)
    )
    until(work.starts)
    jobs.reaches("started", 1)
    messages.reaches("started", 1)

    leader = site.operators.leader()
    leader.kill()
    site.operators.leader(timeout=90, but=leader)

    skipped = alone.count("skippedOverlaps")
    assert_each_slot_ran_once(jobs, messages, since=time.time())
    alone.reaches("skippedOverlaps", skipped + 1)
    assert len(alone.jobs()) == len(work.starts()) == 1


def test_an_outage_is_caught_up_by_policy_and_requests_made_in_it_are_served(site):
    (first,) = site.operators.start()
    latest = site.create("latest", every="1s")
    messages = site.create("messages", every="1s", **EVERY_SLOT)
    jobs = site.create("jobs", every="5s", **EVERY_JOB)
    known = site.create("known", **RARELY)
    for schedule in latest, messages, jobs:
        schedule.reaches("started", 1)
    known.condition("Ready")

    assert first.stop() == 0
    stopped_at = time.time()
    unseen = site.create("unseen", **RARELY)
    for schedule in known, unseen:
        schedule.annotate("basalt/run-now", "true")
    time.sleep(5)  # The outage.
    restarted_at = time.time()
    site.operators.start()

    latest.sends(after=restarted_at)
    status, slots = latest.settle(), latest.message_slots()
    assert slots == sorted(set(slots))
    assert not [slot for slot in slots if stopped_at < slot < restarted_at - 1]
    assert status["counters"]["missed"] == len(every_slot(slots, 1)) - len(slots)
    assert {(each["outcome"], each["reason"]) for each in status["recentProblems"]} == {
        ("Missed", "Superseded")
    }
    latest.event("Superseded")
    assert_each_slot_ran_once(jobs, messages, since=restarted_at)
    for schedule in known, unseen:
        schedule.reaches("succeeded", 1)
        assert [message["trigger"] for message in schedule.messages()] == ["manual"]


def test_a_relabelled_schedule_moves_to_the_other_shard(site):
    old, new = (site.operators.spawn(f"--shard-selector=shard={shard}") for shard in "ab")
    for replica in old, new:
        replica.wait_until_ready()
    until(lambda: old.leading and new.leading)
    in_a = {"labels": {"shard": "a"}}
    jobs = site.create("jobs", in_a, every="5s", **EVERY_JOB)
    messages = site.create("messages", in_a, every="1s", **EVERY_SLOT)
    stray = site.create("stray", every="1s")
    for schedule in jobs, messages:
        schedule.reaches("started", 1)

    for schedule in jobs, messages:
        site.cluster.patch(schedule.path, {"metadata": {"labels": {"shard": "b"}}})
    moved_at = time.time()
    until(lambda: jobs.job_slots()[-1] > moved_at)
    messages.sends(2, after=moved_at)
    old.stop()

    assert_each_slot_ran_once(jobs, messages, since=time.time())
    assert not stray.messages()


def test_a_stopping_leader_lets_its_call_end_and_leaves_new_ones_to_the_next(site):
    site.operators.start(2)
    leader, answer = site.operators.leader(), Held(Answer())
    with webhook_receiver() as slow, webhook_receiver() as other:
        always(slow, answer)
        messages = site.create("messages", every="1s")
        long = site.create("long", http={"url": slow.url}, **RARELY)
        long.ask()
        until(lambda: slow.requests)
        slot = stamp(time.time() + 9)
        later = site.create("later", http={"url": other.url}, every="1s", notBefore=slot, notAfter=slot)
        later.condition("Ready")

        leader.signal(signal.SIGTERM)
        messages.sends(2, after=seconds(slot))
        assert leader.leading
        assert not other.requests

        answer.release()
        assert leader.process.wait(20) == 0
        assert long.count("succeeded") == len(slow.requests) == 1
        assert later.reaches("succeeded", 1)["counters"]["started"] == len(other.requests) == 1
    slots = messages.message_slots()
    assert slots == sorted(set(slots))
