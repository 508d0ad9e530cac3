"""`basalt hand-back`: return CronJobs to their controller, whether or not an operator is running."""

import asyncio
from collections.abc import Iterator, Sequence

import click

from basalt.api import names
from basalt.api.cron_jobs.from_cron_job import is_handed_over
from basalt.api.names import Kind
from basalt.cadence.errors import quoted
from basalt.cli.cron_jobs.hand_back import HandBack, Result
from basalt.cli.cron_jobs.unserved import served_by
from basalt.cli.duty import standby
from basalt.cli.groups.members import paused_by
from basalt.cli.live import appliers, leader, leases
from basalt.cli.live.connection import Cluster, CommandError, connect, explain, ignoring
from basalt.cli.manifests.objects import Manifest, printable
from basalt.cli.output import counted
from basalt.cli.scope import Scope, any_namespace
from basalt.cluster.client import ApiError, Json
from basalt.cluster.resources import CRON_JOBS, GROUPS, KINDS, PODS, Resource

PARALLEL = 16

_Pair = tuple[Json | None, Json | None]
"""A CronJob and its Schedule."""


def _of_kind(cluster: Cluster, resource: Resource, absent: Sequence[int]) -> list[Json]:
    with ignoring(*absent):
        return list(cluster.of_kind(resource))
    return []


def _pairs(cluster: Cluster) -> Iterator[_Pair]:
    """Each CronJob that has to do with Basalt, and each other Schedule that has a staged Job."""
    cron_jobs = {Manifest(each).key(""): each for each in cluster.of_kind(CRON_JOBS)}
    staged = cluster.items(PODS.path(cluster.namespace), labelSelector=names.STAGED)
    staging = {pod["metadata"]["labels"].get(names.OWNER) for pod in staged}
    for schedule in _of_kind(cluster, KINDS[Kind.SCHEDULE], absent=[404]):  # The CRD may have gone already.
        if served := [cron_jobs.pop(key) for key in served_by(schedule) if key in cron_jobs]:
            yield from ((cron_job, schedule) for cron_job in served)
        elif schedule["metadata"]["uid"] in staging:
            yield None, schedule
    yield from ((cron_job, None) for cron_job in cron_jobs.values() if is_handed_over(cron_job))


def _named(pairs: list[_Pair], name: str, where: str) -> list[_Pair]:
    for side in (0, 1):
        if found := [pair for pair in pairs if (body := pair[side]) and body["metadata"]["name"] == name]:
            return found
    raise CommandError(f"no CronJob {quoted(name)} in {where} is handed over or has a Schedule")


async def _hand_back(steps: HandBack, turns: asyncio.Semaphore) -> Result:
    async with turns:
        try:
            return await steps.run()
        except ApiError as error:
            steps.result.refusal = explain(error)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            steps.result.refusal = f"it or one of its Jobs cannot be read: {type(error).__name__}"
        return steps.result


async def _each(all_steps: Sequence[HandBack]) -> list[Result]:
    turns = asyncio.Semaphore(PARALLEL)
    return await asyncio.gather(*(_hand_back(steps, turns) for steps in all_steps))


def _lines(result: Result, dry_run: bool) -> Iterator[str]:
    would = "would be " if dry_run else ""
    if result.returned:
        yield f"{would}handed back."
    if result.stays_off:
        yield "stays suspended, as its Schedule has suspend: true."
    if result.refusal:
        yield f"not finished, as {result.refusal}."
    yield from result.remarks
    yield from (
        f"Job {name} has begun, so its gate {would or 'was '}lifted." for name in sorted(result.released)
    )
    yield from (f"The staged Job {name} {would or 'was '}deleted." for name in sorted(result.withdrawn))


def _advice(done: Sequence[tuple[_Pair, Result]]) -> Iterator[str]:
    results = [result for _, result in done]
    if any(line.startswith("It cannot") for result in results for line in result.remarks):
        yield "To run a CronJob once by hand: kubectl create job NAME --from=cronjob/CRONJOB"
    if staged := sum(len(result.staged) for result in results):
        yield (
            f"{counted(staged, 'staged Job')} may still make Pods, which come gated. "
            "If no operator runs, repeat this command until that is over."
        )
    if changed := [
        cron_job for (cron_job, _), result in done if cron_job and (result.returned or result.stays_off)
    ]:
        sources = sorted({name for each in changed if (name := appliers.of(each))})
        where = f" in {', '.join(sources[:5])}{' and others' * bool(sources[5:])}" if sources else ""
        yield (
            f"Now revert the hand-over{where}: remove suspend: true and {names.HANDED_OVER}, or the patches "
            "that set them. Otherwise the next sync or upgrade suspends the CronJobs again."
        )
    if any(result.stays_off for result in results):
        yield "Keep suspend: true on the CronJobs that stay suspended."


@click.command("hand-back")
@click.argument("name", required=False)
@click.option("--dry-run", is_flag=True, help="Say what would be done, and change nothing.")
@standby.force
@leader.pickup
@any_namespace
def command(scope: Scope, name: str | None, dry_run: bool, force: bool, pickup: int) -> None:
    """Return the CronJob NAME, or each that Basalt serves, to the CronJob controller.

    It needs no operator and repeats no slot. It also lifts the gates of staged runs that have begun.
    """
    with connect(scope.context, scope.namespace, scope.everywhere) as cluster:
        pairs = list(_pairs(cluster))
        pairs = _named(pairs, name.removeprefix("cronjob:"), cluster.where) if name else pairs
        groups = _of_kind(cluster, GROUPS, absent=[403, 404])
        seen = cluster.run(leases.leadership(cluster.api, cluster.namespace))
        if not force:
            duties = [duty for _, duty in seen.duties if duty]
            standby.require_duty_to_hand_back([schedule for cron_job, schedule in pairs if cron_job], duties)
        patience = 0 if seen.leading is False else pickup
        all_steps = [
            HandBack(
                cluster.api,
                (cron_job or schedule or {})["metadata"]["namespace"],
                cron_job["metadata"]["name"] if cron_job else None,
                schedule,
                paused_by(schedule, groups) if schedule else None,
                dry_run,
                patience,
            )
            for cron_job, schedule in pairs
        ]
        done = list(zip(pairs, cluster.run(_each(all_steps)), strict=True))
    for (cron_job, schedule), result in done:
        body = cron_job or schedule or {}
        if lines := "\n  ".join(map(printable, _lines(result, dry_run))):
            click.echo(f"{body['kind']} {Manifest(body).title}: {lines}")
    count = counted(sum(result.returned for _, result in done), "CronJob")
    click.secho(f"{'Would hand' if dry_run else 'Handed'} back {count} in {cluster.where}.", bold=True)
    for line in _advice(done):
        click.echo(printable(line))
    if any(result.refusal for _, result in done):
        raise click.exceptions.Exit(1)
