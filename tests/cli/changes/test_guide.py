"""The commands and the workflow of the guide, run as they are printed."""

import json
import re
import subprocess

import yaml

from basalt.sandbox.programs import program
from rig.manual import ROOT, Terminal, blocks

GUIDE = "before-the-merge.md"
SCHEDULE, WORKFLOW = blocks(GUIDE, "yaml")
GIT = "git -c user.name=a -c user.email=a@example.com"


def test_the_commands_print_what_the_guide_shows(tmp_path):
    (tmp_path / "old.yaml").write_text(SCHEDULE)
    # `blocks` would move the dates, and leave the weekday.
    for block in re.findall("```console\n(.*?)```", (ROOT / "docs/guides" / GUIDE).read_text(), re.DOTALL):
        commands = re.findall(r"(?m)^\$ (.*)", block)
        printed = Terminal(tmp_path).run(*commands, exit_code=int("basalt diff" in block))
        assert printed == re.sub(r"(?m)^\$ .*\n", "", block)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    assert json.loads(Terminal(tmp_path).run(*blocks(GUIDE)))["data"]["accountId"] == 42


def test_the_workflow_passes_actionlint_and_no_script_has_an_expression():
    done = subprocess.run([program("actionlint"), "-"], input=WORKFLOW, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert not any("${{" in step.get("run", "") for step in yaml.safe_load(WORKFLOW)["jobs"]["runs"]["steps"])


def test_the_workflow_comments_with_the_report_and_fails_on_a_warning(tmp_path):
    job = yaml.safe_load(WORKFLOW)["jobs"]["runs"]
    steps = {step["name"]: step["run"] for step in job["steps"] if "run" in step}
    overlay = tmp_path / "repository" / job["env"]["OVERLAY"]
    overlay.mkdir(parents=True)
    (overlay / "kustomization.yaml").write_text("resources: [report.yaml]")
    terminal = Terminal(tmp_path / "repository")
    terminal.run("git init -q")
    text = "$(touch ran) `touch ran` @team"
    for more in "", f"  parameters: {{note: '{text}'}}\n  after: [absent]\n":
        (overlay / "report.yaml").write_text(SCHEDULE + more)
        terminal.run(f"git add . && {GIT} commit -qm change")

    summary, github = tmp_path / "summary.md", 'gh() { cat "${@: -1}"; }'
    variables = job["env"] | {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(summary), "PR": "1"}
    terminal.run(steps["Compare"], **variables)
    assert terminal.run(github, steps["Comment"], **variables) == summary.read_text()
    assert f"- `parameters.note` is added: ``{text}``\n" in summary.read_text()
    assert list(tmp_path.rglob("ran")) == []
    assert "0 faults, 1 warning" in terminal.run(steps["Validate"], exit_code=1, **variables)
