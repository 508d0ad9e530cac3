"""A Pod on a dead node never ends. Neither that nor anything else may make a limit count wrongly."""

import pytest

from basalt.api import names
from rig.node_states import NEWER, NO_IMAGE, NODE, OLDER, TAINTED, ByHand, pod_status, problems
from rig.simulation.by_hand import at, cluster, finish
from rig.simulation.simulation import JOB

FORBID = {"every": "hour", "concurrencyPolicy": "Forbid", "jobTemplate": JOB}
VERSIONS = pytest.mark.parametrize("version", [OLDER, NEWER])


def running(time="01:10:00", **fields):
    hourly = at(cluster(FORBID | fields), time)
    return hourly, ByHand(hourly)


@VERSIONS
def test_a_job_that_fails_on_a_dead_node_ends_its_run_and_names_the_node(version):
    hourly, job = running()
    job.pod_is_deleted(TAINTED)
    job.job_ends(version=version)

    (run,) = hourly.wait(65).status["recentRuns"]
    assert (run["outcome"], run["podReason"], run["podGone"]) == ("Failed", "DeletionByTaintManager", True)
    assert f"on node {NODE}" in run["message"]
    assert len(at(hourly, "02:00:01").slots) == 2


@VERSIONS
def test_a_job_that_succeeds_beside_a_lost_pod_is_a_success_even_if_it_is_then_cancelled(version):
    hourly, job = running()
    job.pod_is_deleted(TAINTED)
    job.another_pod(pod_status("Succeeded", job.ended(0)))
    job.job_ends(succeeded=True, version=version)
    hourly.annotate({names.CANCEL: "all/1"})

    assert [run["outcome"] for run in hourly.wait(5).status["recentRuns"]] == ["Succeeded"]
    assert len(at(hourly, "02:00:01").slots) == 2


@pytest.mark.parametrize(
    "replacement", [None, NO_IMAGE], ids=["waits for the lost Pod", "cannot start another"]
)
def test_a_job_that_gets_nowhere_after_losing_its_pod_is_told_and_gives_way_to_the_next_slot(replacement):
    hourly, job = running()
    job.pod_is_deleted(TAINTED)
    if replacement:
        job.another_pod(pod_status("Pending", replacement))
    job.job_is(active=int(bool(replacement)), ready=0, terminating=1)

    assert ("no such tag" if replacement else NODE) in problems(at(hourly, "01:30:00"))["Overdue"]
    assert not job.is_stopped
    assert at(hourly, "02:00:05") and job.is_stopped
    if replacement:
        hourly.world.delete("pods", f"{job.pod_name}-2")
    assert len(at(hourly, "02:02:00").slots) == 2
    assert NODE in problems(hourly)["JobFailed"]


def test_a_job_that_works_on_in_another_pod_is_left_alone():
    hourly, job = running()
    job.pod_is_deleted(TAINTED)
    job.another_pod(pod_status("Running", {"running": {}}))

    assert set(problems(at(hourly, "03:30:00"))) == {"Overlap"}
    assert not job.is_stopped


@VERSIONS
@pytest.mark.parametrize("goes", [True, False], ids=["until it goes", "until 30 s past its grace period"])
@pytest.mark.parametrize("policy", ["Forbid", "Wait", "Replace"])
def test_a_slot_waits_for_the_pod_of_a_run_that_has_succeeded(version, goes, policy):
    hourly, job = running("01:59:50", concurrencyPolicy=policy)
    job.pod_is_deleted(grace=120)
    job.job_ends(succeeded=True, version=version)
    hourly.wait(2).outage(20)

    assert len(at(hourly, "02:01:00" if goes else "02:02:19").slots) == 1
    if goes:
        job.pod_goes()
    assert len(hourly.wait(2).slots) == 2


def test_a_pod_watch_that_is_behind_a_complete_job_delays_no_slot():
    hourly, _ = running("01:59:55")
    hourly.stale("pods", 20)
    finish(hourly)

    assert len(at(hourly, "02:00:01").slots) == 2


