"""The benchmarks still run. No figure is judged here."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_scenario_that_needs_no_cluster_records_each_size(tmp_path):
    results = tmp_path / "results.json"
    command = [ROOT / "scripts/benchmark", "scale", "--size=500", f"--results={results}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert list(json.loads(results.read_text())["scale"]) == ["5", "50", "500"]


def test_each_script_finds_what_it_imports():
    scripts = sorted(path.stem for path in (ROOT / "benchmarks").glob("*.py"))
    command = [sys.executable, "-c", f"import {', '.join(scripts)}"]
    done = subprocess.run(command, cwd=ROOT / "benchmarks", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
