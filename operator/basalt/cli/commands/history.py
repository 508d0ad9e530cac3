"""`basalt history`: an object's runs, with a strip of their outcomes and durations."""

import time
from collections import Counter
from collections.abc import Iterator
from statistics import median

import click

from basalt.cli import options, output
from basalt.cli.live.bodies import salvaged, title
from basalt.cli.live.connection import connect
from basalt.cli.manifests.objects import printable
from basalt.cli.scope import Scope, one_namespace
from basalt.cli.triage import rows, runs
from basalt.cluster.client import Json

STRIP = 100
"""Runs in one line of the strip."""
_MARKS = {
    "Succeeded": (".", "green"),
    "Failed": ("X", "red"),
    "Missed": ("M", "yellow"),
    "Skipped": ("s", "yellow"),
    "Unknown": ("?", "yellow"),
    "Cancelled": ("c", None),
    "Active": (">", "cyan"),
    "Waiting": ("w", "cyan"),
}
_BARS = "▁▂▃▄▅▆▇█"
_HEADS = ("SLOT", "RUN", "TRIGGER", "OUTCOME", "TOOK", "ROWS", "CAUSE")


def _took(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"


def _strip(oldest_first: list[Json], now: float) -> Iterator[str]:
    states = [runs.state_of(run) for run in oldest_first]
    durations = [runs.duration_of(run, now) for run in oldest_first]
    known = [each for each in durations if each is not None]
    longest = max(known, default=0)
    for start in range(0, len(states), STRIP):
        marks = (_MARKS[state] for state in states[start : start + STRIP])
        yield "Outcomes   " + "".join(click.style(mark, fg=colour) for mark, colour in marks)
        if longest >= 1:
            bars = (
                " " if each is None else _BARS[round(each / longest * (len(_BARS) - 1))]
                for each in durations[start : start + STRIP]
            )
            yield f"Durations  {''.join(bars)}".rstrip()
    counts = ", ".join(
        f"{count:,} {state.lower()} ({_MARKS[state][0]})" for state, count in Counter(states).most_common()
    )
    yield f"Oldest first: {counts}."
    if longest >= 1:
        yield f"The median run took {_took(median(known))}, and the longest {_took(longest)}."


def _row(run: Json, now: float) -> list[str]:
    cause = runs.explained(runs.cause_of(run), run.get("message", ""))
    if result := not cause and "rows" not in run and run.get("result"):
        cause = f"found {result['found']}, redispatched {result['redispatched']}"
    cells = (
        run["scheduledAt"],
        run.get("runId", "-"),
        runs.trigger_of(run),
        runs.state_of(run)
        + (f" x{run['count']}" if run.get("count", 1) > 1 else "")
        + (f" (try {run['attempt']})" if "attempt" in run else ""),
        _took(runs.duration_of(run, now)),
        rows.summed_up(run) or "-",
        cause,
    )
    return [printable(cell) for cell in cells]


@click.command("history")
@click.argument("name")
@click.option("--limit", type=click.IntRange(1), help="How many runs to list. Default: 20, or with -o all.")
@options.output
@one_namespace
def command(scope: Scope, name: str, limit: int | None, form: str | None) -> None:
    """Show the runs of the Schedule NAME, or of reconciler:NAME, newest first."""
    with connect(scope.context, scope.namespace) as cluster:
        body = salvaged(cluster.find(name))
    known, now = runs.all_runs(body["status"]), time.time()
    if not form and (pauser := body["status"].get("pausedBy")):
        click.echo(printable(f"Paused by {pauser}"))
    if form:
        output.data(known[:limit], form)
    elif not known:
        coming = body["status"].get("nextRunTime")
        click.echo(
            f"{title(body)} has had no run{f'; the first is at {coming}' if coming else ''}.", err=True
        )
    else:
        click.echo("\n".join([*_strip(known[::-1], now), ""]))
        shown = known[: limit or 20]
        lines = [list(_HEADS), *(_row(run, now) for run in shown)]
        if not rows.has_rows(body):
            lines = [[*cells[:-2], cells[-1]] for cells in lines]
        output.fitted(lines[0], lines[1:], [("CAUSE", 50), ("TRIGGER", 0), ("CAUSE", 20)])
        for run in filter(runs.people_of, shown):
            click.echo(printable(f"Run {run['runId']} was {runs.people_of(run)}"))
        if len(shown) < len(known):
            click.echo(f"... and {len(known) - len(shown):,} older. --limit {len(known)} lists all.")
        for run in shown:
            if failures := run.get("rows", {}).get("failures"):
                click.echo(f"\nThe first rows that failed in run {printable(run['runId'])}:")
                click.echo("\n".join(f"  {printable(each)}" for each in rows.faults(failures)))
                break