def made_again(subject, job, orphan=False):
    """The object is deleted and made again. Its Pod is given five minutes to stop, or is orphaned."""
    spec = subject.body["spec"]
    job.world.delete("objects", subject.name)
    if not orphan:
        job.pod_is_deleted(grace=300)
        del job.world.stores["jobs"][job.name]
        job.simulation.relist()
    return job.simulation.add(subject.name, spec)


@pytest.mark.parametrize("restart", [False, True])
def test_forbid_waits_for_the_stopping_pod_of_a_deleted_schedule_of_its_name(restart):
    hourly, job = running("01:58:00")
    again = made_again(hourly, job)
    if restart:
        hourly.outage(30)

    assert at(hourly, "02:01:00") and not again.slots
    job.pod_goes()
    assert hourly.wait(1) and len(again.slots) == 1


def test_forbid_skips_a_slot_beside_the_job_that_a_deleted_schedule_of_its_name_has_orphaned():
    hourly, job = running("01:58:00")
    again = made_again(hourly, job, orphan=True)

    assert at(hourly, "02:01:00") and job.name in problems(again)["Overlap"]
    hourly.world.finish(job.job, "Complete")
    assert at(hourly, "03:01:00") and len(again.slots) == 1


def test_the_pod_of_someones_copy_of_a_job_is_in_nobodys_way():
    hourly, job = running()
    owner = {"name": "copy", "uid": "copy", "controller": True}
    metadata = {"name": "copy", "labels": job.pod["metadata"]["labels"], "ownerReferences": [owner]}
    hourly.world.store("pods", job.pod, metadata=metadata)
    finish(hourly)

    assert len(at(hourly, "02:00:01").slots) == 2


def test_a_timeout_deletes_a_pod_that_works_on_without_its_job():
    hourly, job = running(timeout="30m")
    del hourly.world.stores["jobs"][job.name]
    hourly.relist()

    assert at(hourly, "01:29:00").world.stores["pods"]
    assert not at(hourly, "01:31:00").world.stores["pods"]
    assert hourly.status["recentRuns"][0]["reason"] == "TimedOut"


def one_place():
    """The holder has been running for five minutes, and the other member waits."""
    group = cluster({"selector": {"matchLabels": {"tier": "backup"}}, "maxActive": 1})
    holder, other = (
        group.add(name, {"at": time, "jobTemplate": JOB}).label(tier="backup")
        for name, time in (("holder", "01:00"), ("other", "01:01"))
    )
    return at(group, "01:05:00"), holder, other, ByHand(group)


def lose_job(job):
    del job.world.stores["jobs"][job.name]
    job.simulation.relist()


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("goes", [True, False], ids=["until it goes", "until 30 s past its grace period"])
@pytest.mark.parametrize("fate", ["succeeds", "Job deleted", "member deleted", "member made again"])
def test_a_stopping_pod_keeps_its_place_in_a_group(fate, goes, restart):
    group, holder, other, job = one_place()
    job.pod_is_deleted(grace=300)
    if fate == "succeeds":
        job.job_ends(succeeded=True, version=NEWER)
    elif fate == "member made again":
        made_again(holder, job).label(tier="backup")
    else:
        if fate == "member deleted":
            group.world.delete("objects", "holder")
        lose_job(job)
    if restart:
        group.outage(30)

    assert at(group, "01:10:29").status["activeCount"] == 1
    assert not other.slots
    if goes:
        job.pod_goes()
    group.wait(0.5 if goes else 2)
    assert len(other.slots) == 1


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("how", ["relabelled", "no longer selected"])
def test_a_member_that_leaves_keeps_its_place_until_its_job_has_ended(how, restart):
    group, holder, other, job = one_place()
    if how == "relabelled":
        holder.label(tier="other")
    else:
        other.label(tier="backup", size="small")
        group.edit(selector={"matchLabels": {"size": "small"}})
    if restart:
        group.outage(30)
    job.pod_goes()  # Its Job is about to make another.

    assert at(group, "01:30:00").status["activeCount"] == 1
    assert not other.slots
    finish(holder)
    assert len(other.slots) == 1


def test_a_member_that_leaves_and_comes_back_is_counted_once():
    group, holder, _, _ = one_place()
    holder.label(tier="other")
    group.wait(5)
    holder.label(tier="backup")

    assert (group.wait(5).status["activeCount"], group.status["activeMembers"]) == (1, ["holder"])
