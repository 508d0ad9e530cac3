"""`basalt due`: what has a slot at one instant, so that tests of a timetable need no clock."""

import click

from basalt.api.instant import stamp
from basalt.cli import options, output
from basalt.cli.manifests.files import read_files
from basalt.cli.timetable.entries import note_unplaced, timetable


@click.command("due")
@options.files
@options.namespace
@click.option("--at", type=options.Moment(), required=True, help="The instant, such as 2027-06-01T09:00:00Z.")
@options.output
def command(files: tuple[str, ...], namespace: str, at: int, form: str | None) -> None:
    """Show what has a slot in exactly that second. Spread delays a launch, but does not move its slot."""
    entries = timetable(read_files(files), namespace, at)
    note_unplaced(entries)
    due = [entry for entry in entries if any(entry.slots(at - 1, at))]
    if form:
        output.data([entry.as_json() for entry in due], form)
    elif due:
        rows = [(entry.title, stamp(at + entry.offset), entry.cadence.words) for entry in due]
        output.table(("NAME", "LAUNCH", "CADENCE"), rows)
    else:
        click.echo(f"Nothing is due at {stamp(at)}.", err=True)
