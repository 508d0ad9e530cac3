"""mypy refuses a change of state by anyone but its owner. It is tried on a small copy of the classes."""

import dataclasses
import pkgutil
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

TOP = Path(__file__).parents[2]
PLUGIN = "scripts/ownership.py"
CLASSES = {
    "api/status/run": "class Run:\n    overdue: bool\n    count: int",
    "api/status/ledger": "class Ledger:\n    through: int\n    deferring: bool\n    unlisted: int",
    "api/status/summary": "class Status:\n    waiting: list[int]",
    "core/state": "class Memory: ...",
    "core/turn": "class View: ...",
    "core/targets/job/memory": (
        "from basalt.core.state import Memory\n"
        "class Jobs(Memory):\n    ahead: int\n    progress: dict[str, int]"
    ),
    "core/runs/lifecycle": "def cancel() -> None: ...\ndef end_unlaunched() -> None: ...",
}
IMPORTS = """
from basalt.api.status.ledger import Ledger
from basalt.api.status.run import Run
from basalt.api.status.summary import Status
from basalt.core.runs import lifecycle
from basalt.core.targets.job.memory import Jobs
from basalt.core.turn import View
"""
# The module, a function in it, and what mypy says of that.
CHANGES = [
    ("core/slots/cursor", "(x: Ledger): x.through = 1", None),
    ("core/slots/edits", "(x: Ledger): x.through = 1", "it belongs to basalt.core.slots.cursor"),
    ("runtime/controller", "(x: Ledger): x.through += 1", "it belongs to basalt.core.slots.cursor"),
    ("core/cron_jobs/cut_over", "(x: Ledger): x.deferring = True", None),
    ("core/cron_jobs/source", "(x: Ledger, v: View): x.deferring = True", "takes a View changes nothing"),
    ("core/order/record", "(x: Ledger): x.unlisted = 1", "it belongs to no module"),
    ("core/groups/one", "(x: list[Run]): x[0].overdue = True", "it belongs to basalt.core.runs.lifecycle"),
    ("core/groups/two", "(x: Run): n, x.count = 1, 2", "it belongs to basalt.core.runs.lifecycle"),
    ("core/groups/list", "(x: Status): runs = x.waiting; runs.append(1)", 'has no attribute "append"'),
    ("core/groups/read", "(x: Status): print(x.waiting[0])", None),
    ("core/targets/job/start", "(x: Jobs): x.progress['a'] = x.ahead = 1", None),
    ("core/targets/queue/marked", "(x: Jobs): x.ahead = 1", "it belongs to basalt.core.targets.job"),
    ("core/targets/sweep", "(x: Jobs): x.progress['a'] = 1", "Unsupported target for indexed assignment"),
    ("core/runs/unlaunched", "(): lifecycle.end_unlaunched()", None),
    ("core/requests/skip", "(): lifecycle.end_unlaunched()", "it belongs to basalt.core.runs.unlaunched"),
    ("core/requests/check", "(v: View): lifecycle.cancel()", "takes a View changes nothing"),
]


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ownership")
    functions = {module: f"{IMPORTS}def change{code}" for module, code, _ in CHANGES}
    for module, text in (CLASSES | functions).items():
        path = folder / "basalt" / f"{module}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    (folder / "mypy.ini").write_text(f"[mypy]\nplugins = {TOP / PLUGIN}\ncheck_untyped_defs = true\n")
    command = [sys.executable, "-m", "mypy", "--no-site-packages", "-p", "basalt"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, env={})
    assert result.returncode == 1, result.stderr
    return result.stdout.splitlines()


@pytest.mark.parametrize(("module", "code", "refusal"), CHANGES, ids=[each[0] for each in CHANGES])
def test_only_its_owner_may_change_a_field(errors, module, code, refusal):
    found = [line for line in errors if line.startswith(f"basalt/{module}.py") and " error: " in line]
    assert [refusal in line for line in found] == [True] if refusal else found == []


def test_the_check_is_on_and_names_what_exists():
    assert PLUGIN in tomllib.loads((TOP / "pyproject.toml").read_text())["tool"]["mypy"]["plugins"]
    table = runpy.run_path(str(TOP / PLUGIN))
    for kind, rows in table["OWNERS"].items():
        fields = {each.name for each in dataclasses.fields(pkgutil.resolve_name(kind))}
        assert set(" ".join(rows).split()) <= {*fields, "*"}
    for name in (*table["CALLERS"], *table["_VIEWS"], table["MEMORY"]):
        assert callable(pkgutil.resolve_name(name))
