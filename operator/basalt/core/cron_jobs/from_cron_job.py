"""`fromCronJob`: the plan of a Schedule whose definition is a CronJob's."""

from contextlib import suppress
from dataclasses import replace

import orjson

from basalt.api.cron_jobs.from_cron_job import merged_spec
from basalt.api.names import Kind
from basalt.api.reasons import Problem, Reason
from basalt.core.cron_jobs.cron_job import CronJob
from basalt.core.definition import Definition, read_plan, with_plan


def _settings(cron_job: CronJob) -> str:
    """Its spec without the template. There, `suspend` means that it is turned off."""
    off = cron_job.suspended and not cron_job.handed_over
    return orjson.dumps({**orjson.loads(cron_job.settings), "suspend": off}).decode()


def follow(definition: Definition, cron_job: CronJob | None) -> Definition:
    """The definition, brought up to date with its CronJob. It is the same object if nothing has changed.

    A CronJob that has gone keeps its cadence, so that its slots wait for it or are counted as missed.
    """
    source = definition.plan.source
    assert source is not None
    last = _settings(cron_job) if cron_job else source.last
    seen = cron_job and (cron_job.template, cron_job.gone)
    if (last, seen) == (source.last, source.seen) and source.resolved:
        return definition
    spec, template = orjson.loads(source.spec), orjson.loads((cron_job and cron_job.template) or b"{}")
    with suppress(AttributeError, KeyError, TypeError, ValueError):  # Status may have been edited by hand.
        if last:
            spec = merged_spec(spec, {"spec": {**orjson.loads(last), "jobTemplate": template}})
    plan = replace(
        read_plan(Kind.SCHEDULE, spec), source=replace(source, last=last, seen=seen, resolved=True)
    )
    if cron_job is None or cron_job.gone:
        missing = Problem(Reason.CRON_JOB_NOT_FOUND, f"there is no CronJob {source.name} in this namespace")
        plan = replace(plan, action=None, target=None, fault=missing)
    return with_plan(definition, plan)
