"""A Python with the real django-celery-beat, RedBeat and Sentry, apart from the tests' own environment."""

import shlex
import subprocess
import sys

from basalt.sandbox.downloads import locked
from basalt.sandbox.programs import cache_folder

PACKAGES = ("celery==5.7.0", "django-celery-beat==2.9.0", "celery-redbeat==2.4.2", "sentry-sdk==3.1.0")


def python():
    """Its command. The packages are installed on first use."""
    home = cache_folder() / "beat-stores"
    with locked(home):
        if not (home / "installed").exists():
            subprocess.run(
                [sys.executable, "-m", "pip", "install", "-qU", "--target", home, *PACKAGES], check=True
            )
            (home / "installed").touch()
    return ["env", f"PYTHONPATH={home}", sys.executable]


def python_option():
    return f"--python={shlex.join(python())}"


def run(folder, code):
    subprocess.run([*python(), "-c", code], cwd=folder, check=True)
