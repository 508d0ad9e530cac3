"""`basalt run`: ask for manual runs, and follow them.

The operator turns `basalt/run-now=true` into a claim annotation with a unique value. This command writes the
claim itself. It can then find its run by that value, and never touches `basalt/run-now`, which Git may own.
"""

import secrets
import time
from dataclasses import dataclass

import click

from basalt.api import names
from basalt.api.status import Outcome, Run, Status
from basalt.cli import options, output
from basalt.cli.live import leader
from basalt.cli.live.connection import Cluster, CommandError, connect, explain, status_of, title
from basalt.cli.manifests.objects import Manifest, printable
from basalt.cli.scope import Scope, any_namespace
from basalt.cli.timetable import timetable
from basalt.cluster.client import ApiError, Json

_COLOURS = {None: None, Outcome.SUCCEEDED: "green", Outcome.SKIPPED: "yellow"}


@dataclass(slots=True)
class _Request:
    name: str
    claim: str
    body: Json
    """The latest version that has been looked at."""
    deadline: float
    run: Run | None = None


def _ask(cluster: Cluster, body: Json, pickup: int, began: float) -> _Request:
    name, claim = title(body, cluster.namespace is None), f"cli-{secrets.token_hex(8)}"
    while True:
        # A new claim overwrites the previous one, so wait until status has recorded that.
        if leader.pending_claim(body):
            if time.monotonic() > began + pickup:
                raise CommandError(
                    f"no operator seems to be leading: an earlier request for {name} has not been taken up, "
                    "and runs once one leads; no second run was asked for"
                )
            time.sleep(0.3)
        elif asked := cluster.annotate(body, names.RUN_CLAIMED, claim, names.FIELD_MANAGER):
            return _Request(name, claim, asked, time.monotonic() + pickup)
        elif time.monotonic() > began + pickup + leader.LATE:
            raise CommandError(f"{name} keeps changing, so no run was asked for; try again")
        body = cluster.again(body)


def _run_of(status: Status, claim: str) -> Run | None:
    runs = (*status.recent_runs, *status.active, *status.waiting)
    return next((run for run in runs if run.request == claim), None)


def _describe(run: Run) -> str:
    state = run.outcome or ("started" if run.started_at else "accepted")
    job = f" (Job {run.job_name})" if run.job_name else ""
    why = "".join(f": {part}" for part in (run.reason, run.message) if part)
    if result := run.result:
        why += f"; found {result.found}, redispatched {result.redispatched}, failed {result.failed}"
    return printable(f"run {run.run_id} {state}{job}{why}")


def _follow(cluster: Cluster, request: _Request, wait: bool, quietly: bool) -> None:
    """Return once the run is accepted, or with `wait` once it has an outcome."""
    name, leader_check = request.name, leader.LeaderCheck(cluster)
    for body, idle in cluster.follow(request.body):
        request.body, status, before = body, status_of(body), request.run
        if (run := _run_of(status, request.claim)) is None:
            pending = leader.pending_claim(request.body)
            if not pending or pending.value != request.claim:
                raise CommandError(
                    f"the run of {name} is not in its status: later runs pushed it out, or someone removed "
                    "the request; the operator's log says which"
                )
            if idle and time.monotonic() > request.deadline:
                raise CommandError(
                    f"no operator seems to be leading: the request for {name} has not been taken up; "
                    "it stays, and runs once one leads"
                )
            continue
        request.run = run
        if before is None or _describe(before) != _describe(run):
            click.secho(f"{name}: {_describe(run)}", fg=_COLOURS.get(run.outcome, "red"), err=quietly)
        if run.outcome or not wait:
            return
        if why := idle and not run.started_at and leader.obstacle(status):
            raise CommandError(f"the run of {name} stays waiting: {why}")
        if sign := idle and leader_check.absence(request.body):
            raise CommandError(f"no operator seems to be leading ({sign}); run {run.run_id} of {name} stands")


def _due(cluster: Cluster) -> list[Json]:
    minute = int(time.time()) // 60 * 60
    entries = timetable(map(Manifest, cluster.objects()), "")
    due = [each for each in entries if not each.suspended and each.cadence.count(minute - 1, minute + 59)]
    if entries and not due:
        click.echo("Nothing has a slot in this minute.", err=True)
    return [entry.manifest.body for entry in due]


def _as_json(request: _Request) -> Json:
    status, metadata = request.body.get("status", {}), request.body["metadata"]
    runs = (run for key in ("recentRuns", "active", "waiting") for run in status.get(key, ()))
    run: Json = next((run for run in runs if run.get("request") == request.claim), {"request": request.claim})
    return {"name": metadata["name"], "namespace": metadata["namespace"], "kind": request.body["kind"], **run}


@click.command("run")
@click.argument("name", required=False)
@click.option("--due", is_flag=True, help="Run everything that has a slot in this minute.")
@click.option("--wait", is_flag=True, help="Follow the run, and exit with 0 only if it succeeds.")
@leader.pickup
@options.output
@any_namespace
def command(scope: Scope, name: str | None, due: bool, wait: bool, pickup: int, form: str | None) -> None:
    """Run the Schedule NAME, or reconciler:NAME, now. A manual run uses up no slot."""
    if due == (name is not None):
        raise click.UsageError("Give either NAME or --due.")
    if scope.everywhere and not due:
        raise click.UsageError("-A goes with --due; give the namespace of NAME with -n.")
    requests, failed = [], False
    with connect(scope.context, scope.namespace, scope.everywhere) as cluster:
        bodies = _due(cluster) if name is None else [cluster.find(name)]
        began = time.monotonic()
        for body in bodies:
            try:
                requests.append(_ask(cluster, body, pickup, began))
            except CommandError as failure:
                failure.show()
                failed = True
            except ApiError as error:
                if error.status == 0:
                    raise
                CommandError(explain(error)).show()
                failed = True
        for request in requests:
            try:
                _follow(cluster, request, wait, quietly=form is not None)
            except CommandError as failure:
                failure.show()
                failed = True
            except KeyboardInterrupt:
                raise CommandError("stopped following; what was asked for goes on") from None
    if form and (due or requests):
        output.data(list(map(_as_json, requests)) if due else _as_json(requests[0]), form)
    if failed or any(each.run and each.run.outcome not in (None, Outcome.SUCCEEDED) for each in requests):
        raise click.exceptions.Exit(1)
