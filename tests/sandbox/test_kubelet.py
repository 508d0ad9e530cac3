"""What the kubelet stand-in does with Pods, seen through a real API server."""

import signal

import pytest

from rig.eventually import eventually
from rig.pods import EXEC, is_alive, pod_spec

pytestmark = pytest.mark.stand_in_kubelet


@pytest.mark.parametrize(("script", "outcome"), [("exit 0", "Complete"), ("exit 3", "Failed")])
def test_a_jobs_outcome_follows_its_command(cluster, pods, script, outcome):
    jobs = f"/apis/batch/v1/namespaces/{pods.namespace}/jobs"
    template = {"metadata": {"annotations": EXEC}, "spec": pod_spec(script)}
    name = outcome.lower()
    cluster.create(jobs, {"metadata": {"name": name}, "spec": {"backoffLimit": 0, "template": template}})

    eventually(lambda: cluster.get(f"{jobs}/{name}")["status"]["conditions"][-1]["type"] == outcome)

    [pod] = cluster.list(pods.path, labelSelector=f"job-name={name}")
    assert pod["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"] == int(script[-1])


def test_the_command_gets_the_pods_environment_and_not_the_users(cluster, pods, tmp_path):
    base = f"/api/v1/namespaces/{pods.namespace}"
    cluster.create(f"{base}/secrets", {"metadata": {"name": "login"}, "stringData": {"password": "sésame"}})
    cluster.create(f"{base}/configmaps", {"metadata": {"name": "settings"}, "data": {"MODE": "fast"}})
    env = [
        {"name": "NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
        {
            "name": "OPT",
            "valueFrom": {"fieldRef": {"fieldPath": f"metadata.annotations['{next(iter(EXEC))}']"}},
        },
        {"name": "PASSWORD", "valueFrom": {"secretKeyRef": {"name": "login", "key": "password"}}},
        {"name": "ABSENT", "valueFrom": {"secretKeyRef": {"name": "none", "key": "k", "optional": True}}},
        {"name": "JOINED", "value": "$(APP_MODE) $$(APP_MODE) $(UNKNOWN)"},
    ]
    script = (
        f'echo "$NAME|$OPT|$PASSWORD|$ABSENT$KUBECONFIG$BASALT_SANDBOX_TOKEN|$JOINED|$0" > {tmp_path}/out'
    )
    env_from = [{"prefix": "APP_", "configMapRef": {"name": "settings"}}]
    name = pods.create(pod_spec(script, env=env, envFrom=env_from, args=["$(APP_MODE)"]))

    pods.reaches(name, "Succeeded")

    assert (tmp_path / "out").read_text() == f"{name}|true|sésame||fast $(APP_MODE) $(UNKNOWN)|fast\n"


@pytest.mark.parametrize("annotations", [{}, {"basalt/sandbox-exec": "false"}])
def test_any_other_pod_is_simulated_and_never_run(pods, tmp_path, annotations):
    spec = pod_spec(f"touch {tmp_path}/ran; exit 1")
    spec["initContainers"] = [{**spec["containers"][0], "name": "first"}]
    name = pods.create(spec, annotations)

    pods.reaches(name, "Succeeded")

    assert "Simulated" in pods.state(name, "terminated")["message"]
    assert not (tmp_path / "ran").exists()


def test_a_command_that_does_not_exist_fails_the_pod(pods):
    name = pods.create(pod_spec("", command=["no-such-program"]))
    pods.reaches(name, "Failed")
    assert pods.state(name, "terminated")["reason"] == "StartError"


def test_on_failure_restarts_the_command_until_it_succeeds(pods):
    name = pods.create(pod_spec("test -e tried || { touch tried; exit 1; }") | {"restartPolicy": "OnFailure"})
    [container] = pods.reaches(name, "Succeeded")["containerStatuses"]
    assert container["restartCount"] == 1
    assert container["lastState"]["terminated"]["exitCode"] == 1


def test_deleting_a_pod_kills_its_processes_even_if_they_ignore_sigterm(cluster, pods, tmp_path):
    name = pods.create(pod_spec(f"trap '' TERM; sleep 300 & echo $! > {tmp_path}/pid; wait"))
    pods.reaches(name, "Running")
    child = int(eventually(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text()))
    assert is_alive(child)

    cluster.delete(f"{pods.path}/{name}", gracePeriodSeconds="1")

    eventually(lambda: not is_alive(child) and not cluster.exists(f"{pods.path}/{name}"))


def test_a_gated_pod_waits_for_its_gate(cluster, pods):
    gated = pods.create(pod_spec("true") | {"schedulingGates": [{"name": "basalt/test"}]})
    pods.reaches(pods.create(pod_spec("true")), "Succeeded")
    assert "containerStatuses" not in pods.status(gated)

    cluster.patch(f"{pods.path}/{gated}", {"spec": {"schedulingGates": None}})

    pods.reaches(gated, "Succeeded")


def test_an_image_from_an_invalid_registry_is_never_pulled(pods):
    name = pods.create(pod_spec("true", image="registry.invalid:5000/app:1"), {})
    eventually(lambda: pods.state(name, "waiting")["reason"] == "ImagePullBackOff")
    assert pods.status(name)["phase"] == "Pending"


def test_a_missing_secret_holds_the_pod_until_it_appears(cluster, pods):
    name = pods.create(pod_spec("true", envFrom=[{"secretRef": {"name": "late"}}]), {})
    waiting = pods.state(name, "waiting")
    assert waiting == {"reason": "CreateContainerConfigError", "message": 'secret "late" not found'}

    cluster.create(f"/api/v1/namespaces/{pods.namespace}/secrets", {"metadata": {"name": "late"}})

    pods.reaches(name, "Succeeded")


def test_a_node_selector_matches_no_node(pods):
    name = pods.create(pod_spec("true") | {"nodeSelector": {"disk": "ssd"}})
    [condition] = eventually(lambda: pods.status(name)["conditions"])
    assert (condition["type"], condition["status"]) == ("PodScheduled", "False")
    assert condition["reason"] == "Unschedulable"


@pytest.mark.control_plane
def test_a_killed_stand_in_takes_its_processes_along_and_never_reruns_them(cluster, pods, tmp_path):
    pids = tmp_path / "pids"
    name = pods.create(pod_spec(f"echo $$$$ >> {pids}; exec sleep 300"))
    pods.reaches(name, "Running")
    child = int(eventually(lambda: pids.exists() and pids.read_text()))

    cluster.sandbox.kubelet.signal(signal.SIGKILL)
    eventually(lambda: not is_alive(child))
    cluster.sandbox.kubelet.restart()

    pods.reaches(name, "Failed")
    assert pids.read_text() == f"{child}\n"
