"""Times the offline commands, each as a fresh process: python benchmarks/cli.py

Each fleet is timed with one object, at the usual size of 600, and at ten times that.
"""

import json
import math
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from suite.queues import timed_worker

from rig.brokers import redis_server

BASALT = Path(sys.executable).with_name("basalt")
SIZES = 1, 600, 6000
ZONES = "UTC", "Europe/Lisbon", "America/New_York", "Asia/Kolkata", "Australia/Sydney"
CODES = "DE-BY", "NYSE", "JP", "IN", "GB-ENG"
APP = """from celery import Celery
from celery.schedules import crontab
app = Celery(broker="redis://redis")
app.conf.timezone = "Europe/Berlin"
app.conf.beat_schedule = {{
    name: {{"task": name, "schedule": crontab(minute, hour, weekday), "args": [name]}}
    for name, (minute, hour, _, _, weekday) in {entries}
}}
"""


def manifest(kind: str, name: str, version: str = "basalt.dev/v1", **spec: object) -> dict:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec}


def template(name: str) -> dict:
    container = {"name": "main", "image": f"acme/{name}", "env": [{"name": "TEAM", "value": name}]}
    return {"spec": {"template": {"spec": {"restartPolicy": "Never", "containers": [container]}}}}


def expressions(size: int) -> dict[str, str]:
    chance = random.Random(size)
    return {
        f"job-{n}": f"{chance.randrange(60)} {chance.choice(['*', '*/6', *range(24)])} * * "
        + chance.choice(["*", "*", "1-5", "0"])
        for n in range(size)
    }


def plain(size: int) -> list[dict]:
    return [
        manifest("Schedule", name, cron=cron, timeZone=ZONES[n % 5], jobTemplate=template(name))
        for n, (name, cron) in enumerate(expressions(size).items())
    ]


def cron_jobs(size: int) -> list[dict]:
    return [
        manifest(
            "CronJob", name, "batch/v1", schedule=cron, timeZone=ZONES[n % 5], jobTemplate=template(name)
        )
        for n, (name, cron) in enumerate(expressions(size).items())
    ]


def handed_over(size: int) -> list[dict]:
    return cron_jobs(size) + [manifest("Schedule", name, fromCronJob={}) for name in expressions(size)]


def with_calendars(size: int) -> list[dict]:
    chance, calendars = random.Random(size), [code.lower() for code in CODES]
    kinds = [{"every": "month", "businessDay": "last"}, {"every": "week", "onClosedDay": "Next"}, {}]
    return [manifest("Calendar", code.lower(), publicHolidays=[code]) for code in CODES] + [
        manifest(
            "Schedule",
            name,
            **chance.choice(kinds),
            at=f"{chance.randrange(24)}:{chance.randrange(60):02}",
            calendar=chance.choice(calendars),
            jobTemplate=template(name),
        )
        for name in expressions(size)
    ]


def chained(size: int) -> list[dict]:
    """Chains of ten, all in one group."""
    schedules = plain(size)
    for n, schedule in enumerate(schedules):
        schedule["spec"] |= {"after": [f"job-{n - 1}"]} if n % 10 else {}
    return [manifest("ScheduleGroup", "all", selector={}, maxActive=3), *schedules]


FLEETS = {
    plain: ("validate", "next", "timeline"),
    handed_over: ("validate", "next"),
    with_calendars: ("validate", "next", "timeline"),
    chained: ("validate", "next"),
    cron_jobs: ("import", "import --keep-cronjobs"),
}


def measure(label: str, *arguments: object, folder: Path | None = None) -> None:
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run([BASALT, *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert done.returncode == 0, done.stdout[-500:] + done.stderr[-500:]
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{label:48} {wall:6.2f} s   {cpu:6.2f} s of CPU", flush=True)


def main() -> None:
    measure("--help", "--help")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for fleet, commands in FLEETS.items():
            for size in SIZES:
                (folder / "objects.yaml").write_text(yaml.dump_all(fleet(size), Dumper=yaml.CSafeDumper))
                for command in commands:
                    label = f"{command}, {fleet.__name__} {size:,}"
                    measure(label, *command.split(), "-f", folder / "objects.yaml")
        for size in SIZES:
            entries = json.dumps([(name, cron.split()) for name, cron in expressions(size).items()])
            (folder / "shop.py").write_text(APP.format(entries=entries))
            arguments = "import", "--celery=shop:app", f"--python={sys.executable}"
            measure(f"import --celery {size:,}", *arguments, folder=folder)
        for size in SIZES:
            with (
                redis_server(folder) as redis,
                timed_worker(redis.url, range(size), math.inf, 1, "0 0 29 2 *"),
            ):
                measure(f"import --bullmq {size:,}", "import", "--bullmq", redis.url, "--queue=work")


if __name__ == "__main__":
    main()
