"""scripts/release lets only one version through, and the workflows take no more than they need."""

import re
import shutil
import subprocess
import sys

import pytest
import yaml

from rig.chart import ROOT
from rig.image import VERSION

SOURCES = ("scripts/release", "pyproject.toml", "charts/basalt/Chart.yaml", "manifests/operator.yaml")


@pytest.fixture
def checkout(tmp_path):
    for name in SOURCES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / "CHANGELOG.md").write_text(f"# Changelog\n\n## {VERSION}\n")
    return tmp_path


def release(checkout, *arguments):
    command = [sys.executable, checkout / "scripts/release", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_tag_passes_only_if_it_names_the_version(checkout):
    assert release(checkout, "check", f"v{VERSION}").stdout == f"{VERSION}\n"
    for tag, words in {"v99.0.0": "the tag: 99.0.0", VERSION: "must begin with v"}.items():
        done = release(checkout, "check", tag)
        assert done.returncode and words in done.stderr


@pytest.mark.parametrize(
    ("name", "before", "step"),
    [
        ("pyproject.toml", 'version = "', ["image"]),
        ("charts/basalt/Chart.yaml", "\nversion: ", ["bundle", "registry.example/basalt"]),
        ("charts/basalt/Chart.yaml", "appVersion: ", ["check", f"v{VERSION}"]),
        ("manifests/operator.yaml", '"basalt:', ["check", f"v{VERSION}"]),
        ("CHANGELOG.md", "## ", ["check", f"v{VERSION}"]),
    ],
)
def test_a_file_with_another_version_stops_the_release(checkout, name, before, step):
    path = checkout / name
    path.write_text(path.read_text().replace(before + VERSION, f"{before}99.0.0"))
    done = release(checkout, *step)
    assert done.returncode and re.search(rf"{path.name}.*: 99\.0\.0", done.stderr)
    assert not (checkout / "dist").exists()


def test_actions_are_pinned_and_no_job_that_may_write_runs_the_checkout():
    for path in (ROOT / ".github/workflows").glob("*.yaml"):
        workflow = yaml.safe_load(path.read_text())
        for job in workflow["jobs"].values():
            actions = [step["uses"] for step in job.get("steps", []) if "uses" in step]
            assert all(re.fullmatch(r".+@[0-9a-f]{40}", each) for each in actions)
            if "write" in job.get("permissions", workflow["permissions"]).values():
                assert not [each for each in actions if each.startswith("actions/checkout@")]
