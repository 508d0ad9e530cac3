"""`basalt sandbox --node`, started and stopped as a user does. The last test stops it."""

import re
import signal
import socket
import subprocess
from pathlib import Path

import psutil
import pytest

from basalt.sandbox.node import API_PORT, REDIS_PORT, SERVERS
from e2e import test_tutorial
from rig.cluster import existing_cluster
from rig.eventually import eventually
from rig.node.scenarios import container
from rig.node.stage import staged
from rig.operators import BASALT
from rig.pods import is_alive
from rig.schedules import until

EXAMPLES = Path(__file__).parents[2] / "examples"
LOOPBACK_IN_GUEST = "10.0.2.2"
"""Where an unrestricted guest of qemu finds this machine's loopback ports."""


@pytest.fixture(scope="module")
def command():
    with subprocess.Popen([BASALT, "sandbox", "--node"], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def node(command):
    printed = (re.search("export KUBECONFIG=(.*)", line) for line in command.stdout)
    with existing_cluster(Path(next(filter(None, printed))[1])) as cluster:
        cluster.require_stand_in = lambda: None  # A real node ignores the stand-in's annotations.
        yield cluster


def test_the_node_is_ready_once_the_kubeconfig_is_printed(node):
    (only,) = node.list("/api/v1/nodes")
    assert {each["type"]: each["status"] for each in only["status"]["conditions"]}["Ready"] == "True"
    assert only["status"]["nodeInfo"]["containerRuntimeVersion"].startswith("containerd://")
    assert not only["spec"].get("taints")


def test_the_guest_is_given_two_loopback_ports_and_all_servers_listen_on_loopback(command, node):
    parts = psutil.Process(command.pid).children()
    (guest,) = (part.cmdline() for part in parts if "-netdev" in part.cmdline())
    assert guest.count("-netdev") == 1 and "-nodefaults" in guest
    network = guest[guest.index("-netdev") + 1]
    assert network.startswith("user,") and ",restrict=on," in network
    relays = re.findall(r"guestfwd=tcp:[\d.]+:(\d+)-cmd:.*? TCP4:([\d.]+):", network)
    assert relays == [(str(API_PORT), "127.0.0.1"), (str(REDIS_PORT), "127.0.0.1")]
    sockets = [each for part in parts for each in part.net_connections() if each.status == psutil.CONN_LISTEN]
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def test_a_deployments_pod_reaches_the_sandboxs_servers_and_no_other_port(node):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        script = f"""
            {{ echo PING; sleep 2; }} | nc {SERVERS} {REDIS_PORT} | grep -o PONG
            nc -w 3 $KUBERNETES_SERVICE_HOST $KUBERNETES_SERVICE_PORT </dev/null && echo api
            for host in {LOOPBACK_IN_GUEST} {SERVERS}; do
                nc -w 3 $host {port} </dev/null 2>/dev/null || echo closed
            done
            echo end; sleep 600
        """
        labels = {"app": "caller"}
        spec = {"containers": [container(script)], "terminationGracePeriodSeconds": 1}
        template = {"metadata": {"labels": labels}, "spec": spec}
        deployment = {"selector": {"matchLabels": labels}, "template": template}
        deployments, pods = "/apis/apps/v1/namespaces/default/deployments", "/api/v1/namespaces/default/pods"
        node.create(deployments, {"metadata": {"name": "caller"}, "spec": deployment})

        def log():
            text = node.text(f"{pods}/{node.list(pods)[0]['metadata']['name']}/log")
            return "end" in text and text

        assert until(log).split() == ["PONG", "api", "closed", "closed", "end"]
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()
    node.delete(f"{deployments}/caller")


def test_the_tutorial_runs_unchanged(node, tmp_path):
    test_tutorial.test_the_tutorial_works_as_it_is_written(node, tmp_path)


def test_the_examples_run_unchanged(node, tmp_path):
    outputs = {"hello": "Hello from the slot", "failing-job": "The report has no rows"}
    with staged(node, tmp_path) as stage:
        stage.site.secret("redis", url=node.redis_url)
        for name, output in outputs.items():
            stage.site.kubectl("apply", "-f", EXAMPLES / f"{name}.yaml")
            stage.basalt("run", name)
            assert output in stage.basalt("logs", name, "--follow").stdout


def test_ctrl_c_leaves_nothing_behind(command, node):
    pids = [each.pid for each in psutil.Process(command.pid).children(recursive=True)]
    command.send_signal(signal.SIGINT)

    assert command.wait(60) == 0
    assert not node.kubeconfig.parent.exists()
    eventually(lambda: not any(map(is_alive, pids)))
