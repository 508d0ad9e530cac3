"""Real, unmodified BullMQ and Celery workers. Each writes a line of JSON to a file for each message."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from basalt.sandbox.programs import cache_folder, program
from rig.brokers import running

HERE = Path(__file__).parent
NODE_PACKAGES = ("bullmq5@npm:bullmq@5", "bullmq6@npm:bullmq@6", "ioredis@5")


def node_modules():
    """The folder with `bullmq5` and `bullmq6`, installed on first use."""
    home = cache_folder() / "bullmq"
    if not (home / "installed").exists():
        home.mkdir(parents=True, exist_ok=True)
        flags = ["--no-audit", "--no-fund", "--ignore-scripts"]
        subprocess.run([program("npm"), "install", "--prefix", home, *flags, *NODE_PACKAGES], check=True)
        (home / "installed").touch()
    return home / "node_modules"


def _reader(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    return lambda: [json.loads(line) for line in path.read_text().split("\n")[:-1]]


def _bullmq(major, url, queue, prefix, *words):
    return [program("node"), HERE / "bullmq_worker.js", f"bullmq{major}", url, queue, prefix, *words]


@contextmanager
def bullmq_worker(folder, major, url, queue, prefix="bull"):
    """Yields a function that gives the attempts so far. A job fails its first `data.failures` attempts."""
    seen = _reader(folder / "seen.jsonl")
    command = _bullmq(major, url, queue, prefix, "work", folder / "seen.jsonl")
    with running(
        "bullmq", command, folder, (folder / "seen.jsonl.ready").exists, {"NODE_PATH": str(node_modules())}
    ):
        yield seen


def bullmq_queue(major, url, queue, method, prefix="bull", *arguments):
    """Call a method of BullMQ's Queue, such as `pause`, and give its result."""
    environment = {**os.environ, "NODE_PATH": str(node_modules())}
    return json.loads(
        subprocess.check_output(_bullmq(major, url, queue, prefix, method, *arguments), env=environment)
    )


@contextmanager
def celery_worker(folder, url, queue, prefix="", backend="", **transport_options):
    """Yields a function that gives the calls so far of the task `record`."""
    seen = _reader(folder / "seen.jsonl")
    command = [
        sys.executable,
        "-m",
        "celery",
        "-A",
        "celery_app",
        "worker",
        "-Q",
        queue,
        "-P",
        "solo",
    ]
    command += ["--without-mingle", "--without-gossip", "--without-heartbeat"]
    options = {"global_keyprefix": prefix, **transport_options}
    environment = {
        "SEEN": str(folder / "seen.jsonl"),
        "TRANSPORT_OPTIONS": json.dumps(options),
        "BROKER": url,
        "BACKEND": backend,
    }
    command[3:3] = ["--workdir", HERE]
    with running("celery", command, folder, lambda: True, environment):
        yield seen
