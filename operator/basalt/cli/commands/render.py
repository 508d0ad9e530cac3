"""`basalt render`: what a slot would launch, made by the operator's own code."""

import json
from collections.abc import Iterator
from typing import Any

import click

from basalt.actions import job_manifest
from basalt.api.instant import stamp
from basalt.api.names import Kind
from basalt.api.when.fields import When
from basalt.cli import options, output
from basalt.cli.changes.values import hide_passwords
from basalt.cli.manifests import job_template, variables
from basalt.cli.manifests.applied import read_as_applied
from basalt.cli.manifests.launches import NoLaunch, launches, view_of
from basalt.cli.manifests.memberships import Memberships
from basalt.cli.manifests.objects import Manifest, printable
from basalt.cli.manifests.review import Checked, Review
from basalt.cli.timetable.cadences import Cadences
from basalt.cli.timetable.calendars import Unusable
from basalt.core.launch import Launch
from basalt.core.turn import View
from basalt.finders.http_rows import row_of
from basalt.finders.row_source import BAD_ID, Row

_COLUMNS = ("id", "tenantId", "tenant_id", "timeZone", "time_zone", "cron", "since", "payload", "args")


def _row(text: str) -> Row:
    entry: Any = {"id": text}
    if text.lstrip().startswith("{"):
        try:
            entry = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise click.BadParameter(f"it is not JSON: {error}") from None
    elif text.isascii() and text.isdecimal() and len(text) < 20 and str(int(text)) == text:
        entry = {"id": int(text)}
    if unknown := [key for key in entry if key not in _COLUMNS]:
        raise click.BadParameter(f"a row has no {unknown[0]!r}; it may have {', '.join(_COLUMNS)}")
    if not (row := row_of(entry))[1]:
        raise click.BadParameter(BAD_ID)
    return row


def _is_named(manifest: Manifest, name: str, namespace: str) -> bool:
    kind = Kind.RECONCILER if name.startswith("reconciler:") else Kind.SCHEDULE
    home, own = manifest.key(namespace)
    return manifest.body["kind"] == kind and name.removeprefix("reconciler:") in (own, f"{home}/{own}")


def _chosen(review: Review, name: str | None) -> list[Checked]:
    scheduled = [each for each in review.checked if each.manifest.body["kind"] in list(Kind)]
    chosen = [each for each in scheduled if name is None or _is_named(each.manifest, name, review.namespace)]
    if not chosen:
        prefixes = {Kind.SCHEDULE: "", Kind.RECONCILER: "reconciler:"}
        titles = [prefixes[each.manifest.body["kind"]] + each.manifest.title for each in scheduled]
        known = f"; they have {output.listed(titles, 10)}" if titles else ""
        raise click.ClickException(printable(f"The files have no {name or 'Schedule or Reconciler'}{known}."))
    return chosen


def _check_borrowed_template(schedule: Manifest) -> None:
    """`validate` leaves a CronJob's template to the API server."""
    if cron_job := schedule.cron_job:
        for each in job_template.mistakes(cron_job.spec["jobTemplate"], ("spec", "jobTemplate")):
            if not each.warning:
                raise NoLaunch(f"CronJob {cron_job.title}: {'.'.join(map(str, each.path))}: {each.message}")


def _rendered(launch: Launch, view: View) -> dict[str, Any]:
    fired_at = launch.scheduled_at + view.definition.offset
    if launch.action.job_template:
        return job_manifest.manifest(launch, fired_at)
    from basalt.actions import outside  # Slow to import.

    message = outside.rendered(launch, fired_at)
    return message | {"url": hide_passwords(str(message["url"]))}


def _printed(launch: Launch, view: View, form: str, container: str | None) -> Iterator[str]:
    rendered, owner = _rendered(launch, view), launch.owner
    if form == "json":
        yield json.dumps(rendered, indent=2)
        return
    yield from ["---"] if form == "yaml" else ()
    yield f"# {owner.kind} {owner.namespace}/{owner.name}, for the slot {stamp(launch.scheduled_at)}"
    if form == "yaml":
        yield output.as_yaml(json.loads(json.dumps(rendered))).removesuffix("\n")  # With no enums.
    elif launch.action.job_template:
        yield from variables.lines(rendered, variables.container_of(rendered, container), owner.namespace)
    else:
        raise NoLaunch("makes no Job, so it has no variables; use -o json")


@click.command("render")
@click.argument("name", required=False)
@options.files
@options.namespace
@click.option(
    "--at", type=options.Moment(), default="now", help="The first slot at or after this. Default: now."
)
@click.option(
    "--item",
    "rows",
    multiple=True,
    metavar="ID|JSON",
    callback=lambda _context, _option, texts: [_row(text) for text in texts],
    help='A row or an item, as 42 or {"id": 42, "timeZone": "Asia/Tokyo"}. Repeatable.',
)
@click.option(
    "-o",
    "--output",
    "form",
    type=click.Choice(["yaml", "json", "env"]),
    default="yaml",
    help="env gives a Job's variables, for a shell.",
)
@click.option(
    "-c", "--container", help="With -o env, the container. Default: the one that kubectl would take."
)
@click.option("--duty-fleet", "fleet", help="The operator's, from which a slot's run id follows.")
def command(
    name: str | None,
    files: tuple[str, ...],
    namespace: str,
    at: int,
    rows: list[Row],
    form: str,
    container: str | None,
    fleet: str | None,
) -> None:
    """Print the Job, the message or the request that a slot would launch. No cluster or broker is needed.

    NAME picks a Schedule, or as reconciler:NAME a Reconciler. The uid and firedAt are stand-ins, and a Secret
    is named in place of its value.
    """
    if container and form != "env":
        raise click.UsageError("--container goes with -o env.")
    review = Review((each for file in files for each in read_as_applied(file)), namespace)
    if faults := review.own_faults():
        for fault in faults:
            output.finding(fault)
        raise click.exceptions.Exit(1)
    chosen, memberships = _chosen(review, name), Memberships(review)
    specs = {each.key(namespace): spec for each, spec in review.specs if each.body["kind"] == Kind.SCHEDULE}
    cadences = Cadences(
        review.calendars, lambda *key: spec if isinstance(spec := specs.get(key), When) else None
    )
    printed: list[str] = []
    takes_items = False
    for manifest, spec, findings in chosen:
        try:
            if not isinstance(spec, When):
                raise NoLaunch(findings[-1].message)
            cadence = cadences.of(spec, manifest.key(namespace)[0])
            _check_borrowed_template(manifest)
            groups = [each.name for each in memberships.of(manifest) if each.certain]
            view = view_of(manifest, namespace, cadence, groups, fleet, at)
            takes_items |= view.plan.find is not None
            printed += (
                "\n".join(_printed(each, view, form, container)) for each in launches(view, rows, at - 1)
            )
        except (NoLaunch, Unusable) as error:
            faults.append(manifest.finding((), str(error)))
    if rows and not (takes_items or faults):
        raise click.UsageError("--item is for a Schedule with forEach, or a Reconciler.")
    if form == "env" and len(chosen) + len(printed) > 2:
        raise click.UsageError("-o env is for one Job. Give its object's NAME, and at most one --item.")
    for text in printed:
        click.echo(text)
    for fault in faults:
        output.finding(fault)
    if faults:
        raise click.exceptions.Exit(1)
