"""Following a run that a command has asked for, by the claim or token that the run carries."""

import time
from dataclasses import dataclass

import click

from basalt.api.duty import FORCE
from basalt.api.reasons import Outcome
from basalt.api.status.run import Run
from basalt.api.status.summary import Status
from basalt.cli import output
from basalt.cli.duty import standby
from basalt.cli.live import leader
from basalt.cli.live.bodies import status_of
from basalt.cli.live.connection import Cluster, CommandError
from basalt.cli.manifests.objects import printable
from basalt.cluster.client import Json

_COLOURS = {None: None, Outcome.SUCCEEDED: "green", Outcome.SKIPPED: "yellow"}


@dataclass(slots=True)
class Request:
    name: str
    claim: str
    body: Json
    """The latest version that has been looked at."""
    deadline: float
    run: Run | None = None

    @property
    def went_wrong(self) -> bool:
        return self.run is not None and self.run.outcome not in (None, Outcome.SUCCEEDED)


def _run_of(status: Status, claim: str) -> Run | None:
    runs = (*status.recent_runs, *status.active, *status.waiting)
    return next((run for run in runs if run.request == claim), None)


def _describe(run: Run) -> str:
    state = run.outcome or ("started" if run.started_at else "accepted")
    job = f" (Job {run.job_name})" if run.job_name else ""
    why = "".join(f": {part}" for part in (run.reason, run.message) if part)
    if counts := run.rows:
        why += f"; {output.counted(counts.sent, 'row')} sent" if run.outcome else ""
    elif result := run.result:
        why += f"; found {result.found}, redispatched {result.redispatched}, failed {result.failed}"
    return printable(f"run {run.run_id} {state}{job}{why}")


def follow(cluster: Cluster, request: Request, wait: bool, quietly: bool) -> None:
    """Return once the run is accepted, or with `wait` once it has an outcome."""
    name, leader_check = request.name, leader.LeaderCheck(cluster)
    for body, idle in cluster.follow(request.body):
        request.body, status, before = body, status_of(body), request.run
        if (run := _run_of(status, request.claim)) is None:
            pending = leader.pending_claim(request.body)
            if not pending or pending.value != request.claim:
                if FORCE not in request.claim:
                    standby.require_duty(body)  # The status that was first read did not show it yet.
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
        if why := idle and not run.started_at and leader.obstacle(body):
            raise CommandError(f"the run of {name} stays waiting: {why}")
        leader_check.require(body, idle, f"run {run.run_id} of {name} stands")


def as_json(request: Request) -> Json:
    status, metadata = request.body.get("status", {}), request.body["metadata"]
    runs = (run for key in ("recentRuns", "active", "waiting") for run in status.get(key, ()))
    run: Json = next((run for run in runs if run.get("request") == request.claim), {"request": request.claim})
    return {"name": metadata["name"], "namespace": metadata["namespace"], "kind": request.body["kind"], **run}
