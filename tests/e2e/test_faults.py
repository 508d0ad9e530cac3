"""A Schedule that cannot run says why, and holds up no other."""

import select
import socket
import time

import pytest

from rig.operators import Operator
from rig.schedules import RARELY, every_slot, job_template, served, until


@pytest.fixture
def silent():
    """A socket whose connections the kernel accepts, and nobody answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


def address(server):
    return f"127.0.0.1:{server.getsockname()[1]}"


def was_dialled(server):
    return bool(select.select([server], [], [], 0)[0])


def assert_keeps_firing(schedule):
    slots = schedule.sends(3, after=time.time())
    assert slots == every_slot(slots, 1)


def forbid(site, resource):
    """Set a quota of none, and give its path once it is in force."""
    quota = {"metadata": {"name": "none"}, "spec": {"hard": {resource: "0"}}}
    site.cluster.create(site.core("resourcequotas"), quota)
    path = site.core("resourcequotas/none")
    until(lambda: site.cluster.get(path)["status"]["used"])
    return path


def test_apply_refuses_the_31st_of_april(site):
    with pytest.raises(AssertionError, match="CRON_INVALID"):
        site.apply(site.manifest("april", cron="0 0 31 4 *"))


def test_an_impossible_date_a_typo_and_a_missing_secret_stall_only_their_own_schedule(site):
    healthy = site.create("healthy", every="1s", catchUp="All")
    never = site.create("never", cron="0 0 31 4-6/2 *")
    typo = site.create("typo", **RARELY, jobTemplate=job_template(container={"comand": ["true"]}))
    queue = {"name": site.stream("secretless"), "urlFrom": {"name": "broker", "key": "url"}}
    secretless = site.create("secretless", every="1s", queue=queue)

    for schedule, reason, words in (
        (never, "InvalidDefinition", "CRON_INVALID"),
        (typo, "InvalidTemplate", "comand"),
        (secretless, "SecretUnusable", "broker"),
    ):
        assert words in schedule.condition("Stalled", reason=reason)["message"]
        schedule.condition("Ready", holds=False)
        assert words in schedule.event(reason)["message"]
    assert_keeps_firing(healthy)

    site.secret("broker", url=site.cluster.redis_url)
    typo.edit(jobTemplate=job_template())
    for schedule in secretless, typo:
        schedule.condition("Stalled", holds=False)
    secretless.sends()


def test_a_closed_destination_stalls_and_is_never_dialled(cluster, tmp_path, silent):
    with served(cluster, tmp_path, replicas=0) as site:
        scope = [f"--namespace={site.namespace}", f"--lease-namespace={site.namespace}"]
        site.operators.all.append(Operator(site.operators.kubeconfig, tmp_path / "strict.log", scope))
        site.operators.leader(timeout=90)
        closed = [
            site.create("queue", every="1s", queue={"name": "q", "url": f"redis://{address(silent)}"}),
            site.create("call", every="1s", http={"url": f"http://{address(silent)}/"}),
        ]
        healthy = site.create("healthy", every="3s", jobTemplate=job_template())

        for schedule in closed:
            message = schedule.condition("Stalled", reason="DestinationRefused")["message"]
            assert "--allow-destination" in message and "127.0.0.1" in message
        stalled_at = time.time()
        until(lambda: healthy.job_slots()[-1] > stalled_at)
        assert not was_dialled(silent)


def test_a_silent_backend_costs_another_schedule_no_slot(site, silent):
    healthy = site.create("bystander", every="1s", catchUp="All")
    dead = site.create("dead", every="1s", queue={"name": "q", "url": f"redis://{address(silent)}"})
    until(lambda: was_dialled(silent))

    assert_keeps_firing(healthy)
    dead.event("BackendUnavailable")
    assert dead.count("succeeded") == 0
    assert_keeps_firing(healthy)


def assert_never_starts(schedule, cause):
    (run,) = schedule.reaches("failed", 1)["recentRuns"]
    assert run["reason"] == "NeverStarted"
    assert cause in run["message"]


def test_a_pod_that_cannot_start_fails_with_its_real_cause(site):
    causes = {
        "ImagePullBackOff": job_template(container={"image": "registry.invalid/app"}),
        "Unschedulable": job_template(pod={"nodeSelector": {"disk": "none"}}),
        'configmap "absent" not found': job_template(
            container={"envFrom": [{"configMapRef": {"name": "absent"}}]}
        ),
    }
    schedules = [
        site.create(f"stuck-{index}", **RARELY, jobTemplate=template)
        for index, template in enumerate(causes.values())
    ]
    for schedule in schedules:
        schedule.annotate("basalt/run-now", "true")

    # The timeout is set once the cause shows, as a slow cluster could take longer than any fixed one.
    for schedule, cause in zip(schedules, causes, strict=True):
        until(lambda schedule=schedule, cause=cause: cause in schedule.status()["active"][0]["message"])
        schedule.edit(podStartTimeout="1s")
    for schedule, cause in zip(schedules, causes, strict=True):
        assert_never_starts(schedule, cause)


def test_a_full_pod_quota_is_named_as_the_cause(site):
    quota = forbid(site, "pods")
    try:
        schedule = site.create("no-pods", **RARELY, jobTemplate=job_template())
        schedule.annotate("basalt/run-now", "true")
        until(lambda: "exceeded quota" in schedule.status()["active"][0]["message"])
        schedule.edit(podStartTimeout="1s")
        assert_never_starts(schedule, "exceeded quota")
    finally:
        site.cluster.delete(quota)


def test_a_refused_job_is_retried_under_its_id_and_runs_once(site):
    quota = forbid(site, "count/jobs.batch")
    try:
        schedule = site.create(
            "no-jobs", every="4s", catchUp="All", jobHistory={"succeeded": 50}, jobTemplate=job_template()
        )
        until(lambda: "exceeded quota" in schedule.status()["waiting"][0]["message"])
        refused = schedule.status()["waiting"][0]
        assert refused["reason"] == "LaunchRefused"
        schedule.condition("Stalled", holds=False)
    finally:
        site.cluster.delete(quota)

    schedule.reaches("succeeded", 1)
    counters, slots = schedule.settle()["counters"], schedule.job_slots()
    assert schedule.jobs()[0]["metadata"]["annotations"]["basalt/run-id"] == refused["runId"]
    assert slots == every_slot(slots, 4)
    assert (counters["started"], counters["missed"]) == (len(slots), 0)
