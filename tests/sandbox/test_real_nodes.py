"""On a cluster with real nodes, the rig skips the tests that need the stand-in kubelet."""

import ssl
from pathlib import Path

import pytest
import yaml

from basalt.sandbox.client import Client
from basalt.sandbox.kubelet import NODE
from rig.cluster import Cluster
from rig.schedules import job_template

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def with_node(monkeypatch, tmp_path):
    def build(name):
        monkeypatch.setattr(Client, "request", lambda *_, **__: {"items": [{"metadata": {"name": name}}]})
        return Cluster("", ssl.create_default_context(), None, kubeconfig="", redis_url="", folder=tmp_path)

    return build


@pytest.mark.parametrize(
    "send",
    [
        lambda cluster: cluster.create("/jobs", job_template("exit 1")),
        lambda cluster: cluster.kubectl("apply", "-f", "-", stdin=yaml.safe_dump(job_template("exit 1"))),
        lambda cluster: cluster.kubectl("apply", "-f", EXAMPLES),
        lambda cluster: cluster.kubectl("apply", "--filename", EXAMPLES / "hello.yaml"),
    ],
)
def test_a_manifest_for_the_stand_in_skips_the_test(with_node, send):
    with pytest.raises(pytest.skip.Exception, match="real nodes"):
        send(with_node("kind-worker"))


@pytest.mark.parametrize(("node", "script"), [("kind-worker", None), (NODE, "exit 1")])
def test_other_manifests_and_the_sandbox_skip_nothing(with_node, node, script):
    try:
        assert with_node(node).create("/jobs", job_template(script))
    except pytest.skip.Exception:
        pytest.fail("the test was skipped")
