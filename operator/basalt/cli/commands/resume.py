"""`basalt resume`: remove a pause, and say so if something else still holds the slots back."""

import click

from basalt.api import names
from basalt.cli import options
from basalt.cli.cron_jobs import lookups
from basalt.cli.live import requests
from basalt.cli.live.bodies import PAUSABLE, status_of, title
from basalt.cli.live.connection import CommandError, connect
from basalt.cli.scope import Scope, one_namespace
from basalt.core.annotations import read_pause


@click.command("resume")
@click.argument("name")
@options.reason
@one_namespace
def command(scope: Scope, name: str, reason: str) -> None:
    """End the pause of the Schedule NAME, of reconciler:NAME, or of group:NAME. No past slot is run."""
    with connect(scope.context, scope.namespace) as cluster:
        body = cluster.find(name, PAUSABLE)
        if paused := read_pause(body["metadata"]):
            requests.annotate(cluster, body, lambda _: {names.PAUSED: None, names.PAUSED_UNTIL: None}, reason)
        off = lookups.turned_off(cluster, body)
    ready = next((each for each in status_of(body).conditions if each.type == "Ready"), None)
    if ready and "by ScheduleGroup" in ready.message:
        advice = "as well" if paused else "instead"
        raise CommandError(f"{title(body)} is {ready.message}; resume group:NAME {advice}")
    click.echo(f"{title(body)}: {'resumed' if paused else 'not paused'}")
    if off:
        raise CommandError(f"CronJob {off} is suspended and not handed over, so it still runs no slot")
    if body.get("spec", {}).get("suspend"):
        raise CommandError(
            f"{title(body)} has `suspend: true`, so it still runs no slot; change its manifest"
        )
