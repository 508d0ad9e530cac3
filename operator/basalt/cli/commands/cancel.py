"""`basalt cancel`: stop runs, and return once they have ended, so that a retry can follow at once."""

import time
from collections.abc import Iterator

import click

from basalt.api import names
from basalt.api.requests import ALL
from basalt.cli import options
from basalt.cli.live import leader, requests
from basalt.cli.live.bodies import salvaged, title
from basalt.cli.live.connection import CommandError, connect
from basalt.cli.manifests.objects import printable
from basalt.cli.scope import Scope, one_namespace
from basalt.cli.triage import runs
from basalt.cluster.client import Json


def _what_goes_on(body: Json, stopped: list[Json]) -> Iterator[str]:
    """Basalt can stop a Job, but not work that a worker or a service already has."""
    spec, status = body.get("spec", {}), body.get("status") or {}
    ended = {run.get("runId"): run for run in status.get("recentRuns", ())}
    awaited = [run["runId"] for run in stopped if "awaited" in run]
    for run_id in awaited:
        if run := ended.get(run_id):
            yield f"run {run_id} has ended as {run.get('outcome')}: {run.get('message')}"
    if "queue" in spec and not (awaited and ended.keys() >= set(awaited)):
        yield "A message that the broker already has may still be run, and a worker that has begun goes on."
    elif "http" in spec and any("startedAt" in run for run in stopped):
        yield "Basalt has stopped waiting for the reply. A service that has the request may go on with it."


@click.command("cancel")
@click.argument("name")
@click.option("--run", "wanted", metavar="ID", help="Only that run, by its id, its Job or its slot.")
@options.reason
@leader.pickup
@one_namespace
def command(scope: Scope, name: str, wanted: str | None, reason: str, pickup: int) -> None:
    """Stop the active runs of the Schedule NAME, or of reconciler:NAME, and drop the waiting ones.

    They end as Cancelled, and no hook is called. Later slots run as usual. Work that a queue's worker or a
    service already has goes on.
    """
    with connect(scope.context, scope.namespace) as cluster:
        body = cluster.find(name)
        run = None if wanted is None else runs.required(salvaged(body), wanted)
        if run and "outcome" in run:
            raise CommandError(f"that run has already ended, as {run['outcome']}")
        value, _ = requests.with_token(run["runId"] if run else ALL)
        answered, answer = requests.ask(cluster, body, names.CANCEL, lambda _: value, reason, pickup)
        click.echo(printable(f"{title(body)}: {answer.message}"))
        unfinished = [each for seen in (body, answered) for each in runs.unfinished(seen.get("status") or {})]
        stopped = {each["runId"]: each for each in unfinished if not run or each["runId"] == run["runId"]}
        leader_check, say_at = leader.LeaderCheck(cluster), time.monotonic() + 3
        for latest, idle in cluster.follow(answered):
            if not any(each.get("cancelled") for each in runs.unfinished(latest.get("status") or {})):
                for line in _what_goes_on(latest, list(stopped.values())):
                    click.echo(printable(line))
                return
            if time.monotonic() > say_at:
                click.echo("Waiting for the work to stop. Ctrl-C ends only the waiting.", err=True)
                say_at = float("inf")
            leader_check.require(latest, idle, "the request stands")
