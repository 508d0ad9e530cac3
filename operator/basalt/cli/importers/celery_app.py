"""Runs the probe in a Celery app's own Python, so that its packages never have to agree with Basalt's."""

import json
import os
import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from basalt.cli.importers import celery_probe
from basalt.cli.manifests.objects import printable

TIMEOUT = 300
_CREDENTIALS = re.compile(r"(?<=://)\S*@|(?<=password=)[^&\s]*", re.IGNORECASE)
_ADVICE = "Run this where `celery -A` works, or name the app's Python with --python."


def _default_python() -> str:
    if environment := os.environ.get("VIRTUAL_ENV"):
        return str(Path(environment, "bin", "python"))
    return sys.executable if find_spec("celery") else "python3"


def without_credentials(text: str) -> str:
    """An app's error may quote its broker's URL."""
    return _CREDENTIALS.sub("***", text)


def describe(app: str, python: str | None, scheduler: str | None) -> dict[str, Any]:
    """What `celery_probe` finds. The app's own output is dropped, as it may hold credentials."""
    probe = Path(celery_probe.__file__).read_bytes()
    try:
        command = shlex.split(python) if python else [_default_python()]
        command += ["-", app, *([scheduler] if scheduler else [])]
        done = subprocess.run(command, input=probe, capture_output=True, timeout=TIMEOUT)
    except subprocess.TimeoutExpired:
        raise click.ClickException(f"{app} did not load within {TIMEOUT} s") from None
    except (OSError, ValueError) as error:
        raise click.ClickException(f"cannot start the app's Python: {error}. {_ADVICE}") from None
    _, found, rest = done.stdout.decode(errors="replace").rpartition(celery_probe.MARKER)
    if found:
        result: dict[str, Any] = json.JSONDecoder().raw_decode(rest)[0]
    elif done.returncode == 0:
        result = {"error": "Python printed nothing; kubectl exec and docker run need -i"}
    else:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        result = {"error": last_line or f"exit code {done.returncode}"}
    if error_text := result.get("error"):
        cause = printable(without_credentials(error_text)[:1000])
        raise click.ClickException(f"cannot load {app}: {cause}\n{_ADVICE}")
    return result
