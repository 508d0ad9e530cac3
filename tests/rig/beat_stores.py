"""A Python with the real django-celery-beat, RedBeat and Sentry, apart from the tests' own environment."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from zlib import crc32

from basalt.sandbox.downloads import locked
from basalt.sandbox.programs import cache_folder
from rig.brokers import running

PACKAGES = (
    "celery==5.7.0",
    "django-celery-beat==2.9.0",
    "celery-redbeat==2.4.2",
    "sentry-sdk==3.1.0",
    "psycopg[binary]==3.3.11",
)


def python():
    """Its command. The packages are installed on first use."""
    home = cache_folder() / f"beat-stores-{crc32(repr(PACKAGES).encode()):x}"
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


class Shop:
    """The project `django_shop`, with django-celery-beat's own migrations applied."""

    def __init__(self, folder, database, broker):
        self.folder, self.broker = folder, broker
        self._seen = folder / "seen.jsonl"
        self._seen.touch()
        self._environment = {"DATABASE": database, "BROKER": broker, "SEEN": str(self._seen)}
        self.run("from django.core.management import call_command; call_command('migrate', verbosity=0)")

    def run(self, code):
        command = [*python(), "-c", f"import django_shop\n{code}"]
        subprocess.run(command, cwd=Path(__file__).parent, env=os.environ | self._environment, check=True)

    def beat(self, scheduler):
        return self._celery("beat", "--scheduler", scheduler)

    def worker(self):
        return self._celery("worker", "-P", "solo", "--without-mingle", "--without-gossip")

    def calls(self):
        return [json.loads(line) for line in self._seen.read_text().split("\n")[:-1]]

    def _celery(self, *words):
        command = [*python(), "-m", "celery", "--workdir", Path(__file__).parent, "-A", "django_shop", *words]
        return running(words[0], command, self.folder, lambda: True, self._environment)
