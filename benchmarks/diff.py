"""The CPU time of `basalt diff` on two fleets, beside that of validating both.

python benchmarks/diff.py [OBJECTS]
"""

import os
import random
import subprocess
import sys
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

rng = random.Random(1)
ZONES = ["UTC", "UTC", "Europe/Berlin", "America/New_York"]


def any_cron():
    minute, hour = rng.randrange(60), rng.randrange(24)
    weekly, monthly = f"{minute} {hour} * * {rng.randrange(7)}", f"0 {hour} {rng.randint(1, 28)} * *"
    often = f"*/{rng.choice([1, 5, 10, 15])} * * * *"
    return rng.choice(
        [*[f"{minute} {hour} * * *"] * 4, f"{minute} * * * *", "@daily", often, weekly, monthly]
    )


def action(number, version):
    if number % 3 == 0 or number % 20 == 15:
        container = {"name": "main", "image": f"app:{version}", "args": ["run", str(number)]}
        container |= {"env": [{"name": "A", "value": "b"}], "resources": {"limits": {"memory": "1Gi"}}}
        return {
            "jobTemplate": {"spec": {"backoffLimit": 1, "template": {"spec": {"containers": [container]}}}}
        }
    if number % 3 == 1:
        return {"http": {"url": f"http://app/v{version}/{number}"}}
    queue = {"driver": "bullmq", "name": f"v{version}", "urlFrom": {"name": "redis", "key": "url"}}
    return {"queue": queue | {"payload": {"n": number}, "options": {"removeOnComplete": {"count": 9}}}}


def manifest(kind, namespace, name, spec, **labels):
    metadata = {"namespace": namespace, "name": name, "labels": labels}
    return {"apiVersion": "basalt.dev/v1", "kind": kind, "metadata": metadata, "spec": spec}


def schedule(number):
    when = {"cron": any_cron(), "timeZone": rng.choice(ZONES)}
    when |= {"calendar": "shared/office"} if number % 10 == 0 else {}
    when |= {"spread": "1m"} if number % 7 == 0 else {}
    spec = ({"after": [f"job-{number - 4}"]} if number % 20 == 19 else when) | action(number, 1)
    return manifest("Schedule", f"team-{number // 100}", f"job-{number}", spec, tier=str(number % 4))


def fleet(size):
    group = {"selector": {"matchLabels": {"tier": "1"}}, "onFailure": {"http": {"url": "http://pager"}}}
    shared = [manifest("ScheduleGroup", f"team-{number}", "all", group) for number in range(size // 100)]
    shared.append(manifest("Calendar", "shared", "office", {"publicHolidays": ["DE"]}))
    return [*map(schedule, range(size - len(shared))), *shared]


EDITS = {
    "one cadence in 100": lambda n, spec: {"cron": any_cron()} if "cron" in spec and n % 100 == 1 else {},
    "the Calendar": lambda n, spec: {"closed": ["2035-12-24"]} if "publicHolidays" in spec else {},
    "every action": lambda n, spec: action(n, 2) if spec.keys() & {"cron", "after"} else {},
    "every cadence": lambda n, spec: {"cron": any_cron()} if "cron" in spec else {},
}


def seconds(exit_code, *arguments):
    process = subprocess.Popen(
        [Path(sys.executable).with_name("basalt"), *arguments], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == exit_code, arguments
    return usage.ru_utime + usage.ru_stime


def main(size=6000):
    objects = fleet(size)
    with TemporaryDirectory() as folder:
        old, new = Path(folder, "old.yaml"), Path(folder, "new.yaml")
        old.write_text(yaml.dump_all(objects, Dumper=yaml.CSafeDumper))
        validating_old = seconds(0, "validate", "-f", old)
        for name, edit in EDITS.items():
            edited = deepcopy(objects)
            for number, each in enumerate(edited):
                each["spec"].update(edit(number, each["spec"]))
            new.write_text(yaml.dump_all(edited, Dumper=yaml.CSafeDumper))
            both, diff = validating_old + seconds(0, "validate", "-f", new), seconds(1, "diff", old, new)
            print(
                f"{name:20} diff {diff:.1f} s, validating both {both:.1f} s, ratio {diff / both:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
