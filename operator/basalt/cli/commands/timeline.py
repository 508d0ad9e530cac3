"""`basalt timeline`: a heat map of the coming day."""

from collections import Counter
from textwrap import fill

import click

from basalt.api.instant import stamp
from basalt.cadence.zones import DAY
from basalt.cli import options, output
from basalt.cli.scope import Scope, files_or_cluster
from basalt.cli.timetable import herd_staging, herds
from basalt.cli.timetable.entries import note_unplaced, timetable_of

_NAMED = 3
# From how many launches in a second, the mark, and its colour. The marks alone tell the levels apart.
_HEAT = (
    (0, "·", "bright_black"),
    (1, "░", "green"),
    (herds.CALM + 1, "▒", "yellow"),
    (100, "▓", "red"),
    (1000, "█", "magenta"),
)


def _cell(launches: int) -> str:
    _, mark, colour = max(level for level in _HEAT if level[0] <= launches)
    return click.style(mark, fg=colour)


def _draw(launches: Counter[int], start: int) -> None:
    peaks: Counter[int] = Counter()
    hours: Counter[int] = Counter()
    for second, count in launches.items():
        peaks[second // 60] = max(peaks[second // 60], count)
        hours[second // 3600] += count
    first, last = (start + 1) // 60, (start + DAY) // 60
    ruler = "".join(f":{minute:02}".ljust(10) for minute in range(0, 60, 10))
    click.secho(f"UTC    {ruler}  LAUNCHES", bold=True)
    for hour in range(first // 60, last // 60 + 1):
        minutes = range(hour * 60, hour * 60 + 60)
        cells = "".join(_cell(peaks[minute]) if first <= minute <= last else " " for minute in minutes)
        click.echo(f"{hour % 24:02}:00  {cells}  {hours[hour]:>8,}")
    legend = "  ".join(f"{_cell(least)} {least:,}+" for least, _, _ in _HEAT[1:])
    click.echo(f"\nEach mark is a minute, by its busiest second:  {legend}")


def _name(herd: herds.Herd) -> None:
    again = f", and {output.counted(len(herd.seconds) - 1, 'more time')}" if herd.seconds[1:] else ""
    click.secho(f"\n{len(herd.entries):,} at once at {stamp(herd.seconds[0])}{again}", bold=True)
    titles = output.listed([entry.title for entry in herd.entries], _NAMED)
    click.echo(fill(titles, 78, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False))
    capped = " (or its period, if shorter)" if herd.capped else ""
    click.echo(f"  spread: {herd.spread} on each{capped} leaves at most {herd.peak:,} a second")


@click.command("timeline")
@files_or_cluster
@options.start
def command(scope: Scope, start: int) -> None:
    """Draw the launches of the coming 24 hours, and name the worst herds with their staging and a spread."""
    if not (entries := timetable_of(scope, start)):
        return
    note_unplaced(entries)
    day = herds.groups(entries, start)
    launches = herds.load(day)
    _draw(launches, start)
    worst = herds.worst(day, launches, _NAMED)
    with_quota = herd_staging.namespaces_with_quota(scope) if worst else None
    for herd in worst:
        _name(herd)
        for line in herd_staging.describe(herd, day, with_quota):
            click.echo(f"  {line}")
    if not worst:
        click.echo(f"\nNo herds: the busiest second launches {max(launches.values(), default=0)}.")
