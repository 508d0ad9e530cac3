"""Reading the manual's code blocks, and running them as a reader would."""

import os
import re
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime
from pathlib import Path

from basalt.sandbox.programs import program

ROOT = Path(__file__).parents[2]
TODAY = date(2027, 1, 4)
"""The day on which the guides' dates are written."""


def blocks(guide, language="sh", heading=None):
    """The code blocks of a guide or of one of its sections, with their dates moved to the present."""
    text = (ROOT / "docs/guides" / guide).read_text()
    if heading:
        text = text.split(f"\n## {heading}\n")[1].partition("\n## ")[0]
    since = datetime.now(UTC).date() - TODAY
    text = re.sub(r"\d{4}-\d\d-\d\d", lambda day: str(date.fromisoformat(day[0]) + since), text)
    found = re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
    assert found, f"{guide} has no {language} block there"
    return found


class Terminal:
    """A shell in a folder, with basalt and kubectl. Given a site, they act in its namespace."""

    def __init__(self, folder, site=None):
        self.folder = folder
        paths = (sys.executable, program("kubectl"))
        self.environment = {
            **os.environ,
            "KUBECONFIG": folder / "kubeconfig",
            "KUBECACHEDIR": folder / "cache",
            "PATH": os.pathsep.join([*(str(Path(each).parent) for each in paths), os.environ["PATH"]]),
        }
        if site:
            shutil.copy(site.cluster.kubeconfig, folder / "kubeconfig")
            self.run(f"kubectl config set-context --current --namespace={site.namespace}")

    def run(self, *scripts, exit_code=0, **variables):
        """Stops at the first command that fails. Returns what was printed."""
        command = ["bash", "-eo", "pipefail", "-c", "\n".join(scripts)]
        environment = self.environment | variables
        done = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=150
        )
        assert done.returncode == exit_code, (scripts, done.stdout, done.stderr)
        return done.stdout
