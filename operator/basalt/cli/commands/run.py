"""`basalt run`: ask for manual runs, and follow them.

The operator turns `basalt/run-now=true` into a claim annotation with a unique value. This command writes the
claim itself. It can then find its run by that value, and never touches `basalt/run-now`, which Git may own.
"""

import sys
import time

import click

from basalt.api import names
from basalt.cli import options, output
from basalt.cli.cron_jobs.lookups import with_cron_jobs
from basalt.cli.duty import standby
from basalt.cli.live import items, leader, manual_runs, requests
from basalt.cli.live.bodies import title
from basalt.cli.live.connection import Cluster, CommandError, connect, explain
from basalt.cli.live.manual_runs import Request
from basalt.cli.scope import Scope, any_namespace
from basalt.cli.timetable.entries import timetable
from basalt.cli.triage import rows
from basalt.cluster.client import ApiError, Json
from basalt.core.annotations import FIRST_CLAIM


def _ask(cluster: Cluster, body: Json, reason: str, pickup: int, began: float, force: bool) -> Request:
    name, token = title(body, cluster.namespace is None), requests.token_for_a_run(body, force)

    def claim(latest: Json) -> requests.Values:
        if leader.pending_claim(latest):
            raise requests.Unanswered(
                f"an earlier request for {name} has not been taken up, and runs once one leads; "
                "no second run was asked for"
            )
        return {names.RUN_CLAIMED: token if "ledger" in latest.get("status", {}) else FIRST_CLAIM + token}

    asked = requests.annotate(
        cluster, body, claim, reason, began + pickup - time.monotonic(), names.FIELD_MANAGER
    )
    written = asked["metadata"]["annotations"][names.RUN_CLAIMED]
    return Request(name, written, asked, time.monotonic() + pickup)


def _due(cluster: Cluster) -> list[Json]:
    minute = int(time.time()) // 60 * 60
    entries = timetable(with_cron_jobs(cluster, cluster.each()), "", int(time.time()), cluster)
    if by_row := [each.title for each in entries if each.has_rows]:
        output.warn(f"--due leaves out {output.listed(by_row, 3)}, as a manual run would send every row")
    served = (each for each in entries if not (each.suspended or each.has_rows))
    due = [each for each in served if each.cadence.count(minute - 1, minute + 59)]
    if entries and not due:
        click.echo("Nothing has a slot in this minute.", err=True)
    return [entry.manifest.body for entry in due]


@click.command("run")
@click.argument("name", required=False)
@click.option("--due", is_flag=True, help="Run everything that has a slot in this minute.")
@options.item
@options.wait
@options.parameters
@standby.force
@options.reason
@leader.pickup
@options.output
@any_namespace
def command(
    scope: Scope,
    name: str | None,
    due: bool,
    item: dict[str, str] | None,
    wait: bool,
    values: dict[str, str],
    force: bool,
    reason: str,
    pickup: int,
    form: str | None,
) -> None:
    """Run the Schedule NAME, or reconciler:NAME, now. A manual run uses up no slot."""
    if due == (name is not None):
        raise click.UsageError("Give either NAME or --due.")
    if scope.everywhere and not due:
        raise click.UsageError("-A goes with --due; give the namespace of NAME with -n.")
    if values and due:
        raise click.UsageError("--param goes with NAME, as each Schedule declares its own parameters.")
    if item and (due or values):
        raise click.UsageError("--item goes with NAME, and not with --param.")
    asked, failed = [], False
    with connect(scope.context, scope.namespace, scope.everywhere) as cluster:
        bodies = _due(cluster) if name is None else [cluster.find(name)]
        if item:
            items.require_rows(bodies[0])
        elif any(map(rows.has_rows, bodies)) and sys.stdin.isatty():
            click.confirm("Without --item, this runs every row now. Go on?", abort=True, err=True)
        began = time.monotonic()
        for body in bodies:
            try:
                if what := item or values:
                    key = names.RUN_ITEM if item else names.RUN_WITH
                    asked.append(requests.ask_for_run(cluster, body, key, what, reason, pickup, force=force))
                else:
                    asked.append(_ask(cluster, body, reason, pickup, began, force))
            except CommandError as failure:
                failure.show()
                failed = True
            except ApiError as error:
                if error.status == 0:
                    raise
                CommandError(explain(error)).show()
                failed = True
        for request in asked:
            try:
                manual_runs.follow(cluster, request, wait, quietly=form is not None)
            except CommandError as failure:
                failure.show()
                failed = True
            except KeyboardInterrupt:
                raise CommandError("stopped following; what was asked for goes on") from None
    if form and (due or asked):
        output.data(list(map(manual_runs.as_json, asked)) if due else manual_runs.as_json(asked[0]), form)
    if failed or any(each.went_wrong for each in asked):
        raise click.exceptions.Exit(1)
