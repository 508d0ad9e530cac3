"""A namespace with two real replicas, which the tests of one file share."""

import pytest

from rig.schedules import served


@pytest.fixture(scope="module")
def shared(cluster, tmp_path_factory):
    with served(cluster, tmp_path_factory.mktemp("operators")) as site:
        yield site


@pytest.fixture
def site(shared):
    yield shared
    shared.clear()
