"""Times Basalt, its peers and the floor in turn. Run it on a machine that is doing nothing else.

scenarios, with their default size and their contestants or parts:
"""

import argparse
import os
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from suite import chart, group, herds, hold, links, lone, queues, scale
from suite.results import TABLES, NotReady, Results, say

from basalt.sandbox.programs import cache_folder


@dataclass(frozen=True)
class Scenario:
    run: Callable
    size: int
    contestants: tuple[str, ...]
    one_by_one: bool = False
    """`run` takes one contestant and not a list, so one's failure does not cost the others their turn."""
    repeated: bool = False
    """It is run once for each sample."""


SCENARIOS = {
    "jobs": Scenario(herds.jobs, 1000, (*herds.JOBS,), one_by_one=True, repeated=True),
    "pods": Scenario(herds.pods, 300, (*herds.PODS,), repeated=True),
    "queue": Scenario(queues.queue, 10_000, ("schedulers", "floor"), one_by_one=True, repeated=True),
    "lone": Scenario(lone.lateness, 3, ("basalt", "cronjob")),
    "links": Scenario(links.links, 20, ("group", "after")),
    "writes": Scenario(lone.writes, 3, ("plain", "ttl", "staged")),
    "hold": Scenario(hold.hold, 10_000, ("tenth", "whole")),
    "group": Scenario(group.group, 5000, ("basalt",)),
    "scale": Scenario(scale.scale, 100_000, ("basalt",)),
}


def _options():
    listing = [f"  {name:8}{each.size:7}  {', '.join(each.contestants)}" for name, each in SCENARIOS.items()]
    parser = argparse.ArgumentParser(
        "scripts/benchmark",
        description=__doc__ + "\n".join(listing),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("scenarios", nargs="*", metavar="SCENARIO", help="default: all")
    add("--only", type=lambda text: text.split(","), metavar="A,B", help="only these contestants or parts")
    add("--size", type=int, help="objects; for lone, samples; for writes, runs")
    add("--samples", type=int, default=1, help="for the herds, which report the median (default: 1)")
    add("--minutes", type=int, default=10, help="how long hold then fires, or 0 (default: 10)")
    add(
        "--write-rate",
        type=float,
        default=42,
        help="plan for at most this many writes a second (default: %(default)s)",
    )
    add(
        "--divide-cores",
        action="store_true",
        help="in hold, give the leader one core, and Redis and the worker another",
    )
    add("--kubeconfig", type=Path, help="use this cluster, and leave out the steps that need a sandbox")
    add("--results", type=Path, default=cache_folder() / "benchmarks.json", help="default: %(default)s")
    add("--show", action="store_true", help="print the saved results, and run nothing")
    add("--chart", type=Path, metavar="SVG", help="draw the saved results, and run nothing")
    options = parser.parse_args()
    options.scenarios = options.scenarios or [*SCENARIOS]
    if unknown := {*options.scenarios} - {*SCENARIOS}:
        parser.error(f"no such scenario: {', '.join(unknown)}")
    known = {each for name in options.scenarios for each in SCENARIOS[name].contestants}
    if unknown := {*(options.only or ())} - known:
        parser.error(f"no such contestant: {', '.join(unknown)}")
    if options.minutes and options.minutes < 2:
        parser.error("--minutes must be 0, or at least 2")
    if options.divide_cores and (options.kubeconfig or len(os.sched_getaffinity(0)) < 2):
        parser.error("--divide-cores takes a sandbox and two cores")
    return options


def _turns(options):
    for name in options.scenarios:
        scenario = SCENARIOS[name]
        chosen = [each for each in scenario.contestants if not options.only or each in options.only]
        for _ in range(options.samples if scenario.repeated else 1) if chosen else ():
            yield from ((name, scenario, turn) for turn in (chosen if scenario.one_by_one else [chosen]))


def _play(options, results, scenario, turn):
    size = options.size or scenario.size
    try:
        scenario.run(options, results, size, turn)
    except NotReady as error:
        say(f"{error}: once more, with a lower --write-rate")
        options.write_rate = 0.6 * error.write_rate
        scenario.run(options, results, size, turn)


def main():
    options = _options()
    results, failures = Results(options.results), []
    if options.chart:
        options.chart.write_text(chart.draw(results.tables))
        return
    if options.show:
        results.show(TABLES.keys() & results.tables.keys())
        print(results.tables.get("machine", ""))
        return
    for name, scenario, turn in _turns(options):
        say(f"== {name}: {turn}")
        try:
            _play(options, results, scenario, turn)
        except Exception as error:  # The other turns are still worth having.
            traceback.print_exc()
            failures.append(f"FAILED {name} {turn}: {error!r}")
            say(failures[-1])
    results.show(results.touched)
    say(f"saved in {results.path}")
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
