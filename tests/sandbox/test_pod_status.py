"""The stand-in reports sidecars, evictions and kills as a real kubelet does."""

import time

import pytest

from basalt.sandbox.kubelet.memory import limit_of
from rig.eventually import eventually
from rig.pods import EVICT, EXEC, HUNGRY, LITTLE_MEMORY, UNPULLABLE, pod_spec, with_sidecar

on_the_stand_in = pytest.mark.stand_in_kubelet


def states(status):
    statuses = status.get("initContainerStatuses", []) + status["containerStatuses"]
    return {each["name"]: each["state"] for each in statuses}


def disruption(status):
    [found] = [each for each in status["conditions"] if each["type"] == "DisruptionTarget"]
    return found["reason"]


@pytest.fixture
def keep(cluster, pods):
    """Holds a deleted Pod with a finalizer, as the Job controller does, so that its end can be read."""
    paths = []

    def hold(name):
        paths.append(f"{pods.path}/{name}")
        cluster.patch(paths[-1], {"metadata": {"finalizers": ["basalt.dev/test"]}})

    yield hold
    for path in paths:
        cluster.patch(path, {"metadata": {"finalizers": None}})


@on_the_stand_in
@pytest.mark.parametrize("native", [False, True])
def test_a_pod_stays_pending_while_only_its_sidecar_runs(pods, native):
    name = pods.create(with_sidecar(pod_spec("true", image=UNPULLABLE), native=native))

    def stuck():
        status = pods.status(name)
        assert states(status)["main"]["waiting"]["reason"] == "ImagePullBackOff"
        assert states(status)["sidecar"]["running"]["startedAt"]
        return status

    assert eventually(stuck)["phase"] == "Pending"


@on_the_stand_in
@pytest.mark.parametrize("annotations", [EXEC, {}])
def test_a_native_sidecar_is_stopped_last_and_does_not_fail_the_pod(pods, annotations):
    name = pods.create(with_sidecar(pod_spec("true"), native=True), annotations)
    ended = states(pods.reaches(name, "Succeeded"))
    assert ended["sidecar"]["terminated"]["exitCode"] == (143 if annotations else 0)


@on_the_stand_in
def test_a_container_that_fails_is_reported_while_a_classic_sidecar_keeps_the_pod_running(pods):
    name = pods.create(with_sidecar(pod_spec("exit 3"), native=False))
    assert pods.state(name, "terminated")["exitCode"] == 3
    pods.reaches(name, "Running")


@on_the_stand_in
def test_a_pod_that_ignores_sigterm_runs_through_its_grace_period(cluster, pods, keep, tmp_path):
    script = f"trap '' TERM; touch {tmp_path}/trapped; sleep 300"
    name = pods.create(pod_spec(script) | {"terminationGracePeriodSeconds": 3})
    keep(name)
    eventually((tmp_path / "trapped").exists)
    began = time.monotonic()

    cluster.delete(f"{pods.path}/{name}")

    ended = states(pods.reaches(name, "Failed"))["main"]["terminated"]
    assert time.monotonic() - began >= 3
    assert (ended["exitCode"], ended["reason"]) == (137, "Error")


@on_the_stand_in
@pytest.mark.parametrize("by_kubelet", [False, True])
@pytest.mark.parametrize("pending", [False, True])
def test_an_evicted_pod_fails_with_the_cause(pods, keep, pending, by_kubelet):
    name = pods.create(pod_spec("sleep 300", image=UNPULLABLE if pending else "busybox"))
    keep(name)
    pods.state(name, "waiting" if pending else "running")

    (pods.evict_for_memory if by_kubelet else pods.evict)(name)

    status = pods.reaches(name, "Failed")
    assert disruption(status) == ("TerminationByKubelet" if by_kubelet else "EvictionByEvictionAPI")
    assert status.get("reason") == ("Evicted" if by_kubelet else None)
    ended = pods.state(name, "terminated")
    is_known = not (pending or by_kubelet)
    assert ended["reason"] == ("Error" if is_known else "ContainerStatusUnknown")
    assert bool(ended["startedAt"]) == is_known


@on_the_stand_in
def test_a_pod_that_is_created_for_eviction_never_starts(pods, tmp_path):
    name = pods.create(pod_spec(f"touch {tmp_path}/ran"), EXEC | EVICT)
    assert "low on resource: memory" in pods.reaches(name, "Failed")["message"]
    assert not (tmp_path / "ran").exists()


@on_the_stand_in
def test_only_a_container_that_passes_its_memory_limit_is_killed(pods):
    modest = pods.create(pod_spec("sleep 1", resources=LITTLE_MEMORY))
    ended = pods.state(pods.create(pod_spec(HUNGRY, resources=LITTLE_MEMORY)), "terminated")
    assert (ended["exitCode"], ended["reason"]) == (137, "OOMKilled")
    pods.reaches(modest, "Succeeded")


@on_the_stand_in
def test_a_pod_fails_at_its_own_deadline(pods):
    name = pods.create(pod_spec("sleep 300") | {"activeDeadlineSeconds": 1})
    assert pods.reaches(name, "Failed")["reason"] == "DeadlineExceeded"


@pytest.mark.parametrize(
    ("quantity", "size"),
    [("16Mi", 2**24), ("2G", 2e9), ("129e6", 129e6), ("1E3", 1e3), ("4096", 4096), ("0", None)],
)
def test_a_memory_limit_is_read_in_each_notation(quantity, size):
    assert limit_of({"resources": {"limits": {"memory": quantity}}}) == size
