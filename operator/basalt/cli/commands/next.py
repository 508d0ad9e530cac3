"""`basalt next`: the coming slots, by the operator's own arithmetic."""

from datetime import datetime, timedelta, timezone

import click

from basalt.api.instant import stamp
from basalt.cadence.zones import era_at
from basalt.cli import options, output
from basalt.cli.scope import Scope, files_or_cluster
from basalt.cli.timetable import Entry, timetable_of


def _slots(entry: Entry, after: int, count: int) -> list[int]:
    slots: list[int] = []
    while not entry.suspended and len(slots) < count and (slot := entry.cadence.next_after(after)):
        slots.append(after := slot)
    return slots


def _local(slot: int, zone: str) -> str:
    clock = timezone(timedelta(seconds=era_at(zone, slot).offset))
    return f"{datetime.fromtimestamp(slot, clock):%a %Y-%m-%d %H:%M:%S} {zone}"


def _rows(entry: Entry, slots: list[int]) -> list[tuple[str, ...]]:
    words = entry.cadence.words + (f", launched {entry.offset}s later" if entry.offset else "")
    times = [(stamp(slot), _local(slot, entry.cadence.zone)) for slot in slots]
    times = times or [("suspended" if entry.suspended else "none left", "")]
    return [(entry.title, *time, "" if index else words) for index, time in enumerate(times)]


@click.command("next")
@files_or_cluster
@options.start
@click.option(
    "--count", type=click.IntRange(1, 100_000), default=5, help="Slots for each object. Default: 5."
)
@options.output
def command(scope: Scope, start: int, count: int, form: str | None) -> None:
    """Show the coming slots of each Schedule and Reconciler. A suspended one has none."""
    coming = [(entry, _slots(entry, start, count)) for entry in timetable_of(scope)]
    if form:
        output.data([entry.as_json() | {"next": list(map(stamp, slots))} for entry, slots in coming], form)
    elif coming:
        output.table(
            ("NAME", "SLOT", "LOCAL TIME", "CADENCE"), [row for each in coming for row in _rows(*each)]
        )
