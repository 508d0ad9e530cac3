"""Times `status`, `list`, `history` and the page against 10 and 10,000 objects: python benchmarks/on_call.py

A stand-in serves the objects, whose status the real rules have written. The first line of each size is what
any client pays for the API server's list: the CPU time to receive and parse it. It is taken off the lines
marked "beyond the list". The exit code is 1 if anything then takes more than a second.
"""

import gc
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.request import urlopen

import orjson
import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from rig import scenes
from rig.browser import Tab, basalt_ui, chromium
from rig.operators import BASALT
from rig.showroom import Showroom, showroom

LIMIT = 1
ROUNDS = 3
SCHEDULES = "/apis/basalt.dev/v1/schedules"
FIRST_ROWS = """new Promise(function look(done) {
  if (!document.querySelector(".row")) return setTimeout(look, 5, done);
  requestAnimationFrame(() => done(Date.now() / 1000));
})"""
SCROLL = """(async () => {
  for (let frame = 0; frame < 120; frame++) {
    scrollBy(0, 120);
    await new Promise(requestAnimationFrame);
  }
})()"""


def listing(room: Showroom) -> float:
    began, token = time.thread_time(), "0"
    while token:
        with urlopen(f"{room.url}{SCHEDULES}?limit=500&continue={token}") as reply:
            token = orjson.loads(reply.read())["metadata"]["continue"]
    return time.thread_time() - began


def command(room: Showroom, *arguments: str) -> float:
    environment = {**os.environ, "KUBECONFIG": str(room.kubeconfig)}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([BASALT, *arguments], env=environment, capture_output=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert done.stdout and not done.stderr, done.stderr
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def busy(tab: Tab) -> float:
    """The CPU time of the page's main thread so far."""
    return next(
        m["value"] for m in tab.call("Performance.getMetrics")["metrics"] if m["name"] == "TaskDuration"
    )


def page(room: Showroom, tab: Tab) -> dict[str, float]:
    listed = []

    def note(request) -> None:
        if request.path == SCHEDULES and "watch" not in request.query:
            listed.append(time.time())

    room.refuse = note
    with basalt_ui(room.kubeconfig) as process:
        tab.open(process.url)
        tab.shows("Basalt", ".brand")
        shown = tab.js(FIRST_ROWS)
        served, drawn = sum(psutil.Process(process.pid).cpu_times()[:2]), busy(tab)
        tab.js(SCROLL)
        scrolled, before = busy(tab), sum(psutil.Process(process.pid).cpu_times()[:2])
        tab.js("location.hash = '#/day'")
        tab.shows("runs in the coming day")
        day = sum(psutil.Process(process.pid).cpu_times()[:2]) - before
    return {
        "ui, CPU until the first rows*": served,
        "page, CPU until the first rows": drawn,
        "page, from the list's end to the first rows": shown - listed[-1],
        "page, CPU for 120 frames of scrolling": scrolled - drawn,
        "ui, CPU for the coming day": day,
    }


def clusters() -> Iterator[tuple[str, list[dict]]]:
    for size in (10, 10_000):
        yield f"{size:,} objects, of which 5 are broken", [*scenes.crowd(size - 5), *scenes.five_broken()]
    five = scenes.five_broken()
    yield (
        "10,000 objects, all broken",
        [
            body | {"metadata": body["metadata"] | {"namespace": "team-00", "name": f"job-{index:05}"}}
            for index, body in enumerate(five * 2000)
        ],
    )


def main() -> int:
    gc.disable()
    worst = 0.0
    with tempfile.TemporaryDirectory() as name, showroom(Path(name)) as room, chromium(Path(name)) as tab:
        tab.call("Performance.enable", timeDomain="threadTicks")
        for title, bodies in clusters():
            room.reset()
            room.put(*bodies)
            rounds = [
                {
                    "the list alone": listing(room),
                    "status -A*": command(room, "status", "-A"),
                    "list -A*": command(room, "list", "-A"),
                    "history": command(room, "history", "job-00000", "-n", "team-00"),
                    **page(room, tab),
                }
                for _ in range(ROUNDS)
            ]
            best = {label: min(each[label] for each in rounds) for label in rounds[0]}
            print(f"{title}, the best of {ROUNDS}")
            for label, seconds in best.items():
                beyond = seconds - best["the list alone"] * label.endswith("*")
                worst = max(worst, beyond)
                remark = f"  {beyond:5.2f} s beyond the list" if label.endswith("*") else ""
                print(f"  {label.rstrip('*'):44} {seconds:5.2f} s{remark}", flush=True)
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
