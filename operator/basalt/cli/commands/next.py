"""`basalt next`: the coming slots, by the operator's own arithmetic."""

from itertools import islice, zip_longest
from textwrap import wrap

import click
from click.core import ParameterSource

from basalt.api.instant import instant, stamp
from basalt.cadence.zones import local_time
from basalt.cli import options, output
from basalt.cli.manifests.objects import printable
from basalt.cli.scope import Scope, files_or_cluster, selecting
from basalt.cli.timetable.entries import Entry, note_rows, note_unplaced, timetable_of

MOST_SLOTS = 100_000
_HEADS = ("NAME", "SLOT", "LOCAL TIME", "CADENCE")
_LEAST_WORDS = 20
_PATIENCE = 60
"""For a row's next slot. A scan function or a service is read whole to find one row."""

Coming = list[tuple[Entry, list[int]]]
Row = tuple[str, ...]


def _within(entries: list[Entry], start: int, span: float, count: int | None) -> Coming:
    """The objects with a slot in that time, soonest first."""
    coming, room = [], MOST_SLOTS
    for entry in entries:
        if slots := list(islice(entry.slots(start, start + int(span)), count or room + 1)):
            coming.append((entry, slots))
        if (room := room - len(slots)) < 0:
            raise click.UsageError(
                f"more than {MOST_SLOTS:,} slots lie within that time; shorten --within, or add --count 1"
            )
    return sorted(coming, key=lambda each: each[1][0])


def _row(title: str, zone: str, slot: int) -> Row:
    return title, stamp(slot), f"{local_time(zone, slot):%a %Y-%m-%d %H:%M:%S} {zone}"


def _words(entry: Entry) -> str:
    after = (
        f", after {', '.join(entry.spec.after)}" if entry.spec.after and not entry.spec.follows_only else ""
    )
    later = f", launched {entry.offset}s later" if entry.offset else ""
    paused = f"paused until {stamp(entry.paused_until)}, then " if entry.paused_until else ""
    return paused + entry.cadence.words + after + later


def _by_time(coming: Coming) -> list[Row]:
    slots = sorted(((slot, entry) for entry, slots in coming for slot in slots), key=lambda each: each[0])
    return [(*_row(entry.title, entry.cadence.zone, slot), _words(entry)) for slot, entry in slots]


def _by_object(coming: Coming) -> list[Row]:
    """An object's cadence is wrapped over its rows."""
    blocks = [
        [_row(entry.title, entry.cadence.zone, slot) for slot in slots]
        or [(entry.title, entry.why_no_slot, "")]
        for entry, slots in coming
    ]
    columns = zip(_HEADS[:-1], *(row for block in blocks for row in block), strict=True)
    room = max(output.width() - sum(max(map(len, column)) + 2 for column in columns), _LEAST_WORDS)
    return [
        (*row, line or "")
        for (entry, _), block in zip(coming, blocks, strict=True)
        for row, line in zip_longest(
            block, wrap(_words(entry), room, max_lines=len(block), placeholder="...")
        )
    ]


def _show_item(scope: Scope, name: str, item: dict[str, str], form: str | None) -> None:
    # Slow to import.
    from basalt.cli.live import items, leader
    from basalt.cli.live.connection import connect
    from basalt.cli.triage import rows

    with connect(scope.context, scope.namespace) as cluster:
        body = cluster.find(name)
        found = items.look_up(cluster, body, item, _PATIENCE)
    title = f"{name}, {rows.name_of(item)}"
    if form:
        output.data(
            item | {key: found[key] for key in ("timeZone", "cron", "nextRunTime") if key in found}, form
        )
    elif slot := found.get("nextRunTime"):
        cadence = found.get("cron") or body["status"].get("cadence", "")
        output.table(
            _HEADS, [list(map(printable, (*_row(title, found["timeZone"], int(instant(slot))), cadence)))]
        )
    else:
        click.echo(printable(f"{title}: {found['message']}"))
    if why := "it is paused or suspended" if body["status"].get("suspended") else leader.obstacle(body):
        output.warn(f"{name} serves no slot at present: {why}")


@click.command("next")
@click.argument("name", required=False)
@options.item
@selecting
@files_or_cluster
@options.start
@click.option("--within", type=options.Span(), help="Every slot in this time, such as 1h, sorted by time.")
@click.option(
    "--count",
    type=click.IntRange(1, MOST_SLOTS),
    help="The most slots for each object. Default: 5, or all with --within.",
)
@options.output
def command(
    scope: Scope,
    name: str | None,
    item: dict[str, str] | None,
    start: int,
    within: float | None,
    count: int | None,
    form: str | None,
) -> None:
    """Show the coming slots of each Schedule and Reconciler, less those that a pause or a skip drops.

    With NAME and --item, ask the operator when that row of the Schedule is next due.
    """
    if name or item:
        has_start = click.get_current_context().get_parameter_source("start") is not ParameterSource.DEFAULT
        if not (name and item):
            raise click.UsageError("NAME and --item go together.")
        if scope.files or scope.everywhere or scope.selector or has_start or within or count:
            raise click.UsageError("--item takes only --tenant, --context, -n and -o.")
        _show_item(scope, name, item, form)
        return
    entries = timetable_of(scope, start)
    if within:
        note_unplaced(entries)
        coming = _within(entries, start, within, count)
    else:
        note_rows(entries)
        coming = [(entry, list(islice(entry.slots(start), count or 5))) for entry in entries]
    if form:
        output.data([entry.as_json() | {"next": list(map(stamp, slots))} for entry, slots in coming], form)
    elif coming:
        rows = _by_time(coming) if within else _by_object(coming)
        output.fitted(_HEADS, rows, [("CADENCE", _LEAST_WORDS), ("LOCAL TIME", 26)])
    elif entries:
        click.echo("Nothing has a slot within that time.", err=True)
