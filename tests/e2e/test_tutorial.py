"""The tutorial's commands, run as they are printed, give the output that it shows."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from basalt.sandbox.programs import program
from rig.schedules import served

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"
STEP = re.compile(r"^\$ ([^\n]*<<'END'\n.*?\nEND|[^\n]*)\n(.*?)(?=^\$ |\Z)", re.DOTALL | re.MULTILINE)
REPORT_A_FAILURE = ("basalt run report --wait", "basalt status")


def steps():
    for block in re.findall(r"```console\n(.*?)```", TUTORIAL.read_text(), re.DOTALL):
        yield from STEP.findall(block)


def shows(output, line):
    pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))
    return any(re.fullmatch(pattern, " ".join(each.split())) for each in output.splitlines())


@pytest.mark.stand_in_kubelet
def test_the_tutorial_works_as_it_is_written(cluster, tmp_path):
    folders = (Path(sys.executable).parent, program("kubectl").parent, os.environ["PATH"])
    environment = {
        **os.environ,
        "KUBECONFIG": shutil.copy(cluster.kubeconfig, tmp_path / "kubeconfig"),
        "KUBECACHEDIR": tmp_path / "cache",
        "PATH": os.pathsep.join(map(str, folders)),
    }

    def run(command):
        done = subprocess.run(
            ["sh", "-c", command], env=environment, capture_output=True, text=True, timeout=150
        )
        assert done.returncode == (command in REPORT_A_FAILURE), (command, done.stdout, done.stderr)
        return done.stdout

    with served(cluster, tmp_path, replicas=1) as site:
        run(f"kubectl config set-context --current --namespace={site.namespace}")
        assert len(list(steps())) == TUTORIAL.read_text().count("\n$ ")
        for command, expected in steps():
            output = run(command)
            assert all(shows(output, line) for line in expected.splitlines()), f"{command}\n{output}"
