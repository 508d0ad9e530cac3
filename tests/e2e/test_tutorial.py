"""The tutorial's commands, run as they are printed, give the output that it shows."""

import re

import pytest

from rig.manual import ROOT, Terminal
from rig.schedules import served

TUTORIAL = ROOT / "docs/tutorial.md"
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
    with served(cluster, tmp_path, replicas=1) as site:
        terminal = Terminal(tmp_path, site)
        assert len(list(steps())) == TUTORIAL.read_text().count("\n$ ")
        for command, expected in steps():
            output = terminal.run(command, exit_code=int(command in REPORT_A_FAILURE))
            assert all(shows(output, line) for line in expected.splitlines()), f"{command}\n{output}"
