"""`basalt backfill`: ask for the slots of a past range, and show their progress."""

import sys
import time
from collections.abc import Iterator

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from basalt.api import names
from basalt.api.instant import stamp
from basalt.api.names import Kind
from basalt.api.status.run import Trigger
from basalt.api.status.summary import Backfill
from basalt.cli import options, output
from basalt.cli.cron_jobs.lookups import with_cron_jobs
from basalt.cli.duty import standby
from basalt.cli.live import leader, requests
from basalt.cli.live.appliers import BY_HAND
from basalt.cli.live.bodies import status_of, title
from basalt.cli.live.connection import Cluster, CommandError, connect
from basalt.cli.manifests.checks import check
from basalt.cli.scope import Scope, one_namespace
from basalt.cli.timetable.cadences import Cadences
from basalt.cli.timetable.calendars import Calendars
from basalt.cli.triage import rows
from basalt.cluster.client import Json
from basalt.core import annotations
from basalt.core.requests.manual_runs import backfill_range

LARGE = 50
"""More slots than this need a confirmation."""


def _preview(cluster: Cluster, body: Json, request: str) -> tuple[int | None, str]:
    """How many slots the request has, unless only the rows know, and a sentence about them."""
    if body["kind"] != Kind.SCHEDULE:
        raise CommandError(
            "only a Schedule can be backfilled; a Reconciler's next run finds whatever is stuck"
        )
    if rows.have_own_times(body):
        return None, f"{title(body)}: each row's own slots from {' to '.join(request.split('/')[:2])}"
    spec, findings = check(with_cron_jobs(cluster, [body])[0])
    if spec is None:
        raise CommandError(str(findings[0]))
    cadences = Cadences(
        Calendars(cluster=cluster), lambda _, name: check(with_cron_jobs(cluster, [cluster.find(name)])[0])[0]
    )
    try:
        cadence = cadences.of(spec, body["metadata"]["namespace"])
        after, until, total = backfill_range(request, cadence, time.time())
    except ValueError as error:
        raise CommandError(str(error).replace("<from>", "--from").replace("<to>", "--to")) from None
    first, last = cadence.next_after(after), cadence.newest(after, until, 1)[0]
    slots = f"{output.counted(total, 'slot')} ({cadence.words}){' for every row' * rows.has_rows(body)}"
    return total, f"{title(body)}: {slots}, from {stamp(first)} to {stamp(last)}"


def _refuse_to_overwrite(body: Json, replace: bool) -> None:
    asked, earlier = annotations.read(body["metadata"], names.BACKFILL), status_of(body).backfill
    if asked and not asked.by_hand and asked.managers:
        # A GitOps tool would restore its own value, which would run its range again.
        raise CommandError(
            f"{names.BACKFILL} on {title(body)} is applied by {', '.join(asked.managers)}; "
            "change or remove it in the manifest"
        )
    if replace:
        return
    if asked and (earlier is None or earlier.request != asked.value):
        raise CommandError(
            f"the backfill {asked.value} of {title(body)} has yet to begin; wait, or drop it with --replace"
        )
    if earlier and (left := earlier.total - earlier.finished) > 0:
        raise CommandError(
            f"the backfill {earlier.request} of {title(body)} has {output.counted(left, 'slot')} to go; "
            "wait, or cut it short with --replace"
        )


def _ask(cluster: Cluster, body: Json, request: str, replace: bool, reason: str) -> Json:
    def values_for(latest: Json) -> requests.Values:
        if latest["metadata"]["generation"] != body["metadata"]["generation"]:
            raise CommandError(f"{title(body)} changed meanwhile, so nothing was asked for; try again")
        _refuse_to_overwrite(latest, replace)
        return {names.BACKFILL: request}

    return requests.annotate(cluster, body, values_for, reason)


