"""`basalt cancel`: stop runs, and return once they have ended, so that a retry can follow at once."""

import time

import click

from basalt.api import names
from basalt.api.requests import ALL
from basalt.cli.live import leader, requests
from basalt.cli.live.bodies import salvaged, title
from basalt.cli.live.connection import CommandError, connect
from basalt.cli.manifests.objects import printable
from basalt.cli.scope import Scope, one_namespace
from basalt.cli.triage import runs


@click.command("cancel")
@click.argument("name")
@click.option("--run", "wanted", metavar="ID", help="Only that run, by its id, its Job or its slot.")
@leader.pickup
@one_namespace
def command(scope: Scope, name: str, wanted: str | None, pickup: int) -> None:
    """Stop the active runs of the Schedule NAME, or of reconciler:NAME, and drop the waiting ones.

    They end as Cancelled, and no hook is called. Later slots run as usual.
    """
    with connect(scope.context, scope.namespace) as cluster:
        body = cluster.find(name)
        run = None if wanted is None else runs.required(salvaged(body), wanted)
        if run and "outcome" in run:
            raise CommandError(f"that run has already ended, as {run['outcome']}")
        value, _ = requests.with_token(run["runId"] if run else ALL)
        answered, answer = requests.ask(cluster, body, names.CANCEL, lambda _: value, pickup)
        click.echo(printable(f"{title(body)}: {answer.message}"))
        leader_check, say_at = leader.LeaderCheck(cluster), time.monotonic() + 3
        for latest, idle in cluster.follow(answered):
            if not any(each.get("cancelled") for each in runs.unfinished(latest.get("status") or {})):
                return
            if time.monotonic() > say_at:
                click.echo("Waiting for the work to stop. Ctrl-C ends only the waiting.", err=True)
                say_at = float("inf")
            if sign := idle and leader_check.absence(latest):
                raise CommandError(f"no operator seems to be leading ({sign}); the request stands")
