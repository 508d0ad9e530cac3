"""`basalt resume`: remove a pause, and say so if something else still holds the slots back."""

import click

from basalt.api import names
from basalt.cli import options
from basalt.cli.cron_jobs import lookups
from basalt.cli.groups.members import as_argument, paused_by
from basalt.cli.live import leader, requests
from basalt.cli.live.bodies import PAUSABLE, status_of, title
from basalt.cli.live.connection import CommandError, connect
from basalt.cli.scope import Scope, one_namespace
from basalt.core.annotations import read_pause


@click.command("resume")
@click.argument("name")
@options.reason
@leader.pickup
@one_namespace
def command(scope: Scope, name: str, reason: str, pickup: int) -> None:
    """End the pause of the Schedule NAME, of reconciler:NAME, or of group:NAME. No past slot is run.

    That includes a pause which pauseAfterFailures has set. Only a running operator can lift that one.
    """
    with connect(scope.context, scope.namespace) as cluster:
        body = cluster.find(name, PAUSABLE)
        if paused := read_pause(body["metadata"]):
            requests.annotate(cluster, body, lambda _: {names.PAUSED: None, names.PAUSED_UNTIL: None}, reason)
        if by_itself := status_of(body).self_paused:
            _, token = requests.with_token("")
            requests.ask(cluster, cluster.again(body), names.RESUME, lambda _: token, reason, pickup)
        off = lookups.turned_off(cluster, body)
    ready = next((each for each in status_of(body).conditions if each.type == "Ready"), None)
    if ready and (group := paused_by(body)):
        advice = "as well" if paused or by_itself else "instead"
        raise CommandError(f"{title(body)} is {ready.message}; resume {as_argument(group)} {advice}")
    click.echo(f"{title(body)}: {'resumed' if paused or by_itself else 'not paused'}")
    if off:
        raise CommandError(f"CronJob {off} is suspended and not handed over, so it still runs no slot")
    if body.get("spec", {}).get("suspend"):
        raise CommandError(
            f"{title(body)} has `suspend: true`, so it still runs no slot; change its manifest"
        )
