"""The fixtures that give tests a real cluster, and the markers that sort tests by what they need."""

import os
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest

from basalt.sandbox.errors import SandboxError
from rig.cluster import EXISTING, existing_cluster, own_cluster


def pytest_configure(config):
    # A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit that.
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    config.addinivalue_line(
        "markers",
        "stand_in_kubelet: is skipped on a cluster with real nodes. "
        "The rig treats a test as marked once it sends a manifest with a basalt/sandbox-* annotation",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        controls_it = item.get_closest_marker("control_plane")
        if controls_it or item.get_closest_marker("stand_in_kubelet") or "cluster" in item.fixturenames:
            item.add_marker(pytest.mark.cluster)
        if controls_it and os.environ.get(EXISTING):
            item.add_marker(pytest.mark.skip(reason=f"needs its own control plane, but {EXISTING} is set"))


@pytest.fixture(scope="session")
def cluster():
    kubeconfig = os.environ.get(EXISTING)
    with ExitStack() as stack:
        try:
            found = stack.enter_context(
                existing_cluster(Path(kubeconfig).absolute()) if kubeconfig else own_cluster()
            )
        except SandboxError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        yield found


@pytest.fixture(autouse=True)
def _skipped_on_real_nodes(request):
    if request.node.get_closest_marker("stand_in_kubelet"):
        request.getfixturevalue("cluster").require_stand_in()


@pytest.fixture
def namespace(cluster):
    with cluster.fresh_namespace() as name:
        yield name
