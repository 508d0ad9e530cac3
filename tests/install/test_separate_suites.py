"""The node and release suites run seldom, so the ordinary one sees to it that they can still start."""

import subprocess
import sys

from rig import chart


def test_their_imports_and_fixtures_are_all_there():
    command = [sys.executable, "-m", "pytest", "--setup-plan", "--quiet", "tests/node", "tests/release"]
    done = subprocess.run(command, cwd=chart.ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:]
