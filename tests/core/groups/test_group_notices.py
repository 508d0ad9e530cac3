"""A ScheduleGroup's onFailure. All on virtual time."""

import pytest

from rig.simulation.by_hand import at, cluster, finish
from rig.simulation.simulation import JOB, QUEUE

CHAT = {"http": {"url": "http://chat", "format": "slack"}}


def fleet(size, hook=CHAT, **spec):
    """The group, its members, and every notice that the group's status has held."""
    group = cluster({"selector": {}, "onFailure": hook, **spec})
    members = [group.add(f"m{number:02}", {"at": "01:00", "jobTemplate": JOB}) for number in range(size)]
    notices, store = {}, group.store_status

    def store_status(status):
        notices.update({each["sequence"]: each for each in status["ledger"]["outbox"]})
        return store(status)

    group.store_status = store_status
    return group, members, notices.values()


def test_members_that_fail_together_are_named_in_one_notice_beside_their_own_hooks():
    group, members, notices = fleet(20)
    members[0].edit(onFailure={"queue": QUEUE})
    at(group, "01:01:00")
    for member in members:
        finish(member, "Failed", then=0.2)
    group.wait(3600)

    (failure,) = [each["failure"] for each in notices]
    assert (failure["count"], failure["reason"]) == (20, "JobFailed")
    assert all(member.name in failure["message"] for member in members)
    assert len(group.executions) == 1
    assert members[0].executions[-1].origin == "onFailure"


def test_members_that_fail_three_at_a_time_give_a_few_notices_that_name_them_all():
    group, members, notices = fleet(26, maxActive=3)
    group.world.job_time, group.world.job_fails = 60, True
    at(group, "02:00:00")

    assert len(notices) == 3
    assert all(member.name in str(list(notices)) for member in members)


def test_a_member_that_keeps_failing_is_told_of_once_an_hour_and_does_not_delay_another():
    group, (noisy, other), notices = fleet(2)
    noisy.edit(at=None, every="minute")
    other.edit(at="00:30")
    group.world.job_time, group.world.job_fails = 1, True

    assert len(at(group, "00:29:00").executions) == 1
    assert len(at(group, "00:30:15").executions) == 2
    assert len(at(group, "01:29:00").executions) == 2
    assert [each["failure"]["count"] for each in notices] == [1, 30]


@pytest.mark.parametrize("seconds", [0.01, 1, 9, 10.05, 10.1, 30])
def test_a_failure_is_told_once_whenever_the_leader_dies(seconds):
    group, (member,), _ = fleet(1, {"queue": QUEUE})
    at(group, "01:01:00")
    finish(member, "Failed", then=seconds)
    group.crash()
    group.wait(600).crash()

    assert len(group.wait(600).executions) == 1


def test_a_chat_is_told_once_every_member_has_recovered():
    group, members, notices = fleet(2)
    at(group, "01:01:00")
    for member in members:
        finish(member, "Failed")
    for member in members:
        group.wait(60)
        assert [each.get("recovered") for each in notices] == [None]
        member.run_now()
        group.wait(5)
        finish(member)

    assert [each.get("recovered") for each in notices] == [None, True]


def test_an_object_that_joins_does_not_bring_old_failures_along():
    group, (member,), notices = fleet(1, selector={"matchLabels": {"tier": "backup"}})
    at(group, "01:01:00")
    finish(member, "Failed", then=600)
    member.label(tier="backup")

    assert group.wait(600).status["memberCount"] == 1
    assert not notices


def test_a_recovery_is_told_at_once_with_the_repeats_that_were_kept_back():
    group, (member,), notices = fleet(1)
    member.edit(at=None, every="minute")
    group.world.job_time, group.world.job_fails = 1, True
    at(group, "00:04:30").world.job_fails = False
    at(group, "00:05:10")

    assert [(each["failure"]["count"], each.get("recovered")) for each in notices] == [(1, None), (3, True)]
    assert {each["scheduledAt"] for each in notices} <= set(member.slots)
    assert len(at(group, "02:00:00").executions) == 2


def test_a_members_queue_that_nobody_reads_is_told():
    group, (member,), notices = fleet(1)
    member.edit(jobTemplate=None, queue=QUEUE)
    group.world.queues.workers_are_up = False
    at(group, "01:30:00")

    assert [each["failure"]["reason"] for each in notices] == ["NotConsumed"]
