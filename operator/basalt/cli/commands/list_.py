"""`basalt list`: Schedules and Reconcilers in one table, and whether anything is serving them."""

import time

import click
import orjson

from basalt.api.instant import stamp
from basalt.cli import options, output
from basalt.cli.live import leader
from basalt.cli.live.connection import connect, status_of, title
from basalt.cli.manifests.objects import printable
from basalt.cli.scope import Scope, any_namespace
from basalt.cluster import decoding
from basalt.cluster.client import Json

_HEADS = ("NAMESPACE", "NAME", "CADENCE", "ZONE", "STATE", "ACTIVE", "LAST RUN", "NEXT RUN")
_UNITS = ((86400, "d"), (3600, "h"), (60, "m"))


def _age(seconds: float) -> str:
    size, unit = next((each for each in _UNITS if seconds >= 2 * each[0]), (1, "s"))
    return f"{max(int(seconds // size), 0)}{unit}"


def _row(body: Json) -> list[str]:
    status, last = status_of(body), "-"
    ready = next((each for each in status.conditions if each.type == "Ready"), None)
    state = (
        "Pending" if ready is None else ready.reason if ready.status == "True" else f"Stalled:{ready.reason}"
    )
    if status.recent_runs:
        run = status.recent_runs[0]
        reason = f":{run.reason}" if run.reason else ""
        last = f"{run.outcome}{reason} {_age(time.time() - (run.finished_at or run.scheduled_at))} ago"
    cells = (
        body["metadata"]["namespace"],
        title(body),
        status.cadence or "-",
        status.time_zone or "-",
        state,
        str(len(status.active)),
        last,
        stamp(status.next_run_time) if status.next_run_time else "-",
    )
    return [printable(cell) for cell in cells]


def _is_too_deep(body: Json) -> bool:
    try:
        return decoding.is_too_deep(orjson.dumps(body))
    except orjson.JSONEncodeError:
        return True


@click.command("list")
@any_namespace
@options.output
def command(scope: Scope, form: str | None) -> None:
    """List the Schedules and Reconcilers. Warns on standard error if no operator seems to serve them."""
    with connect(scope.context, scope.namespace, scope.everywhere) as cluster:
        bodies = cluster.objects()
        sign = next(filter(None, map(leader.overdue_work, bodies)), None) or leader.unheld_lease(cluster)
    if form:
        for body in bodies:
            body["metadata"].pop("managedFields", None)
            if _is_too_deep(body):
                del body["spec"]
                click.echo(f"Warning: the spec of {title(body)} is nested too deep to print.", err=True)
        output.data({"apiVersion": "v1", "kind": "List", "items": bodies}, form)
    elif bodies:
        first = 0 if scope.everywhere else 1
        output.table(_HEADS[first:], [_row(body)[first:] for body in bodies])
    else:
        where = f"namespace {cluster.namespace}" if cluster.namespace else "any namespace"
        click.echo(f"No Schedule or Reconciler was found in {where}.", err=True)
    if sign:
        click.secho(f"Warning: no operator seems to be leading: {sign}.", fg="yellow", err=True)
