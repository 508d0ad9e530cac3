"""`basalt pause`. The annotation holds whether or not an operator leads, so nothing is waited for."""

import math
import shlex
import time

import click

from basalt.api import names
from basalt.api.instant import stamp
from basalt.cli import options
from basalt.cli.cron_jobs import lookups
from basalt.cli.groups.members import members_of, why_it_may_not_hold
from basalt.cli.live import requests
from basalt.cli.live.appliers import BY_HAND
from basalt.cli.live.bodies import GROUP, PAUSABLE, title
from basalt.cli.live.connection import connect
from basalt.cli.output import context_option
from basalt.cli.scope import Scope, one_namespace
from basalt.cluster.client import Json


def _say_how_to_stop(body: Json, namespace: str, running: list[str], context: str | None) -> None:
    """Say that a pause does not stop a CronJob. It stays set, and applies once that is handed over."""
    which = f"CronJob {running[0]} goes" if len(running) == 1 else f"CronJobs {', '.join(running)} go"
    where = ("-n", namespace, *context_option(context))
    patch = ("kubectl", "patch", "cronjob", *running, *where, BY_HAND, "-p", '{"spec":{"suspend":true}}')
    lines = (
        f"{title(body)}: the pause is set, but {which} on running. A pause holds back only Basalt.",
        "To stop that too, set suspend: true on the CronJob. Do so in Git if Git sets it, or else run:",
        f"  {shlex.join(patch)}",
    )
    click.echo("\n".join(lines), err=True)


@click.command("pause")
@click.argument("name")
@click.option("--until", type=options.Moment(), help="End the pause at this instant.")
@click.option("--for", "length", type=options.Span(), help="End the pause after this long, as in 2h.")
@options.reason
@one_namespace
def command(scope: Scope, name: str, until: int | None, length: float | None, reason: str) -> None:
    """Hold back the slots of the Schedule NAME, of reconciler:NAME, or of the members of group:NAME.

    Active runs go on. The slots that pass meanwhile are not run later, and are not missed.
    Exits with 1 if a CronJob that is not handed over goes on running, or if a group does not hold everywhere.
    """
    if until is not None and length:
        raise click.UsageError("Give either --until or --for.")
    if until is not None and until <= time.time():
        raise click.BadParameter(f"{stamp(until)} has passed", param_hint="--until")
    if reason == "false":
        raise click.BadParameter("`false` would mean that there is no pause", param_hint="--reason")
    until = math.ceil(time.time() + length) if length else until
    values = {names.PAUSED: reason or "no reason given", names.PAUSED_UNTIL: stamp(until) if until else None}
    with connect(scope.context, scope.namespace) as cluster:
        body = requests.annotate(cluster, cluster.find(name, PAUSABLE), lambda _: values, reason)
        schedules = members_of(cluster, body) if body["kind"] == GROUP else [body]
        running: dict[str, list[str]] = {}
        for each in schedules:
            for cron_job in lookups.still_running(cluster, each):
                running.setdefault(each["metadata"]["namespace"], []).append(cron_job)
    for namespace, cron_jobs in running.items():
        _say_how_to_stop(body, namespace, cron_jobs, scope.context)
    if gap := why_it_may_not_hold(body) if body["kind"] == GROUP else None:
        click.echo(f"{title(body)}: the pause is set, but {gap}", err=True)
    if running or gap:
        raise click.exceptions.Exit(1)
    click.echo(f"{title(body)}: paused until {stamp(until) if until else '`basalt resume`'}")
    if (body.get("status") or {}).get("activeCount"):
        click.echo("Its active runs go on. `basalt cancel` stops them.", err=True)
