"""A namespace for bare Pods, which the tests of one file share."""

import pytest

from rig.pods import Pods


@pytest.fixture(scope="module")
def pods(cluster):
    with cluster.fresh_namespace() as namespace:
        yield Pods(cluster, namespace)
