"""Each file boots one node, which its tests share."""

import pytest

from rig.node.stage import node_cluster, selected, staged


@pytest.fixture(scope="module")
def feature_gates():
    return ()


@pytest.fixture(scope="module")
def node(feature_gates):
    # The kubelet reports every 10 seconds. By default it is missed after 50.
    flags = ["--node-monitor-grace-period=25s"]
    with node_cluster(controller_flags=flags, feature_gates=feature_gates) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def stage(node, tmp_path_factory):
    with staged(node, tmp_path_factory.mktemp("operators")) as stage:
        yield stage


@pytest.fixture(scope="module")
def plays(stage, request):
    with stage.side_by_side(selected(request)) as futures:
        yield futures
