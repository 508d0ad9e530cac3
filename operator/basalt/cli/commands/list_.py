"""`basalt list`: Schedules and Reconcilers in one table, and whether anything is serving them."""

import time

import click
import orjson

from basalt.api.instant import instant, stamp
from basalt.cli import output
from basalt.cli.live import leader
from basalt.cli.live.bodies import salvaging, title
from basalt.cli.live.connection import connect
from basalt.cli.manifests.objects import printable
from basalt.cli.scope import Scope, any_namespace, selecting
from basalt.cli.triage import runs
from basalt.cli.triage.concerns import RECENT, Outlook, calm_state, concerns_of, next_launch
from basalt.cluster import decoding
from basalt.cluster.client import Json

_HEADS = ("NAMESPACE", "NAME", "CADENCE", "ZONE", "STATE", "ACTIVE", "LAST RUN", "NEXT RUN")
_YIELDING = (("CADENCE", 18), ("ACTIVE", 0), ("ZONE", 0), ("CADENCE", 0), ("LAST RUN", 0), ("STATE", 12))


@salvaging
def _row(body: Json, outlook: Outlook) -> list[str]:
    status, last = body.get("status") or {}, "-"
    worst = next((each for each in concerns_of(body, outlook) if each.needs_a_person), None)
    if recent := status.get("recentRuns"):
        age = outlook.now - instant(recent[0].get("finishedAt") or recent[0]["scheduledAt"])
        last = f"{runs.state_of(recent[0])} {output.span(age)}"
    cells = (
        body["metadata"]["namespace"],
        title(body),
        status.get("cadence") or "-",
        status.get("timeZone") or "-",
        f"{worst.state}:{worst.reason}" if worst else calm_state(body),
        str(status.get("activeCount") or 0),
        last,
        stamp(following) if (following := next_launch(body, outlook)) else "-",
    )
    return [printable(cell) for cell in cells]


def _is_too_deep(body: Json) -> bool:
    try:
        return decoding.is_too_deep(orjson.dumps(body))
    except orjson.JSONEncodeError:
        return True


def _printable(body: Json) -> Json:
    body["metadata"].pop("managedFields", None)
    if _is_too_deep(body):
        del body["spec"]
        click.echo(f"Warning: the spec of {title(body)} is nested too deep to print.", err=True)
    return body


@click.command("list")
@selecting
@any_namespace
@click.option(
    "-o",
    "--output",
    "form",
    type=click.Choice(["json", "yaml", "wide"]),
    help="Print in this format. `wide` is the table with nothing cut or left out.",
)
def command(scope: Scope, form: str | None) -> None:
    """List the Schedules and Reconcilers. Warns on standard error if no operator seems to serve them."""
    as_data, bodies, rows, late = form in ("json", "yaml"), [], [], None
    with connect(scope.context, scope.namespace, scope.everywhere) as cluster:
        leading, now = cluster.run(leader.is_leading(cluster.api)), time.time()
        outlook = Outlook(now, now - RECENT, leading)
        for body in cluster.each(scope.selector):
            late = late or leader.overdue_work(body, now - leader.LONGEST_LAG if leading else now, leading)
            if as_data:
                bodies.append(_printable(body))
            else:
                rows.append(_row(body, outlook))
        for body in () if as_data else cluster.companions(scope.selector):
            if concerns_of(body, outlook):
                rows.append(_row(body, outlook))
    first = 0 if scope.everywhere else 1
    if form and as_data:
        output.data({"apiVersion": "v1", "kind": "List", "items": bodies}, form)
    elif not rows:
        click.echo(f"No Schedule or Reconciler was found in {cluster.where}.", err=True)
    elif form:
        output.table(_HEADS[first:], [row[first:] for row in rows])
    else:
        output.fitted(_HEADS[first:], [row[first:] for row in rows], _YIELDING)
    if sign := late or (leading is False and leader.NO_LEASE):
        click.secho(f"Warning: no operator seems to be leading: {sign}.", fg="yellow", err=True)
