"""`basalt diff`: what a change of manifests does to the runs."""

import traceback
from collections.abc import Iterator

import click

from basalt.cli import options, output
from basalt.cli.changes import report
from basalt.cli.changes.comparison import Comparison
from basalt.cli.changes.fleet import Fleet
from basalt.cli.manifests.applied import read_as_applied
from basalt.cli.manifests.files import no_garbage_collection
from basalt.cli.manifests.objects import Finding
from basalt.cli.manifests.review import Review

SAME, DIFFERENT, TROUBLE = 0, 1, 2
_PATH = click.Path(allow_dash=True, readable=False)


def _faults_between_objects(*reviews: Review) -> Iterator[Finding]:
    return (each for review in reviews for each in review.between_objects() if not each.warning)


def _compare(old_name: str, new_name: str, namespace: str, now: int, form: str) -> int:
    old = Review(read_as_applied(old_name), namespace)
    new = Review(read_as_applied(new_name), namespace, earlier=old)
    unread = [each for review in (old, new) for each in (*review.own_faults(), *review.namesakes())]
    faults = list(dict.fromkeys([*unread, *_faults_between_objects(old, new)]))
    for fault in faults:
        output.finding(fault)
    # An object that cannot be read would look as if it had been removed.
    listing = (
        [] if unread else report.entries(Comparison(Fleet(old, new, now), Fleet(new, old, now)).changes())
    )
    if form == "markdown" and (listing or faults):
        click.echo("\n\n".join(report.as_markdown(listing, faults, now)))
    elif listing:
        click.echo("\n".join(report.as_text(listing)))
    elif not (faults or old.manifests or new.manifests):
        output.warn("neither side has any object")
    return TROUBLE if faults else DIFFERENT if listing else SAME


@click.command("diff")
@click.argument("old", type=_PATH)
@click.argument("new", type=_PATH)
@options.namespace
@click.option(
    "--from", "start", type=options.Moment(), default="now", help="When the change is applied. Default: now."
)
@click.option(
    "-o",
    "--output",
    "form",
    type=click.Choice(["text", "markdown"]),
    default="text",
    help="markdown fits a pull request.",
)
@click.pass_context
def command(ctx: click.Context, old: str, new: str, namespace: str, start: int, form: str) -> None:
    """Say what a change of manifests does to the runs, and nothing of what changes no run.

    OLD and NEW are each a file, a folder, a kustomization, or - for standard input. It exits with 0 if the
    runs are the same, 1 if they differ, and 2 if a file has a fault.
    """
    if old == new == "-":
        raise click.UsageError("Only one of OLD and NEW can be standard input.")
    try:
        with no_garbage_collection():
            code = _compare(old, new, namespace, start, form)
    except BrokenPipeError:
        raise
    except Exception:  # Python would exit with 1, which a script takes for an answer.
        traceback.print_exc()
        code = TROUBLE
    ctx.exit(code)
