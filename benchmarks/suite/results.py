"""The figures: kept in one JSON file as they come, and printed as tables.

The file maps a table's name to its rows, and a row's name to its figures. A rerun replaces only its own rows.
A row that is recorded several times in one run keeps the sample with the median p99.
"""

import json
import math
import time
from collections import Counter, defaultdict

from rich.console import Console
from rich.table import Table

BEGAN = time.monotonic()

# For each table: its title, the peer and the floor.
TABLES = {
    "jobs": ("Job Schedules due at once, until the Job exists", "cronjob-tuned", "floor-with-ticks"),
    "pods": ("Job Schedules due at once, until the Pod may be scheduled", "cronjob", "floor"),
    "queue": ("Queue Schedules due at once, until the message is in the queue", "schedulers", "floor"),
    "worker": ("The same, until a BullMQ worker has the job", "schedulers", "floor"),
    "lone": ("One Schedule on an idle cluster, until the Job exists", "cronjob", None),
    "links": ("From the end of one Job until the Job that waited for it exists", None, None),
    "writes": ("API writes for one Job run", None, None),
    "hold": ("Holding Schedules", None, None),
    "minutes": ("The same Schedules firing every minute, minute by minute", None, None),
    "group": ("One ScheduleGroup on virtual time", None, None),
    "scale": ("The controller on virtual time", None, None),
    "rows-queue": ("Rows due at once, until the message is in the queue", "schedulers", None),
    "rows-worker": ("The same, until a BullMQ worker has the job", "schedulers", "floor"),
    "rows-celery": ("Beat's entries due at once, until the broker has the task", "django-celery-beat", None),
    "rows-neighbour": ("Another namespace's slots, while the rows go out", None, None),
    "rows-table": ("Keeping up with the table", None, None),
}


class Spoiled(Exception):
    """Something was lost, repeated or early, or the conditions were not the ones that the figure claims."""


class NotReady(Spoiled):
    """The slot came before the set-up was done."""

    def __init__(self, late, write_rate):
        super().__init__(f"ready {late:.0f} s after the slot, planned for {write_rate:.0f} writes a second")
        self.write_rate = write_rate


def say(text):
    minutes, seconds = divmod(int(time.monotonic() - BEGAN), 60)
    print(f"[{minutes:2}:{seconds:02}] {text}", flush=True)


def require_once_each(seen, expected):
    seen, expected = Counter(seen), Counter(expected)
    if seen != expected:
        lost, extra = sorted(expected - seen), sorted(seen - expected)
        raise Spoiled(f"{len(lost)} lost {lost[:5]}, {len(extra)} repeated or unexpected {extra[:5]}")


def percentiles(lateness):
    ordered = sorted(lateness)
    if ordered[0] < 0:
        raise Spoiled(f"something came {-ordered[0]:.3f} s before its slot")
    ranks = {"p50": 0.5, "p99": 0.99, "max": 1}
    figures = {name: ordered[math.ceil(rank * len(ordered)) - 1] for name, rank in ranks.items()}
    return {"size": len(ordered), **figures}


def _text(value):
    if isinstance(value, float):
        return f"{value:.0f}" if value >= 100 else f"{value:.3g}"
    return "" if value is None else str(value)


def _median(samples):
    """Of an even number, the later of the middle two."""
    if len(samples) == 1 or "p99" not in samples[-1]:
        return samples[-1]
    middle = sorted(samples, key=lambda each: each["p99"])[len(samples) // 2]
    return middle | {"p99 of each sample": " ".join(_text(each["p99"]) for each in samples)}


class Results:
    def __init__(self, path):
        self.path = path
        self.tables = json.loads(path.read_text()) if path.exists() else {}
        self.touched = set()
        self._samples = defaultdict(list)

    def record(self, table, row, figures):
        self._samples[table, row].append(figures)
        self.tables.setdefault(table, {})[row] = _median(self._samples[table, row])
        self.touched.add(table)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(json.dumps(self.tables, indent=1))
        say(f"{table}, {row}: " + ", ".join(f"{name} {_text(value)}" for name, value in figures.items()))

    def show(self, names):
        for name in (name for name in TABLES if name in names):
            title, peer, floor = TABLES[name]
            rows = self.tables[name]
            rows = {row: each | _ratios(each, rows.get(peer), rows.get(floor)) for row, each in rows.items()}
            columns = list(dict.fromkeys(column for figures in rows.values() for column in figures))
            table = Table("", *columns, title=f"{title} (times in seconds)", title_justify="left")
            for row, figures in rows.items():
                table.add_row(row, *(_text(figures.get(column)) for column in columns))
            Console(width=200).print(table)


def _ratios(figures, peer, floor):
    """Only between runs of one size."""
    ratios = {}
    if peer and peer["size"] == figures["size"]:
        ratios["peer's p99 / this"] = peer["p99"] / figures["p99"]
    if floor and floor["size"] == figures["size"]:
        ratios["this / floor's"] = figures["p99"] / floor["p99"]
    return ratios
