"""`basalt retry`: run a past slot again, with its own `scheduledAt`."""

import click

from basalt.api import names
from basalt.api.requests import LATEST
from basalt.cli import options, output
from basalt.cli.duty import standby
from basalt.cli.live import leader, manual_runs, requests
from basalt.cli.live.bodies import salvaged
from basalt.cli.live.connection import connect
from basalt.cli.scope import Scope, one_namespace
from basalt.cli.triage import runs


@click.command("retry")
@click.argument("name")
@options.run
@options.wait
@options.parameters
@standby.force
@options.reason
@leader.pickup
@options.output
@one_namespace
def command(
    scope: Scope,
    name: str,
    wanted: str | None,
    wait: bool,
    values: dict[str, str],
    force: bool,
    reason: str,
    pickup: int,
    form: str | None,
) -> None:
    """Run the latest slot of the Schedule NAME that did not succeed again."""
    if wanted == "":
        raise click.BadParameter("it is empty", param_hint="--run")
    with connect(scope.context, scope.namespace) as cluster:
        body = cluster.find(name)
        # The operator knows ids and slots, but not the names of Jobs.
        run = wanted and runs.find_run(salvaged(body)["status"], wanted)
        what = (
            run["runId"]
            if run and wanted in (run.get("jobName"), run.get("lastTry", {}).get("jobName"))
            else wanted or LATEST
        )
        request = requests.ask_for_run(cluster, body, names.RETRY, what, reason, pickup, values, force)
        manual_runs.follow(cluster, request, wait, quietly=form is not None)
    if form:
        output.data(manual_runs.as_json(request), form)
    if request.went_wrong:
        raise click.exceptions.Exit(1)
