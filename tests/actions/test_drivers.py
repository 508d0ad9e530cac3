"""A queue driver lives in its own files."""

import ast
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import basalt
from basalt.api.actions.queue_options import SharedOptions
from basalt.api.drivers import DRIVERS
from rig.files import as_list, schedule

SOURCE, TESTS = Path(basalt.__file__).parent, Path(__file__).parents[1]
QUEUE = {"driver": "tickets", "name": "q", "url": "tickets://help", "task": "t", "options": {"desk": 7}}


def with_tickets(code, stdin=""):
    """Run Python in a process that has one more driver."""
    command = [sys.executable, "-c", f"import rig.ticket_driver.install\n{code}"]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join([str(SOURCE.parent), str(TESTS)])}
    return subprocess.run(command, input=stdin, env=env, capture_output=True, text=True, check=False)


def test_a_new_driver_is_launched_and_followed_to_its_outcome():
    done = with_tickets(
        "import asyncio, rig.ticket_driver.serve as rig; asyncio.run(rig.serve('succeeded', 'failed'))"
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    for task, outcome in [("succeeded", "Succeeded"), ("failed", "Failed")]:
        first, *later = [each for each in seen["filed"] if each["task"] == task]
        runs = {run["runId"]: run for run in seen["statuses"][task]["recentRuns"]}
        assert first["path"] == f"/7/{first['runId']}" and first["path"] not in [
            each["path"] for each in later
        ]
        assert runs[first["runId"]]["outcome"] == outcome
        assert seen["looks"][first["path"]] == 3


def test_a_new_driver_is_validated_by_what_it_declares():
    faults = {
        "url": ({"url": "redis://r"}, "https:// for driver sqs, or tickets:// for driver tickets"),
        "query": ({"url": "tickets://help?a"}, "url has a query"),
        "task": ({"task": None}, "driver tickets needs task"),
        "desk": ({"options": {"desk": 0}}, "spec.queue.options.desk"),
        "no-desk": ({"options": {}}, "await the worker's result, which needs a desk"),
        "foreign": ({"options": {"desk": 1, "maxLength": 1}}, "is only for driver stream"),
        "lent": ({"driver": "bullmq", "url": "redis://r"}, "options.desk is only for driver tickets"),
        "good": ({"options": {"desk": 1, "priority": 1}}, None),
    }
    schedules = [
        schedule(f"of-{name}", every="hour", timeout="1m", queue={**QUEUE, **fields})
        for name, (fields, _) in faults.items()
    ]
    done = with_tickets("from basalt.cli import main; main(['validate', '-f', '-'])", as_list(schedules))
    assert "7 faults" in done.stdout, done.stdout + done.stderr
    for name, (_, words) in faults.items():
        lines = [line for line in done.stdout.splitlines() if f"of-{name}" in line]
        assert [words in line for line in lines] == ([True] if words else []), done.stdout


def test_each_driver_declares_only_what_can_be_served():
    shared, own = SharedOptions.__annotations__, [each.own_options for each in DRIVERS.values()]
    declared = Counter([*shared, *(name for each in own if each for name in each.__annotations__)])
    assert [name for name, count in declared.items() if count > 1] == []
    assert {name for each in DRIVERS.values() for name in each.shared_options} == set(shared)
    # The queue of a marked driver is watched through its reader.
    assert [name for name, each in DRIVERS.items() if each.marked and not each.has_result] == []


def singles_out_a_driver(node):
    match node:
        case ast.Constant(str(text)):
            return text in DRIVERS
        case ast.Compare(left, _, others):
            return any(getattr(each, "attr", None) == "driver" for each in (left, *others))
        case ast.ImportFrom(str(module), names) if module.startswith("basalt.") and ".drivers" in module:
            return any(part in DRIVERS for part in (*module.split("."), *(each.name for each in names)))
    return False


def lines_that_single_out(text):
    return sorted({node.lineno for node in ast.walk(ast.parse(text)) if singles_out_a_driver(node)})


@pytest.mark.parametrize(
    "code",
    [
        "queue['driver'] == 'celery'",
        "is_in('driver', ['sqs'])",
        "queue.driver != DEFAULT",
        "{'bullmq': 1}[name]",
        "from basalt.api.drivers.celery import Celery",
    ],
)
def test_the_ways_to_single_out_a_driver_are_noticed(code):
    assert lines_that_single_out(code) == [1]


def test_no_file_but_its_own_singles_out_a_driver():
    found = []
    for path in SOURCE.rglob("*.py"):
        is_own = path.parent.name == "drivers" or (
            path.parent.name == "importers" and path.name.startswith(tuple(DRIVERS))
        )
        text = path.read_text()
        # In broker_url.py, amqp and sqs are the schemes of URLs.
        if not is_own and path.name != "broker_url.py" and any(word in text for word in (*DRIVERS, "driver")):
            found += [f"{path.relative_to(SOURCE)}:{line}" for line in lines_that_single_out(text)]
    assert found == [], "declare this in api/drivers/driver.py, and ask queue.traits"
