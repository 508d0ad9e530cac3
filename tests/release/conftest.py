"""The files of a release. Building them takes minutes, so only `scripts/test --release` runs these tests.

BASALT_TEST_RELEASE names a folder that scripts/release has filled already. The workflow uses it to test the
very files that it publishes.
"""

import os
from pathlib import Path

import pytest

from rig.image import BUILT, VERSION, Image, build_image, release


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.timeout(1800))  # Any test may be the one that waits for the build.


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    if built := os.environ.get(BUILT):
        return Path(built).absolute()
    folder = tmp_path_factory.mktemp("dist")
    build_image(folder)
    release("bundle", "registry.example/basalt", f"--folder={folder}")
    return folder


@pytest.fixture(scope="session")
def image(dist, tmp_path_factory):
    return Image(dist / f"basalt-{VERSION}.oci.tar", tmp_path_factory.mktemp("image"))
