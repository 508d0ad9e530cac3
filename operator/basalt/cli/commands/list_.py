"""`basalt list`: Schedules and Reconcilers in one table, and whether anything is serving them."""

import time

import click
import orjson

from basalt.api.instant import instant, stamp
from basalt.cli import output
from basalt.cli.groups import line
from basalt.cli.live import leader, leases
from basalt.cli.live.bodies import salvaging, title
from basalt.cli.live.connection import connect
from basalt.cli.manifests.objects import printable
from basalt.cli.scope import Scope, any_namespace, selecting
from basalt.cli.triage import absence, runs
from basalt.cli.triage.concerns import calm_state, concerns_of, next_launch
from basalt.cli.triage.states import RECENT, Concern, Outlook, State
from basalt.cluster import decoding
from basalt.cluster.client import Json

_HEADS = ("NAMESPACE", "NAME", "CADENCE", "ZONE", "STATE", "ACTIVE", "LAST RUN", "NEXT RUN", "WAITS")
_YIELDING = (
    ("CADENCE", 18),
    ("ACTIVE", 0),
    ("ZONE", 0),
    ("CADENCE", 0),
    ("WAITS", 40),
    ("LAST RUN", 0),
    ("WAITS", 20),
    ("STATE", 12),
)


def _wait(concern: Concern, now: float) -> str | None:
    """For how long and for what a run has been waiting, or whom the object holds up."""
    if concern.state in (State.BLOCKING, State.RETRYING):
        return concern.message
    if concern.state is State.WAITING or (
        concern.state is State.STUCK and concern.run and "startedAt" not in concern.run
    ):
        what = concern.message.removeprefix("waiting for ")
        return f"{output.span(now - concern.at)}: {what}" if concern.at else what
    return None


@salvaging
def _row(body: Json, outlook: Outlook) -> list[str]:
    status, last = body.get("status") or {}, "-"
    concerns = concerns_of(body, outlook)
    worst = next((each for each in concerns if each.needs_a_person), None)
    in_line = concerns and concerns[0].state in (State.RETRYING, State.WAITING, State.BLOCKING)
    calm = concerns[0].state if in_line else calm_state(body)
    if recent := status.get("recentRuns"):
        age = outlook.now - instant(recent[0].get("finishedAt") or recent[0]["scheduledAt"])
        last = f"{runs.state_of(recent[0])} {output.span(age)}"
    cells = (
        body["metadata"]["namespace"],
        title(body),
        status.get("cadence") or "-",
        status.get("timeZone") or "-",
        f"{worst.state}:{worst.reason}" if worst else calm,
        str(status.get("activeCount") or 0),
        last,
        stamp(following) if (following := next_launch(body, outlook)) else "-",
        "; ".join(filter(None, (_wait(each, outlook.now) for each in concerns))) or "-",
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
    """List the Schedules and Reconcilers. Warns on standard error unless an operator is seen to lead."""
    as_data, bodies, rows, late = form in ("json", "yaml"), [], [], None
    with connect(scope.context, scope.namespace, scope.everywhere) as cluster:
        seen = cluster.run(leases.leadership(cluster.api, cluster.namespace))
        companions = [] if as_data else list(cluster.companions(scope.selector))
        leading, now = seen.leading, time.time()
        outlook = Outlook.of(seen, now, RECENT, line.holders_in(companions))
        for body in cluster.each(scope.selector):
            late = late or leader.overdue_work(body, now - leader.LONGEST_LAG if leading else now, leading)
            if not late and outlook.leaves_out(body):
                late = f"no leader's Lease covers {title(body)}"
            if as_data:
                bodies.append(_printable(body))
            else:
                rows.append(_row(body, outlook))
        for body in companions:
            if concerns_of(body, outlook):
                rows.append(_row(body, outlook))
        if not (rows or bodies):
            absence.say_none_was_found(cluster, scope.selector, quietly=as_data)
    shown = slice(0 if scope.everywhere else 1, None if any(row[-1] != "-" for row in rows) else -1)
    if form and as_data:
        output.data({"apiVersion": "v1", "kind": "List", "items": bodies}, form)
    elif rows and form:
        output.table(_HEADS[shown], [row[shown] for row in rows])
    elif rows:
        output.fitted(_HEADS[shown], [row[shown] for row in rows], _YIELDING)
    if sign := late or (leading is False and leases.NO_LEASE):
        output.warn(f"no operator seems to be leading: {sign}")
    elif seen.doubt and (rows or bodies):
        output.warn(f"it cannot be told whether an operator is serving, as {seen.doubt}")