def _progress(cluster: Cluster, asked: Json, request: str, pickup: int) -> Iterator[Backfill]:
    """The request's progress, from when it is taken up until it is complete."""
    name, leader_check, deadline = title(asked), leader.LeaderCheck(cluster), time.monotonic() + pickup
    for body, idle in cluster.follow(asked):
        status = status_of(body)
        if (backfill := status.backfill) and backfill.request == request:
            if backfill.refused:
                raise CommandError(f"the operator refused the backfill: {backfill.refused}")
            yield backfill
            if backfill.finished >= backfill.total:
                return
        elif body["metadata"].get("annotations", {}).get(names.BACKFILL) != request:
            raise CommandError(f"someone changed {names.BACKFILL} on {name}, which cut this backfill short")
        elif any(run.trigger is Trigger.BACKFILL for run in (*status.active, *status.waiting)):
            deadline = time.monotonic() + pickup  # The runs that the earlier request began come first.
        elif idle and time.monotonic() > deadline:
            raise CommandError(
                f"no operator seems to be leading: the backfill of {name} has not been taken up; "
                "it stays, and runs once one leads"
            )
        pauses = (each.message for each in status.conditions if each.reason in ("Paused", "SelfPaused"))
        paused = next(pauses, None)
        if why := idle and not status.active and (paused or leader.obstacle(body)):
            raise CommandError(f"the backfill of {name} stays waiting: {why}")
        leader_check.require(body, idle, "the backfill goes on once one leads")


@click.command("backfill")
@click.argument("name")
@click.option("--from", "start", type=options.Moment(), required=True, help="The range's start, included.")
@click.option("--to", "end", type=options.Moment(), required=True, help="Its end, included. May be `now`.")
@click.option(
    "-y", "--yes", is_flag=True, help=f"Do not ask before more than {LARGE} slots, or with forEach."
)
@click.option("--replace", is_flag=True, help="Cut short an earlier backfill that is still going.")
@standby.force
@options.reason
@leader.pickup
@options.output
@one_namespace
def command(
    scope: Scope,
    name: str,
    start: int,
    end: int,
    yes: bool,
    replace: bool,
    force: bool,
    reason: str,
    pickup: int,
    form: str | None,
) -> None:
    """Run each past slot of the Schedule NAME in a range, whether or not it ran before.

    Exits with 0 once all have succeeded. The operator does the work, so Ctrl-C only stops the display.
    """
    with connect(scope.context, scope.namespace) as cluster:
        body = cluster.find(name)
        request = f"{stamp(start)}/{stamp(end)}/{requests.token_for_a_run(body, force)}"
        total, preview = _preview(cluster, body, request)
        _refuse_to_overwrite(body, replace)
        click.echo(preview, err=True)
        if (rows.has_rows(body) or (total or 0) > LARGE) and not yes:
            if not sys.stdin.isatty():
                what = "the slots of many rows" if rows.has_rows(body) else f"more than {LARGE} slots"
                raise CommandError(f"{what} need a confirmation; add --yes")
            click.confirm("Run them all, including any that ran before?", abort=True, err=True)
        asked, console = _ask(cluster, body, request, replace, reason), Console(stderr=True)
        columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "{task.description}"
        try:
            with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
                task = bar.add_task("waiting for the operator", total=total)
                for done in _progress(cluster, asked, request, pickup):
                    note = f"[red]{done.failed:,} failed" if done.failed else ""
                    bar.update(task, total=done.total, completed=done.finished, description=note)
        except KeyboardInterrupt:
            target = f"-n {cluster.namespace} bsched {title(body)}"
            stop = f"kubectl annotate --overwrite {BY_HAND} {target} {names.BACKFILL}=false"
            raise CommandError(f"stopped following, but the backfill goes on; to end it: {stop}") from None
    if form:
        output.data(
            {"request": request, "total": done.total, "finished": done.finished, "failed": done.failed}, form
        )
    else:
        click.echo(
            f"{title(body)}: {done.finished - done.failed:,} of {output.counted(done.total, 'run')} succeeded"
        )
    if done.failed:
        raise CommandError(
            f"{output.counted(done.failed, 'run')} did not succeed; status.recentProblems says why"
        )
