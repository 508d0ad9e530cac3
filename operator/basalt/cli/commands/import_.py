"""`basalt import`: another scheduler's entries as Schedules, and on standard error how they differ."""

import re
from pathlib import Path

import click

from basalt.cli import options
from basalt.cli.importers.report import NAMED, Json
from basalt.cli.scope import Scope, files_or_cluster


def _secret_key(_ctx: click.Context, _param: click.Parameter, value: str | None) -> Json | None:
    if value is None:
        return None
    if not (parts := re.fullmatch(r"([-a-z0-9.]+):([-\w.]+)", value)):
        raise click.BadParameter("write a Secret's name and its key, such as redis:url")
    return {"name": parts[1], "key": parts[2]}


@click.command("import")
@files_or_cluster
@click.option("--keep-cronjobs", "keep", is_flag=True, help="Print Schedules that read their CronJobs.")
@click.option(
    "--component",
    "folder",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write a kustomize Component that hands the running CronJobs over.",
)
@click.option("--celery", "app", metavar="MODULE:APP", help="Import this Celery app's beat schedule.")
@click.option(
    "--python",
    metavar="COMMAND",
    help="The app's own Python, such as 'kubectl exec -i deploy/beat -- python'. Default: the active one.",
)
@click.option(
    "--scheduler", metavar="CLASS", help="What beat's own --scheduler is, if its command line has one."
)
@click.option("--bullmq", "redis_url", metavar="URL", help="Import BullMQ's job schedulers from this Redis.")
@click.option("--queue", "queues", metavar="[PREFIX:]NAME", multiple=True, help="A BullMQ queue. Repeatable.")
@click.option(
    "--url-from", metavar="SECRET:KEY", callback=_secret_key, help="The Secret that has the broker's URL."
)
@options.start
@click.option("--all-names", is_flag=True, help=f"Name every entry under each difference, not just {NAMED}.")
@options.output
@click.pass_context
def command(
    ctx: click.Context,
    scope: Scope,
    keep: bool,
    folder: Path | None,
    app: str | None,
    python: str | None,
    scheduler: str | None,
    redis_url: str | None,
    queues: tuple[str, ...],
    url_from: Json | None,
    start: int,
    all_names: bool,
    form: str | None,
) -> None:
    """Print a Schedule for each CronJob, Celery beat entry or BullMQ job scheduler.

    Standard error says how the coming year's runs would differ. Exits with 1 if something has a fault or
    cannot be matched, or if there is nothing to import.
    """
    of_cron_jobs = scope.files or scope.everywhere or scope.context or keep
    for is_wrong, message in (
        (app and redis_url, "give --celery or --bullmq, not both"),
        ((app or redis_url) and of_cron_jobs, "-f, -A, --context and --keep-cronjobs are only for CronJobs"),
        (folder and not keep, "--component needs --keep-cronjobs"),
        (python and not app, "--python needs --celery"),
        (scheduler and not app, "--scheduler needs --celery"),
        (bool(redis_url) != bool(queues), "--bullmq URL and --queue NAME go together"),
        (url_from and not (app or redis_url), "--url-from needs --celery or --bullmq"),
        ("" in (app, redis_url), "the value of --celery or --bullmq is empty"),
    ):
        if is_wrong:
            raise click.UsageError(message)
    if app:
        from basalt.cli.importers import celery_app, celery_entries

        found = celery_app.describe(app, python, scheduler)
        report = celery_entries.imported(found, url_from, scope.namespace, start)
    elif redis_url:
        from basalt.cli.importers import bullmq_schedulers, bullmq_store

        stored = bullmq_store.read(redis_url, queues)
        report = bullmq_schedulers.imported(stored, redis_url, url_from, scope.namespace, start)
    else:
        from basalt.cli.cron_jobs import cron_job_import

        report = cron_job_import.imported(scope, start, keep, folder)
    report.show(form, all_names)
    found_none = bool(scope.files or app) and not (report.objects or report.notes)
    ctx.exit(1 if report.failed or found_none else 0)
