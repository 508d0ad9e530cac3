"""A user can check a release's files, and install from each."""

import json
import os
import subprocess
import sys
import tarfile

import pytest
import yaml

from rig import chart
from rig.deployment import container, site
from rig.image import ARCHITECTURE, VERSION
from rig.schedules import job_template

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


@pytest.fixture(scope="module")
def sbom(dist):
    return json.loads((dist / f"basalt-{VERSION}-{ARCHITECTURE}.spdx.json").read_text())


@pytest.fixture
def runs_a_job(cluster, namespace, image, sbom, tmp_path):
    """Checks that an installed Deployment names the release's image, and that this works as its Pod."""

    def check(home):
        deployment = cluster.get(f"/apis/apps/v1/namespaces/{home}/deployments/basalt")
        assert "/" in sbom["name"] and container(deployment)["image"] == f"{sbom['name']}:{VERSION}"
        with site(cluster, tmp_path, namespace, kubeconfig=None) as here:
            operator = here.operators.spawn(command=image.pod_command(cluster, tmp_path, deployment))
            operator.wait_until_ready()
            here.create("work", every="2s", jobTemplate=job_template()).reaches("succeeded", 1)
            assert not operator.events("installation:incomplete")

    return check


def test_the_checksums_cover_every_download(dist):
    checked = subprocess.check_output(["sha256sum", "--check", "checksums.txt"], cwd=dist, text=True)
    downloads = {path.name for path in dist.iterdir() if not path.name.endswith((".oci.tar", ".txt"))}
    assert set(checked.splitlines()) == {f"{name}: OK" for name in downloads}


def test_the_sbom_lists_the_packages_in_the_image(sbom, image):
    folders = image.root.glob("opt/basalt/lib/*/site-packages/*.dist-info")
    installed = {tuple(each.stem.replace("_", "-").lower().rsplit("-", 1)) for each in folders}
    listed = {(each["name"].replace("_", "-").lower(), each.get("versionInfo")) for each in sbom["packages"]}
    assert ("basalt", VERSION) in installed and installed <= listed


def test_the_index_holds_each_architecture_that_was_built(dist):
    with tarfile.open(dist / f"basalt-{VERSION}.oci.tar") as archive:
        [top] = json.load(archive.extractfile("index.json"))["manifests"]
        index = json.load(archive.extractfile(f"blobs/{top['digest'].replace(':', '/')}"))
    joined = [f"basalt-{VERSION}-{each['platform']['architecture']}.oci.tar" for each in index["manifests"]]
    assert sorted(joined) == sorted(path.name for path in dist.glob("basalt-*-*.oci.tar"))


def test_the_wheel_works_in_a_fresh_environment(dist, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    pip = sys.executable, "-m", "pip", f"--python={tmp_path}/bin/python", "install", "--quiet", "--no-compile"
    subprocess.run(
        [*pip, dist / f"basalt-{VERSION}-py3-none-any.whl"], env=os.environ | {"PYTHONPATH": ""}, check=True
    )

    def basalt(*arguments):
        return subprocess.check_output([tmp_path / "bin/basalt", *arguments], env={}, text=True)

    assert basalt("--version").split()[-1] == VERSION
    basalt("validate", "-f", chart.ROOT / "examples/payroll")
    files = subprocess.check_output(["git", "ls-files"], cwd=chart.ROOT / "operator", text=True).split()
    [packages] = tmp_path.glob("lib/*/site-packages")
    assert files and not [name for name in files if not (packages / name).exists()]


@pytest.mark.control_plane
def test_the_chart_installs_the_image_of_its_release(cluster, namespace, dist, runs_a_job):
    where = f"--kubeconfig={cluster.kubeconfig}", f"-n={namespace}"
    try:
        # The sandbox has applied the CRDs already.
        package = dist / f"basalt-{VERSION}.tgz"
        chart.helm("install", "basalt", package, "--take-ownership", "--force-conflicts", *where)
        runs_a_job(namespace)
    finally:
        chart.helm("uninstall", "basalt", "--ignore-not-found", *where)


@pytest.mark.control_plane
def test_the_manifest_alone_installs_basalt(cluster, dist, runs_a_job):
    objects = list(yaml.safe_load_all((dist / "install.yaml").read_text()))
    crds = [f"crd/{each['metadata']['name']}" for each in cluster.list(CRDS)]
    cluster.kubectl("delete", *crds)
    try:
        assert "PodSecurity" not in cluster.kubectl("apply", "-f", dist / "install.yaml").stderr
        cluster.kubectl("wait", "--for=condition=Established", *crds)
        runs_a_job("basalt-system")
    finally:
        for thing in objects:
            if thing["kind"] != "CustomResourceDefinition" and cluster.exists(chart.path_of(thing)):
                cluster.delete(chart.path_of(thing))
