"""The real kubectl reads a Pod's output through the real API server."""

import re
import socket
import ssl
import subprocess

import pytest

from basalt.sandbox.kubelet import NODE
from basalt.sandbox.programs import program
from rig.eventually import eventually
from rig.pods import UNPULLABLE, pod_spec, with_sidecar
from rig.schedules import job_template

pytestmark = pytest.mark.stand_in_kubelet


@pytest.fixture(scope="module")
def job(cluster, pods):
    spec = with_sidecar(pod_spec("echo één; echo two >&2; printf three"), native=False, script="echo beside")
    jobs = f"/apis/batch/v1/namespaces/{pods.namespace}/jobs"
    cluster.create(jobs, {"metadata": {"name": "talk"}, **job_template("true", pod=spec)})
    eventually(lambda: cluster.get(f"{jobs}/talk")["status"]["succeeded"])
    return "job/talk"


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        (["--since=1h"], "één\ntwo\nthree"),
        (["-c", "sidecar"], "beside\n"),
        (["--tail=2", "--limit-bytes=6"], "two\nth"),
        (["--tail=1", "--timestamps", "-f"], r"\d{4}-\S+Z three"),
        (["--since-time=2200-01-01T00:00:00Z"], ""),
    ],
)
def test_the_output_of_a_job_that_has_ended(pods, job, options, pattern):
    assert re.fullmatch(pattern, pods.logs(job, *options).stdout)


def test_following_gives_lines_as_they_come_and_ends_with_the_container(cluster, pods, tmp_path):
    name = pods.create(pod_spec(f"echo first; until [ -e {tmp_path}/go ]; do sleep 0.1; done; echo last"))
    pods.reaches(name, "Running")
    options = [f"--kubeconfig={cluster.kubeconfig}", f"--cache-dir={tmp_path}", f"-n={pods.namespace}"]
    command = [program("kubectl"), *options, "logs", "-f", name]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as kubectl:
        first = kubectl.stdout.readline()
        (tmp_path / "go").touch()
        assert (first, kubectl.stdout.read()) == ("first\n", "last\n")
    assert kubectl.returncode == 0


def test_previous_gives_the_start_that_crashed(pods):
    script = "test -e tried || { touch tried; echo crashed; exit 1; }; echo recovered"
    name = pods.create(pod_spec(script) | {"restartPolicy": "OnFailure"})
    pods.reaches(name, "Succeeded")
    assert (pods.logs(name, "--previous").stdout, pods.logs(name).stdout) == ("crashed\n", "recovered\n")


def test_a_container_that_has_not_started_says_why(pods):
    name = pods.create(pod_spec("true", image=UNPULLABLE), {})
    pods.state(name, "waiting")
    assert "is waiting to start: trying and failing to pull image" in pods.logs(name, check=False).stderr


def test_the_stand_in_answers_nobody_but_the_api_server(cluster):
    node = cluster.get(f"/api/v1/nodes/{NODE}")["status"]
    assert node["addresses"] == [{"type": "InternalIP", "address": "127.0.0.1"}]
    tls = ssl.create_default_context(cafile=cluster.kubeconfig.with_name("server.crt"))
    address = "127.0.0.1", node["daemonEndpoints"]["kubeletEndpoint"]["Port"]
    with tls.wrap_socket(socket.create_connection(address, 30), server_hostname="127.0.0.1") as connection:
        try:
            connection.sendall(b"GET /containerLogs/default/any/main HTTP/1.0\r\n\r\n")
            answer = connection.recv(100)
        except (ssl.SSLError, ConnectionError):
            answer = b""
    assert answer == b""
