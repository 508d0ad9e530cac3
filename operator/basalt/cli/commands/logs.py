"""`basalt logs`: the log of a run, without first looking up its Job, Pod and container."""

import re
import sys
import time

import click

from basalt.cli import options, output
from basalt.cli.live import pod_logs, streams
from basalt.cli.live.bodies import salvaged, title
from basalt.cli.live.connection import TIMEOUT, Cluster, CommandError, connect
from basalt.cli.manifests.objects import printable
from basalt.cli.scope import Scope, one_namespace
from basalt.cli.triage import runs
from basalt.cluster.client import Json

_STEERING = re.compile(rb"\x1b(?!\[[0-9;]*m)|[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f]|\xc2[\x80-\x9f]")
"""Control characters, but for white space and colours."""


def _choose(body: Json, wanted: str | None, failed: bool, follow: bool) -> Json:
    status = body["status"]
    if wanted:
        named = runs.required(body, wanted)
        earlier = runs.failed_try(named)
        if earlier and (
            wanted in (earlier["runId"], earlier.get("jobName")) or not (follow or "startedAt" in named)
        ):
            return earlier
        if earlier and wanted == named.get("firstRunId"):
            return {**earlier, "runId": wanted, "podName": None, "container": None}
        return named
    if failed:
        run = runs.latest_failure(status)
    else:
        tries = (each if "startedAt" in each else runs.failed_try(each) for each in runs.all_runs(status))
        launched = list(filter(None, tries))
        coming = status.get("waiting", [])[:1] if follow and not status.get("active") else []
        run = next(iter(coming or launched), None)
    if run is None:
        raise CommandError(f"{title(body)} has no {'failed' if failed else 'launched'} run in its status")
    return run


def _locate(cluster: Cluster, body: Json, run: Json, container: str | None, follow: bool) -> pod_logs.Source:
    said = None
    while True:
        try:
            return cluster.run(pod_logs.locate(cluster.api, body, run, container))
        except pod_logs.NoLog as why:
            if not (follow and why.yet):
                raise CommandError(
                    f"{title(body)} has no log for the run of {run['scheduledAt']}: {why}"
                ) from None
            if str(why) != said:
                click.echo(printable(f"Waiting, as {(said := str(why))}."), err=True)
        time.sleep(1)
        body = salvaged(cluster.again(body))
        run = runs.required(body, run["runId"])


async def _copy(cluster: Cluster, source: pod_logs.Source, follow: bool, tail: int | None) -> None:
    query = source.query | ({"follow": "true"} if follow else {})
    query |= {} if tail is None else {"tailLines": str(tail)}
    out = sys.stdout.buffer
    async for chunk in streams.chunks(cluster.api, source.path, query, None if follow else TIMEOUT):
        out.write(_STEERING.sub(b"?", chunk) if out.isatty() else chunk)
        out.flush()


@click.command("logs")
@click.argument("name")
@options.run
@click.option("--failed", is_flag=True, help="The latest run that failed.")
@click.option("-f", "--follow", is_flag=True, help="Wait for the container, and print until it ends.")
@click.option("-c", "--container", help="Default: the one that failed, or else the first.")
@click.option("--tail", type=click.IntRange(0), help="Only this many of the last lines.")
@one_namespace
def command(
    scope: Scope,
    name: str,
    wanted: str | None,
    failed: bool,
    follow: bool,
    container: str | None,
    tail: int | None,
) -> None:
    """Print the log of the latest run of the Schedule NAME, or of reconciler:NAME."""
    if wanted and failed:
        raise click.UsageError("Give either --run or --failed.")
    with connect(scope.context, scope.namespace) as cluster:
        body = salvaged(cluster.find(name))
        run = _choose(body, wanted, failed, follow)
        source = _locate(cluster, body, run, container, follow)
        heading = f"Run of {run['scheduledAt']} ({runs.state_of(run)}): "
        heading += f"Pod {source.pod}, container {source.container}."
        if others := source.other_pods:
            heading += f" It has {output.counted(len(others), 'other Pod')}, such as {others[0]}."
        click.secho(printable(heading), dim=True, err=True)
        cluster.run(_copy(cluster, source, follow, tail))
