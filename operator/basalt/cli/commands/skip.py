"""`basalt skip`: leave out the next slot."""

import time
from contextlib import suppress

import click

from basalt.api import names
from basalt.api.instant import stamp
from basalt.cadence import duration
from basalt.cli import options
from basalt.cli.cron_jobs import lookups
from basalt.cli.live import leader, requests
from basalt.cli.live.bodies import title
from basalt.cli.live.connection import CommandError, connect
from basalt.cli.manifests.objects import printable
from basalt.cli.scope import Scope, one_namespace
from basalt.cli.triage.concerns import calm_state, next_launch
from basalt.cli.triage.states import Outlook
from basalt.cluster.client import Json
from basalt.core.annotations import skipped_slots


def _with_next_slot(body: Json) -> str:
    """The new value of `basalt/skip`: the slots that it names and that are yet to come, and the next one."""
    now, skipped = time.time(), set[float]()
    if (following := next_launch(body, Outlook(now, now))) is None:
        raise CommandError(f"{title(body)} has no next slot to skip; it is {calm_state(body)}")
    with suppress(ValueError):
        skipped.update(skipped_slots(body["metadata"].get("annotations", {}).get(names.SKIP, "")))
    # Under `spread`, a slot that is named by its own time is launched after that.
    longest_ago = now - duration.parse(body["spec"].get("spread", "0"))
    return ",".join(map(stamp, sorted({each for each in skipped if each > longest_ago} | {following})))


@click.command("skip")
@click.argument("name")
@options.reason
@leader.pickup
@one_namespace
def command(scope: Scope, name: str, reason: str, pickup: int) -> None:
    """Leave out the next slot of the Schedule NAME, or of reconciler:NAME. Repeat it to leave out more."""
    with connect(scope.context, scope.namespace) as cluster:
        body = cluster.find(name)
        if running := lookups.still_running(cluster, body):
            raise CommandError(
                f"CronJob {running[0]} is not handed over, so it would run the slot; nothing was skipped"
            )
        body, answer = requests.ask(cluster, body, names.SKIP, _with_next_slot, reason, pickup)
    click.echo(printable(f"{title(body)}: {answer.message}"))
    if following := body["status"].get("nextRunTime"):
        click.echo(printable(f"Its next run is at {following}."))
